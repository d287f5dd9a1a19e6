#include "input/formats/plain.h"

#include "input/elements.h"

#include <inttypes.h>
#include <stdlib.h>

/* Rows that are used where they lie come in pieces too, whose pages can then be given back. */
enum { COPIED_ROWS = 1 << 18, MAX_BYTES_IN_PLACE = 64 << 20 };

static bool is_usable_in_place(const reader *self, int index, const char *rows) {
    const plain_array *array = self->state;
    const size_t size = bty_type_size(array->types[index]);
    return (!array->swapped[index] || size == 1) && array->row_bytes % size == 0 &&
           (uintptr_t)(rows + array->offsets[index]) % size == 0;
}

static field take_field(const reader *self, int index, const char *rows, size_t count) {
    plain_array *array = self->state;
    const bty_type type = array->types[index];
    const char *first = rows + array->offsets[index];
    if (is_usable_in_place(self, index, rows))
        return (field){first, type, (int64_t)array->row_bytes, false};
    const size_t size = bty_type_size(type);
    if (!array->buffers[index])
        array->buffers[index] = allocate(COPIED_ROWS, size);
    copy_elements(array->buffers[index], size, first, array->row_bytes, size, count);
    if (array->swapped[index])
        swap_bytes(array->buffers[index], size, count);
    return (field){array->buffers[index], type, (int64_t)size, false};
}

/* The rank with the end of the file reads on to it, and so finds any fault in its length. */
void keep_share_of_plain_array(reader *self) {
    plain_array *array = self->state;
    const file_share own = self->in->share;
    const size_t bytes = self->in->end - self->in->start;
    int64_t rows = bytes > array->trailing_bytes
                       ? (int64_t)((bytes - array->trailing_bytes) / array->row_bytes)
                       : 0;
    rows = array->rows_left >= 0 && array->rows_left < rows ? array->rows_left : rows;
    int64_t plane = 1;
    for (int dim = 1; own.by_planes && rows > 0 && dim < self->ndim; dim++)
        plane *= self->shape[dim];
    const int64_t end = (int64_t)((i128)(rows / plane) * own.end / own.total) * plane;
    self->rows_before = (int64_t)((i128)(rows / plane) * own.begin / own.total) * plane;
    self->rows_after = rows - end;
    source_skip(self->in, (size_t)self->rows_before * array->row_bytes);
    array->stops_early = own.end < own.total || own.begin == own.end;
    if (array->stops_early)
        array->rows_left = end - self->rows_before;
    else if (array->rows_left >= 0)
        array->rows_left -= self->rows_before;
}

bool next_of_plain_array(reader *self, chunk *out) {
    plain_array *array = self->state;
    if (array->stops_early && array->rows_left == 0)
        return false;
    if (array->row_bytes + array->trailing_bytes > SOURCE_BLOCK)
        source_load_all(self->in);
    size_t available = 0;
    const char *bytes = source_peek(self->in, SOURCE_BLOCK, &available);
    available -= available < array->trailing_bytes ? available : array->trailing_bytes;
    size_t count = available / array->row_bytes;
    if (count == 0 && source_was_cut(self->in))
        return false;
    if (array->rows_left > 0 && count == 0)
        fail("%s is cut short: %" PRId64 " values are missing", self->in->name, array->rows_left);
    if (array->rows_left == 0 && available > 0)
        fail("%s has more bytes than its header describes", self->in->name);
    if (count == 0 && available > 0)
        fail("%s ends part of the way through a value of %s; check --dtype", self->in->name,
             bty_type_name(array->types[0]));

    self->in_place = true;
    for (int i = 0; i < self->field_count; i++)
        self->in_place = self->in_place && is_usable_in_place(self, i, bytes);
    const size_t most = self->in_place ? MAX_BYTES_IN_PLACE / array->row_bytes + 1 : COPIED_ROWS;
    count = count < most ? count : most;
    if (array->rows_left >= 0) {
        count = count < (size_t)array->rows_left ? count : (size_t)array->rows_left;
        array->rows_left -= (int64_t)count;
    }
    out->rows = (int64_t)count;
    for (int i = 0; count > 0 && i < self->field_count; i++)
        out->fields[i] = take_field(self, i, bytes, count);
    source_skip(self->in, count * array->row_bytes);
    return count > 0;
}

void close_plain_array(reader *self) {
    for (int i = 0; i < self->field_count; i++)
        free(((plain_array *)self->state)->buffers[i]);
}
