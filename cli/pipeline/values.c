#include "pipeline/values.h"

#include "app/temporary.h"
#include "pipeline/ranks.h"
#include "pipeline/summary.h"
#include "store/spill.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_HELD_BYTES = 64 << 20, CONVERTED_SAMPLES = 1 << 20, MAX_SERIES = 1 << 20 };

static bool is_stacked(const value_set *self) {
    return (self->flags & VALUES_STACKED) == VALUES_STACKED;
}

static unsigned reader_flags(const value_set *self) {
    return (self->flags & VALUES_COMPANION ? READ_COMPANION : 0) |
           (self->flags & VALUES_UNMARKED ? READ_UNMARKED : 0);
}

static bty_type common_type(const value_set *self, input_summary *inputs) {
    const field_summary *found = summarise_field(inputs, 0, SUMMARY_TYPES);
    if (found->type || self->flags & VALUES_AS_READ)
        return found->type;
    found = summarise_field(inputs, 0, SUMMARY_TEXT);
    if (found->real || (found->float_typed && self->flags & VALUES_KEEP_MISSING))
        return BTY_F64;
    found = summarise_field(inputs, 0, SUMMARY_EXTREMES);
    const i128 magnitude =
        found->most.integer > ~found->least.integer ? found->most.integer : ~found->least.integer;
    if (self->flags & VALUES_REREAD && magnitude <= INT32_MAX)
        return magnitude <= INT16_MAX ? BTY_I16 : BTY_I32;
    if (!found->any || found->most.integer <= INT64_MAX)
        return BTY_I64;
    if (found->least.integer < 0)
        fail("%s: no one type holds both negative integers and those from 2^63 on", self->name);
    return BTY_U64;
}

void settle_type(bty_context *context, value_set *self) {
    const unsigned flags = reader_flags(self) | (self->flags & VALUES_ROWS ? READ_ROWS : 0);
    self->type = common_type(self, &(input_summary){context, self->inputs, .reader_flags = flags});
}

value_set open_values(bty_context *context, input_list inputs, unsigned flags) {
    const read_settings *given = inputs.given;
    value_set self = {inputs, inputs.sources->name, flags,
                      .max_held = flags & VALUES_REREAD ? MAX_HELD_BYTES : 0};
    /* With --per file, each thread is at work on a set of its own. */
    self.max_held /= given->per.kind == PER_FILE ? (size_t)thread_allowance(&given->device) : 1;
    self.first = describe_input(
        inputs.sources, given, reader_flags(&self) | (flags & VALUES_METADATA ? READ_METADATA : 0));
    const int64_t count = self.first.channels * pages_apart(&self.first);
    if (count > MAX_SERIES)
        fail("%s has %" PRId64 " pages and channels; the most is %d", self.name, count, MAX_SERIES);
    self.series = (int)count;
    self.dropped = allocate((size_t)count, sizeof *self.dropped);
    /* The budget is for values, and the end of a row takes as much again. */
    if (flags & VALUES_ROWS)
        add_to_budget(MEMORY_BUDGET);
    if (!(flags & VALUES_REREAD))
        settle_type(context, &self);
    return self;
}

/* Moves the files that this rank owns to the front, as its alone. They are consecutive. */
static void keep_own_files(value_sets *all) {
    int kept = 0;
    for (int i = 0; i < all->inputs.count; i++) {
        all->first_file = kept == 0 ? i : all->first_file;
        source each = all->inputs.sources[i];
        if (!owns(&each))
            continue;
        each.share = (file_share){0};
        all->inputs.sources[kept++] = each;
    }
    all->inputs.count = kept;
}

