/* Runs a plan. A thread copies a tile's keys from the image, with the margins that the mode gives
 * them, has a kernel select in its windows, and copies the results out. */
#include "array/cpu/bundles.h"
#include "array/cpu/matrix.h"
#include "base/rounding.h"
#include "filter/job.h"
#include "sort/cpu/radix.h"
#include "window/cpu/plan.h"

/* The parts of a thread's scratch. */
enum { KEYS, RESULTS, STATE, SORTED_KEYS, SPARE_KEYS, ORDER, ORDINALS, PARTS };
enum { FOLDED_KEYS = SORTED_KEYS, FOLDED_RESULTS = SPARE_KEYS };

typedef struct filtering {
    const bty_context *context;
    const bty_window_job *job;
    bty_window_plan plan;
    int size; /* of a key */
    bty_isa isa;
    bty_signal signals[BTY_TILE_DIMS]; /* for their lengths and the mode */
    int64_t *inputs;                   /* of a row of the network, as offsets in bytes */
    char *scratch;
    int64_t starts[PARTS + 1];
    bool only_near_nan; /* the other tiles are done */
} filtering;

/* The networks work on whole registers and whole runs of rows, so their tiles have room to spare,
 * and all have the same pitches. Other tiles have no gaps. */
static bool is_padded(const bty_window_plan *plan) {
    return plan->method == BTY_SMALL_MEDIAN || plan->method == BTY_NETWORK;
}

/* Sets the sizes and the pitches of a tile whose windows are set, and returns its length in keys.
 */
static int64_t lay_out(const filtering *self, bty_tile *tile) {
    const bty_window_plan *plan = &self->plan;
    const int64_t lanes = BTY_REGISTER_BYTES / self->size;
    int64_t pitch = 1;
    for (int dim = BTY_TILE_DIMS; dim-- > 0;) {
        int64_t windows = (is_padded(plan) ? plan->windows : tile->windows)[dim];
        if (is_padded(plan) && dim == BTY_ROWS) {
            windows = bty_round_up(windows, plan->shape.windows);
            pitch = bty_round_up(pitch, lanes);
        }
        tile->sizes[dim] = plan->dims[dim].size;
        tile->pitches[dim] = pitch;
        pitch *= windows + tile->sizes[dim] - 1;
    }
    return pitch;
}

/* The windows that each lane of a folded tile has. */
static int64_t stretch_of(const filtering *self, int64_t keys) {
    const bty_network_shape shape = self->plan.shape;
    return bty_round_up(bty_divide_up(keys - (shape.height - 1), BTY_REGISTER_BYTES / self->size),
                        shape.windows);
}

/* Where in the image a tile's first window lies. */
typedef struct place {
    const char *image;
    char *out;
    int64_t first[BTY_TILE_DIMS];
} place;

static place find_tile(const filtering *self, int64_t index, bty_tile *tile) {
    const bty_window_plan *plan = &self->plan;
    place found = {self->job->image, self->job->out, {0}};
    for (int dim = BTY_TILE_DIMS; dim-- > 0;) {
        const int64_t length = plan->dims[dim].length, most = plan->windows[dim];
        const int64_t tiles = bty_divide_up(length, most);
        found.first[dim] = index % tiles * most;
        found.out += found.first[dim] * plan->dims[dim].out_stride;
        tile->windows[dim] = bty_min(most, length - found.first[dim]);
        index /= tiles;
    }
    for (int dim = plan->outer_count; dim-- > 0; index /= plan->outer[dim].length) {
        found.image += index % plan->outer[dim].length * plan->outer[dim].stride;
        found.out += index % plan->outer[dim].length * plan->outer[dim].out_stride;
    }
    found.image += found.first[BTY_CHANNELS] * plan->dims[BTY_CHANNELS].stride;
    return found;
}

/* The run of the endless image that starts so many keys into a tile, cut at the tile's end. */
static bty_signal_run run_at(const filtering *self, const bty_tile *tile, const place *at, int dim,
                             int64_t done) {
    bty_signal_run run =
        bty_run_at(&self->signals[dim], at->first[dim] - self->plan.dims[dim].lead + done);
    run.length = bty_min(run.length, tile->windows[dim] + tile->sizes[dim] - 1 - done);
    return run;
}

