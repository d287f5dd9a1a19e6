/* A selection finds the values of given ranks by counting, without moving any.
 *
 * Each wanted rank is a target, which is known to lie in an interval of keys: at first, all of
 * them. A pass cuts every interval into cells by the next digit, and counts the keys in each cell.
 * The running total of those counts shows which cell holds the target, and that cell is its next
 * interval. When a cell is one key wide, the target is found. Counts from several pieces or
 * machines simply add up, so the values need never be in one place.
 *
 * Once few values are still in question, a pass on the CPU sets them aside as candidates. The
 * passes after it then count those, and the caller need not give the values again. */
#include "select/selection.h"

#include <inttypes.h>

enum { MAX_QUANTILES = 1 << 20, MIN_DIGIT_BITS = 4 };
enum { MAX_CANDIDATES = 1 << 20, MIN_VALUES_PER_CANDIDATE = 16 };

static bool counts_patterns(bty_type type) {
    return bty_size_of(type) <= 2;
}

static int64_t digit_bits_for(int64_t intervals) {
    return bty_max(bty_bit_length((uint64_t)(BTY_PASS_CELLS / intervals)) - 1, MIN_DIGIT_BITS);
}

/* Plans a pass over intervals of 2^bits keys. The last start is that of the NaNs, if they could be
 * taken for other keys. */
static void plan_pass(bty_selection *selection, uint32_t intervals, uint32_t bits) {
    BTY_ASSUME(intervals > 0);
    bty_selection_pass *pass = &selection->pass;
    const uint64_t nan = bty_nan_key(&pass->order);
    if (bty_is_float(pass->order.type) &&
        (selection->passes == 0 || (nan - selection->starts[intervals - 1]) >> bits == 0))
        selection->starts[intervals++] = nan;
    const int64_t fitting = digit_bits_for(intervals);
    pass->intervals = intervals;
    pass->digit_bits = counts_patterns(pass->order.type) ? bits : (uint32_t)bty_min(bits, fitting);
    pass->shift = bits - pass->digit_bits;
    memset(selection->counts, 0, (bty_pass_cells(pass) + 1) * sizeof *selection->counts);
}

bty_status bty_check_request(bty_context *context, bty_type type, const bty_fraction *fractions,
                             int64_t count, const bty_quantile_options *options) {
    if (!bty_type_name(type))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a type", (int)type);
    if ((unsigned)options->method > BTY_QUANTILE_NORMAL_UNBIASED)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a method", (int)options->method);
    if (count < 0 || count > MAX_QUANTILES)
        return BTY_FAIL(context, count < 0 ? BTY_ERROR_ARGUMENT : BTY_ERROR_LIMIT,
                        "count is %" PRId64 "; it must be from 0 to %d", count, MAX_QUANTILES);
    if (count > 0)
        BTY_REQUIRE(context, fractions);
    for (int64_t i = 0; i < count; i++)
        BTY_TRY(bty_check_fraction(context, fractions[i], "a fraction"));
    return BTY_OK;
}

bty_proportion bty_proportion_at(const bty_fraction *fractions, const bty_quantile_options *options,
                                 int64_t index) {
    return (bty_proportion){fractions[index].numerator, fractions[index].denominator,
                            options->scales ? options->scales[index] : (bty_fraction_scale){0}, 0};
}

