/* CLAHE on the CPU. A band is a row of tiles, and the bands of all pictures follow one another. The
 * threads make the tables of a few bands, and then blend the cells that those complete. A cell lies
 * between the middles of four tiles. Only the latest tables are kept, in a ring. */
#include "image/clahe.h"

#include "array/cpu/shares.h"
#include "filter/job.h"
#include "image/clahe_arithmetic.h"
#include "image/cpu/kernels.h"

/* The tables and pixels of a round stay in the L2 cache, unless the threads need more tiles. */
enum { ROUND_BYTES = 1 << 20, MIN_TILES_PER_THREAD = 2 };

typedef struct equalizing {
    const bty_clahe_job *job;
    const bty_clahe_kernels *kernels;
    int size;
    int64_t levels;
    int64_t first_band, ring_bands;
    char *tables;
    uint32_t *row_weights, *column_weights;
    char *scratch; /* for each thread: its counts, and the tables of a cell */
    int64_t count_bytes, scratch_bytes;
} equalizing;

static char *table_of(const equalizing *self, int64_t band, int64_t column) {
    return self->tables +
           (band % self->ring_bands * self->job->across.tiles + column) * self->levels * self->size;
}

static bty_pixels pixels_of(const bty_clahe_job *job, const bty_array *array, int64_t band,
                            bty_signal_run down, bty_signal_run across) {
    if (!array->data)
        return (bty_pixels){0};
    const bty_array picture = bty_slice_of(&job->pictures, array, band / job->down.tiles);
    const int64_t row = job->down.length > 1 ? picture.strides[job->down.dim] : 0;
    const int64_t column = job->across.length > 1 ? picture.strides[job->across.dim] : 0;
    return (bty_pixels){(char *)picture.data + down.position * row + across.position * column,
                        down.direction * row, across.direction * column};
}

static bty_pixel_block block_of(const equalizing *self, int64_t band, bty_signal_run down,
                                bty_signal_run across) {
    const bty_slices *pictures = &self->job->pictures;
    return (bty_pixel_block){pixels_of(self->job, &pictures->image, band, down, across),
                             pixels_of(self->job, &pictures->mask, band, down, across),
                             pixels_of(self->job, &pictures->out, band, down, across),
                             down.length,
                             across.length,
                             self->size,
                             bty_is_signed(pictures->image.type) ? (uint32_t)self->levels / 2 : 0};
}

/* The run that starts so many pixels into a tile, cut at the tile's end. */
static bty_signal_run run_of_tile(const bty_clahe_side *side, int64_t tile, int64_t done) {
    const bty_signal signal = {
        .mode = BTY_MODE_MIRROR, .length = side->length, .parts[BTY_BEFORE].length = side->length};
    bty_signal_run run = bty_run_at(&signal, tile * side->tile + done);
    run.length = bty_min(run.length, side->tile - done);
    return run;
}

static void make_tables(void *shared, bty_share share) {
    const equalizing *self = shared;
    const bty_clahe_job *job = self->job;
    uint32_t *counts = (uint32_t *)(self->scratch + share.index * self->scratch_bytes);
    for (int64_t index = share.begin; index < share.end; index++) {
        const int64_t band = self->first_band + index / job->across.tiles;
        const int64_t tile = index % job->across.tiles;
        bty_signal_run down, across;
        memset(counts, 0, (size_t)self->count_bytes);
        for (int64_t row = 0; row < job->down.tile; row += down.length) {
            down = run_of_tile(&job->down, band % job->down.tiles, row);
            for (int64_t column = 0; column < job->across.tile; column += across.length) {
                across = run_of_tile(&job->across, tile, column);
                const bty_pixel_block block = block_of(self, band, down, across);
                self->kernels->count(&block, counts);
            }
        }
        self->kernels->make_table(self->size, job->clip, counts, table_of(self, band, tile));
    }
}

static bty_signal_run run_of_cell(const bty_clahe_side *side, int64_t cell) {
    const int64_t begin = bty_max(bty_start_of_cell(side, cell), 0);
    return (bty_signal_run){BTY_BEFORE, 1, begin,
                            bty_min(bty_start_of_cell(side, cell + 1), side->length) - begin};
}

