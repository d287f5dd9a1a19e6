/* Exact percentiles need each group's values side by side. Sending every row straight to its place
 * would miss the cache at every row, and could not go through TMPDIR. So rows are first sent to
 * some hundreds of parts, a batch at a time, by a counting sort in which each thread has its own
 * counts. Each part is later put in order on its own. */
#include "pipeline/groups/partition.h"

#include "pipeline/ranks.h"
#include "store/spill.h"

#include <stdlib.h>

/* A row's place is its part, above its group's number within that. */
enum { MEMBER_BITS = 12, MAX_MEMBERS = 1 << MEMBER_BITS };
enum { USUAL_PARTS = 512, MIN_PART_ROWS = 1 << 17, MAX_PART_ROWS = 1 << 22 };
enum { BATCH_ROWS_PER_THREAD = 1 << 16, BATCH_ROWS_PER_PART = 1 << 11, MAX_BATCH_ROWS = 1 << 21 };
/* Parts fill before the blocks that they are taken from are freed. */
enum { OVERLAP_BYTES = 64 << 20 };

typedef struct loader {
    bty_context *context;
    grouped_table *table;
    code_counts counts;
} loader;

static void store_chunk(void *state, feed *input, chunk *rows) {
    loader *self = state;
    grouped_table *table = self->table;
    const int threads = thread_allowance(&input->from.given->device);
    for (int i = 0; i < table->columns; i++) {
        add_to_census(&table->types[i], rows->fields[i], rows->rows);
        store_rows(&table->values[i], rows->fields[i], 1, rows->rows, threads);
    }
    if (rows->codes) {
        store_rows(&table->codes, dense_field(rows->codes, BTY_U32), 1, rows->rows, threads);
        count_codes(self->context, &self->counts, &table->from->keys, rows);
    }
}

static void plan_parts(grouped_table *self) {
    const int64_t groups = self->groups.count;
    int64_t total = 0;
    for (int64_t group = 0; group < groups; group++)
        total += self->sizes[group];
    const int64_t most = MIN_PART_ROWS + within(total / USUAL_PARTS, MAX_PART_ROWS - MIN_PART_ROWS);
    /* Any two neighbouring parts have too many rows or groups for one. */
    const size_t room = (size_t)(2 * (total / most + groups / MAX_MEMBERS + 2));
    self->first_groups = allocate(room, sizeof *self->first_groups);
    self->part_sizes = allocate(room, sizeof *self->part_sizes);
    for (int64_t group = 0; group < groups; self->part_count++) {
        const int64_t first = group;
        int64_t *size = &self->part_sizes[self->part_count];
        do
            *size += self->sizes[group++];
        while (group < groups && group - first < MAX_MEMBERS && *size + self->sizes[group] <= most);
        self->first_groups[self->part_count + 1] = group;
    }
    if (self->part_count > UINT32_MAX >> MEMBER_BITS)
        fail("the table has too many rows to be grouped; the most is about 2 trillion");
}

static uint32_t *find_places(const grouped_table *table) {
    const group_list *groups = &table->groups;
    uint32_t *of_group = allocate((size_t)groups->count, sizeof *of_group);
    for (int64_t index = 0; index < table->part_count; index++)
        for (int64_t first = table->first_groups[index], group = first;
             group < table->first_groups[index + 1]; group++)
            of_group[group] = (uint32_t)(index << MEMBER_BITS | (group - first));
    uint32_t *of_code = allocate_pages((size_t)groups->code_limit, sizeof *of_code);
    translate_codes(of_group, groups->group_of, groups->code_limit, of_code, 1);
    free(of_group);
    return of_code;
}

grouped_table load_groups(bty_context *context, const column_choice *from) {
    const int columns = from->settings.columns.count > 0 ? from->settings.columns.count : 1;
    grouped_table self = {from, columns, allocate((size_t)columns, sizeof *self.values),
                          .types = allocate((size_t)columns, sizeof *self.types)};
    loader state = {context, .table = &self};
    run_pipeline(&from->inputs, &(consumer){.add = store_chunk}, &state);
    add_to_budget(OVERLAP_BYTES);
    for (int i = 0; i < columns; i++)
        sum_census_over_ranks(&self.types[i]);
    if (from->settings.keys) {
        self.groups = list_groups(context, from);
        self.sizes = count_groups(context, &state.counts, &self.groups,
                                  thread_allowance(&from->settings.device));
    } else {
        self.groups.count = 1;
        self.sizes = allocate(1, sizeof *self.sizes);
        *self.sizes = self.values->rows;
        sum_over_ranks(self.sizes, 1);
    }
    plan_parts(&self);
    self.place_of = find_places(&self);
    return self;
}