/* The caller sets its fractions. */
static bty_status create(bty_context *context, bty_type type, int64_t count,
                         bty_quantile_options chosen, bty_selection **selection) {
    const bty_order order = bty_order_for(type, false);
    bty_key_stats keys = {0, bty_all_bits(bty_size_of(type)), 1};
    if (chosen.range)
        BTY_TRY(bty_read_range(context, chosen.range, &order, &keys));
    if (bty_is_float(type) && keys.least == bty_nan_key(&order))
        keys.least--;

    const size_t starts = 2 * (size_t)count + 2;
    const int64_t usual = counts_patterns(type) ? INT64_C(2) << bty_high_bit(keys) : BTY_PASS_CELLS;
    const size_t cells = (size_t)bty_max(usual, (int64_t)starts << MIN_DIGIT_BITS);
    const size_t bytes = sizeof(bty_selection) + (starts + cells + 1) * sizeof(uint64_t) +
                         (size_t)count * (sizeof(bty_proportion) + 2 * sizeof(bty_target));
    bty_selection *made = bty_allocate(context, &context->host_allocator, bytes, "a selection");
    if (!made)
        return BTY_ERROR_MEMORY;
    *made = (bty_selection){context->host_allocator,
                            bytes,
                            chosen.method,
                            count,
                            .fractions = (bty_proportion *)(made + 1),
                            .keep_nan = chosen.keep_nan};
    made->targets = (bty_target *)(made->fractions + count);
    made->starts = (uint64_t *)(made->targets + 2 * count);
    made->counts = made->starts + starts;
    made->pass = (bty_selection_pass){.order = order, .starts = made->starts};
    made->starts[0] = keys.least;
    plan_pass(made, 1, (uint32_t)bty_high_bit(keys));
    *selection = made;
    return BTY_OK;
}

bty_status bty_selection_create(bty_context *context, bty_type type, const bty_fraction *fractions,
                                int64_t count, const bty_quantile_options *options,
                                bty_selection **selection) {
    BTY_REQUIRE(context, selection);
    *selection = NULL;
    bty_quantile_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_request(context, type, fractions, count, &chosen));
    if (chosen.slice_dims || chosen.offsets || chosen.mask || chosen.weights)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a selection takes one line, with no mask or weights");
    BTY_TRY(create(context, type, count, chosen, selection));
    for (int64_t i = 0; i < count; i++)
        (*selection)->fractions[i] = bty_proportion_at(fractions, &chosen, i);
    return BTY_OK;
}

bty_status bty_selection_for(bty_context *context, const bty_quantile_job *job,
                             bty_selection **selection) {
    const bty_quantile_options options = {.method = job->method, .keep_nan = job->keep_nan};
    BTY_TRY(create(context, job->filter.type, job->count, options, selection));
    for (int64_t i = 0; i < job->count; i++)
        (*selection)->fractions[i] = *bty_fraction_at(job, i);
    return BTY_OK;
}

static void drop_candidates(bty_selection *selection) {
    const bty_candidates *own = &selection->candidates;
    if (own->elements)
        bty_release(&selection->allocator, own->elements,
                    (size_t)(own->room * bty_size_of(selection->pass.order.type)));
    selection->candidates = (bty_candidates){0};
    selection->pass.candidates = NULL;
}

/* Sets their room if the next pass should keep them. */
static void plan_candidates(bty_selection *selection) {
    int64_t room = 0;
    for (int64_t i = 0; room <= MAX_CANDIDATES && i < 2 * selection->count; i++)
        if (i == 0 || selection->targets[i].start != selection->targets[i - 1].start)
            room += (int64_t)selection->targets[i].keys;
    if (!selection->is_shared && selection->pass.shift > 0 &&
        room <= bty_min((int64_t)selection->seen / MIN_VALUES_PER_CANDIDATE, MAX_CANDIDATES))
        selection->candidates.room = room;
}

/* A GPU keeps none, so one piece there spoils them for the pass. */
static bty_status prepare_candidates(bty_work *work, bty_selection *selection) {
    bty_candidates *own = &selection->candidates;
    if (work->processor != BTY_HOST)
        drop_candidates(selection);
    if (own->room == 0 || own->elements)
        return BTY_OK;
    own->elements = bty_allocate(work->context, &selection->allocator,
                                 (size_t)(own->room * bty_size_of(selection->pass.order.type)),
                                 "the values in question");
    selection->pass.candidates = own->elements ? own : NULL;
    return own->elements ? BTY_OK : BTY_ERROR_MEMORY;
}

