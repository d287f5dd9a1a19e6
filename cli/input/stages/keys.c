/* A key of one text cell is that text. Otherwise its cells are joined, and each but the last has
 * its length before it, in digits of seven bits. Numbers are spelt as the tool prints them. */
#include "input/stages/keys.h"

#include <stdlib.h>

enum { JOINED_ROWS = 1 << 20, MAX_LENGTH_BYTES = 5, MORE_DIGITS = 0x80 };

/* Equal numbers get one spelling whatever their types, and a missing one gets none. */
static span spell_number(field values, int64_t row, char text[NUMBER_CHARS]) {
    const number value = element_at(values.type, row_of(values, row), 0);
    if (isnan(value.real))
        return (span){text, text};
    if (value.is_integer || (value.real == floor(value.real) && fabs(value.real) < 0x1p64))
        return span_of(format_integer(value.is_integer ? value.integer : (i128)value.real, text));
    return span_of(format_element(values.type, row_of(values, row), 0, text));
}

static char *join_cells(const field *cells, int count, int64_t row, char *to) {
    for (int i = 0; i < count; i++) {
        char text[NUMBER_CHARS];
        const span cell = cells[i].type == TEXT_TYPE ? *(const span *)row_of(cells[i], row)
                                                     : spell_number(cells[i], row, text);
        for (size_t rest = span_length(cell), more = i + 1 < count; more; rest /= MORE_DIGITS) {
            more = rest >= MORE_DIGITS;
            *to++ = (char)(rest % MORE_DIGITS + more * MORE_DIGITS);
        }
        to = (char *)memcpy(to, cell.begin, span_length(cell)) + span_length(cell);
    }
    return to;
}

void split_key(span key, int count, span *cells) {
    for (int i = 0; i + 1 < count; i++) {
        size_t length = 0;
        for (size_t place = 1, digit = MORE_DIGITS; digit >= MORE_DIGITS; place *= MORE_DIGITS) {
            digit = (unsigned char)*key.begin++;
            length += digit % MORE_DIGITS * place;
        }
        cells[i] = (span){key.begin, key.begin + length};
        key.begin += length;
    }
    cells[count - 1] = key;
}

/* Returns the memory that the keys lie in. */
static char *join_rows(const field *cells, int count, int64_t begin, int64_t end, span *keys) {
    size_t bytes = 0;
    for (const field *each = cells; each < cells + count; each++)
        for (int64_t row = begin; row < end; row++)
            bytes += MAX_LENGTH_BYTES + (each->type == TEXT_TYPE
                                             ? span_length(*(const span *)row_of(*each, row))
                                             : NUMBER_CHARS);
    char *memory = reallocate(NULL, bytes, 1);
    char *to = memory;
    for (int64_t row = begin; row < end; row++) {
        keys[row].begin = to;
        keys[row].end = to = join_cells(cells, count, row, to);
    }
    return memory;
}

static void encode_joined(const key_set *set, const field *cells, int64_t rows, uint32_t *codes,
                          int threads) {
    const int slices = threads_for_rows(threads, 8 * rows);
    span *keys = reallocate(NULL, (size_t)rows, sizeof *keys);
    char **memory = allocate((size_t)slices, sizeof *memory);
#pragma omp parallel for if (slices > 1) num_threads(slices)
    for (int slice = 0; slice < slices; slice++)
        memory[slice] = join_rows(cells, cells_in_key(set), slice_start(rows, slice, slices),
                                  slice_start(rows, slice + 1, slices), keys);
    encode_texts(set->entries, keys, rows, codes, threads);
    for (int slice = 0; slice < slices; slice++)
        free(memory[slice]);
    free(memory);
    free(keys);
}

void encode_keys(reader *self, chunk *rows) {
    const key_set *set = self->given->keys;
    const int threads = thread_allowance(&self->given->device);
    if (rows->rows > self->code_capacity) {
        self->code_capacity = rows->rows + rows->rows / 8;
        self->codes = reallocate(self->codes, (size_t)self->code_capacity, sizeof *self->codes);
    }
    rows->codes = self->codes;

    const span file = span_of(self->in->name);
    field cells[MAX_KEY_CELLS] = {{&file, TEXT_TYPE, 0, false}};
    int count = set->has_file;
    for (int i = sample_fields(self); i < self->field_count; i++)
        cells[count++] = rows->fields[i];
    if (set->has_value)
        cells[count++] = rows->fields[0];
    if (count == 1 && cells->type == TEXT_TYPE && !set->has_file) {
        encode_texts(set->entries, cells->data, rows->rows, self->codes, threads);
        return;
    }
    for (int64_t done = 0; done < rows->rows; done += JOINED_ROWS) {
        const int64_t some = within(rows->rows - done, JOINED_ROWS);
        encode_joined(set, cells, some, self->codes + done, threads);
        for (int i = 0; i < count; i++)
            cells[i].data = row_of(cells[i], some);
    }
}
