/* Filters on the CPU: the shape of the tiles, their cost, and the threads that take them. */
#include "array/cpu/shares.h"
#include "filter/cpu/tiles.h"

enum { CACHE_LINE = 64 };

/* Nanoseconds, on one core of a Xeon: to move a byte to or from memory, to start on a tile, and to
 * move a sample of a transform that is not beside the next. */
#define BYTE_COST 0.04
#define TILE_COST 60.0
#define STRIDED_COST 0.6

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
        bundled ? bty_min(bty_min(best, fitting), job->lines.shape[job->lines.ndim - 1]) : 1;
    const int64_t rows = bty_max(BTY_TILE_BYTES / (columns * size), job->tap_count);
    return bty_tiles_of(context, job, columns, rows, false);
}

static double filter_cost(const bty_context *context, const bty_filter_job *job) {
    if (job->fft_bits && job->fft_bits < BTY_MIN_FFT_BITS)
        return INFINITY;
    const bty_tiles tiles = plan_tiles(context, job);
    const double outputs = (double)job->lines.count * (double)job->out.length;
    const double moving = outputs * 2 * bty_size_of(job->type) * BYTE_COST;
    const double starting = (double)tiles.count * TILE_COST;
    if (!job->fft_bits)
        return starting + moving + outputs * (double)job->tap_count * tiles.kernels->tap_cost;
    const double transforms = (double)job->lines.count * (double)tiles.down;
    const double points = ldexp(transforms, job->fft_bits);
    return starting + moving + transforms * bty_transform_cost(tiles.kernels, job) +
           (tiles.columns > 1 ? (2 * points + outputs) * STRIDED_COST : 0);
}

static bty_status transform_taps(bty_context *context, const bty_filter_job *job, const void *taps,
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
    const bool large = job->lines.count * job->out.length * size >= BTY_STREAMED_BYTES;
    for (int64_t index = share.begin; index < share.end; index++) {
        const bty_tile tile = bty_tile_at(tiles, index);
        const char *samples = bty_read_tile(tiles, &tile, sample_room);
        char *out = bty_place_tile(tiles, &tile, out_room);
        if (!job->fft_bits)
            tiles->kernels->direct(
                &(bty_direct_task){samples, job->taps, out, tile.rows * tile.columns, tile.columns,
                                   job->tap_count, large && out != out_room,
                                   samples == sample_room ? bty_after_tile(tiles, &tile) : 0});
        for (int64_t column = 0; job->fft_bits && column < tile.columns; column++) {
            const int64_t offset = column * tiles->pitch;
            const int64_t read = offset + (tile.rows + job->tap_count - 1) * size;
            bty_filter_by_transform(tiles->kernels,
                                    (bty_fft_task){job, samples + offset, out + offset, tile.rows,
                                                   .room = out_room + tiles->out_bytes,
                                                   .upcoming = (uintptr_t)(samples + read)});
        }
        if (out == out_room)
            bty_write_tile(tiles, &tile, out);
    }
}

static bty_status filter(bty_context *context, const bty_filter_job *job) {
    team whole = {.tiles = plan_tiles(context, job)};
    /* Counting a sample takes about a nanosecond. */
    const int64_t work = (int64_t)fmin(filter_cost(context, job), 1e15);
    const int shares = (int)bty_min(bty_shares_for(context, work), whole.tiles.count);
    whole.worker_bytes = whole.tiles.sample_bytes + whole.tiles.out_bytes +
                         (job->fft_bits ? bty_spectrum_bytes(job) : 0);
    whole.scratch = bty_scratch(context, (size_t)(shares * whole.worker_bytes));
    if (!whole.scratch)
        return BTY_ERROR_MEMORY;
    bty_run_shares((bty_sharing){context, whole.tiles.count, work / whole.tiles.count, shares},
                   filter_share, &whole);
    return bty_check_interrupt(context);
}

const bty_filter_backend bty_cpu_filter_backend = {filter_cost, transform_taps, filter};