value_sets open_value_sets(bty_context *context, input_list inputs, unsigned flags) {
    const read_settings *given = inputs.given;
    check_one_column(given);
    value_sets all = {.inputs = inputs};
    const int files_per_set = given->per.kind == PER_FILE ? 1 : all.inputs.count;
    if (given->per.kind == PER_FILE)
        keep_own_files(&all);
    all.inputs.count /= files_per_set;
    all.sets = allocate((size_t)all.inputs.count, sizeof *all.sets);
    int64_t with_channels = 0;
    for (int i = 0; i < all.inputs.count; i++) {
        all.sets[i] =
            open_values(context, (input_list){given, all.inputs.sources + i, files_per_set}, flags);
        with_channels += all.sets[i].first.channels > 1;
    }
    sum_over_ranks(&with_channels, 1);
    all.naming = naming_for(given->per, with_channels > 0);
    return all;
}

static char *own_rows;
static size_t own_row_bytes;

bool are_spread(const value_sets *all) {
    return all->inputs.given->per.kind == PER_FILE && ranks.count > 1;
}

FILE *begin_rows(bool spread, FILE *output) {
    return spread ? open_text_stream(&own_rows, &own_row_bytes) : output;
}

static void append_rows(void *output, const bty_array *bytes) {
    fwrite(bytes->data, 1, (size_t)bytes->shape[0], output);
}

void end_rows(FILE *rows, FILE *output) {
    if (rows == output)
        return;
    close_text_stream(rows);
    const bty_array own = bty_vector(own_rows, BTY_U8, BTY_HOST, (int64_t)own_row_bytes);
    ranks.relay(&own, append_rows, output);
    free(own_rows);
}

static void let_go(value_set *self) {
    const holding *held = &self->held;
    if (held->place == HELD_IN_MEMORY)
        free(held->data);
    if (held->place == HELD_IN_COPY) {
        munmap(held->data, held->bytes);
        close(held->copy);
    }
    self->held = (holding){0};
}

void release_held_samples(value_set *self) {
    for (int i = 0; i < self->inputs.count; i++)
        close_input(&self->inputs.sources[i]);
    let_go(self);
}

void close_values(value_set *self) {
    release_held_samples(self);
    free(self->dropped);
    free(self->row_ends);
    free(self->valid);
    free_metadata(self->first.about);
}

void close_value_sets(const value_sets *all) {
    for (int i = 0; i < all->inputs.count; i++)
        close_values(&all->sets[i]);
    free(all->inputs.sources);
    free(all->sets);
}

static size_t row_bytes_of(const value_set *self) {
    return (size_t)self->first.channels * bty_type_size(self->type);
}

static void move_to_copy(holding *held, const char *name, size_t unwritten) {
    held->copy = held->place == HELD_IN_COPY ? held->copy : create_temporary(name);
    held->place = HELD_IN_COPY;
    write_temporary(held->copy, name, held->data, unwritten, held->bytes - unwritten);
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
        held->data = reallocate_pages(held->data, held->capacity, 1);
    }
    const size_t piece = values.stride == (int64_t)row_bytes ? bytes : row_bytes;
    for (size_t done = 0; done < bytes; done += piece)
        memcpy(held->data + waiting + done,
               (const char *)values.data + (int64_t)(done / row_bytes) * values.stride, piece);
    held->bytes += bytes;
    if (self->flags & VALUES_READ_ONLY && held->bytes > MEMORY_BUDGET)
        move_to_copy(held, self->name, waiting + bytes);
}

/* Whether a chunk lies in the mapped file just after those before it, and so needs no holding. */
static bool borrow(value_set *self, const reader *from, field values, int64_t rows) {
    if (!(self->flags & VALUES_READ_ONLY) || !from->in_place || !from->in->mapped ||
        self->inputs.count > 1 || marks_missing(from) ||
        values.stride != (int64_t)row_bytes_of(self))
        return false;
    if (self->held.bytes == 0)
        self->held = (holding){(char *)values.data, .place = HELD_IN_SOURCE};
    self->held.bytes += (size_t)(rows * values.stride);
    return true;
}

typedef struct visiting {
    value_set *self;
    const value_consumer *taker; /* or NULL, if the samples are only to be held */
    void *state;
} visiting;

static field channel_of(field values, int channel) {
    values.data = (const char *)values.data + (size_t)channel * bty_type_size(values.type);
    return values;
}

