/* Chooses the limbs of a column of sums, and keeps the room for its strays.
 *
 * Whatever adds to a column first states its demand, and the rows are widened to meet that. Where
 * many rows would grow wide, a census counts how often each digit is used. The rows then get only
 * the busy digits, and the rest become strays. */
#include "histogram/accumulators/sums.h"

#include <stdlib.h>

/* A factor's 53 bits and the start of its first digit, with 43 binades or more between the
 * samples. */
enum { PLAIN_BITS_PER_FACTOR = 96, PLAIN_EXTRA_BITS = 64 };

typedef struct census {
    int64_t uses[BTY_SUM_DIGITS + 4];
    bty_demand all;
} census;

static bty_column *column_of(bty_histogram *histogram, bty_space space, int accumulator) {
    return &histogram->storages[space].columns[accumulator];
}

/* Only merging a histogram with itself hundreds of times can come to this. */
static bty_status check_size(bty_context *context, double top) {
    return top <= 32 * (BTY_END_SUM_DIGIT - 4)
               ? BTY_OK
               : BTY_FAIL(context, BTY_ERROR_OVERFLOW, "a sum is past any that samples could give");
}

bty_demand bty_demand_of(const bty_column *column) {
    return (bty_demand){column->in_use,
                        column->shape.origin,
                        column->top,
                        column->in_use ? exp2(column->bound - column->top) : 0,
                        bty_has_flags(column->shape),
                        bty_count_strays(column)};
}

/* The column as it must be to take a demand, but for its memory. */
static bty_column widened(bty_column column, bty_space space, bty_demand demand) {
    const bty_row_shape old = column.shape;
    const bool has_flags = demand.non_finite || bty_has_flags(old);
    if (!column.in_use && !demand.has_digits) {
        column.shape = bty_row_shape_of(space, BTY_UNIT_DIGIT, 1, has_flags);
        return column;
    }
    const int origin = !column.in_use       ? demand.origin
                       : !demand.has_digits ? old.origin
                                            : (int)bty_min(old.origin, demand.origin);
    if (demand.has_digits)
        column.top = column.in_use ? (int)bty_max(column.top, demand.top) : demand.top;
    /* A term that is counted as a stray may yet have digits that the rows take. */
    if (demand.terms > 0 && (demand.has_digits || demand.strays > 0)) {
        const double added = (demand.strays > 0 ? column.top : demand.top) + log2(demand.terms);
        const double own = column.in_use ? column.bound : -INFINITY;
        column.bound = fmax(own, added) + log2(1 + exp2(-fabs(own - added))) + 0x1p-36;
    }
    /* A GPU's sums come from fills alone, so they have fewer than 2^63 terms. */
    if (space == BTY_CUDA)
        column.bound = fmin(column.bound, column.top + 63);
    const int bits = (int)fmax(floor(column.bound), column.top) + 2 - 32 * origin;
    const int64_t limbs = space == BTY_HOST
                              ? bty_divide_up(bits, 64)
                              : bty_divide_up(bty_max(column.top - 32 * origin, bits - 31), 32);
    column.shape = bty_row_shape_of(space, origin, (int)bty_max(limbs, 1), has_flags);
    column.in_use = true;
    return column;
}

static bool are_alike(bty_row_shape a, bty_row_shape b) {
    return !memcmp(&a, &b, sizeof a);
}

bool bty_would_be_wide(const bty_histogram *histogram, bty_space space, int accumulator,
                       bty_demand demand) {
    const bty_column *own = &histogram->storages[space].columns[accumulator];
    if (bty_total_cells(histogram) <= BTY_MAX_FEW_ROWS || !demand.has_digits ||
        (own->in_use && demand.origin >= own->shape.origin && demand.top <= own->top))
        return false;
    const bty_column wider = widened(*own, space, demand);
    const int *powers = bty_accumulator_table[accumulator].powers;
    const int degree = powers[BTY_VALUE] + (histogram->weighting ? powers[BTY_WEIGHT] : 0);
    return wider.top - 32 * wider.shape.origin > PLAIN_BITS_PER_FACTOR * degree + PLAIN_EXTRA_BITS;
}

/* ---- Strays ---------------------------------------------------------------------------------- */

static int by_place(const void *a, const void *b) {
    const bty_stray *one = a, *other = b;
    return one->row != other->row ? (one->row > other->row) - (one->row < other->row)
                                  : one->digit - other->digit;
}

void bty_sort_strays(const bty_column *column) {
    if (!column->spill || column->spill->sorted == column->spill->count)
        return;
    const int64_t count = bty_count_strays(column);
    qsort(bty_strays_of(column), (size_t)count, sizeof(bty_stray), by_place);
    column->spill->sorted = column->spill->count = (unsigned long long)count;
}

