/* Chooses the method that should be quickest, and the tiles that suit it. The costs are nanoseconds
 * on an Ice Lake core. */
#include "window/cpu/plan.h"

#include "array/cpu/shares.h"

#include <math.h>

enum {
    /* A row of a network's tile. Longer ones stream from memory no faster. */
    NETWORK_ROW_BYTES = 2048,
    /* The same in a volume, whose tiles must also be deep. */
    VOLUME_ROW_BYTES = 512,
    /* Rows of a network's tile, and windows of one run of it. They share the rows' sorts. */
    NETWORK_ROWS = 16,
    /* A network for more inputs than this is slower than ordinals for any type. */
    MAX_NETWORK_VOLUME = 4096,
    /* A folded tile and its two copies stay in the L2 cache. */
    FOLDED_BYTES = 128 << 10,
    /* The histograms of this many columns stay in the L2 cache, beside the keys of this many rows.
     */
    HISTOGRAM_COLUMNS = 512,
    HISTOGRAM_ROWS = 512,
    /* The sides of a tile in windows' sides, at least. Longer ones sort fewer keys twice, but make
     * the set of a window sparse. */
    SIDES_PER_TILE = 3,
    MIN_ORDINALS = 1 << 11,
    /* Beyond this many keys, a tile's sides are shortened towards the window's. */
    MAX_ORDINALS = 1 << 21
};

/* The window's dimensions become the last of planes, rows and columns, and the dimension after them
 * the channels. A window of one dimension runs down the rows if wide columns follow it, and is
 * otherwise a row, of which a tile has several. */
static void arrange_dims(const bty_window_job *job, bty_window_plan *plan) {
    int sources[BTY_TILE_DIMS] = {-1, -1, -1, -1}, free_dim = BTY_COLUMNS;
    for (int dim = job->ndim; dim-- > 0;)
        if (job->dims[dim].size > 1 || (job->volume == 1 && free_dim == BTY_COLUMNS))
            sources[free_dim--] = dim;
    const int last = job->ndim - 1, window = sources[BTY_COLUMNS];
    BTY_ASSUME(window >= 0);
    sources[BTY_CHANNELS] = window < last ? last : -1;
    if (free_dim == BTY_ROWS) {
        const bool runs_down = window < last && job->dims[last].length * bty_size_of(job->type) >=
                                                    BTY_REGISTER_BYTES / 2;
        sources[BTY_ROWS] = runs_down ? window : window - 1;
        sources[BTY_COLUMNS] = runs_down ? last : window;
        sources[BTY_CHANNELS] = runs_down ? -1 : sources[BTY_CHANNELS];
    }
    uint32_t taken = 0;
    for (int dim = 0; dim < BTY_TILE_DIMS; dim++) {
        plan->dims[dim] =
            sources[dim] < 0 ? (bty_window_dim){.length = 1, .size = 1} : job->dims[sources[dim]];
        taken |= sources[dim] < 0 ? 0 : 1U << sources[dim];
    }
    for (int dim = 0; dim < job->ndim; dim++)
        if (!(taken >> dim & 1))
            plan->outer[plan->outer_count++] = job->dims[dim];
}

static int64_t count_windows(const bty_window_job *job) {
    int64_t count = 1;
    for (int dim = 0; dim < job->ndim; dim++)
        count *= job->dims[dim].length;
    return count;
}

/* Sets the tile's windows to at most so many, such that the tiles are about equal. */
static void limit_tile(bty_window_plan *plan, int dim, int64_t most) {
    const int64_t length = plan->dims[dim].length;
    plan->windows[dim] = bty_divide_up(length, bty_divide_up(length, bty_max(most, 1)));
}

static int64_t keys_along(const bty_window_plan *plan, int dim) {
    return plan->windows[dim] + plan->dims[dim].size - 1;
}

static int64_t keys_of_tile(const bty_window_plan *plan) {
    return keys_along(plan, BTY_PLANES) * keys_along(plan, BTY_ROWS) *
           keys_along(plan, BTY_COLUMNS);
}

static double keys_per_window(const bty_window_plan *plan) {
    const int64_t *windows = plan->windows;
    return (double)keys_of_tile(plan) /
           (double)(windows[BTY_PLANES] * windows[BTY_ROWS] * windows[BTY_COLUMNS]);
}

