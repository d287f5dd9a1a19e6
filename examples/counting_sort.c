/* A counting sort, first in one call and then from its parts: range, count, and scan and fill. */
#include <bintally.h>

#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 10, MOST_BINS = 256 };

static void check(const bty_context *context, bty_status status) {
    if (status != BTY_OK) {
        fprintf(stderr, "%s\n", context ? bty_context_error(context) : bty_status_text(status));
        exit(1);
    }
}

static void print(const int8_t *keys) {
    for (int i = 0; i < LENGTH; i++)
        printf("%d%c", keys[i], i + 1 < LENGTH ? ' ' : '\n');
}

int main(void) {
    bty_context *context = NULL;
    check(NULL, bty_context_create(NULL, &context));
    /* With GPU memory and BTY_CUDA, the same calls run on the GPU. */
    const int8_t data[LENGTH] = {5, -3, 5, 0, 12, -3, 7, 5, -8, 0};
    int8_t sorted[LENGTH];
    const bty_array keys = bty_vector(data, BTY_I8, BTY_HOST, LENGTH);
    const bty_array out = bty_vector(sorted, BTY_I8, BTY_HOST, LENGTH);
    check(context, bty_sort(context, &keys, NULL, &out));
    print(sorted);

    int8_t ends[2];
    const bty_array range = bty_vector(ends, BTY_I8, BTY_HOST, 2);
    check(context, bty_minmax(context, &keys, 0, &range));

    uint64_t bins[MOST_BINS];
    const bty_axis axis = bty_integer_axis(ends[1] - ends[0] + 1, ends[0], 1);
    const bty_array counts = bty_vector(bins, BTY_U64, BTY_HOST, axis.bins);
    bty_histogram *histogram = NULL;
    check(context, bty_histogram_create(context, &axis, 1, NULL, &histogram));
    check(context, bty_histogram_fill(context, histogram, &keys, NULL));
    check(context, bty_histogram_read(context, histogram, BTY_COUNTS, 0, &counts));

    bty_expand_options options = BTY_INIT(options);
    options.first = axis.first;
    options.descending = 1;
    check(context, bty_expand(context, &counts, &options, &out));
    print(sorted);

    bty_histogram_destroy(context, histogram);
    bty_context_destroy(context);
    return 0;
}
