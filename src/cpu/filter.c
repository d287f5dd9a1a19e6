/* Filters on the CPU: the shape of the tiles, their cost, and the threads that take them. */
#include "cpu/cpu.h"
#include "cpu/filter_tiles.h"
#include "cpu/shares.h"

enum { CACHE_LINE = 64 };

/* Nanoseconds, on one core of a Xeon: to move a byte to or from memory, to start on a tile, and to
 * move a sample of a transform that is not beside the next. */
#define BYTE_COST 0.04
#define TILE_COST 60.0
#define STRIDED_COST 0.6
/* The levels of a transform that do not fit the L2 cache cost this many times as much. */
#define SPILLED_LEVEL_COST 3.0
/* Filling and emptying a transform, and its product, cost as much as this many levels. */
#define COPYING_LEVELS 6

static bty_tiles plan_tiles(const bty_context *context, const bty_filter_job *job) {
    const int64_t size = bty_size_of(job->type);
    const bool interleaved = bty_lines_interleave(job);
    if (job->fft_bits) {
        const int64_t fitting = bty_max(BTY_BUNDLE_BYTES / bty_spectrum_bytes(job), 1);
        return bty_tiles_of(context, job, interleaved ? bty_min(2 * CACHE_LINE / size, fitting) : 1,
                            2 * bty_fft_hop(job), true);
    }
    const int64_t best = bty_filter_kernels_for(context, job->type)->best_columns;
    const int64_t fitting = bty_max(BTY_BUNDLE_BYTES / (2 * job->tap_count * size), 1);
    const bool bundled = interleaved || job->out.length <= BTY_SHORT_LINE;
    const int64_t columns =
        bundled ? bty_min(bty_min(best, fitting), job->shape[job->ndim - 1]) : 1;
    const int64_t rows = bty_max(BTY_TILE_BYTES / (columns * size), job->tap_count);
    return bty_tiles_of(context, job, columns, rows, false);
}

double bty_cpu_filter_cost(const bty_context *context, const bty_filter_job *job) {
    if (job->fft_bits && job->fft_bits < BTY_LEAST_FFT_BITS)
        return INFINITY;
    const bty_tiles tiles = plan_tiles(context, job);
    const double outputs = (double)job->lines * (double)job->out.length;
    const double moving = outputs * 2 * bty_size_of(job->type) * BYTE_COST;
    const double starting = (double)tiles.count * TILE_COST;
    if (!job->fft_bits)
        return starting + moving + outputs * (double)job->tap_count * tiles.kernels->tap_cost;
    const int spilled = bty_bit_length((uint64_t)(2 * bty_spectrum_bytes(job) / BTY_L2_BYTES));
    const double levels = COPYING_LEVELS + job->fft_bits + (SPILLED_LEVEL_COST - 1) * spilled;
    const double points = ldexp((double)job->lines * (double)tiles.down, job->fft_bits);
    return starting + moving + points * levels * tiles.kernels->level_cost +
           (tiles.columns > 1 ? (2 * points + outputs) * STRIDED_COST : 0);
}

bty_status bty_cpu_transform_taps(bty_context *context, const bty_filter_job *job, const void *taps,
                                  void *spectra) {
    const bty_filter_kernels *kernels = bty_filter_kernels_for(context, job->type);
    char *roots = (char *)spectra + job->tap_limbs.count * bty_spectrum_bytes(job);
    bty_write_roots(job, kernels->lanes, roots);
    for (int limb = 0; limb < job->tap_limbs.count; limb++)
        kernels->transform_taps(job,
                                (const char *)taps + limb * job->tap_count * bty_size_of(job->type),
                                roots, (char *)spectra + limb * bty_spectrum_bytes(job));
    return BTY_OK;
}

/* Makes NaN of each output whose window holds a sample that is not finite. */
static void spoil(const bty_fft_task *task) {
    const bty_type type = task->job->type;
    const int size = bty_size_of(type);
    const int64_t taps = task->job->tap_count;
    const uint64_t exponent = bty_infinity_bits(type);
    const uint64_t nan = size == 4 ? bty_f32_bits(NAN) : bty_f64_bits(NAN);
    const char *samples = task->samples;
    int64_t next_bad = INT64_MAX;
    for (int64_t i = task->count + taps - 1; i-- > 0;) {
        if ((bty_load_bits(samples + i * size, size) & exponent) == exponent)
            next_bad = i;
        if (i < task->count && next_bad < i + taps)
            bty_store_bits((char *)task->out + i * size, size, nan);
    }
}

static void transform_line(const bty_filter_kernels *kernels, bty_fft_task task) {
    const bty_filter_job *job = task.job;
    bool spoilt = false;
    for (task.sample_limb = 0; task.sample_limb < job->sample_limbs.count; task.sample_limb++)
        for (task.tap_limb = 0; task.tap_limb < job->tap_limbs.count; task.tap_limb++)
            spoilt = kernels->overlap_save(&task);
    if (spoilt)
        spoil(&task);
}

typedef struct team {
    bty_tiles tiles;
    char *scratch;
    int64_t worker_bytes;
} team;

static void filter_share(void *shared, bty_share share) {
    const team *whole = shared;
    const bty_tiles *tiles = &whole->tiles;
    const bty_filter_job *job = tiles->job;
    const int64_t size = bty_size_of(job->type);
    char *sample_room = whole->scratch + share.index * whole->worker_bytes;
    char *out_room = sample_room + tiles->sample_bytes;
    const bool large = job->lines * job->out.length * size >= BTY_STREAMED_BYTES;
    for (int64_t index = share.begin; index < share.end; index++) {
        const bty_tile tile = bty_tile_at(tiles, index);
        const char *samples = bty_read_tile(tiles, &tile, sample_room);
        char *out = bty_place_tile(tiles, &tile, out_room);
        if (!job->fft_bits)
            tiles->kernels->direct(&(bty_direct_task){samples, job->prepared, out,
                                                      tile.rows * tile.columns, tile.columns,
                                                      job->tap_count, large && out != out_room});
        for (int64_t column = 0; job->fft_bits && column < tile.columns; column++) {
            const int64_t offset = column * tiles->pitch;
            const int64_t read = offset + (tile.rows + job->tap_count - 1) * size;
            transform_line(tiles->kernels,
                           (bty_fft_task){job, samples + offset, out + offset, tile.rows,
                                          .room = out_room + tiles->out_bytes,
                                          .upcoming = (uintptr_t)(samples + read)});
        }
        if (out == out_room)
            bty_write_tile(tiles, &tile, out);
    }
}

bty_status bty_cpu_filter(bty_context *context, const bty_filter_job *job) {
    team whole = {.tiles = plan_tiles(context, job)};
    /* Counting a sample takes about a nanosecond. */
    const int64_t work = (int64_t)fmin(bty_cpu_filter_cost(context, job), 1e15);
    const int shares = (int)bty_min(bty_shares_for(context, work), whole.tiles.count);
    whole.worker_bytes = whole.tiles.sample_bytes + whole.tiles.out_bytes +
                         (job->fft_bits ? bty_spectrum_bytes(job) : 0);
    whole.scratch = bty_scratch(context, (size_t)(shares * whole.worker_bytes));
    if (!whole.scratch)
        return BTY_ERROR_MEMORY;
    bty_run_shares(shares, whole.tiles.count, filter_share, &whole);
    return BTY_OK;
}
