/* Gives a TIFF that is being written the metadata of its input. */
#ifndef CLI_OUTPUT_ARRAYS_TIFF_TAGS_H
#define CLI_OUTPUT_ARRAYS_TIFF_TAGS_H

#include "input/tiff/tiff.h"
#include "output/arrays/array.h"

/* The description of a result that has `planes` images in the file for each of its pages, or NULL.
 * The caller frees it. */
char *describe_result(const array_writer *self, int64_t pages, int planes);
/* Sets the tags of the current image. Those that concern the whole file go on the first alone. */
void inherit_tags(array_writer *self, TIFF *tiff, bool first);

#endif
