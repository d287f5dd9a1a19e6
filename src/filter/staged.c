/* Filters host arrays on the GPU a tile at a time, so that memory follows the filter. */
#include "filter/filter.h"

#include "filter/cpu/tiles.h"

enum { TILE_BYTES = 32 << 20 };

/* The job that filters a tile's copy on the GPU, where no window reaches a boundary. */
static bty_filter_job job_for_tile(const bty_filter_job *whole, const bty_tile *tile, char *samples,
                                   char *out) {
    const int64_t size = bty_size_of(whole->type);
    const int64_t length = tile->rows + whole->tap_count - 1;
    bty_filter_job job = *whole;
    job.lines.ndim = 1;
    job.lines.shape[0] = job.lines.count = tile->columns;
    job.signal = (bty_signal){whole->type, BTY_MODE_CONSTANT, .length = length};
    job.signal.parts[BTY_SLICE] = (bty_line_view){samples, length, tile->columns * size, {size}};
    job.first = 0;
    job.out = (bty_line_view){out, tile->rows, tile->columns * size, {size}};
    return job;
}

bty_status bty_filter_staged(bty_work *work, const bty_filter_job *job) {
    bty_context *context = work->context;
    const int64_t size = bty_size_of(job->type);
    const int64_t setting = context->tuning.staging_bytes;
    const int64_t elements = (setting ? setting : TILE_BYTES) / size;
    const int64_t min_rows = job->fft_bits ? 2 * bty_fft_hop(job) : job->tap_count;
    const int64_t rows = bty_min(job->out.length, bty_round_up(elements, min_rows));
    const bty_tiles tiles =
        bty_tiles_of(context, job, bty_max(elements / (rows + job->tap_count), 1), rows, false);
    char *on_host = NULL;
    char *samples = NULL;
    char *out = NULL;
    BTY_TRY(bty_acquire_in(work, BTY_HOST, tiles.sample_bytes, "a tile of samples", &on_host));
    BTY_TRY(bty_acquire(work, tiles.sample_bytes, "a tile of samples", &samples));
    BTY_TRY(bty_acquire(work, tiles.out_bytes, "a tile of outputs", &out));
    const bty_heap heap = bty_heap_for(context, BTY_CUDA);
    for (int64_t i = 0; i < tiles.count; i++) {
        const bty_tile tile = bty_tile_at(&tiles, i);
        const bty_filter_job part = job_for_tile(job, &tile, samples, out);
        const void *from = bty_read_tile(&tiles, &tile, on_host);
        void *to = bty_place_tile(&tiles, &tile, on_host);
        const size_t row_bytes = (size_t)(tile.columns * size);
        BTY_TRY(bty_backend_of(work->processor)
                    ->copy(context, &heap,
                           bty_flat_copy(samples, BTY_CUDA, from, BTY_HOST,
                                         (size_t)part.signal.length * row_bytes)));
        BTY_TRY(BTY_BACKEND(filter, work->processor)->filter(context, &part));
        BTY_TRY(
            bty_backend_of(work->processor)
                ->copy(context, &heap,
                       bty_flat_copy(to, BTY_HOST, out, BTY_CUDA, (size_t)tile.rows * row_bytes)));
        if (to == on_host)
            bty_write_tile(&tiles, &tile, on_host);
    }
    return BTY_OK;
}
