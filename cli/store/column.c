#include "store/column.h"

#include "app/numbers.h"
#include "store/spill.h"

#include "app/report.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCK_BYTES = 32 << 20, SPILLED_BYTES_AT_ONCE = 8 << 20 };

typedef struct stored_block {
    field rows;      /* its data is null if it is spilled */
    uint64_t offset; /* among the spilled bytes */
    int64_t length, capacity;
} block;

static size_t bytes_of(const block *self, int64_t rows) {
    return (size_t)(rows * self->rows.stride);
}

/* Blocks double in size, so that a short column is small and a long one has few. */
static block *block_with_room(stored_column *self, field like, int64_t rows, bool in_memory) {
    block *last = self->block_count > 0 ? &self->blocks[self->block_count - 1] : NULL;
    const bool continues = last && last->rows.type == like.type &&
                           last->rows.whole_numbers == like.whole_numbers &&
                           (last->rows.data != NULL) == in_memory;
    if (continues && last->length < last->capacity)
        return last;
    const int64_t wanted = continues && 2 * last->capacity > rows ? 2 * last->capacity : rows;
    block added = {like, .capacity = within(wanted, MAX_BLOCK_BYTES / like.stride + 1)};
    added.rows.data = in_memory ? allocate_pages(bytes_of(&added, added.capacity), 1) : NULL;
    added.offset = in_memory ? 0 : reserve_spill(bytes_of(&added, added.capacity));
    if (!last || (self->block_count & (self->block_count - 1)) == 0)
        self->blocks = reallocate(self->blocks, 2 * (size_t)self->block_count, sizeof added);
    self->blocks[self->block_count] = added;
    return &self->blocks[self->block_count++];
}

static void pack_rows(char *to, int64_t row_bytes, field from, int64_t rows, int threads) {
    const int slices = threads_for_rows(threads, rows);
#pragma omp parallel for if (slices > 1) num_threads(slices)
    for (int slice = 0; slice < slices; slice++) {
        const int64_t end = slice_start(rows, slice + 1, slices);
        int64_t row = slice_start(rows, slice, slices);
        const int64_t step = from.stride == row_bytes ? end - row : 1;
        for (; row < end; row += step)
            memcpy(to + row * row_bytes, row_of(from, row), (size_t)(step * row_bytes));
    }
}

static void spill_rows(const block *to, field from, int64_t rows, int threads) {
    const bool is_dense = from.stride == to->rows.stride;
    char *packed = is_dense ? NULL : reallocate(NULL, bytes_of(to, rows), 1);
    if (packed)
        pack_rows(packed, to->rows.stride, from, rows, threads);
    write_spill(to->offset + bytes_of(to, to->length), packed ? packed : from.data,
                bytes_of(to, rows), threads);
    free(packed);
}

void store_rows(stored_column *self, field values, int channels, int64_t rows, int threads) {
    field like = values;
    like.stride = channels * (int64_t)bty_type_size(values.type);
    const bool in_memory = take_from_budget((size_t)(rows * like.stride));
    self->rows += rows;
    while (rows > 0) {
        block *to = block_with_room(self, like, rows, in_memory);
        const int64_t taken = within(rows, to->capacity - to->length);
        if (in_memory)
            pack_rows((char *)row_of(to->rows, to->length), like.stride, values, taken, threads);
        else
            spill_rows(to, values, taken, threads);
        to->length += taken;
        values.data = row_of(values, taken);
        rows -= taken;
    }
}

static void release_block(block *self, int threads) {
    if (self->rows.data)
        add_to_budget(bytes_of(self, self->length));
    else if (self->length > 0)
        release_spill(self->offset, bytes_of(self, self->length), threads);
    free((void *)self->rows.data);
    *self = (block){0};
}

void clear_column(stored_column *self, int threads) {
    for (int64_t i = 0; i < self->block_count; i++)
        release_block(&self->blocks[i], threads);
    free(self->blocks);
    *self = (stored_column){0};
}

int64_t rows_ahead(column_cursor *self, int threads) {
    const stored_column *column = self->column;
    for (; self->block < column->block_count; self->block++, self->row = 0) {
        block *from = &column->blocks[self->block];
        const int64_t left = from->length - self->row;
        if (left > 0)
            return from->rows.data ? left
                                   : within(left, SPILLED_BYTES_AT_ONCE / from->rows.stride + 1);
        if (self->consumes)
            release_block(from, threads);
    }
    return 0;
}

field take_stored_rows(column_cursor *self, int64_t rows, int threads) {
    const block *from = &self->column->blocks[self->block];
    field taken = from->rows;
    if (taken.data) {
        taken.data = row_of(taken, self->row);
    } else {
        if (bytes_of(from, rows) > self->buffer_bytes) {
            free(self->buffer);
            self->buffer = allocate_pages(self->buffer_bytes = bytes_of(from, rows), 1);
        }
        read_spill(from->offset + bytes_of(from, self->row), self->buffer, bytes_of(from, rows),
                   threads);
        taken.data = self->buffer;
    }
    self->row += rows;
    return taken;
}

void close_cursor(const column_cursor *self) {
    free(self->buffer);
}
