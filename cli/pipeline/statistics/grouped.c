/* Each thread takes whole parts, puts their values in the order of their groups, and has the
 * library treat those as ragged lines. A group too large for that is streamed, by all threads.
 * Under MPI the small parts go to the first rank, and a large group stays where it was read. */
#include "pipeline/statistics/grouped.h"

#include "pipeline/ranks.h"
#include "pipeline/statistics/streamed.h"
#include "store/spill.h"

#include <stdlib.h>

/* Of one group, and of all the parts that threads hold at once. */
enum { MAX_LOADED_ROWS = 1 << 21, MAX_ROWS_IN_HAND = 1 << 24 };

typedef struct job {
    const statistics_settings *asked;
    const grouped_table *table;
    partition all;
    int threads;
    part_taker *take;
    void *state;
} job;

static bool is_streamed(const grouped_table *table, int64_t index) {
    return members_of(table, index) == 1 && table->part_sizes[index] > MAX_LOADED_ROWS;
}

/* Leaves the column empty. The caller frees the vector. */
static bty_array load_column(stored_column *column, bty_type type) {
    const size_t size = bty_type_size(type);
    const bty_array all =
        bty_vector(allocate_pages((size_t)column->rows, size), type, BTY_HOST, column->rows);
    column_cursor cursor = {column, .consumes = true};
    for (size_t done = 0, rows = 0; (rows = (size_t)rows_ahead(&cursor, 1)) > 0; done += rows)
        memcpy((char *)all.data + done * size, take_stored_rows(&cursor, (int64_t)rows, 1).data,
               rows * size);
    close_cursor(&cursor);
    clear_column(column, 1);
    return all;
}

static void store_vector(void *column, const bty_array *vector) {
    store_rows(column, dense_field(vector->data, vector->type), 1, vector->shape[0], 1);
}

static void move_to_first_rank(stored_column *column, bty_type type) {
    const bty_array own = load_column(column, type);
    ranks.relay(&own, store_vector, column);
    free(own.data);
}

static inline void scatter(const char *values, const uint16_t *members, int64_t rows,
                           int64_t *cursors, char *to, size_t size) {
    for (int64_t row = 0; row < rows; row++)
        memcpy(to + (size_t)cursors[members[row]]++ * size, values + (size_t)row * size, size);
}

/* `cursors` has where each member's values begin. Leaves the part empty. */
static bty_array sort_by_member(part *from, bty_type type, int64_t *cursors) {
    const size_t size = bty_type_size(type);
    const bty_array sorted = bty_vector(allocate_pages((size_t)from->values.rows, size), type,
                                        BTY_HOST, from->values.rows);
    column_cursor values = {.column = &from->values};
    column_cursor members = {.column = &from->members};
    for (int64_t rows = 0; (rows = within(rows_ahead(&values, 1), rows_ahead(&members, 1))) > 0;) {
        const char *some = take_stored_rows(&values, rows, 1).data;
        const uint16_t *groups = take_stored_rows(&members, rows, 1).data;
        switch (size) {
        case 1: scatter(some, groups, rows, cursors, sorted.data, 1); break;
        case 2: scatter(some, groups, rows, cursors, sorted.data, 2); break;
        case 4: scatter(some, groups, rows, cursors, sorted.data, 4); break;
        default: scatter(some, groups, rows, cursors, sorted.data, 8); break;
        }
    }
    close_cursor(&values);
    close_cursor(&members);
    clear_column(&from->values, 1);
    clear_column(&from->members, 1);
    return sorted;
}

