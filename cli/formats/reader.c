#include "formats/reader.h"

#include <stdlib.h>
#include <strings.h>

const format *const formats[] = {&npy_format, &png_format, &text_format, &raw_format, NULL};

static bool is_named_as_text(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot &&
           (!strcasecmp(dot, ".txt") || !strcasecmp(dot, ".csv") || !strcasecmp(dot, ".tsv"));
}

/* Any bytes could be raw samples, so only --dtype can say that they are. */
static const format *choose_format(source *in, const options *given) {
    size_t length = 0;
    const char *head = source_peek(in, 4096, &length);
    length = length < 4096 ? length : 4096;
    const format *const *found = formats;
    while (!(*found)->recognises(head, length))
        found++;
    if (*found == &text_format && given->dtype && is_named_as_text(in->path))
        misuse("%s is text, and --dtype is for raw binary files", in->name);
    if (*found == &raw_format && !given->dtype)
        fail("%s is not text, .npy or PNG; if it is raw binary, give its type with --dtype",
             in->name);
    return *found == &text_format && given->dtype ? &raw_format : *found;
}

reader open_reader(source *in, const options *given, bool quiet) {
    reader self = {choose_format(in, given), in, given, quiet, .channels = 1};
    if (self.format->missing_package)
        fail("%s: this build cannot read %s; install %s and build again", in->name,
             self.format->name, self.format->missing_package);
    self.format->open(&self);
    return self;
}

void close_reader(reader *self) {
    if (self->format->close)
        self->format->close(self);
    free(self->state);
}
