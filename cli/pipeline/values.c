#include "pipeline/values.h"

#include "app/temporary.h"
#include "pipeline/inputs.h"
#include "pipeline/ranks.h"
#include "pipeline/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_HELD_BYTES = 64 << 20, CONVERTED_SAMPLES = 1 << 18, MAX_SERIES = 1 << 20 };

static unsigned reader_flags(const value_set *self) {
    return (self->flags & VALUES_COMPANION ? READ_COMPANION : 0) |
           (self->passes ? READ_QUIETLY : 0) | (self->flags & VALUES_UNMARKED ? READ_UNMARKED : 0);
}

static bty_type common_type(const value_set *self, input_summary *inputs) {
    const field_summary *found = summarise_field(inputs, 0, SUMMARY_TYPES);
    if (found->type)
        return found->type;
    found = summarise_field(inputs, 0, SUMMARY_TEXT);
    if (found->real || (found->float_typed && self->flags & VALUES_KEEP_MISSING))
        return BTY_F64;
    found = summarise_field(inputs, 0, SUMMARY_EXTREMES);
    if (!found->any || found->most.integer <= INT64_MAX)
        return BTY_I64;
    if (found->least.integer < 0)
        fail("%s: no one type holds both negative integers and those from 2^63 on",
             self->inputs->name);
    return BTY_U64;
}

value_set open_values(bty_context *context, const options *given, source *inputs, int count,
                      unsigned flags) {
    value_set self = {given, inputs, count, flags,
                      .max_held = flags & VALUES_REREAD ? MAX_HELD_BYTES : 0};
    /* Several such sets may be at work at once. */
    self.max_held /= per_file(given) ? (size_t)thread_allowance(given) : 1;
    self.type = common_type(&self, &(input_summary){context, given, inputs, count,
                                                    .reader_flags = reader_flags(&self)});
    self.first = describe_input(
        inputs, given, reader_flags(&self) | (flags & VALUES_METADATA ? READ_METADATA : 0));
    const int64_t series = self.first.channels * pages_apart(&self.first);
    if (series > MAX_SERIES)
        fail("%s has %" PRId64 " pages and channels; the most is %d", inputs->name, series,
             MAX_SERIES);
    self.series = (int)series;
    self.dropped = allocate((size_t)series, sizeof *self.dropped);
    return self;
}

/* Moves the files that this rank owns to the front, as its alone. Returns how many there are. */
static int keep_own_files(source *inputs, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (owns(&inputs[i]))
            inputs[kept++] = source_for(inputs[i].path);
    return kept;
}

value_set *open_value_sets(bty_context *context, options *given, unsigned flags, int *count) {
    if (given->column_count > 1)
        misuse("-c is given %d times, but this command takes one column", given->column_count);
    source *inputs = list_inputs(given);
    *count = per_file(given) ? keep_own_files(inputs, given->file_count) : 1;
    value_set *sets = allocate((size_t)*count, sizeof *sets);
    *sets = (value_set){.given = given, .inputs = inputs};
    for (int i = 0; i < *count; i++)
        sets[i] =
            open_values(context, given, inputs + i, per_file(given) ? 1 : given->file_count, flags);
    return sets;
}

void release_held_samples(value_set *self) {
    const holding *held = &self->held;
    if (held->place == HELD_IN_MEMORY)
        free(held->data);
    if (held->place == HELD_IN_COPY) {
        munmap(held->data, held->bytes);
        close(held->copy);
    }
    self->held = (holding){0};
}

void close_values(value_set *self) {
    for (int i = 0; i < self->input_count; i++)
        source_close(&self->inputs[i]);
    release_held_samples(self);
    free(self->dropped);
    free(self->row_ends);
    free(self->valid);
    free_metadata(self->first.about);
}

void close_value_sets(value_set *sets, int count) {
    for (int i = 0; i < count; i++)
        close_values(&sets[i]);
    free(sets->inputs);
    free(sets);
}

static size_t row_bytes_of(const value_set *self) {
    return (size_t)self->first.channels * bty_type_size(self->type);
}

static void move_to_copy(holding *held, const char *name, size_t unwritten) {
    held->copy = held->place == HELD_IN_COPY ? held->copy : NO_FILE;
    held->place = HELD_IN_COPY;
    append_temporary(&held->copy, name, held->data, unwritten);
}