static void blend_cell(const equalizing *self, int64_t band, int64_t row, int64_t column,
                       char *scratch) {
    const bty_clahe_job *job = self->job;
    const bty_signal_run down = run_of_cell(&job->down, row);
    const bty_signal_run across = run_of_cell(&job->across, column);
    if (down.length <= 0 || across.length <= 0)
        return;
    const int64_t upper = row > 0 && row < job->down.tiles ? band - 1 : band;
    const int64_t left = bty_max(column - 1, 0), right = bty_min(column, job->across.tiles - 1);
    const void *const tables[] = {table_of(self, upper, left), table_of(self, upper, right),
                                  table_of(self, band, left), table_of(self, band, right)};
    const bty_pixel_block block = block_of(self, band, down, across);
    self->kernels->blend(
        &block, tables, self->row_weights + (down.position - bty_start_of_cell(&job->down, row)),
        self->column_weights + (across.position - bty_start_of_cell(&job->across, column)),
        scratch);
}

/* A band completes the cells above it. A picture's last band also has those below it. */
static void blend_cells(void *shared, bty_share share) {
    const equalizing *self = shared;
    const int64_t rows = self->job->down.tiles, cells = self->job->across.tiles + 1;
    char *scratch = self->scratch + share.index * self->scratch_bytes;
    for (int64_t index = share.begin; index < share.end; index++) {
        const int64_t band = self->first_band + index / cells;
        blend_cell(self, band, band % rows, index % cells, scratch);
        if (band % rows == rows - 1)
            blend_cell(self, band, rows, index % cells, scratch);
    }
}

/* One for each pixel of a cell. */
static bty_status make_weights(bty_work *work, int size, int64_t tile, uint32_t **weights) {
    BTY_TRY(
        bty_acquire(work, tile * (int64_t)sizeof **weights, "the weights of the tiles", weights));
    for (int64_t i = 0; i < tile; i++)
        (*weights)[i] = bty_clahe_weight(size, tile, i);
    return BTY_OK;
}

static bty_status clahe(bty_work *work, const bty_clahe_job *job) {
    bty_context *context = work->context;
    const int size = bty_size_of(job->pictures.image.type);
    const int64_t levels = size == 1 ? 256 : 65536, columns = job->across.tiles;
    const int64_t bands = job->pictures.count * job->down.tiles;
    const int64_t cost = job->down.tile * job->across.tile + levels;
    const int64_t threads =
        bty_min(bty_share_out(context, bands * columns, 2 * cost).shares, bands * (columns + 1));
    const int64_t per_round =
        bty_min(bty_divide_up(bty_max(ROUND_BYTES / (cost * size), MIN_TILES_PER_THREAD) * threads,
                              columns),
                bands);
    equalizing self = {job,
                       BTY_KERNELS(bty_clahe_kernels, bty_cpu_isa(context)),
                       size,
                       levels,
                       .ring_bands = per_round + 1,
                       .count_bytes = 4 * levels * (size == 1 ? BTY_CLAHE_COPIES : 1)};
    self.scratch_bytes = bty_max(self.count_bytes, 4 * levels * size);
    BTY_TRY(bty_acquire(work, self.ring_bands * columns * levels * size, "the tables of the tiles",
                        &self.tables));
    BTY_TRY(make_weights(work, size, job->down.tile, &self.row_weights));
    BTY_TRY(make_weights(work, size, job->across.tile, &self.column_weights));
    BTY_TRY(
        bty_acquire(work, threads * self.scratch_bytes, "the counts of the tiles", &self.scratch));
    for (; self.first_band < bands; self.first_band += per_round) {
        const int64_t count = bty_min(per_round, bands - self.first_band);
        const int64_t tiles = count * columns, cells = count * (columns + 1);
        bty_run_shares((bty_sharing){context, tiles, cost, (int)bty_min(threads, tiles)},
                       make_tables, &self);
        BTY_TRY(bty_check_interrupt(context));
        bty_run_shares((bty_sharing){context, cells, cost, (int)bty_min(threads, cells)},
                       blend_cells, &self);
    }
    return bty_check_interrupt(context);
}

const bty_clahe_backend bty_cpu_clahe_backend = {clahe};