void free_grouped_table(const grouped_table *self) {
    free_groups(&self->groups);
    void *const arrays[] = {self->values,       self->types,      self->sizes,
                            self->first_groups, self->part_sizes, self->place_of};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

/* A batch of rows as they were read, and the same in the order of their parts. */
typedef struct dealer {
    const grouped_table *table;
    partition *to;
    int threads;
    int64_t rows, capacity;
    char *values, *sorted_values;
    uint32_t *places;
    uint16_t *sorted_members;
    int64_t *cursors; /* for each thread and part */
} dealer;

static void add_to_batch(dealer *self, field values, const uint32_t *codes, int64_t rows) {
    const bty_type type = self->to->type;
    const field converted =
        dense_field(self->values + self->rows * (int64_t)bty_type_size(type), type);
    uint32_t *places = self->places + self->rows;
    convert_rows(self->table->from->inputs.sources->name, values, rows, converted, self->threads);
    if (codes)
        translate_codes(self->table->place_of, codes, rows, places, self->threads);
    else
        memset(places, 0, (size_t)rows * sizeof *places);
    const int64_t missing = count_missing(values, rows, self->threads);
    self->rows += rows - missing;
    if (missing == 0)
        return;
    for (int64_t row = 0; row < rows; row++)
        if (is_missing_at(values, row))
            self->to->missing[self->table->first_groups[places[row] >> MEMBER_BITS] +
                              places[row] % MAX_MEMBERS]++;
    drop_missing(values, rows, converted);
    drop_missing(values, rows, dense_field(places, BTY_U32));
}

static inline void scatter(const dealer *self, int64_t begin, int64_t end, int64_t *cursors,
                           size_t size) {
    const dealer own = *self;
    for (int64_t row = begin; row < end; row++) {
        const int64_t to = cursors[own.places[row] >> MEMBER_BITS]++;
        memcpy(own.sorted_values + (size_t)to * size, own.values + (size_t)row * size, size);
        own.sorted_members[to] = own.places[row] % MAX_MEMBERS;
    }
}

/* A thread sorts its own slice, within that slice's stretch of the sorted arrays. Its cursors are
 * left at the end of each part's rows. */
static void sort_slice(const dealer *self, int64_t begin, int64_t end, int64_t *cursors) {
    const int64_t parts = self->table->part_count;
    memset(cursors, 0, (size_t)parts * sizeof *cursors);
    for (int64_t row = begin; row < end; row++)
        cursors[self->places[row] >> MEMBER_BITS]++;
    for (int64_t index = 0, next = begin; index < parts; index++) {
        next += cursors[index];
        cursors[index] = next - cursors[index];
    }
    switch (bty_type_size(self->to->type)) {
    case 1: scatter(self, begin, end, cursors, 1); break;
    case 2: scatter(self, begin, end, cursors, 2); break;
    case 4: scatter(self, begin, end, cursors, 4); break;
    default: scatter(self, begin, end, cursors, 8); break;
    }
}

/* The threads' cursors lie on different cache lines. */
static int64_t cursor_stride(const grouped_table *table) {
    return table->part_count + 8;
}

/* The slices' rows are joined first, in the spent batch, as each store may be a write to TMPDIR. */
static void fill_part(const dealer *self, int64_t index, int slices, int64_t first) {
    const grouped_table *table = self->table;
    const size_t size = bty_type_size(self->to->type);
    char *values = self->values + (size_t)first * size;
    uint16_t *members = (uint16_t *)self->places + first;
    size_t rows = 0;
    for (int slice = 0; slice < slices; slice++) {
        const int64_t *ends = self->cursors + slice * cursor_stride(table);
        const int64_t begin = index > 0 ? ends[index - 1] : slice_start(self->rows, slice, slices);
        const size_t some = (size_t)(ends[index] - begin);
        memcpy(values + rows * size, self->sorted_values + (size_t)begin * size, some * size);
        memcpy(members + rows, self->sorted_members + begin, some * sizeof *members);
        rows += some;
    }
    part *to = &self->to->parts[index];
    store_rows(&to->values, dense_field(values, self->to->type), 1, (int64_t)rows, 1);
    if (members_of(table, index) > 1)
        store_rows(&to->members, dense_field(members, BTY_U16), 1, (int64_t)rows, 1);
}

static void deal_batch(dealer *self) {
    const grouped_table *table = self->table;
    const int slices = threads_for_rows(self->threads, self->rows);
#pragma omp parallel if (slices > 1) num_threads(slices)
    {
#pragma omp for
        for (int slice = 0; slice < slices; slice++)
            sort_slice(self, slice_start(self->rows, slice, slices),
                       slice_start(self->rows, slice + 1, slices),
                       self->cursors + slice * cursor_stride(table));
#pragma omp for schedule(dynamic) nowait
        for (int64_t index = 0; index < table->part_count; index++) {
            int64_t first = 0;
            for (int slice = 0; index > 0 && slice < slices; slice++)
                first += self->cursors[slice * cursor_stride(table) + index - 1] -
                         slice_start(self->rows, slice, slices);
            fill_part(self, index, slices, first);
        }
    }
    self->rows = 0;
}

/* One group needs no sorting. */
static void empty_batch(dealer *self) {
    if (self->table->groups.count > 1) {
        deal_batch(self);
        return;
    }
    store_rows(&self->to->parts->values, dense_field(self->values, self->to->type), 1, self->rows,
               self->threads);
    self->rows = 0;
}

static dealer dealer_for(const grouped_table *table, partition *to, int64_t rows) {
    const int threads = thread_allowance(&table->from->settings.device);
    const int64_t wanted =
        threads * (int64_t)BATCH_ROWS_PER_THREAD + table->part_count * BATCH_ROWS_PER_PART;
    const size_t capacity = (size_t)within(within(wanted, MAX_BATCH_ROWS), rows);
    return (dealer){table,
                    to,
                    threads,
                    0,
                    (int64_t)capacity,
                    allocate_pages(capacity, bty_type_size(to->type)),
                    allocate_pages(capacity, bty_type_size(to->type)),
                    allocate_pages(capacity, sizeof(uint32_t)),
                    allocate_pages(capacity, sizeof(uint16_t)),
                    allocate((size_t)(threads * cursor_stride(table)), sizeof(int64_t))};
}

partition partition_column(grouped_table *self, int column) {
    partition out = {narrow_type_of(&self->types[column]),
                     allocate((size_t)self->part_count, sizeof *out.parts),
                     allocate((size_t)self->groups.count, sizeof *out.missing)};
    dealer batch = dealer_for(self, &out, self->values[column].rows);
    column_cursor values = {&self->values[column], .consumes = true};
    column_cursor codes = {&self->codes, .consumes = column + 1 == self->columns};
    const bool has_codes = self->codes.rows > 0;
    for (int64_t rows = 0; (rows = rows_ahead(&values, batch.threads)) > 0;) {
        rows = within(has_codes ? within(rows_ahead(&codes, batch.threads), rows) : rows,
                      batch.capacity - batch.rows);
        add_to_batch(&batch, take_stored_rows(&values, rows, batch.threads),
                     has_codes ? take_stored_rows(&codes, rows, batch.threads).data : NULL, rows);
        if (batch.rows > batch.capacity - batch.capacity / 8 - 1)
            empty_batch(&batch);
    }
    if (batch.rows > 0)
        empty_batch(&batch);
    close_cursor(&values);
    close_cursor(&codes);
    clear_column(values.column, batch.threads);
    if (codes.consumes)
        clear_column(codes.column, batch.threads);
    void *const scratch[] = {batch.values, batch.sorted_values, batch.places, batch.sorted_members,
                             batch.cursors};
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        free(scratch[i]);
    sum_over_ranks(out.missing, self->groups.count);
    return out;
}