static void hold(value_set *self, field values, int64_t rows) {
    holding *held = &self->held;
    const size_t row_bytes = row_bytes_of(self);
    const size_t bytes = (size_t)rows * row_bytes;
    self->holds_all = self->holds_all && bytes <= self->max_held - held->bytes;
    if (!self->holds_all || bytes == 0)
        return;
    const size_t waiting = held->place == HELD_IN_COPY ? 0 : held->bytes;
    if (waiting + bytes > held->capacity) {
        held->capacity = 2 * waiting + bytes;
        held->data = reallocate(held->data, held->capacity, 1);
    }
    const size_t piece = values.stride == (int64_t)row_bytes ? bytes : row_bytes;
    for (size_t done = 0; done < bytes; done += piece)
        memcpy(held->data + waiting + done,
               (const char *)values.data + (int64_t)(done / row_bytes) * values.stride, piece);
    held->bytes += bytes;
    if (self->flags & VALUES_READ_ONLY && held->bytes > MAX_HELD_BYTES)
        move_to_copy(held, self->inputs->name, waiting + bytes);
}

/* Whether a chunk lies in the mapped file just after those before it, and so needs no holding. */
static bool borrow(value_set *self, const reader *from, field values, int64_t rows) {
    if (!(self->flags & VALUES_READ_ONLY) || !from->in_place || !from->in->mapped ||
        marks_missing(from) || values.stride != (int64_t)row_bytes_of(self))
        return false;
    if (self->held.bytes == 0)
        self->held = (holding){(char *)values.data, .place = HELD_IN_SOURCE};
    self->held.bytes += (size_t)(rows * values.stride);
    return true;
}

typedef struct visiting {
    value_set *self;
    void (*visit)(void *visitor, int series, const bty_array *samples);
    void *visitor;
} visiting;

/* The field has `channels` series side by side, from `series` on. */
static void show(const visiting *to, field values, int64_t rows, int series, int channels) {
    for (int64_t done = 0; to->visit && done < rows; done += VALUES_BATCH_ROWS) {
        for (int channel = 0; channel < channels; channel++) {
            bty_array samples =
                bty_vector((const char *)values.data + done * values.stride +
                               (size_t)channel * bty_type_size(values.type),
                           values.type, BTY_HOST,
                           rows - done < VALUES_BATCH_ROWS ? rows - done : VALUES_BATCH_ROWS);
            samples.strides[0] = values.stride;
            to->visit(to->visitor, series + channel, &samples);
        }
    }
}

/* Converts a channel to the pool's type, which then has 64 bits. Returns how many rows are left. */
static int64_t convert(const value_set *self, const reader *from, field values, int64_t rows,
                       int channel, uint64_t *out) {
    int64_t kept = 0;
    for (int64_t row = 0; row < rows; row++) {
        const number value =
            element_at(values.type, (const char *)values.data + row * values.stride, channel);
        char text[NUMBER_CHARS];
        if (self->type == BTY_F64 && value.is_integer && (i128)value.real != value.integer)
            fail("%s: the integer %s is among fractions or missing values, and a double cannot "
                 "hold it exactly",
                 from->in->name, format_integer(value.integer, text));
        if (self->type == BTY_F64)
            memcpy(&out[kept++ * from->channels], &value.real, sizeof *out);
        else if (!isnan(value.real))
            out[kept++ * from->channels] =
                (uint64_t)(value.is_integer ? value.integer : (i128)value.real);
    }
    return kept;
}

static void take_converted(const visiting *to, const reader *from, chunk samples, int series) {
    value_set *self = to->self;
    const int64_t most = CONVERTED_SAMPLES / from->channels + 1;
    uint64_t *converted = reallocate(NULL, (size_t)most, row_bytes_of(self));
    const field all = {converted, self->type, (int64_t)row_bytes_of(self), false};
    while (samples.rows > 0) {
        const int64_t rows = samples.rows < most ? samples.rows : most;
        int64_t kept = 0;
        for (int channel = 0; channel < from->channels; channel++) {
            kept = convert(self, from, samples.fields[0], rows, channel, converted + channel);
            self->dropped[series + channel] += rows - kept;
            self->holds_all = self->holds_all && (kept == rows || from->channels == 1);
            show(to, (field){converted + channel, all.type, all.stride, false}, kept,
                 series + channel, 1);
        }
        hold(self, all, kept);
        skip_rows(from, &samples, rows);
    }
    free(converted);
}

