/* Exact sums and means, as a histogram of one bin. */
#include "array/checks.h"

#include <math.h>

static bty_status add_up(bty_context *context, const bty_array *values, bty_quantity quantity,
                         const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    BTY_TRY(bty_check_array(context, values, "values"));
    const bty_axis everything = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    bty_histogram_options options = BTY_INIT(options);
    bty_fill_options fill = BTY_INIT(fill);
    options.weighting = bty_is_float(values->type) ? BTY_FLOAT_WEIGHTS : BTY_INTEGER_WEIGHTS;
    fill.weights = values;
    bty_histogram *histogram = NULL;
    BTY_TRY(bty_histogram_create(context, &everything, 1, &options, &histogram));
    bty_status status = bty_histogram_fill(context, histogram, values, &fill);
    if (status == BTY_OK)
        status = bty_histogram_read(context, histogram, quantity, 0, out);
    bty_histogram_destroy(context, histogram);
    return status;
}

bty_status bty_sum(bty_context *context, const bty_array *values, const bty_array *out) {
    return add_up(context, values, BTY_SUMS, out);
}

bty_status bty_mean(bty_context *context, const bty_array *values, const bty_array *out) {
    return add_up(context, values, BTY_MEANS, out);
}
