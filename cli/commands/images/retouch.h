/* What the commands that turn one image into another have in common. */
#ifndef CLI_COMMANDS_IMAGES_RETOUCH_H
#define CLI_COMMANDS_IMAGES_RETOUCH_H

#include "output/arrays/array.h"
#include "pipeline/values.h"

/* The arrays are contiguous, and missing samples have their stored values. */
typedef struct retouch {
    bty_context *context;
    value_set *input;
    bty_array image, out;
    uint8_t *valid; /* a byte for each sample, which is 0 where it is missing; NULL if none is */
    value_sets sets;
    const array_form *form;
    FILE *stream;
} retouch;

/* Loads the image, and makes room for a result of `type`, or if that is 0, of the image's own. */
retouch begin_retouch(const read_settings *input, const output_settings *output, bty_type type);
/* Writes the result. With `new_levels`, its samples no longer mean what the input's did. */
void end_retouch(retouch *self, bool new_levels);

/* Puts an array that load_values() has given in C order. */
void make_contiguous(bty_context *context, bty_array *loaded);
/* The dimensions that come before any channels. In an array that names none, those are a last
 * dimension of up to 4, as they are when it is written as a picture. */
int dims_before_channels(const retouch *self);
bool is_alpha(const retouch *self, int64_t sample);

/* The level of full brightness. */
double white_of(bty_type type);

/* Reads text such as 5 or 3x7, of up to `most` numbers from 1 to `limit`. Returns how many. */
int parse_extents(const char *name, const char *text, int most, int64_t limit, int64_t *extents);

#endif
