/* Raw binary: little-endian elements and nothing else. */
#include "formats/reader.h"

#include <inttypes.h>
#include <stdlib.h>

static const void *copy_elements(plain_array *array, const char *bytes, size_t count, size_t size) {
    if (!array->buffer)
        array->buffer = allocate(SOURCE_BLOCK, 1);
    const size_t reversal = array->swapped ? size - 1 : 0;
    for (size_t i = 0; i < count * size; i++)
        array->buffer[i] = bytes[i ^ reversal];
    return array->buffer;
}

bool next_of_plain_array(reader *self, chunk *out) {
    plain_array *array = self->state;
    const size_t size = bty_type_size(self->type);
    size_t available = 0;
    const char *bytes = source_peek(self->in, SOURCE_BLOCK, &available);
    size_t count = available / size;
    if (array->left > 0 && count == 0)
        fail("%s is cut short: %" PRId64 " values are missing", self->in->name, array->left);
    if (array->left == 0 && available > 0)
        fail("%s has more bytes than its header describes", self->in->name);
    if (count == 0 && available > 0)
        fail("%s ends part of the way through a value of %s; check --dtype", self->in->name,
             bty_type_name(self->type));

    const bool in_place = !array->swapped && (uintptr_t)bytes % size == 0;
    if (!in_place && count > SOURCE_BLOCK / size)
        count = SOURCE_BLOCK / size;
    if (array->left >= 0) {
        count = count < (size_t)array->left ? count : (size_t)array->left;
        array->left -= (int64_t)count;
    }
    *out = (chunk){in_place ? bytes : copy_elements(array, bytes, count, size), self->type,
                   (int64_t)count, false};
    source_skip(self->in, count * size);
    return count > 0;
}

void close_plain_array(reader *self) {
    free(((plain_array *)self->state)->buffer);
}

static bool recognises(const char *head, size_t length) {
    (void)head, (void)length;
    return true;
}

static void open_raw(reader *self) {
    plain_array *array = self->state = allocate(1, sizeof *array);
    *array = (plain_array){.left = -1, .swapped = !host_is_little_endian()};
    self->type = dtype_option(self->given->dtype);
}

const format raw_format = {
    "raw", NULL, recognises, open_raw, next_of_plain_array, close_plain_array};
