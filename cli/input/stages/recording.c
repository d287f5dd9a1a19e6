#include "input/stages/recording.h"

#include "store/column.h"

#include <stdlib.h>

/* After the columns of the fields come these two, each of which may be empty. */
enum { CODES, ROW_ENDS, EXTRA_COLUMNS };

typedef struct recording {
    reader description; /* without its arrays */
    column_pick *picks;
    int count;
    stored_column columns[];
} recording;

static recording *new_recording(const reader *from) {
    const int count = sample_fields(from) + EXTRA_COLUMNS;
    recording *self = allocate(1, sizeof *self + (size_t)count * sizeof *self->columns);
    const size_t bytes = (size_t)from->field_count * sizeof *from->picks;
    self->picks = memcpy(allocate(1, bytes), from->picks, bytes);
    self->description = *from;
    self->count = count;
    return self;
}

void record_chunk(const reader *from, const chunk *rows) {
    if (!from->in->recording)
        from->in->recording = new_recording(from);
    if (!rows)
        return;
    stored_column *columns = from->in->recording->columns;
    const int threads = thread_allowance(&from->given->device);
    const int fields = sample_fields(from);
    for (int i = 0; i < fields; i++)
        store_rows(&columns[i], rows->fields[i], from->channels, rows->rows, threads);
    if (rows->codes)
        store_rows(&columns[fields + CODES], dense_field(rows->codes, BTY_U32), 1, rows->rows,
                   threads);
    if (rows->row_ends)
        store_rows(&columns[fields + ROW_ENDS], dense_field(rows->row_ends, BTY_U64), 1, rows->rows,
                   threads);
}

void open_replay(reader *self) {
    recording *from = self->in->recording;
    const reader own = *self;
    *self = from->description;
    self->in = own.in;
    self->flags = own.flags;
    self->picks = memcpy(own.picks, from->picks, (size_t)self->field_count * sizeof *own.picks);
    self->fields = own.fields;
    self->marked = NULL;
    self->codes = NULL;
    self->about = NULL;
    self->in_place = self->records = false;
    self->replays = true;
    column_cursor *cursors = self->state = allocate((size_t)from->count, sizeof *cursors);
    for (int i = 0; i < from->count; i++)
        cursors[i] = (column_cursor){&from->columns[i], .consumes = !(own.flags & READ_AGAIN)};
}

bool next_replayed_chunk(reader *self, chunk *out) {
    const recording *from = self->in->recording;
    column_cursor *cursors = self->state;
    const int threads = thread_allowance(&self->given->device);
    const int fields = sample_fields(self);
    out->rows = INT64_MAX;
    for (int i = 0; i < from->count; i++)
        if (i < fields || from->columns[i].rows > 0)
            out->rows = within(rows_ahead(&cursors[i], threads), out->rows);
    if (out->rows == 0)
        return false;
    for (int i = 0; i < fields; i++)
        out->fields[i] = take_stored_rows(&cursors[i], out->rows, threads);
    if (from->columns[fields + CODES].rows > 0)
        out->codes = take_stored_rows(&cursors[fields + CODES], out->rows, threads).data;
    if (from->columns[fields + ROW_ENDS].rows > 0)
        out->row_ends = take_stored_rows(&cursors[fields + ROW_ENDS], out->rows, threads).data;
    return true;
}

void close_replay(const reader *self) {
    for (int i = 0; i < self->in->recording->count; i++)
        close_cursor((column_cursor *)self->state + i);
}

void free_recording(recording *self) {
    if (!self)
        return;
    for (int i = 0; i < self->count; i++)
        clear_column(&self->columns[i], thread_allowance(&self->description.given->device));
    free(self->picks);
    free(self);
}