void bty_selection_destroy(bty_selection *selection) {
    if (!selection)
        return;
    drop_candidates(selection);
    const bty_allocator allocator = selection->allocator;
    bty_release(&allocator, selection, selection->bytes);
}

/* Narrow types take one pass, through the histogram's kernels. */
static bty_status count_patterns(bty_work *work, bty_selection *selection, bty_array values) {
    const bty_selection_pass *pass = &selection->pass;
    const int64_t patterns = INT64_C(1) << 8 * bty_size_of(values.type);
    uint64_t *counts = NULL;
    values.type = patterns > 256 ? BTY_U16 : BTY_U8;
    BTY_TRY(bty_count_units(work, &values, 0, patterns, 0, BTY_HOST, &counts));
    for (int64_t bits = 0; bits < patterns; bits++) {
        const uint32_t cell = counts[bits]
                                  ? bty_pass_cell(pass, bty_key_of(&pass->order, (uint64_t)bits))
                                  : UINT32_MAX;
        if (cell < bty_pass_cells(pass))
            selection->counts[cell] += counts[bits];
    }
    return BTY_OK;
}

static bty_status count_keys(bty_work *work, bty_selection *selection, bty_array values) {
    BTY_TRY(prepare_candidates(work, selection));
    BTY_TRY(bty_upload_array(work, &values));
    bty_layout layout;
    bty_layout_init(&layout, (const bty_array *[]){&values}, 1, 0, 0);
    return BTY_BACKEND(select, work->processor)
        ->count_pass(work->context, &layout, &selection->pass, selection->counts);
}

static bty_status check_unfinished(bty_context *context, const bty_selection *selection) {
    BTY_REQUIRE(context, selection);
    return selection->done ? BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the selection is done")
                           : BTY_OK;
}

bty_status bty_selection_count(bty_context *context, bty_selection *selection,
                               const bty_array *values) {
    BTY_TRY(check_unfinished(context, selection));
    BTY_REQUIRE(context, values);
    BTY_TRY(bty_check_array(context, values, "values"));
    BTY_TRY(bty_check_types(context, values, "values", 1U << selection->pass.order.type));
    if (bty_array_elements(values) == 0)
        return BTY_OK;
    bty_work work = bty_work_for(context, values->space);
    BTY_TRY(bty_finish(&work, counts_patterns(values->type)
                                  ? count_patterns(&work, selection, *values)
                                  : count_keys(&work, selection, *values)));
    selection->counts[bty_pass_cells(&selection->pass)] += (uint64_t)bty_array_elements(values);
    return BTY_OK;
}

bty_status bty_selection_counts(bty_context *context, bty_selection *selection, bty_array *counts) {
    BTY_TRY(check_unfinished(context, selection));
    BTY_REQUIRE(context, counts);
    selection->is_shared = true;
    drop_candidates(selection);
    *counts =
        bty_vector(selection->counts, BTY_U64, BTY_HOST, bty_pass_cells(&selection->pass) + 1);
    return BTY_OK;
}

static uint64_t keys_in(const bty_selection *selection, int64_t interval) {
    const uint64_t *counts = selection->counts + (interval << selection->pass.digit_bits);
    uint64_t total = 0;
    for (int64_t cell = 0; cell < INT64_C(1) << selection->pass.digit_bits; cell++)
        total += counts[cell];
    return total;
}

static int64_t interval_of(const bty_selection *selection, const bty_target *target) {
    return bty_count_up_to(selection->starts, selection->pass.intervals, target->start) - 1;
}

