/* Writes samples as a list of numbers, raw bytes, .npy or PNG. */
#ifndef CLI_OUTPUT_ARRAY_H
#define CLI_OUTPUT_ARRAY_H

#include "options.h"

typedef enum array_form { ARRAY_TEXT, ARRAY_RAW, ARRAY_NPY, ARRAY_PNG } array_form;

/* From --format or the extension of -o. Without either, a file is raw and standard output text. */
array_form choose_array_form(const options *given, bool is_image);
/* `array` is contiguous. These fail if the form cannot hold its type or its shape. */
void write_array(FILE *stream, array_form form, const bty_array *array);

/* The same in steps, for all forms but PNG. The header needs no data. */
void write_array_header(FILE *stream, array_form form, const bty_array *array);
void write_samples(FILE *stream, array_form form, bty_type type, const void *samples,
                   int64_t count);

void write_png(FILE *stream, const bty_array *image);

#endif
