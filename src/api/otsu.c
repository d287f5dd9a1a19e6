#include "api/histogram.h"

#include "core/wide_float.h"

#include <inttypes.h>

typedef struct moments {
    uint64_t count;
    bty_i128 sum; /* of the samples' bin numbers */
} moments;

static void add_bin(moments *to, int64_t bin, uint64_t count) {
    to->count += count;
    to->sum += (bty_i128)bin * count;
}

static bty_wide product(bty_i128 a, bty_i128 b) {
    return bty_wide_multiply(bty_wide_from_integer(a), bty_wide_from_integer(b));
}

/* The variance between the classes is proportional to spread / sizes. Wide floats compare these
 * alike on every machine, and the first of equals wins. */
static int64_t best_split(const uint64_t *counts, int64_t bins) {
    moments all = {0};
    for (int64_t bin = 0; bin < bins; bin++)
        add_bin(&all, bin, counts[bin]);
    moments lower = {0};
    int64_t best = -1;
    bty_wide best_spread = {0};
    bty_wide best_sizes = {0};
    for (int64_t bin = 0; bin < bins; bin++) {
        if (counts[bin] == 0)
            continue;
        add_bin(&lower, bin, counts[bin]);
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
    BTY_TRY(bty_gather_tallies(context, histogram, BTY_HOST));
    *bin = best_split(histogram->tallies[BTY_HOST].counts + slice * grid->cells + 1, grid->bins[0]);
    return BTY_OK;
}
