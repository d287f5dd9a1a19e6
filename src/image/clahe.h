/* CLAHE as a back end sees it. */
#ifndef BTY_IMAGE_CLAHE_H
#define BTY_IMAGE_CLAHE_H

#include "image/slices.h"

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

bty_status bty_cpu_clahe(bty_work *work, const bty_clahe_job *job);

#endif