/* The host cannot see how many strays a GPU has had, so it takes all the room there to be used. */
static bty_status reserve_strays(bty_context *context, const bty_heap *heap, bty_space space,
                                 bty_column *column, int64_t more) {
    const bty_backend *backend = bty_backend_of(space);
    const int64_t used = space == BTY_HOST ? bty_count_strays(column) : column->spill_room;
    if (space == BTY_HOST && column->spill)
        column->spill->count = (unsigned long long)used;
    if (used + more <= column->spill_room)
        return BTY_OK;
    const int64_t room = (space == BTY_HOST ? 2 : 1) * used + more;
    void *memory = NULL;
    BTY_TRY(backend->allocate(context, heap, bty_spill_bytes(room), "stray digits", &memory));
    const bty_status status = column->spill
                                  ? backend->copy(context, heap,
                                                  bty_flat_copy(memory, space, column->spill, space,
                                                                bty_spill_bytes(used)))
                                  : backend->zero(context, heap, memory, sizeof(bty_spill));
    if (status != BTY_OK) {
        backend->release(context, heap, memory, bty_spill_bytes(room));
        return status;
    }
    if (column->spill)
        backend->release(context, heap, column->spill, bty_spill_bytes(column->spill_room));
    column->spill = memory;
    column->spill_room = room;
    return BTY_OK;
}

/* ---- Numbers --------------------------------------------------------------------------------- */

static bty_big merged_number(void *source, int64_t index, int64_t *row, uint32_t *room) {
    const bty_merging *merging = source;
    *row = bty_listed_row(merging->pairs.to, index);
    return bty_load_sum(merging->from, bty_listed_row(merging->pairs.from, index), room);
}

bty_numbers bty_numbers_of(const bty_merging *merging) {
    return (bty_numbers){merging->pairs.count, merged_number, (void *)merging};
}

void bty_add_numbers(const bty_column *column, const bty_numbers *numbers) {
    uint32_t room[BTY_SUM_ROOM];
    for (int64_t i = 0, row = 0; i < numbers->count; i++) {
        const bty_big number = numbers->at(numbers->source, i, &row, room);
        bty_add_number(column, row, row, number);
    }
}

static bty_status take_census(bty_context *context, const bty_numbers *numbers, census *found) {
    uint32_t room[BTY_SUM_ROOM];
    *found = (census){0};
    for (int64_t i = 0, row = 0; i < numbers->count; i++) {
        const bty_big number = numbers->at(numbers->source, i, &row, room);
        found->all.non_finite |= number.non_finite != 0;
        if (number.count == 0)
            continue;
        bty_include_digits(&found->all, number.first, bty_big_top(number));
        found->all.terms++;
        for (int k = 0; k < number.count; k++)
            found->uses[number.first + k - BTY_FIRST_SUM_DIGIT] += number.digits[k] != 0;
    }
    return check_size(context, found->all.top);
}

/* The demand of the numbers, if the rows take only the busy digits and those between. */
static bty_demand busy_digits(const census *found, int64_t rows) {
    bty_demand busy = found->all;
    busy.has_digits = false;
    for (int i = 0, digit = BTY_FIRST_SUM_DIGIT; i < (int)BTY_COUNT_OF(found->uses); i++, digit++)
        if (found->uses[i] > rows / BTY_ROWS_PER_STRAY)
            bty_include_digits(&busy, digit, (int)bty_min(32 * (digit + 1), found->all.top));
    for (int i = 0, digit = BTY_FIRST_SUM_DIGIT; i < (int)BTY_COUNT_OF(found->uses); i++, digit++)
        if (!busy.has_digits || digit < busy.origin || 32 * digit >= busy.top)
            busy.strays += found->uses[i];
    return busy;
}

bty_status bty_reserve_for_numbers(bty_context *context, bty_histogram *histogram, int accumulator,
                                   const bty_numbers *numbers) {
    census found;
    BTY_TRY(take_census(context, numbers, &found));
    const bool is_wide = bty_would_be_wide(histogram, BTY_HOST, accumulator, found.all);
    return bty_reserve_sums(context, histogram, BTY_HOST, accumulator,
                            is_wide ? busy_digits(&found, bty_total_cells(histogram)) : found.all);
}

