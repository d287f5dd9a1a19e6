/* A rank filter as a back end sees it. */
#ifndef BTY_WINDOW_JOB_H
#define BTY_WINDOW_JOB_H

#include "array/work.h"

BTY_BEGIN_C

enum { BTY_MAX_WINDOW_DIMS = 3 };

/* Along a dimension whose `size` is 1, the filter is repeated, as for channels or a stack. */
typedef struct bty_window_dim {
    int64_t length, size;
    int64_t lead;               /* the elements of a window that come before its own */
    int64_t stride, out_stride; /* in bytes */
} bty_window_dim;

/* The dimensions are in C order, and merged where they can be. There is at least one. */
typedef struct bty_window_job {
    const char *image;
    char *out;
    bty_type type;
    int ndim;
    bty_window_dim dims[BTY_MAX_DIMS];
    bty_filter_mode mode;
    uint64_t constant; /* an element, at the start of these bytes */
    int64_t volume;    /* the elements of a window */
    bty_fraction at;
    bool omits_nan; /* false too if the image is known to have none */
} bty_window_job;

/* The rank to take among so many elements, of which there is at least one. */
BTY_INLINE int64_t bty_rank_among(int64_t count, bty_fraction at) {
    return bty_min((int64_t)((bty_u128)count * at.numerator / at.denominator), count - 1);
}

typedef struct bty_window_backend {
    /* The job's memory is the back end's own, and it is not empty. */
    bty_status (*rank_filter)(bty_work *work, const bty_window_job *job);
} bty_window_backend;

BTY_DECLARE_BACKENDS(window);

BTY_END_C

#endif
