/* --encoding, through iconv. */
#include "input/unpacker.h"

#include "app/report.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

enum { STEP_BYTES = 1 << 16 };

static size_t read_text(unpacker *self, char *out, size_t most) {
    size_t room = most;
    while (room == most) {
        size_t available = 0;
        char *from = (char *)source_peek(self->packed, STEP_BYTES, &available);
        if (available == 0)
            break;
        size_t left = available = available < STEP_BYTES ? available : STEP_BYTES;
        const bool stuck =
            iconv(self->state, &from, &left, &out, &room) == SIZE_MAX && left == available;
        if (stuck && source_was_cut(self->packed))
            break;
        if (stuck)
            fail("%s is not all in the encoding that --encoding names: %s", self->name,
                 strerror(errno));
        source_skip(self->packed, available - left);
    }
    return most - room;
}

static void release_text(void *converter) {
    iconv_close(converter);
}

unpacker *open_decoder(source *in, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        misuse("--encoding is '%s', which is not one that 'iconv -l' lists", encoding);
    unpacker *self = allocate(1, sizeof *self);
    source *packed = memcpy(allocate(1, sizeof *in), in, sizeof *in);
    *self = (unpacker){packed, read_text, release_text, converter, in->name};
    return self;
}
