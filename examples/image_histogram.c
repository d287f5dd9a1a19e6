/* A histogram for each channel of an RGB image with padded rows, before and after equalising. */
#include <bintally.h>

#include <inttypes.h>
#include <stdio.h>

enum { HEIGHT = 48, WIDTH = 64, CHANNELS = 3, ROW_BYTES = 200, BINS = 4 };

static bty_status print_histogram(bty_context *context, const bty_array *image) {
    const bty_axis axis = bty_integer_axis(BINS, 0, 256 / BINS);
    bty_histogram_options options = BTY_INIT(options);
    bty_fill_options fill = BTY_INIT(fill);
    options.slices = CHANNELS;
    fill.slice_dims = 1 << 2; /* the channels' dimension */
    uint64_t counts[CHANNELS][BINS];
    const bty_array out = bty_dense(counts, BTY_U64, BTY_HOST, 2, (int64_t[]){CHANNELS, BINS});

    bty_histogram *histogram = NULL;
    bty_status status = bty_histogram_create(context, &axis, 1, &options, &histogram);
    if (status == BTY_OK)
        status = bty_histogram_fill(context, histogram, image, &fill);
    if (status == BTY_OK)
        status = bty_histogram_read(context, histogram, BTY_COUNTS, 0, &out);
    bty_histogram_destroy(context, histogram);
    for (int channel = 0; status == BTY_OK && channel < CHANNELS; channel++)
        for (int bin = 0; bin < BINS; bin++)
            printf("%" PRIu64 "%c", counts[channel][bin], bin + 1 < BINS ? ' ' : '\n');
    return status;
}

int main(void) {
    /* Each channel is a ramp over a different quarter of the levels. */
    static uint8_t dull[HEIGHT][ROW_BYTES];
    static uint8_t vivid[HEIGHT][WIDTH * CHANNELS];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH * CHANNELS; x++)
            dull[y][x] = (uint8_t)(x % CHANNELS * 64 + x / CHANNELS);
    const bty_array before = bty_image(dull, BTY_U8, BTY_HOST, HEIGHT, WIDTH, CHANNELS, ROW_BYTES);
    const bty_array after = bty_dense(vivid, BTY_U8, BTY_HOST, before.ndim, before.shape);
    bty_levels_options options = BTY_INIT(options);
    options.slice_dims = 1 << 2;

    bty_context *context = NULL;
    if (bty_context_create(NULL, &context) != BTY_OK)
        return 1;
    const int failed = print_histogram(context, &before) ||
                       bty_equalize(context, &before, &options, &after) ||
                       print_histogram(context, &after);
    if (failed)
        fprintf(stderr, "%s\n", bty_context_error(context));
    bty_context_destroy(context);
    return failed;
}