/* `lanes_used` is how many windows an instruction serves, on average. */
static double network_nanoseconds(const bty_context *context, const bty_window_job *job,
                                  bty_network_shape shape, double lanes_used) {
    /* Only AVX-512 has minima of 64 bits. The portable figure allows for the other methods being
     * slower there too. */
    const bty_isa isa = bty_cpu_isa(context);
    const bool is_wide = bty_size_of(job->type) == 8 && isa != BTY_ISA_AVX512;
    const double each = isa == BTY_ISA_PORTABLE ? (is_wide ? 16 : 5) : is_wide ? 3.4 : 2.4;
    const double beyond_l1 = shape.width * shape.height > 900 ? 1.4 : 1;
    const double instructions = bty_network_cost(shape);
    const double building = 10 * instructions * shape.windows / (double)count_windows(job);
    return instructions * each * beyond_l1 / lanes_used + building;
}

static void plan_network(const bty_context *context, const bty_window_job *job,
                         bty_window_plan *plan) {
    const bty_window_dim *dims = plan->dims;
    const int64_t lanes = BTY_REGISTER_BYTES / bty_size_of(job->type);
    const int64_t height = dims[BTY_ROWS].size, depth = dims[BTY_PLANES].size;
    const bool is_small = (height == 3 || height == 5 || height == 7) &&
                          dims[BTY_COLUMNS].size == height && depth == 1 &&
                          plan->rank == job->volume / 2;
    const int64_t run =
        is_small ? 2
                 : bty_round_up(bty_min(bty_max(NETWORK_ROWS, height), dims[BTY_ROWS].length),
                                bty_windows_per_core(height));
    plan->method = is_small ? BTY_SMALL_MEDIAN : BTY_NETWORK;
    plan->shape = (bty_network_shape){(int32_t)(job->volume / height), (int32_t)height,
                                      (int32_t)plan->rank, (int32_t)run};
    const int64_t row = (depth > 1 ? VOLUME_ROW_BYTES : NETWORK_ROW_BYTES) / bty_size_of(job->type);
    limit_tile(plan, BTY_PLANES, 2 * depth);
    plan->windows[BTY_ROWS] = bty_min(bty_round_up(NETWORK_ROWS, run), dims[BTY_ROWS].length);
    plan->windows[BTY_CHANNELS] = bty_min(dims[BTY_CHANNELS].length, lanes);
    const int64_t channels = plan->windows[BTY_CHANNELS];
    plan->windows[BTY_COLUMNS] =
        bty_min(bty_round_up(bty_max(row / channels, dims[BTY_COLUMNS].size),
                             channels < lanes / 4 ? lanes : 1),
                dims[BTY_COLUMNS].length);
    const int64_t used = plan->windows[BTY_COLUMNS] * channels;
    const double rows_used =
        (double)dims[BTY_ROWS].length / (double)bty_round_up(dims[BTY_ROWS].length, run);
    plan->nanoseconds =
        0.1 + network_nanoseconds(context, job, plan->shape,
                                  rows_used * (double)used / (double)bty_divide_up(used, lanes));
}

static void plan_folded_network(const bty_context *context, const bty_window_job *job,
                                bty_window_plan *plan) {
    const int64_t lanes = BTY_REGISTER_BYTES / bty_size_of(job->type), size = job->volume;
    const int64_t run = bty_round_up(bty_max(NETWORK_ROWS, size), bty_windows_per_core(size));
    const int64_t keys = bty_round_up(FOLDED_BYTES / BTY_REGISTER_BYTES, run) * lanes;
    plan->method = BTY_FOLDED_NETWORK;
    plan->shape = (bty_network_shape){1, (int32_t)size, (int32_t)plan->rank, (int32_t)run};
    plan->windows[BTY_COLUMNS] = bty_min(keys - (size - 1), plan->dims[BTY_COLUMNS].length);
    limit_tile(plan, BTY_ROWS, keys / keys_along(plan, BTY_COLUMNS));
    const int64_t stretch = bty_round_up(bty_divide_up(keys_of_tile(plan), lanes), run);
    const int64_t windows = plan->windows[BTY_ROWS] * plan->windows[BTY_COLUMNS];
    plan->nanoseconds =
        0.8 + network_nanoseconds(context, job, plan->shape, (double)windows / (double)stretch);
}

static void plan_column_histograms(bty_window_plan *plan) {
    const bty_window_dim *dims = plan->dims;
    plan->method = BTY_COLUMN_HISTOGRAMS;
    limit_tile(plan, BTY_ROWS, bty_max(HISTOGRAM_ROWS, SIDES_PER_TILE * dims[BTY_ROWS].size));
    limit_tile(plan, BTY_COLUMNS,
               bty_max(HISTOGRAM_COLUMNS, SIDES_PER_TILE * dims[BTY_COLUMNS].size));
    const double per_row =
        (double)(keys_along(plan, BTY_COLUMNS) + 20) / (double)plan->windows[BTY_COLUMNS];
    plan->nanoseconds =
        5 * per_row + 4 * keys_per_window(plan) + 20 * per_row / (double)plan->windows[BTY_ROWS];
}