/* The field has `channels` series side by side, from `first` on. */
static void show(const visiting *to, field values, int64_t rows, int first, int channels) {
    for (int64_t done = 0; to->taker && done < rows; done += VALUES_BATCH_ROWS) {
        for (int channel = 0; channel < channels; channel++) {
            const bty_array all = vector_of(channel_of(values, channel), rows);
            const bty_array samples = cut(all, 0, done, within(done + VALUES_BATCH_ROWS, rows));
            to->taker->add(to->state, first + channel, &samples);
        }
    }
}

/* Missing values are dropped if the set's type is one of integers. */
static void take_converted(const visiting *to, const reader *from, chunk *samples, int first) {
    value_set *self = to->self;
    const int threads = thread_allowance(&from->given->device);
    const int64_t most = within(CONVERTED_SAMPLES / from->channels + 1, samples->rows);
    void *converted = allocate_pages((size_t)most, row_bytes_of(self));
    const field all = {converted, self->type, (int64_t)row_bytes_of(self), false};
    while (samples->rows > 0) {
        const int64_t rows = within(samples->rows, most);
        int64_t missing = 0;
        for (int channel = 0; channel < from->channels; channel++) {
            const field own = channel_of(samples->fields[0], channel);
            convert_rows(from->in->name, own, rows, channel_of(all, channel), threads);
            missing = is_float_type(self->type) ? 0 : count_missing(own, rows, threads);
            if (missing > 0)
                drop_missing(own, rows, channel_of(all, channel));
            self->dropped[first + channel] += self->passes == 0 ? missing : 0;
            self->holds_all = self->holds_all && (missing == 0 || from->channels == 1);
            show(to, channel_of(all, channel), rows - missing, first + channel, 1);
        }
        hold(self, all, rows - missing);
        skip_rows(from, samples, rows);
    }
    free(converted);
}