static void load_plane(const filtering *self, const bty_tile *tile, const place *at,
                       int64_t plane) {
    const bty_window_dim *dims = self->plan.dims;
    const bty_window_key_kernels *kernels =
        BTY_SIZED_KERNELS(bty_window_key_kernels, self->size, self->isa);
    const bty_signal_run deep = run_at(self, tile, at, BTY_PLANES, plane);
    bty_signal_run down, across;
    for (int64_t row = 0; (down = run_at(self, tile, at, BTY_ROWS, row)).length > 0;
         row += down.length) {
        for (int64_t column = 0; (across = run_at(self, tile, at, BTY_COLUMNS, column)).length > 0;
             column += across.length) {
            const int64_t first = plane * tile->pitches[BTY_PLANES] +
                                  row * tile->pitches[BTY_ROWS] +
                                  column * tile->pitches[BTY_COLUMNS];
            bty_key_block block = {(char *)&self->job->constant,
                                   tile->keys + first * self->size,
                                   down.length,
                                   across.length,
                                   tile->windows[BTY_CHANNELS],
                                   .row_pitch = tile->pitches[BTY_ROWS],
                                   tile->pitches[BTY_COLUMNS]};
            if (deep.part != BTY_SIGNAL_PARTS && down.part != BTY_SIGNAL_PARTS &&
                across.part != BTY_SIGNAL_PARTS) {
                block.elements = (char *)at->image + deep.position * dims[BTY_PLANES].stride +
                                 down.position * dims[BTY_ROWS].stride +
                                 across.position * dims[BTY_COLUMNS].stride;
                block.row_stride = down.direction * dims[BTY_ROWS].stride;
                block.column_stride = across.direction * dims[BTY_COLUMNS].stride;
                block.channel_stride = dims[BTY_CHANNELS].stride;
            }
            kernels->load_keys(self->job->type, &block);
        }
    }
}

static void store_plane(const filtering *self, const bty_tile *tile, const place *at,
                        int64_t plane) {
    const bty_window_dim *dims = self->plan.dims;
    const bty_key_block block = {at->out + plane * dims[BTY_PLANES].out_stride,
                                 tile->results + plane * tile->pitches[BTY_PLANES] * self->size,
                                 tile->windows[BTY_ROWS],
                                 tile->windows[BTY_COLUMNS],
                                 tile->windows[BTY_CHANNELS],
                                 dims[BTY_ROWS].out_stride,
                                 dims[BTY_COLUMNS].out_stride,
                                 dims[BTY_CHANNELS].out_stride,
                                 tile->pitches[BTY_ROWS],
                                 tile->pitches[BTY_COLUMNS]};
    BTY_SIZED_KERNELS(bty_window_key_kernels, self->size, self->isa)
        ->store_keys(self->job->type, &block);
}

/* Runs the network down some rows of windows. */
static void run_network(const filtering *self, const char *keys, char *results, int64_t pitch,
                        int64_t rows, int64_t bytes, void *registers) {
    const bty_window_plan *plan = &self->plan;
    for (int64_t row = 0; row < rows; row += plan->shape.windows)
        BTY_SIZED_KERNELS(bty_network_kernels, self->size, self->isa)
            ->run(&plan->network, self->inputs, keys + row * pitch, results + row * pitch, pitch,
                  bytes, registers);
}

static void select_by_network(const filtering *self, const bty_tile *tile, char *const *parts) {
    const int64_t bytes = tile->windows[BTY_COLUMNS] * tile->pitches[BTY_COLUMNS] * self->size;
    for (int64_t plane = 0; plane < tile->windows[BTY_PLANES]; plane++) {
        const int64_t at = plane * tile->pitches[BTY_PLANES] * self->size;
        run_network(self, tile->keys + at, tile->results + at, tile->pitches[BTY_ROWS] * self->size,
                    tile->windows[BTY_ROWS], bytes, parts[STATE]);
    }
}

/* Returns whether the results have gone straight to the image. */
static bool select_small(const filtering *self, const bty_tile *tile, int64_t index, char *out) {
    const bty_window_dim *rows = &self->plan.dims[BTY_ROWS],
                         *columns = &self->plan.dims[BTY_COLUMNS];
    const place next = find_tile(self, index + 1, &(bty_tile){0});
    const int64_t ahead = (next.first[BTY_ROWS] + rows->size - 1 - rows->lead) * rows->stride +
                          next.first[BTY_COLUMNS] * columns->stride;
    const int64_t pitch = tile->pitches[BTY_ROWS] * self->size;
    const int64_t step = tile->pitches[BTY_COLUMNS] * self->size;
    const int64_t bytes = tile->windows[BTY_COLUMNS] * step;
    bty_small_median job = {(int)rows->size,
                            tile->keys,
                            pitch,
                            step,
                            bty_round_up(tile->windows[BTY_ROWS], 2),
                            bty_max(bytes, BTY_ROW_BYTES),
                            tile->results,
                            pitch,
                            .upcoming = (uintptr_t)next.image + (uintptr_t)ahead,
                            rows->stride};
    const bool is_direct =
        job.rows == tile->windows[BTY_ROWS] && job.bytes == bytes && columns->out_stride == step;
    if (is_direct) {
        const bty_type type = self->job->type;
        const uint64_t top_bit = UINT64_C(1) << (8 * self->size - 1);
        job.results = out;
        job.result_pitch = rows->out_stride;
        job.flip = bty_is_float(type) || bty_is_signed(type) ? 0 : top_bit;
        job.negate = bty_is_float(type) ? top_bit - 1 : 0;
    }
    BTY_SIZED_KERNELS(bty_median_kernels, self->size, self->isa)->select(&job);
    return is_direct;
}