bty_status bty_absorb_strays(bty_work *work, bty_column *column, int64_t rows) {
    const bty_column own = *column;
    const bty_merging all = {&own, .pairs.count = rows};
    const bty_numbers numbers = bty_numbers_of(&all);
    census found;
    BTY_TRY(take_census(work->context, &numbers, &found));
    *column = widened((bty_column){0}, BTY_HOST, found.all);
    const int64_t bytes = rows * column->shape.words * (int64_t)sizeof(int64_t);
    BTY_TRY(bty_acquire(work, bytes, "running totals", &column->words));
    memset(column->words, 0, (size_t)bytes);
    bty_add_numbers(column, &numbers);
    return BTY_OK;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* A GPU's limbs move as they are, into rows of zeros. */
static bty_status copy_limbs(bty_context *context, const bty_heap *heap, const bty_column *to,
                             const bty_column *from, int64_t rows) {
    bty_copy copy = {to->words + to->shape.limbs,
                     from->words + from->shape.limbs,
                     sizeof(int64_t),
                     (size_t)rows,
                     sizeof(int64_t) * (size_t)to->shape.words,
                     sizeof(int64_t) * (size_t)from->shape.words,
                     BTY_CUDA,
                     BTY_CUDA};
    if (bty_has_flags(from->shape))
        BTY_TRY(bty_cuda_backend.copy(context, heap, copy));
    if (!from->in_use)
        return BTY_OK;
    copy.to = to->words + (from->shape.origin - to->shape.origin);
    copy.from = from->words;
    copy.bytes *= (size_t)from->shape.limbs;
    return bty_cuda_backend.copy(context, heap, copy);
}

static bty_status widen(bty_context *context, bty_histogram *histogram, bty_space space,
                        int accumulator, bty_demand demand) {
    bty_column *own = column_of(histogram, space, accumulator);
    bty_column wider = widened(*own, space, demand);
    BTY_TRY(check_size(context, wider.bound));
    if (own->words && are_alike(wider.shape, own->shape)) {
        *own = wider;
        return BTY_OK;
    }
    if (own->words && space == BTY_CUDA && histogram->in_graph)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a captured graph fills this histogram, so its sums cannot be widened");
    BTY_TRY(bty_allocate_rows(context, histogram, space, accumulator, &wider));
    const int64_t rows = bty_total_cells(histogram);
    bty_status status = BTY_OK;
    if (own->words && space == BTY_CUDA)
        status = copy_limbs(context, &histogram->heaps[space], &wider, own, rows);
    else if (own->words && (own->in_use || bty_has_flags(own->shape)))
        bty_add_rows(&wider, own, (bty_row_pairs){.count = rows});
    bty_release_rows(context, histogram, space, status == BTY_OK ? own : &wider);
    *own = status == BTY_OK ? wider : *own;
    /* On a GPU, what was the last limb may now lack the room that the others have. */
    if (histogram->storages[space].used)
        histogram->storages[space].unsettled = BTY_ADDS_PER_CARRY;
    return status;
}

/* Moves a host column's sums to rows that have its busy digits and those of the demand. */
static bty_status rebuild(bty_context *context, bty_histogram *histogram, int accumulator,
                          bty_demand demand) {
    bty_column *own = column_of(histogram, BTY_HOST, accumulator);
    const int64_t rows = bty_total_cells(histogram);
    const bty_merging all = {own, .pairs.count = rows};
    const bty_numbers numbers = bty_numbers_of(&all);
    census found;
    bty_sort_strays(own);
    BTY_TRY(take_census(context, &numbers, &found));
    bty_demand busy = busy_digits(&found, rows);
    if (demand.has_digits)
        bty_include_digits(&busy, demand.origin, demand.top);
    bty_column fresh = widened((bty_column){0}, BTY_HOST, busy);
    BTY_TRY(bty_allocate_rows(context, histogram, BTY_HOST, accumulator, &fresh));
    const bty_status status =
        reserve_strays(context, &histogram->heaps[BTY_HOST], BTY_HOST, &fresh, busy.strays);
    if (status == BTY_OK)
        bty_add_numbers(&fresh, &numbers);
    fresh.spill_limit = 2 * bty_count_strays(&fresh);
    bty_release_column(context, histogram, BTY_HOST, status == BTY_OK ? own : &fresh);
    *own = status == BTY_OK ? fresh : *own;
    return status;
}

bty_status bty_reserve_sums(bty_context *context, bty_histogram *histogram, bty_space space,
                            int accumulator, bty_demand demand) {
    bty_column *own = column_of(histogram, space, accumulator);
    if (space == BTY_HOST && own->words &&
        ((own->in_use && bty_would_be_wide(histogram, space, accumulator, demand)) ||
         (demand.strays > 0 &&
          bty_count_strays(own) > bty_max(own->spill_limit, bty_total_cells(histogram) / 4))))
        BTY_TRY(rebuild(context, histogram, accumulator, demand));
    BTY_TRY(widen(context, histogram, space, accumulator, demand));
    return reserve_strays(context, &histogram->heaps[space], space, own, demand.strays);
}
