#include "input/table/batch.h"

#include "input/table/window.h"
#include "store/spill.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

static bool choose_type(const piece *pieces, int count, int index, field *out) {
    unsigned kinds = 0;
    uint64_t magnitudes = 0;
    for (const piece *each = pieces; each < pieces + count; each++) {
        kinds |= each->columns[index].all_kinds;
        magnitudes |= each->columns[index].magnitudes;
    }
    if (pieces->columns[index].texts) {
        *out = (field){NULL, TEXT_TYPE, sizeof(span), false};
        return true;
    }
    bty_type type = type_for_kinds(kinds);
    if (type == BTY_I64 && magnitudes <= INT32_MAX)
        type = magnitudes <= INT16_MAX ? BTY_I16 : BTY_I32;
    *out = dense_field(NULL, type);
    out->whole_numbers = type == BTY_F64 && !(kinds & REAL);
    return type != 0;
}

static void copy_column(const piece_column *from, int64_t rows, field like, void *to) {
    const table_value *values = from->values;
    if (like.type == BTY_I16)
        for (int64_t row = 0; row < rows; row++)
            ((int16_t *)to)[row] = (int16_t)values[row].integer;
    else if (like.type == BTY_I32)
        for (int64_t row = 0; row < rows; row++)
            ((int32_t *)to)[row] = (int32_t)values[row].integer;
    else if (like.type == BTY_F64 && from->type != BTY_F64)
        for (int64_t row = 0; row < rows; row++)
            ((double *)to)[row] = (double)values[row].integer;
    else
        memcpy(to, like.type == TEXT_TYPE ? (const void *)from->texts : values,
               (size_t)(rows * like.stride));
}

static size_t aligned_bytes(int64_t rows, int64_t stride) {
    return (size_t)(rows * stride + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* A lone piece is handed out where it lies, unless its integers are to be narrowed. */
static bool needs_copy(int count, field values) {
    return count > 1 || values.stride < (int64_t)sizeof(table_value);
}

static void place_fields(batch *self, const table_layout *layout, const piece *pieces, int count,
                         chunk *out) {
    size_t bytes = pieces->origin ? aligned_bytes(out->rows, sizeof *out->row_ends) : 0;
    for (int i = 0; i < layout->fields; i++)
        bytes += aligned_bytes(out->rows, out->fields[i].stride);
    if (bytes > self->capacity) {
        self->capacity = bytes + bytes / 8;
        free(self->memory);
        self->memory = allocate_pages(self->capacity, 1);
    }
    char *next = self->memory;
    for (int i = 0; i < layout->fields; i++) {
        const piece_column *own = &pieces->columns[layout->plans[i].parsed_as];
        field *each = &out->fields[i];
        each->data = needs_copy(count, *each)  ? next
                     : each->type == TEXT_TYPE ? (const void *)own->texts
                                               : own->values;
        next += aligned_bytes(out->rows, each->stride);
    }
    out->row_ends = pieces->origin ? (void *)next : NULL;
}

bool join_pieces(batch *self, const table_layout *layout, const piece *pieces, int count,
                 int threads, chunk *out) {
    for (int i = 0; i < layout->fields; i++)
        if (!choose_type(pieces, count, layout->plans[i].parsed_as, &out->fields[i]))
            return false;
    int64_t firsts[MAX_PIECES + 1] = {0};
    for (int i = 0; i < count; i++)
        firsts[i + 1] = firsts[i] + pieces[i].rows;
    out->rows = firsts[count];
    if (out->rows == 0)
        return true;
    place_fields(self, layout, pieces, count, out);
#pragma omp parallel for if (count > 1) num_threads(threads)
    for (int index = 0; index < count; index++) {
        const piece *from = &pieces[index];
        for (int i = 0; i < layout->fields; i++)
            if (needs_copy(count, out->fields[i]))
                copy_column(&from->columns[layout->plans[i].parsed_as], from->rows, out->fields[i],
                            (void *)row_of(out->fields[i], firsts[index]));
        if (out->row_ends)
            memcpy((void *)(out->row_ends + firsts[index]), from->row_ends,
                   (size_t)from->rows * sizeof *out->row_ends);
    }
    return true;
}
