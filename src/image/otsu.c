#include "image/otsu.h"

#include "histogram/histogram.h"
#include "image/otsu_classes.h"

#include <inttypes.h>

/* Ascending integers, and how often each occurs. Without `values`, they are 0, 1, 2 and so on. */
typedef struct levels {
    const bty_array *values;
    const uint64_t *counts;
    int64_t length;
} levels;

static bty_i128 level_at(const levels *all, int64_t index) {
    if (!all->values)
        return index;
    const int size = bty_size_of(all->values->type);
    return bty_integer_value(all->values->type,
                             bty_load_bits((const char *)all->values->data + index * size, size));
}

static bty_wide product(bty_i128 a, bty_i128 b) {
    return bty_wide_multiply(bty_wide_from_integer(a), bty_wide_from_integer(b));
}

/* The variance between the classes is proportional to spread / sizes. Wide floats compare these
 * alike on every machine. Doubles first turn away the splits that are clearly worse. */
bool bty_offer_split(bty_splitter *self, bty_i128 level, uint64_t count) {
    const bty_moments all = self->all;
    bty_add_level(&self->lower, level, count);
    const bty_moments lower = self->lower;
    if (lower.count == all.count)
        return lower.count == count;
    const double above = (double)all.sum * (double)lower.count;
    const double rough_gap = above - (double)lower.sum * (double)all.count, slack = 0x1p-48 * above;
    const double rough_sizes = (double)lower.count * (double)(all.count - lower.count);
    if ((rough_gap + slack) * (rough_gap + slack) < self->assured * rough_sizes)
        return false;
    const bty_wide gap =
        bty_wide_add(product(lower.sum, all.count), product(-all.sum, lower.count));
    const bty_wide spread = bty_wide_multiply(gap, gap);
    const bty_wide sizes = product(lower.count, all.count - lower.count);
    if (lower.count > count && !bty_wide_is_smaller(bty_wide_multiply(self->spread, sizes),
                                                    bty_wide_multiply(spread, self->sizes)))
        return false;
    self->spread = spread;
    self->sizes = sizes;
    self->assured = rough_gap > slack ? (rough_gap - slack) * (rough_gap - slack) / rough_sizes : 0;
    return true;
}

static int64_t best_split(const levels *given) {
    bty_splitter splitter = {0};
    for (int64_t bin = 0; bin < given->length; bin++)
        bty_add_level(&splitter.all, level_at(given, bin) - level_at(given, 0), given->counts[bin]);
    int64_t best = -1;
    for (int64_t bin = 0; bin < given->length; bin++)
        if (given->counts[bin] > 0 &&
            bty_offer_split(&splitter, level_at(given, bin) - level_at(given, 0),
                            given->counts[bin]))
            best = bin;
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
    BTY_TRY(bty_gather_on_host(context, histogram));
    const uint64_t *counts =
        bty_counts_of(&histogram->storages[BTY_HOST]) + slice * grid->cells + 1;
    *bin = best_split(&(levels){NULL, counts, grid->bins[0]});
    return BTY_OK;
}

static bty_status check_levels(bty_context *context, const bty_array *values,
                               const bty_array *counts, levels *given) {
    BTY_TRY(bty_check_output(context, counts, "counts", BTY_ANY_LENGTH));
    *given = (levels){values, counts->data, bty_array_elements(counts)};
    if (values) {
        BTY_TRY(bty_check_output(context, values, "values", BTY_ANY_LENGTH));
        BTY_TRY(bty_check_types(context, values, "values", BTY_INTEGER_TYPES));
        BTY_TRY(bty_check_output(context, counts, "counts", bty_array_elements(values)));
    }
    BTY_TRY(bty_check_types(context, counts, "counts", BTY_COUNT_TYPES));
    if ((values && values->space != BTY_HOST) || counts->space != BTY_HOST)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "values and counts must be in host memory");
    bty_u128 total = 0;
    for (int64_t i = 0; i < given->length; i++) {
        if (i > 0 && level_at(given, i) <= level_at(given, i - 1))
            return BTY_FAIL(context, BTY_ERROR_RANGE, "values[%" PRId64 "] does not ascend", i);
        if ((total += given->counts[i]) > INT64_MAX)
            return BTY_FAIL(context, BTY_ERROR_OVERFLOW, "the counts add up to 2^63 or more");
    }
    return BTY_OK;
}

static bty_status best_splits(bty_work *work, const levels *given, int classes, int64_t *indices) {
    int64_t occupied = 0;
    for (int64_t i = 0; i < given->length; i++)
        occupied += given->counts[i] > 0;
    bty_classifier classifier;
    BTY_TRY(bty_acquire_classifiers(work, classes, occupied, 1, &classifier));
    for (int64_t i = 0; i < given->length; i++)
        if (given->counts[i] > 0)
            bty_append_level(&classifier, level_at(given, i) - level_at(given, 0), given->counts[i],
                             (uint64_t)i);
    uint64_t found[BTY_MAX_CLASSES - 1];
    if (occupied > 0)
        bty_classify(work->context, &classifier, found);
    BTY_TRY(bty_check_interrupt(work->context));
    for (int i = 0; i < classes - 1; i++)
        indices[i] = occupied > 0 ? (int64_t)found[i] : -1;
    return BTY_OK;
}

bty_status bty_distinct_multi_otsu(bty_context *context, const bty_array *values,
                                   const bty_array *counts, int classes, int64_t *indices) {
    BTY_REQUIRE(context, counts);
    BTY_REQUIRE(context, indices);
    BTY_TRY(bty_check_classes(context, classes));
    levels given;
    BTY_TRY(check_levels(context, values, counts, &given));
    if (classes == 2) {
        *indices = best_split(&given);
        return BTY_OK;
    }
    bty_work work = bty_host_work(context);
    return bty_finish(&work, best_splits(&work, &given, classes, indices));
}

bty_status bty_distinct_otsu(bty_context *context, const bty_array *values, const bty_array *counts,
                             int64_t *index) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, index);
    return bty_distinct_multi_otsu(context, values, counts, 2, index);
}
