/* A user's program. It is compiled as C and as C++. */
#include <bintally.h>
#include <bintally_tuning.h>

#include <stdio.h>

int main(void) {
    const double samples[] = {0.3, 0.6, 0.7, 2};
    const bty_array array = bty_vector(samples, BTY_F64, BTY_HOST, 4);
    const bty_axis axis = bty_even_axis(10, 0, 1);
    bty_context *context = NULL;
    bty_histogram *histogram = NULL;
    bty_totals totals = BTY_INIT(totals);
    if (bty_context_create(NULL, &context) || bty_context_tune(context, "isa", "auto") ||
        bty_histogram_create(context, &axis, 1, NULL, &histogram) ||
        bty_histogram_fill(context, histogram, &array, NULL) ||
        bty_histogram_totals(context, histogram, BTY_ALL_SLICES, &totals))
        puts(bty_context_error(context));
    printf("%d in range, %d above\n", (int)totals.in_range, (int)totals.above);
    bty_histogram_destroy(context, histogram);
    bty_context_destroy(context);
    return 0;
}