static void describe_loaded(const job *self, bty_context *context, int64_t index) {
    const int64_t first = self->table->first_groups[index];
    const int64_t members = members_of(self->table, index);
    int64_t *cursors = allocate((size_t)members, sizeof *cursors);
    int64_t *offsets = allocate((size_t)members + 1, sizeof *offsets);
    int64_t count = 0;
    for (int64_t i = 0; i < members; i++) {
        const int64_t present = self->table->sizes[first + i] - self->all.missing[first + i];
        cursors[i] = offsets[count];
        offsets[count + 1] = offsets[count] + present;
        count += present > 0;
    }
    part *from = &self->all.parts[index];
    const bty_array ends = bty_vector(offsets, BTY_I64, BTY_HOST, count + 1);
    const line_set lines = {members > 1 ? sort_by_member(from, self->all.type, cursors)
                                        : load_column(&from->values, self->all.type),
                            count, .offsets = count > 1 ? &ends : NULL};
    const figures found = count > 0 ? find_figures(context, self->asked, &lines) : (figures){0};
    self->take(self->state, index, self->all.missing, &found);
    free_figures(&found);
    free(lines.samples.data);
    free(offsets);
    free(cursors);
}

/* On a GPU, or with one part, the library does the sharing out. */
static void describe_loaded_parts(const job *self, bty_context *context) {
    const grouped_table *table = self->table;
    int64_t count = 0;
    int64_t largest = 1;
    for (int64_t index = 0; index < table->part_count; index++) {
        const int64_t rows = is_streamed(table, index) ? 0 : table->part_sizes[index];
        count += rows > 0;
        largest = rows > largest ? rows : largest;
    }
    const bool alone = count < 2 || table->from->settings.device.choice.kind == BTY_DEVICE_CUDA;
    const int team = alone ? 1 : (int)within(MAX_ROWS_IN_HAND / largest, self->threads);
    if (team == 1) {
        for (int64_t index = 0; index < table->part_count; index++)
            if (!is_streamed(table, index))
                describe_loaded(self, context, index);
        return;
    }
#pragma omp parallel num_threads(team)
    {
        bty_context *own = open_context(&(device_settings){{.kind = BTY_DEVICE_CPU}, 1});
#pragma omp for schedule(dynamic)
        for (int64_t index = 0; index < table->part_count; index++)
            if (!is_streamed(table, index))
                describe_loaded(self, own, index);
        bty_context_destroy(own);
    }
}

typedef struct large_group {
    const job *of;
    stored_column *values;
} large_group;

static void visit_group(void *group, const value_consumer *taker, void *state) {
    const large_group *self = group;
    const int threads = self->of->threads;
    column_cursor cursor = {.column = self->values};
    for (int64_t rows = 0; (rows = within(rows_ahead(&cursor, threads), VALUES_BATCH_ROWS)) > 0;) {
        const bty_array samples = vector_of(take_stored_rows(&cursor, rows, threads), rows);
        taker->add(state, 0, &samples);
    }
    close_cursor(&cursor);
    end_pass(&self->of->table->from->inputs, 1, taker, state);
}

static void describe_streamed(const job *self, bty_context *context, int64_t index) {
    large_group group = {self, &self->all.parts[index].values};
    const value_stream stream = {self->table->from->inputs.sources->name, self->all.type, 1,
                                 visit_group, &group};
    series_figures *one = stream_figures(context, self->asked, &stream);
    clear_column(group.values, self->threads);
    self->take(self->state, index, self->all.missing, &one->found);
    free_figures(&one->found);
    free(one);
}

void find_group_figures(bty_context *context, const statistics_settings *asked,
                        grouped_table *table, int column, part_taker *take, void *state) {
    const job self = {asked,
                      table,
                      partition_column(table, column),
                      thread_allowance(&table->from->settings.device),
                      take,
                      state};
    for (int64_t index = 0; index < table->part_count; index++) {
        if (is_streamed(table, index)) {
            describe_streamed(&self, context, index);
        } else if (is_shared(table->from->inputs.sources)) {
            move_to_first_rank(&self.all.parts[index].values, self.all.type);
            move_to_first_rank(&self.all.parts[index].members, BTY_U16);
        }
    }
    if (is_first_rank())
        describe_loaded_parts(&self, context);
    free(self.all.parts);
    free(self.all.missing);
}
