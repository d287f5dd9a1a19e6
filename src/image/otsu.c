#include "histogram/histogram.h"

#include "base/wide_float.h"

#include <inttypes.h>

/* Ascending integers, and how often each occurs. Without `values`, they are 0, 1, 2 and so on. */
typedef struct levels {
    const bty_array *values;
    const uint64_t *counts;
    int64_t length;
} levels;

typedef struct moments {
    uint64_t count;
    bty_i128 sum;
} moments;

static bty_i128 level_at(const levels *all, int64_t index) {
    if (!all->values)
        return index;
    const int size = bty_size_of(all->values->type);
    return bty_integer_value(all->values->type,
                             bty_load_bits((const char *)all->values->data + index * size, size));
}

static void add_level(moments *to, const levels *all, int64_t index) {
    to->count += all->counts[index];
    to->sum += (level_at(all, index) - level_at(all, 0)) * all->counts[index];
}

static bty_wide product(bty_i128 a, bty_i128 b) {
    return bty_wide_multiply(bty_wide_from_integer(a), bty_wide_from_integer(b));
}

/* The variance between the classes is proportional to spread / sizes. Wide floats compare these
 * alike on every machine, and the first of equals wins. */
static int64_t best_split(const levels *given) {
    moments all = {0};
    for (int64_t bin = 0; bin < given->length; bin++)
        add_level(&all, given, bin);
    moments lower = {0};
    int64_t best = -1;
    bty_wide best_spread = {0};
    bty_wide best_sizes = {0};
    for (int64_t bin = 0; bin < given->length; bin++) {
        if (given->counts[bin] == 0)
            continue;
        add_level(&lower, given, bin);
        const bty_wide gap =
            bty_wide_add(product(lower.sum, all.count), product(-all.sum, lower.count));
        const bty_wide spread = bty_wide_multiply(gap, gap);
        const bty_wide sizes = product(lower.count, all.count - lower.count);
        if (best < 0 || (lower.count < all.count &&
                         bty_wide_is_smaller(bty_wide_multiply(best_spread, sizes),
                                             bty_wide_multiply(spread, best_sizes)))) {
            best = bin;
            best_spread = spread;
            best_sizes = sizes;
        }
    }
    return best;
}

bty_status bty_histogram_otsu(bty_context *context, bty_histogram *histogram, int64_t slice,
                              int64_t *bin) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, bin);
    const bty_grid *grid = &histogram->grid;
    if (grid->axis_count != 1)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "Otsu's threshold needs one axis, not %d",
                        grid->axis_count);
    if (slice < 0 || slice >= grid->slices)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "slice is %" PRId64 ", but the histogram has %" PRId64, slice,
                        grid->slices);
    BTY_TRY(bty_gather_storages(context, histogram, BTY_HOST));
    const uint64_t *counts =
        bty_counts_of(&histogram->storages[BTY_HOST]) + slice * grid->cells + 1;
    *bin = best_split(&(levels){NULL, counts, grid->bins[0]});
    return BTY_OK;
}

bty_status bty_distinct_otsu(bty_context *context, const bty_array *values, const bty_array *counts,
                             int64_t *index) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, counts);
    BTY_REQUIRE(context, index);
    BTY_TRY(bty_check_output(context, values, "values", BTY_ANY_LENGTH));
    BTY_TRY(bty_check_types(context, values, "values", BTY_INTEGER_TYPES));
    const levels given = {values, counts->data, bty_array_elements(values)};
    BTY_TRY(bty_check_output(context, counts, "counts", given.length));
    BTY_TRY(bty_check_types(context, counts, "counts", BTY_COUNT_TYPES));
    if (values->space != BTY_HOST || counts->space != BTY_HOST)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "values and counts must be in host memory");
    bty_u128 total = 0;
    for (int64_t i = 0; i < given.length; i++) {
        if (i > 0 && level_at(&given, i) <= level_at(&given, i - 1))
            return BTY_FAIL(context, BTY_ERROR_RANGE, "values[%" PRId64 "] does not ascend", i);
        if ((total += given.counts[i]) > INT64_MAX)
            return BTY_FAIL(context, BTY_ERROR_OVERFLOW, "the counts add up to 2^63 or more");
    }
    *index = best_split(&given);
    return BTY_OK;
}
