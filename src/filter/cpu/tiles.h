/* Cuts a filter on host arrays into tiles: a stretch of each of some neighbouring lines. A tile's
 * samples and outputs are packed and of the job's type, with a column for each line. So the kernels
 * see no boundary, stride or other type. */
#ifndef BTY_FILTER_CPU_TILES_H
#define BTY_FILTER_CPU_TILES_H

#include "filter/cpu/kernels.h"

typedef struct bty_tiles {
    const bty_filter_job *job;
    const bty_filter_kernels *kernels;
    int64_t columns, rows; /* at most */
    int64_t across, down, count;
    int64_t pitch;                   /* in bytes, if each column is contiguous; 0 if each row is */
    int64_t sample_bytes, out_bytes; /* multiples of 64 */
} bty_tiles;

/* It has tap_count - 1 more rows of samples than of outputs. */
typedef struct bty_tile {
    int64_t line, columns, begin, rows;
} bty_tile;

const bty_filter_kernels *bty_filter_kernels_for(const bty_context *context, bty_type type);

bty_tiles bty_tiles_of(const bty_context *context, const bty_filter_job *job, int64_t max_columns,
                       int64_t max_rows, bool by_columns);
bty_tile bty_tile_at(const bty_tiles *tiles, int64_t index);

/* The samples: where they lie if they can be, else copied to `room`. */
const void *bty_read_tile(const bty_tiles *tiles, const bty_tile *tile, void *room);
/* Where the next tile's samples probably lie, if they are contiguous and of the job's type. Else 0.
 */
uintptr_t bty_after_tile(const bty_tiles *tiles, const bty_tile *tile);
/* Where to write the outputs. If that is `room`, bty_write_tile() must follow. */
void *bty_place_tile(const bty_tiles *tiles, const bty_tile *tile, void *room);
void bty_write_tile(const bty_tiles *tiles, const bty_tile *tile, const void *outputs);

#endif
