#include "pool.h"

#include "survey.h"

#include <stdlib.h>

enum { MOST_REREAD_BYTES = 64 << 20 };

static bty_type common_type(const pool *self, const finding *found) {
    if (found->real || (found->float_typed && self->flags & POOL_KEEP_MISSING))
        return BTY_F64;
    if (!found->any || found->most.integer <= INT64_MAX)
        return BTY_I64;
    if (found->least.integer < 0)
        fail("%s: no one type holds both negative integers and those from 2^63 on",
             self->inputs->name);
    return BTY_U64;
}

static void open_pool(pool *self, bty_context *context) {
    survey inputs = {context, self->given, self->inputs, .input_count = self->input_count};
    self->type = look(&inputs, 0, SURVEY_TYPES)->type;
    if (!self->type)
        self->type = common_type(self, look(&inputs, 0, SURVEY_EXTREMES));
    self->inputs->keep = true;
    self->first = open_reader(self->inputs, self->given, READ_QUIETLY);
    close_reader(&self->first);
    source_rewind(self->inputs);
    self->most_held = self->flags & POOL_REREAD ? MOST_REREAD_BYTES : 0;
}

pool *open_pools(bty_context *context, options *given, unsigned flags, int *count) {
    if (given->column_count > 1)
        misuse("-c is given %d times, but this command takes one column", given->column_count);
    if (given->file_count == 0)
        given->files[given->file_count++] = "-";
    source *inputs = allocate((size_t)given->file_count, sizeof *inputs);
    for (int i = 0; i < given->file_count; i++)
        inputs[i] = source_for(given->files[i]);
    *count = per_file(given) ? given->file_count : 1;
    pool *pools = allocate((size_t)*count, sizeof *pools);
    for (int i = 0; i < *count; i++) {
        pools[i] = (pool){given, inputs + i, given->file_count / *count, .flags = flags};
        open_pool(&pools[i], context);
    }
    return pools;
}

void release_held_samples(pool *self) {
    free(self->held);
    self->held = NULL;
}

void close_pools(pool *pools, int count) {
    for (int i = 0; i < pools->given->file_count; i++)
        source_close(&pools->inputs[i]);
    for (int i = 0; i < count; i++)
        release_held_samples(&pools[i]);
    free(pools->inputs);
    free(pools);
}

/* Converts rows to the pool's type, which then has 64 bits. Returns how many are left. */
static int64_t convert(pool *self, const reader *from, field values, int64_t rows, void *out) {
    int64_t kept = 0;
    for (int64_t i = 0; i < rows * from->channels; i++) {
        const char *row = (const char *)values.data + i / from->channels * values.stride;
        const number value = element_at(values.type, row, i % from->channels);
        char text[NUMBER_CHARS];
        if (self->type == BTY_F64 && value.is_integer && (i128)value.real != value.integer)
            fail("%s: the integer %s is among fractions or missing values, and a double cannot "
                 "hold it exactly",
                 from->in->name, format_integer(value.integer, text));
        if (self->type == BTY_F64)
            ((double *)out)[kept++] = value.real;
        else if (isnan(value.real))
            self->dropped++;
        else
            ((uint64_t *)out)[kept++] =
                (uint64_t)(value.is_integer ? value.integer : (i128)value.real);
    }
    return kept / from->channels;
}

static size_t row_bytes_of(const pool *self) {
    return (size_t)self->first.channels * bty_type_size(self->type);
}

static void hold(pool *self, field values, int64_t rows) {
    const size_t row_bytes = row_bytes_of(self);
    const size_t bytes = (size_t)rows * row_bytes;
    self->holds_all = self->holds_all && bytes <= self->most_held - self->held_bytes;
    if (!self->holds_all || bytes == 0)
        return;
    if (self->held_bytes + bytes > self->held_capacity) {
        self->held_capacity = 2 * self->held_bytes + bytes;
        self->held = reallocate(self->held, self->held_capacity, 1);
    }
    const size_t piece = values.stride == (int64_t)row_bytes ? bytes : row_bytes;
    for (size_t done = 0; done < bytes; done += piece)
        memcpy(self->held + self->held_bytes + done,
               (const char *)values.data + (int64_t)(done / row_bytes) * values.stride, piece);
    self->held_bytes += bytes;
}