static bty_status check_pass(bty_context *context, bty_selection *selection) {
    const uint64_t seen = selection->counts[bty_pass_cells(&selection->pass)];
    if (selection->passes == 0) {
        const uint64_t nans = selection->pass.intervals > 1 ? keys_in(selection, 1) : 0;
        selection->seen = seen;
        const uint64_t numbers = keys_in(selection, 0);
        selection->present = selection->keep_nan && nans > 0 ? 0 : numbers;
        return bty_report(context, numbers + nans == seen ? BTY_NO_FAULT : BTY_FAULT_KEY);
    }
    bool same = seen == selection->seen;
    for (const bty_target *each = selection->targets;
         each < selection->targets + 2 * selection->count; each++)
        same = same && keys_in(selection, interval_of(selection, each)) == each->keys;
    return bty_report(context, same ? BTY_NO_FAULT : BTY_FAULT_CHANGED);
}

static void narrow_target(const bty_selection *selection, bty_target *target) {
    const bty_selection_pass *pass = &selection->pass;
    const uint64_t *count =
        selection->counts + (interval_of(selection, target) << pass->digit_bits);
    for (; target->rank >= *count; count++) {
        target->rank -= *count;
        target->start += UINT64_C(1) << pass->shift;
    }
    target->keys = *count;
}

/* Lists the targets' starts in order, each once. The counts are done with, and serve as marks. */
static uint32_t list_starts(bty_selection *selection) {
    const bty_selection_pass *pass = &selection->pass;
    uint64_t *marks = selection->counts;
    memset(marks, 0, bty_pass_cells(pass) * sizeof *marks);
    for (int64_t i = 0; i < 2 * selection->count; i++)
        marks[bty_pass_cell(pass, selection->targets[i].start)] = (uint64_t)i + 1;
    uint32_t listed = 0;
    for (uint32_t cell = 0; cell < bty_pass_cells(pass); cell++)
        if (marks[cell])
            selection->starts[listed++] = selection->targets[marks[cell] - 1].start;
    return listed;
}

int bty_selection_max_passes(const bty_selection *selection) {
    if (!selection || selection->done)
        return 0;
    const int64_t digit_bits = digit_bits_for(2 * selection->count + 1);
    return 1 + (int)((selection->pass.shift + digit_bits - 1) / digit_bits);
}

static bty_status narrow(bty_context *context, bty_selection *selection) {
    BTY_TRY(check_pass(context, selection));
    const bool any = selection->present > 0 && selection->count > 0;
    if (any && selection->passes == 0)
        bty_aim_targets(selection);
    for (int64_t i = 0; any && i < 2 * selection->count; i++)
        narrow_target(selection, &selection->targets[i]);
    selection->passes++;
    selection->done = !any || selection->pass.shift == 0;
    if (!selection->done)
        plan_pass(selection, list_starts(selection), selection->pass.shift);
    return BTY_OK;
}

static bty_status finish_on_candidates(bty_context *context, bty_selection *selection) {
    const bty_candidates *own = &selection->candidates;
    const bty_array values =
        bty_vector(own->elements, selection->pass.order.type, BTY_HOST, own->count);
    bty_layout layout;
    bty_layout_init(&layout, (const bty_array *[]){&values}, 1, 0, 0);
    selection->pass.candidates = NULL;
    while (!selection->done) {
        BTY_TRY(BTY_BACKEND(select, BTY_HOST)
                    ->count_pass(context, &layout, &selection->pass, selection->counts));
        selection->counts[bty_pass_cells(&selection->pass)] = selection->seen;
        BTY_TRY(narrow(context, selection));
    }
    return BTY_OK;
}

bty_status bty_selection_narrow(bty_context *context, bty_selection *selection, int *done) {
    BTY_TRY(check_unfinished(context, selection));
    BTY_REQUIRE(context, done);
    const bty_candidates *own = &selection->candidates;
    bty_status status = narrow(context, selection);
    if (status == BTY_OK && own->elements && own->count <= own->room)
        status = finish_on_candidates(context, selection);
    drop_candidates(selection);
    if (status == BTY_OK && !selection->done)
        plan_candidates(selection);
    *done = selection->done;
    return status;
}
