/* How the CPU does a rank filter: by which method, and in what tiles. */
#ifndef BTY_WINDOW_CPU_PLAN_H
#define BTY_WINDOW_CPU_PLAN_H

#include "window/cpu/kernels.h"

typedef enum bty_window_method {
    BTY_SMALL_MEDIAN,
    BTY_NETWORK,
    /* For windows along the columns alone. The tile is taken as one signal and folded, so that each
     * lane has a stretch of it, and neighbouring windows lie one below the other. */
    BTY_FOLDED_NETWORK,
    BTY_COLUMN_HISTOGRAMS,
    BTY_ORDINALS
} bty_window_method;

typedef struct bty_window_plan {
    /* The job's dimensions: those of a tile, and those of which a tile has one index. */
    bty_window_dim dims[BTY_TILE_DIMS], outer[BTY_MAX_DIMS];
    int outer_count;

    bty_window_method method;
    int64_t rank;
    bty_network_shape shape;
    bty_network network;
    double nanoseconds; /* for each window, roughly */

    int64_t windows[BTY_TILE_DIMS]; /* the most that a tile has */
    int64_t tiles;
    int workers;
} bty_window_plan;

bty_status bty_plan_windows(bty_work *work, const bty_window_job *job, bty_window_plan *plan);

#endif
