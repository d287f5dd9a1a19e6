#include "filter/cpu/tiles.h"

const bty_filter_kernels *bty_filter_kernels_for(const bty_context *context, bty_type type) {
    const bty_isa isa = bty_cpu_isa(context);
    return type == BTY_F64 ? BTY_KERNELS(bty_filters_8, isa) : BTY_KERNELS(bty_filters_4, isa);
}

bty_tiles bty_tiles_of(const bty_context *context, const bty_filter_job *job, int64_t max_columns,
                       int64_t max_rows, bool by_columns) {
    const int64_t width = job->lines.shape[job->lines.ndim - 1];
    bty_tiles tiles = {job, bty_filter_kernels_for(context, job->type),
                       .columns = bty_min(max_columns, width),
                       .rows = bty_min(max_rows, job->out.length)};
    const int64_t row_bytes = tiles.columns * bty_size_of(job->type);
    tiles.across = bty_divide_up(width, tiles.columns);
    tiles.down = bty_divide_up(job->out.length, tiles.rows);
    tiles.count = job->lines.count / width * tiles.across * tiles.down;
    tiles.sample_bytes = bty_round_up((tiles.rows + job->tap_count - 1) * row_bytes, 64);
    tiles.out_bytes = bty_round_up(tiles.rows * row_bytes, 64);
    if (by_columns) {
        /* An odd number of cache lines puts the columns in different sets. */
        tiles.pitch =
            bty_round_up((tiles.rows + job->tap_count - 1) * bty_size_of(job->type), 64) | 64;
        tiles.sample_bytes = tiles.out_bytes = tiles.columns * tiles.pitch;
    }
    return tiles;
}

/* Consecutive tiles follow the samples through memory. */
bty_tile bty_tile_at(const bty_tiles *tiles, int64_t index) {
    const bty_filter_job *job = tiles->job;
    const int64_t width = job->lines.shape[job->lines.ndim - 1];
    const int64_t plane = index / (tiles->across * tiles->down);
    const int64_t within = index % (tiles->across * tiles->down);
    const bool interleaved = bty_lines_interleave(job);
    const int64_t column =
        (interleaved ? within % tiles->across : within / tiles->down) * tiles->columns;
    const int64_t begin =
        (interleaved ? within / tiles->across : within % tiles->down) * tiles->rows;
    return (bty_tile){plane * width + column, bty_min(tiles->columns, width - column), begin,
                      bty_min(tiles->rows, job->out.length - begin)};
}

static bty_block block_of(const bty_filter_job *job, const bty_line_view *lines,
                          const bty_tile *tile, int64_t row, int direction) {
    return (bty_block){bty_line_at(&job->lines, lines, tile->line) + row * lines->stride,
                       direction * lines->stride, lines->line_strides[job->lines.ndim - 1]};
}

static bty_block packed(const bty_tiles *tiles, const bty_tile *tile, const void *data) {
    const int64_t size = bty_size_of(tiles->job->type);
    return tiles->pitch ? (bty_block){(char *)data, size, tiles->pitch}
                        : (bty_block){(char *)data, tile->columns * size, size};
}

static bool is_packed(const bty_tiles *tiles, const bty_tile *tile, bty_block block) {
    const bty_block wanted = packed(tiles, tile, NULL);
    return block.row_stride == wanted.row_stride &&
           (tile->columns == 1 || block.column_stride == wanted.column_stride);
}

const void *bty_read_tile(const bty_tiles *tiles, const bty_tile *tile, void *room) {
    const bty_filter_job *job = tiles->job;
    const bty_signal *signal = &job->signal;
    const int64_t rows = tile->rows + job->tap_count - 1;
    bty_block to = packed(tiles, tile, room);
    for (int64_t done = 0, count = 0; done < rows; done += count) {
        const bty_signal_run run = bty_run_at(signal, job->first + tile->begin + done);
        const bool constant = run.part == BTY_SIGNAL_PARTS;
        const bty_type type = constant ? BTY_F64 : signal->type;
        const bty_block from =
            constant ? (bty_block){(char *)&signal->constant, 0, 0}
                     : block_of(job, &signal->parts[run.part], tile, run.position, run.direction);
        count = bty_min(run.length, rows - done);
        if (count == rows && type == job->type && is_packed(tiles, tile, from))
            return from.data;
        tiles->kernels->convert(type, from, to, count, tile->columns);
        to.data += count * to.row_stride;
    }
    return room;
}

uintptr_t bty_after_tile(const bty_tiles *tiles, const bty_tile *tile) {
    const bty_filter_job *job = tiles->job;
    const bty_block line = block_of(job, &job->signal.parts[BTY_SLICE], tile, 0, 1);
    return job->signal.type == job->type && is_packed(tiles, tile, line)
               ? (uintptr_t)line.data + (uintptr_t)((tile->begin + tile->rows) * line.row_stride)
               : 0;
}

void *bty_place_tile(const bty_tiles *tiles, const bty_tile *tile, void *room) {
    const bty_filter_job *job = tiles->job;
    const bty_block out = block_of(job, &job->out, tile, tile->begin, 1);
    return is_packed(tiles, tile, out) ? out.data : room;
}

void bty_write_tile(const bty_tiles *tiles, const bty_tile *tile, const void *outputs) {
    const bty_filter_job *job = tiles->job;
    tiles->kernels->convert(job->type, packed(tiles, tile, outputs),
                            block_of(job, &job->out, tile, tile->begin, 1), tile->rows,
                            tile->columns);
}
