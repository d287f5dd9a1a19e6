/* Which samples each part of a rank's filtered output needs. Any rank can work this out for any
 * other, so no requests are sent. */
#ifndef BTY_MPI_HALO_H
#define BTY_MPI_HALO_H

#include "mpi/team.h"

typedef struct bty_window {
    int64_t total, taps;
    int64_t origin;
    bool convolves;
    bty_filter_mode mode;
} bty_window;

/* The outputs from `begin` up to `end` need only the `length` samples from `first` on, which go
 * round the end only in the wrap mode. Filtering that stretch as if it were the whole signal, in
 * the same mode and with this origin, gives them as its first outputs. */
typedef struct bty_edge {
    int64_t begin, end, first, length, origin;
} bty_edge;

enum { BTY_EDGES = 2 };

/* For the slice from `begin` up to `end`. The outputs between its two edges need only its own
 * samples. Either edge may be empty. */
void bty_team_find_edges(const bty_window *window, int64_t begin, int64_t end,
                         bty_edge edges[BTY_EDGES]);

#endif
