/* The stretch of any type into one that a screen can show. */
#ifndef BTY_IMAGE_STRETCH_H
#define BTY_IMAGE_STRETCH_H

#include "base/context.h"

/* The arguments are those of bty_stretch(), checked except for their types. */
bty_status bty_stretch_to_type(bty_context *context, const bty_array *image, bty_fraction low,
                               bty_fraction high, const bty_levels_options *options,
                               const bty_array *out);

#endif