static void select_folded(const filtering *self, const bty_tile *tile, int64_t keys,
                          char *const *parts) {
    const int size = self->size;
    const int64_t stretch = stretch_of(self, keys), lanes = BTY_REGISTER_BYTES / size;
    bty_copy_matrix(size, stretch + self->plan.shape.height - 1, lanes,
                    (bty_matrix){tile->keys, size, stretch * size},
                    (bty_matrix){parts[FOLDED_KEYS], BTY_REGISTER_BYTES, size});
    run_network(self, parts[FOLDED_KEYS], parts[FOLDED_RESULTS], BTY_REGISTER_BYTES, stretch,
                BTY_REGISTER_BYTES, parts[STATE]);
    bty_copy_matrix(size, stretch, lanes,
                    (bty_matrix){parts[FOLDED_RESULTS], BTY_REGISTER_BYTES, size},
                    (bty_matrix){tile->results, size, stretch * size});
}

static void select_by_ordinals(const filtering *self, const bty_tile *tile, int64_t keys,
                               char *const *parts) {
    const int size = self->size;
    const bty_type key_type = size == 1   ? BTY_I8
                              : size == 2 ? BTY_I16
                              : size == 4 ? BTY_I32
                                          : BTY_I64;
    const bty_sorter sorter =
        bty_sorter_for(self->context, bty_order_for(key_type, false), sizeof(uint32_t), true);
    const bty_part all = {{tile->keys, NULL},
                          {parts[SORTED_KEYS], parts[ORDER]},
                          {tile->results, parts[ORDINALS]},
                          keys};
    bty_sort_part(&sorter, &all, false);
    if (bty_is_interrupted(self->context))
        return;
    const uint32_t *order = (const uint32_t *)parts[ORDER];
    uint32_t *ordinals = (uint32_t *)parts[ORDINALS];
    for (int64_t i = 0; i < keys; i++)
        ordinals[order[i]] = (uint32_t)i;
    bty_ordinal_tile ranked = {ordinals, parts[SORTED_KEYS], size, keys, keys, self->job->at};
    while (self->job->omits_nan && ranked.numbers > 0 &&
           bty_load_bits(ranked.sorted_keys + (ranked.numbers - 1) * size, size) ==
               bty_nan_bits(self->job->type))
        ranked.numbers--;
    BTY_KERNELS(bty_ordinal_kernels, self->isa)->select(tile, &ranked, parts[STATE]);
}

static void filter_tiles(void *shared, bty_share share) {
    const filtering *self = shared;
    char *parts[PARTS];
    for (int part = 0; part < PARTS; part++)
        parts[part] = self->scratch + share.index * self->starts[PARTS] + self->starts[part];
    for (int64_t index = share.begin; index < share.end; index++) {
        bty_tile tile = {.keys = parts[KEYS], .results = parts[RESULTS]};
        const place at = find_tile(self, index, &tile);
        const int64_t keys = lay_out(self, &tile);
        for (int64_t plane = 0; plane < tile.windows[BTY_PLANES] + tile.sizes[BTY_PLANES] - 1;
             plane++)
            load_plane(self, &tile, &at, plane);
        if (self->only_near_nan && !BTY_SIZED_KERNELS(bty_window_key_kernels, self->size, self->isa)
                                        ->holds(tile.keys, keys, bty_nan_bits(self->job->type)))
            continue;
        bool is_stored = false;
        switch (self->plan.method) {
        case BTY_SMALL_MEDIAN: is_stored = select_small(self, &tile, index, at.out); break;
        case BTY_NETWORK: select_by_network(self, &tile, parts); break;
        case BTY_FOLDED_NETWORK: select_folded(self, &tile, keys, parts); break;
        case BTY_COLUMN_HISTOGRAMS:
            BTY_KERNELS(bty_column_kernels, self->isa)
                ->select(&tile, self->plan.rank, parts[STATE]);
            break;
        case BTY_ORDINALS: select_by_ordinals(self, &tile, keys, parts); break;
        }
        for (int64_t plane = 0; !is_stored && plane < tile.windows[BTY_PLANES]; plane++)
            store_plane(self, &tile, &at, plane);
    }
}

