/* What a back end is asked so as to make an array contiguous. */
#ifndef BTY_ARRAY_JOB_H
#define BTY_ARRAY_JOB_H

#include "array/layout.h"
#include "device/backend.h"

BTY_BEGIN_C

/* An array whose order matters, with its dimensions merged where they can be. There is at least
 * one. bty_plane_offset() finds an element. */
typedef struct bty_sequence {
    const char *data;
    int size, ndim;
    int64_t length, shape[BTY_MAX_DIMS], strides[BTY_MAX_DIMS];
} bty_sequence;

typedef struct bty_array_backend {
    /* Copies the elements in order, within the back end's space. There is at least one. */
    bty_status (*gather)(bty_context *context, const bty_sequence *sequence, void *out);
} bty_array_backend;

BTY_DECLARE_BACKENDS(array);

BTY_END_C

#endif