static void keep_row_ends(value_set *self, const chunk *rows) {
    const size_t count = (size_t)(self->row_count + rows->rows);
    self->row_ends = reallocate(self->row_ends, count, sizeof *self->row_ends);
    memcpy(self->row_ends + self->row_count, rows->row_ends, (size_t)rows->rows * sizeof(size_t));
    self->row_count += rows->rows;
}

static void keep_mask(value_set *self, const chunk *rows) {
    self->valid = reallocate(self->valid, (size_t)(self->row_count + rows->rows), 1);
    if (rows->valid)
        memcpy(self->valid + self->row_count, rows->valid, (size_t)rows->rows);
    else
        memset(self->valid + self->row_count, 1, (size_t)rows->rows);
    self->row_count += rows->rows;
}

static void read_input(void *visitor, int index) {
    const visiting *to = visitor;
    value_set *self = to->self;
    source *in = &self->inputs[index];
    if (passes_over(self->inputs, index))
        return;
    in->keep = self->flags & VALUES_REREAD;
    reader from = open_reader(in, self->given,
                              reader_flags(self) | (self->flags & VALUES_ROWS ? READ_ROWS : 0));
    check_same_series(&self->first, &from);
    for (chunk samples; next_chunk(&from, &samples);) {
        const int series = (int)page_apart(&from, &samples) * from.channels;
        if (samples.row_ends)
            keep_row_ends(self, &samples);
        if (from.has_mask && self->flags & VALUES_UNMARKED)
            keep_mask(self, &samples);
        if (samples.fields[0].type != self->type) {
            take_converted(to, &from, samples, series);
        } else if (!borrow(self, &from, samples.fields[0], samples.rows)) {
            hold(self, samples.fields[0], samples.rows);
            show(to, samples.fields[0], samples.rows, series, from.channels);
        }
    }
    close_reader(&from);
    if (self->flags & VALUES_REREAD)
        source_rewind(in);
    else if (!(self->flags & (VALUES_READ_ONLY | VALUES_ROWS)))
        source_close(in);
}

void visit_values(value_set *self,
                  void (*visit)(void *visitor, int series, const bty_array *samples),
                  void *visitor) {
    const size_t row_bytes = row_bytes_of(self);
    visiting to = {self, visit, visitor};
    if (self->holds_all) {
        show(&to, (field){self->held.data, self->type, (int64_t)row_bytes, false},
             (int64_t)(self->held.bytes / row_bytes), 0, self->first.channels);
        return;
    }
    self->holds_all = self->passes == 0 && (!visit || self->series == self->first.channels);
    memset(self->dropped, 0, (size_t)self->series * sizeof *self->dropped);
    visit_inputs(self->given, self->inputs, self->input_count, false, read_input, &to);
    if (!self->holds_all)
        release_held_samples(self);
    self->passes++;
}

bty_array load_values(value_set *self) {
    const reader *from = &self->first;
    holding *held = &self->held;
    if (from->ndim + (from->channels > 1) > BTY_MAX_DIMS)
        fail("%s has %d dimensions; the most is %d", self->inputs->name, from->ndim, BTY_MAX_DIMS);
    self->max_held = SIZE_MAX;
    visit_values(self, NULL, NULL);
    if (held->place == HELD_IN_COPY) {
        free(held->data);
        held->data = map_temporary(held->copy, self->inputs->name, held->bytes);
    }
    int64_t shape[BTY_MAX_DIMS] = {(int64_t)(held->bytes / row_bytes_of(self))};
    const bool divided = is_shared(self->inputs);
    int ndim = from->ndim > 0 && (!divided || self->inputs->share.by_planes) ? from->ndim : 1;
    for (int dim = 1; dim < ndim; dim++)
        shape[0] /= (shape[dim] = from->shape[dim]) ? shape[dim] : 1;
    shape[0] = from->ndim > 0 && !divided ? from->shape[0] : shape[0];
    if (from->channels > 1)
        shape[ndim++] = from->channels;
    bty_array all = bty_dense(held->data, self->type, BTY_HOST, ndim, shape);
    for (int dim = 0; from->column_major && dim < ndim; dim++)
        all.strides[dim] =
            dim > 0 ? all.strides[dim - 1] * shape[dim - 1] : (int64_t)bty_type_size(self->type);
    return all;
}