static void plan_ordinals(const bty_window_job *job, bty_window_plan *plan) {
    int spanned = 0;
    for (int dim = 0; dim < BTY_CHANNELS; dim++)
        spanned += plan->dims[dim].size > 1;
    const double sides = fmax(
        SIDES_PER_TILE, pow(MIN_ORDINALS / (double)job->volume, 1.0 / (double)bty_max(spanned, 1)));
    for (int64_t quarters = (int64_t)(4 * sides); quarters > 0; quarters--) {
        for (int dim = 0; dim < BTY_CHANNELS; dim++)
            limit_tile(plan, dim,
                       plan->dims[dim].size > 1 ? plan->dims[dim].size * quarters / 4 : 1);
        if (keys_of_tile(plan) <= bty_max(MAX_ORDINALS, 2 * job->volume))
            break;
    }
    int64_t longest = 1;
    for (int dim = 0; dim < BTY_CHANNELS; dim++)
        longest = bty_max(longest, plan->dims[dim].size);
    plan->method = BTY_ORDINALS;
    plan->nanoseconds =
        12 + 8 * keys_per_window(plan) + 1.35 * (double)job->volume / (double)longest;
}

static void choose_method(const bty_context *context, const bty_window_job *job, bool has_networks,
                          bty_window_plan *plan) {
    bty_window_plan others[3] = {*plan, *plan, *plan};
    int count = 0;
    plan_ordinals(job, plan);
    if (job->omits_nan)
        return;
    if (has_networks)
        plan_network(context, job, &others[count++]);
    if (has_networks && job->volume == plan->dims[BTY_COLUMNS].size)
        plan_folded_network(context, job, &others[count++]);
    if (bty_size_of(job->type) == 1 && job->volume <= UINT16_MAX)
        plan_column_histograms(&others[count++]);
    for (int i = 0; i < count; i++)
        if (others[i].nanoseconds < plan->nanoseconds)
            *plan = others[i];
}

static int64_t count_tiles(const bty_window_plan *plan) {
    int64_t tiles = 1;
    for (int dim = 0; dim < plan->outer_count; dim++)
        tiles *= plan->outer[dim].length;
    for (int dim = 0; dim < BTY_TILE_DIMS; dim++)
        tiles *= bty_divide_up(plan->dims[dim].length, plan->windows[dim]);
    return tiles;
}

/* Halves the tiles until each thread has several, but not below the window's own size. A network's
 * tiles are small already. */
static void share_tiles(const bty_context *context, const bty_window_job *job,
                        bty_window_plan *plan) {
    enum { TILES_PER_THREAD = 4 };
    const double samples = fmin(2 * plan->nanoseconds * (double)count_windows(job), 0x1p62);
    const int64_t workers = bty_shares_for(context, (int64_t)samples);
    for (bool halved = workers > 1 && plan->method >= BTY_COLUMN_HISTOGRAMS; halved;) {
        halved = false;
        for (int dim = 0; dim < BTY_CHANNELS; dim++) {
            if (count_tiles(plan) < TILES_PER_THREAD * workers &&
                plan->windows[dim] >= 2 * plan->dims[dim].size) {
                limit_tile(plan, dim, (plan->windows[dim] + 1) / 2);
                halved = true;
            }
        }
    }
    plan->tiles = count_tiles(plan);
    plan->workers = (int)bty_min(workers, plan->tiles);
}

bty_status bty_plan_windows(bty_work *work, const bty_window_job *job, bty_window_plan *plan) {
    bty_window_plan blank = {.rank = bty_rank_among(job->volume, job->at), .windows = {1, 1, 1, 1}};
    arrange_dims(job, &blank);
    *plan = blank;
    choose_method(work->context, job, job->volume <= MAX_NETWORK_VOLUME, plan);
    if (plan->method == BTY_NETWORK || plan->method == BTY_FOLDED_NETWORK) {
        BTY_TRY(bty_make_network(work, plan->shape, &plan->network));
        if (plan->network.length == 0) {
            *plan = blank;
            choose_method(work->context, job, false, plan);
        }
    }
    share_tiles(work->context, job, plan);
    return BTY_OK;
}