static void keep_row_ends(value_set *self, const chunk *rows) {
    const size_t count = (size_t)(self->row_count + rows->rows);
    self->row_ends = reallocate(self->row_ends, count, sizeof *self->row_ends);
    memcpy(self->row_ends + self->row_count, rows->row_ends,
           (size_t)rows->rows * sizeof *rows->row_ends);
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

static bool start(void *state, feed *input) {
    value_set *self = ((visiting *)state)->self;
    const reader *first = &self->first, *from = &input->from;
    check_same_series(first, from);
    /* A recording holds them already. */
    if (self->flags & VALUES_REREAD && (from->records || from->replays))
        self->holds_all = false;
    char shapes[2][SHAPE_CHARS];
    if (is_stacked(self) &&
        (from->ndim != first->ndim || from->column_major != first->column_major ||
         memcmp(from->shape, first->shape, (size_t)from->ndim * sizeof *from->shape) != 0))
        fail("%s is %s%s, but %s is %s%s", from->in->name, format_shape(from, shapes[0]),
             from->column_major ? " in Fortran's order" : "", self->name,
             format_shape(first, shapes[1]), first->column_major ? " in Fortran's order" : "");
    return true;
}

static void add(void *state, feed *input, chunk *samples) {
    const visiting *to = state;
    value_set *self = to->self;
    const reader *from = &input->from;
    const int first = (int)page_apart(from, samples) * from->channels;
    if (samples->row_ends)
        keep_row_ends(self, samples);
    if (from->has_mask && self->flags & VALUES_UNMARKED)
        keep_mask(self, samples);
    if (self->flags & VALUES_AS_READ) {
        for (int i = 0; i < from->channels; i++)
            add_to_census(&self->types, channel_of(samples->fields[0], i), samples->rows);
        show(to, samples->fields[0], samples->rows, first, from->channels);
    } else if (samples->fields[0].type != self->type) {
        take_converted(to, from, samples, first);
    } else if (!borrow(self, from, samples->fields[0], samples->rows)) {
        hold(self, samples->fields[0], samples->rows);
        show(to, samples->fields[0], samples->rows, first, from->channels);
    }
}

static void merge(void *state) {
    value_set *self = ((visiting *)state)->self;
    sum_over_ranks(self->dropped, self->series);
    sum_census_over_ranks(&self->types);
}

/* Only the first pass merges here: in later ones, a rank that holds its samples does not read. */
static void read_values(value_set *self, visiting to) {
    const consumer taker = {start,
                            add,
                            NULL,
                            self->passes == 0 ? merge : NULL,
                            reader_flags(self) | (self->flags & VALUES_ROWS ? READ_ROWS : 0) |
                                (self->flags & VALUES_REREAD ? READ_AGAIN : 0),
                            .afterwards = self->flags & VALUES_REREAD ? THEN_REWIND
                                          : self->inputs.count == 1 &&
                                                  self->flags & (VALUES_READ_ONLY | VALUES_ROWS)
                                              ? THEN_LEAVE_OPEN
                                              : THEN_CLOSE,
                            .one_at_a_time = is_stacked(self)};
    self->holds_all = self->passes == 0 && self->max_held > 0 &&
                      (!to.taker || self->series == self->first.channels);
    run_pipeline(&self->inputs, &taker, &to);
    if (!self->holds_all)
        let_go(self);
    self->type = self->type ? self->type : wide_type_of(&self->types);
    self->passes++;
}

void visit_values(value_set *self, const value_consumer *taker, void *state) {
    const size_t row_bytes = row_bytes_of(self);
    const visiting to = {self, taker, state};
    if (self->holds_all)
        show(&to, (field){self->held.data, self->type, (int64_t)row_bytes, false},
             (int64_t)(self->held.bytes / row_bytes), 0, self->first.channels);
    else
        read_values(self, to);
    end_pass(&self->inputs, self->series, taker, state);
}

void end_pass(const input_list *inputs, int series_count, const value_consumer *taker,
              void *state) {
    for (int i = 0; i < series_count; i++) {
        if (is_shared(inputs->sources))
            taker->merge(state, i);
        taker->finish(state, i);
    }
}

bty_array load_values(value_set *self) {
    const reader *from = &self->first;
    holding *held = &self->held;
    if (from->ndim + (from->channels > 1) > BTY_MAX_DIMS)
        fail("%s has %d dimensions; the most is %d", self->name, from->ndim, BTY_MAX_DIMS);
    self->max_held = SIZE_MAX;
    read_values(self, (visiting){.self = self});
    if (held->place == HELD_IN_COPY) {
        free(held->data);
        held->data = map_temporary(held->copy, self->name, held->bytes);
    }
    int64_t shape[BTY_MAX_DIMS] = {(int64_t)(held->bytes / row_bytes_of(self))};
    const bool divided = is_shared(self->inputs.sources);
    int ndim =
        from->ndim > 0 && (!divided || self->inputs.sources->share.by_planes) ? from->ndim : 1;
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

bty_array load_stack(value_set *self) {
    const int several = self->inputs.count > 1,
              most = BTY_MAX_DIMS - several - (self->first.channels > 1);
    if (self->first.ndim == 0 || self->first.ndim > most)
        fail("%s is not an image whose pages are of one size, or an array of 1 to %d dimensions",
             self->name, most);
    bty_array stack = load_values(self);
    if (several) {
        memmove(stack.shape + 1, stack.shape, (size_t)stack.ndim * sizeof *stack.shape);
        memmove(stack.strides + 1, stack.strides, (size_t)stack.ndim++ * sizeof *stack.strides);
        stack.shape[0] = self->inputs.count;
        stack.strides[0] = (int64_t)self->held.bytes / self->inputs.count;
    }
    return stack;
}

void evict_values(const value_set *self) {
    const size_t lead = (uintptr_t)self->held.data % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (self->held.place != HELD_IN_MEMORY)
        (void)madvise(self->held.data - lead, lead + self->held.bytes, MADV_DONTNEED);
}
