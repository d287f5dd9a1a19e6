/* --crop and --per DIM. A reader's rows come in one long run, which is cut here into boxes that the
 * library counts where they lie. */
#ifndef CLI_PIPELINE_REGION_H
#define CLI_PIPELINE_REGION_H

#include "input/reader.h"

enum { MAX_REGION_DIMS = BTY_MAX_DIMS - 1, NO_DIM = -1 }; /* one more is for the channels */

/* Dimensions are in the order in which the file stores them. */
typedef struct region {
    int ndim, slice_dim;
    int64_t shape[MAX_REGION_DIMS], steps[MAX_REGION_DIMS]; /* the steps are in rows */
    int64_t begin[MAX_REGION_DIMS], end[MAX_REGION_DIMS];
    int64_t position; /* the rows that have been passed */
} region;

typedef struct box {
    int64_t first_row; /* of the run */
    int64_t slice;     /* the first, counted from the start of the region */
    int64_t shape[MAX_REGION_DIMS];
} box;

region region_of(const reader *from);
int64_t region_slices(const region *self);

/* Finds the next part of the region in a run of `rows` rows, of which *done have been passed. */
bool next_box(region *self, int64_t rows, int64_t *done, box *out);
/* The box's part of a field that starts with the run. The last dimension is the channels; a field
 * that has one is repeated for all. */
bty_array box_view(const region *self, const box *part, field values, int own_channels,
                   int channels);

#endif
