/* CLAHE as a back end sees it. */
#ifndef BTY_IMAGE_CLAHE_H
#define BTY_IMAGE_CLAHE_H

#include "image/slices.h"

BTY_BEGIN_C

/* How the tiles cut the rows, or the columns. Those that pass the picture's end mirror it. */
typedef struct bty_clahe_side {
    int dim;
    int64_t length, tile;
    int64_t tiles; /* those that some pixel is near, which in a tiny picture are not all */
} bty_clahe_side;

typedef struct bty_clahe_job {
    bty_slices pictures;
    bty_clahe_side down, across;
    double clip;
} bty_clahe_job;

/* Cell i lies between tiles i - 1 and i. The first starts before the picture does. */
BTY_INLINE int64_t bty_start_of_cell(const bty_clahe_side *side, int64_t cell) {
    return cell * side->tile - side->tile / 2;
}

typedef struct bty_clahe_backend {
    /* The job's memory is the back end's own, and it is not empty. */
    bty_status (*clahe)(bty_work *work, const bty_clahe_job *job);
} bty_clahe_backend;

BTY_DECLARE_BACKENDS(clahe);

BTY_END_C

#endif
