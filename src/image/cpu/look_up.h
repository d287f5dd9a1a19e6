/* Maps a slice in host memory through a table, on all threads. */
#ifndef BTY_IMAGE_CPU_LOOK_UP_H
#define BTY_IMAGE_CPU_LOOK_UP_H

#include "image/slices.h"

/* Replaces each element of 8 or 16 bits by the entry for its bits. `to` has the shape of `from`. */
bty_status bty_look_up_slice(bty_context *context, const bty_array *from, const void *table,
                             const bty_array *to);

#endif
