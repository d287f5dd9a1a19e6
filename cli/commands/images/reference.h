/* The image that equalize --like matches. */
#ifndef CLI_COMMANDS_IMAGES_REFERENCE_H
#define CLI_COMMANDS_IMAGES_REFERENCE_H

#include "commands/images/retouch.h"

/* The library takes a reference with the image's dimensions. All its pages become one of those, and
 * it gets the image's channels, of which alpha's is never used. The caller frees its data. */
bty_array load_reference(const retouch *job, const char *path, uint32_t slice_dims);

#endif