/* Sets where each part of a thread's scratch starts, for the largest tile. */
static void measure_scratch(filtering *self, const bty_tile *tile, int64_t keys) {
    const bty_window_plan *plan = &self->plan;
    int64_t bytes[PARTS] = {[KEYS] = keys * self->size + BTY_REGISTER_BYTES,
                            [STATE] = plan->network.registers * BTY_REGISTER_BYTES};
    if (plan->method == BTY_FOLDED_NETWORK) {
        bytes[KEYS] = bytes[FOLDED_KEYS] = bytes[FOLDED_RESULTS] =
            (stretch_of(self, keys) + plan->shape.height - 1) * BTY_REGISTER_BYTES;
    } else if (plan->method == BTY_COLUMN_HISTOGRAMS) {
        bytes[STATE] = tile->pitches[BTY_ROWS] * BTY_COLUMN_HISTOGRAM_BYTES;
    } else if (plan->method == BTY_ORDINALS) {
        bytes[STATE] = BTY_ORDINAL_SET_BYTES(keys);
        bytes[SORTED_KEYS] = bytes[KEYS];
        bytes[ORDER] = bytes[ORDINALS] = keys * (int64_t)sizeof(uint32_t);
    }
    bytes[RESULTS] = bytes[KEYS];
    for (int part = 0; part < PARTS; part++)
        self->starts[part + 1] = self->starts[part] + bty_round_up(bytes[part], BTY_REGISTER_BYTES);
}

static bty_status list_inputs(bty_work *work, filtering *self, const bty_tile *tile) {
    const int64_t width = self->plan.shape.width, across = tile->sizes[BTY_COLUMNS];
    BTY_TRY(bty_acquire(work, width * (int64_t)sizeof *self->inputs, "a network", &self->inputs));
    for (int64_t i = 0; i < width; i++)
        self->inputs[i] =
            (i / across * tile->pitches[BTY_PLANES] + i % across * tile->pitches[BTY_COLUMNS]) *
            self->size;
    return BTY_OK;
}

static bty_status run_plan(bty_work *work, const bty_window_job *job, const bty_window_plan *plan,
                           bool only_near_nan) {
    bty_context *context = work->context;
    filtering self = {context,
                      job,
                      *plan,
                      bty_size_of(job->type),
                      bty_cpu_isa(context),
                      .only_near_nan = only_near_nan};
    bty_tile largest = {0};
    int64_t windows = 1;
    for (int dim = 0; dim < BTY_TILE_DIMS; dim++) {
        bty_signal *signal = &self.signals[dim];
        signal->mode = job->mode;
        signal->length = signal->parts[BTY_BEFORE].length = plan->dims[dim].length;
        largest.windows[dim] = plan->windows[dim];
        windows *= plan->windows[dim];
    }
    measure_scratch(&self, &largest, lay_out(&self, &largest));
    if (plan->network.length > 0)
        BTY_TRY(list_inputs(work, &self, &largest));
    BTY_TRY(bty_acquire(work, plan->workers * self.starts[PARTS], "the tiles of a rank filter",
                        &self.scratch));
    const int64_t cost = (int64_t)(2 * plan->nanoseconds * (double)windows) + 1;
    bty_run_shares((bty_sharing){context, plan->tiles, cost, plan->workers}, filter_tiles, &self);
    return bty_check_interrupt(context);
}

/* Only ordinals can leave NaN out. Where another method is far quicker, it goes first, and ordinals
 * then do again the tiles that hold a NaN. */
static bty_status rank_filter(bty_work *work, const bty_window_job *job) {
    bty_window_job plain = *job;
    bty_window_plan quick, omitting;
    plain.omits_nan = false;
    BTY_TRY(bty_plan_windows(work, &plain, &quick));
    if (!job->omits_nan)
        return run_plan(work, job, &quick, false);
    BTY_TRY(bty_plan_windows(work, job, &omitting));
    const bool quick_goes_first = 3 * quick.nanoseconds < omitting.nanoseconds;
    if (quick_goes_first)
        BTY_TRY(run_plan(work, &plain, &quick, false));
    return run_plan(work, job, &omitting, quick_goes_first);
}

const bty_window_backend bty_cpu_window_backend = {rank_filter};