typedef struct visiting {
    void (*visit)(void *visitor, int channel, const bty_array *samples);
    void *visitor;
} visiting;

static void show(const pool *self, visiting to, field values, int64_t rows) {
    for (int64_t done = 0; to.visit && done < rows; done += POOL_BATCH_ROWS) {
        for (int channel = 0; channel < self->first.channels; channel++) {
            bty_array samples =
                bty_vector((const char *)values.data + done * values.stride +
                               (size_t)channel * bty_type_size(self->type),
                           self->type, BTY_HOST,
                           rows - done < POOL_BATCH_ROWS ? rows - done : POOL_BATCH_ROWS);
            samples.strides[0] = values.stride;
            to.visit(to.visitor, channel, &samples);
        }
    }
}

static void read_input(pool *self, source *in, visiting to) {
    enum { CONVERTED_ROWS = 1 << 18 };
    in->keep = self->flags & POOL_REREAD;
    reader from = open_reader(in, self->given, self->passes > 0 ? READ_QUIETLY : 0);
    if (from.channels != self->first.channels)
        fail("%s has %d channels and %s has %d; take them apart, with --per file", in->name,
             from.channels, self->inputs->name, self->first.channels);
    void *converted =
        from.types[0] == self->type ? NULL : allocate(CONVERTED_ROWS, row_bytes_of(self));
    for (chunk samples; from.format->next(&from, &samples);) {
        while (samples.rows > 0) {
            field values = samples.fields[0];
            int64_t rows = samples.rows;
            if (converted && values.type != self->type) {
                rows = rows < CONVERTED_ROWS ? rows : CONVERTED_ROWS;
                skip_rows(&from, &samples, rows);
                rows = convert(self, &from, values, rows, converted);
                values = (field){converted, self->type, (int64_t)row_bytes_of(self), false};
            } else {
                samples.rows = 0;
            }
            hold(self, values, rows);
            show(self, to, values, rows);
        }
    }
    free(converted);
    close_reader(&from);
    (self->flags & POOL_REREAD ? source_rewind : source_close)(in);
}

void visit_pool(pool *self, void (*visit)(void *visitor, int channel, const bty_array *samples),
                void *visitor) {
    const size_t row_bytes = row_bytes_of(self);
    if (self->holds_all) {
        show(self, (visiting){visit, visitor},
             (field){self->held, self->type, (int64_t)row_bytes, false},
             (int64_t)(self->held_bytes / row_bytes));
        return;
    }
    self->holds_all = self->passes == 0;
    self->dropped = 0;
    for (int i = 0; i < self->input_count; i++)
        read_input(self, &self->inputs[i], (visiting){visit, visitor});
    self->passes++;
}

bty_array load_pool(pool *self) {
    const reader *from = &self->first;
    self->most_held = SIZE_MAX;
    visit_pool(self, NULL, NULL);
    if (from->ndim + (from->channels > 1) > BTY_MAX_DIMS)
        fail("%s has %d dimensions; the most is %d", self->inputs->name, from->ndim, BTY_MAX_DIMS);
    int64_t shape[BTY_MAX_DIMS] = {(int64_t)(self->held_bytes / row_bytes_of(self))};
    int ndim = from->ndim > 0 ? from->ndim : 1;
    memcpy(shape, from->shape, (size_t)from->ndim * sizeof *shape);
    if (from->channels > 1)
        shape[ndim++] = from->channels;
    bty_array all = bty_dense(self->held, self->type, BTY_HOST, ndim, shape);
    for (int dim = 0; from->column_major && dim < ndim; dim++)
        all.strides[dim] =
            dim > 0 ? all.strides[dim - 1] * shape[dim - 1] : (int64_t)bty_type_size(self->type);
    return all;
}
