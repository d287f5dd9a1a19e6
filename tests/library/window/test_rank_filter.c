/* Rank filters, against sorting each window. */
#include "keys.h"
#include "ledger.h"

#include <stdlib.h>

typedef struct window {
    int64_t sizes[BTY_MAX_DIMS], origins[BTY_MAX_DIMS];
    bty_fraction at;
    bty_filter_mode mode;
    bty_array constant;
    bool omits_nan;
} window;

/* Folds an index into the image, one reflection at a time. The constant is -1. */
static int64_t index_within(bty_filter_mode mode, int64_t index, int64_t length) {
    while (index < 0 || index >= length) {
        const int64_t edge = index < 0 ? 0 : length - 1, outwards = index < 0 ? -1 : 1;
        if (mode == BTY_MODE_CONSTANT)
            return -1;
        if (mode == BTY_MODE_NEAREST || length == 1)
            return edge;
        index = mode == BTY_MODE_WRAP
                    ? index - outwards * length
                    : 2 * edge - index + (mode == BTY_MODE_REFLECT ? outwards : 0);
    }
    return index;
}

static int compare(const void *first, const void *second) {
    const long double a = *(const long double *)first, b = *(const long double *)second;
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return a == b ? !!signbit(b) - !!signbit(a) : a < b ? -1 : 1;
}

static int64_t volume_of(const window *box, int ndim) {
    int64_t volume = 1;
    for (int dim = 0; dim < ndim; dim++)
        volume *= box->sizes[dim];
    return volume;
}

static long double select_plainly(const bty_array *image, const window *box, int64_t index,
                                  int64_t volume, long double *values) {
    int64_t count = 0;
    for (int64_t tap = 0; tap < volume; tap++) {
        const char *address = image->data;
        int64_t own = index, step = tap;
        for (int dim = image->ndim; address && dim-- > 0;) {
            const int64_t size = box->sizes[dim], length = image->shape[dim];
            if (length < 1 || size < 1)
                return NAN;
            const int64_t at = index_within(
                box->mode, own % length + step % size - size / 2 - box->origins[dim], length);
            address = at < 0 ? NULL : address + at * image->strides[dim];
            own /= length;
            step /= size;
        }
        values[count] = value_of_bits(image->type,
                                      bits_at(address ? address : box->constant.data, image->type));
        count += !box->omits_nan || !isnan(values[count]);
    }
    qsort(values, (size_t)count, sizeof *values, compare);
    const int64_t rank = count * (int64_t)box->at.numerator / (int64_t)box->at.denominator;
    return count == 0 ? NAN : values[rank < count ? rank : count - 1];
}

static bty_status filter(const fixture *f, const bty_array *image, const window *box,
                         const bty_array *out) {
    const bty_window_options options = {sizeof options, box->origins, box->constant.data,
                                        box->omits_nan};
    return bty_rank_filter(f->context, image, box->sizes, box->at, box->mode, &options, out);
}

/* Where there are too many windows to sort them all, evenly spaced ones and the last stand in. */
static void check_filter(fixture *f, const bty_array *host, const window *box) {
    enum { MAX_SORTED = 40000 };
    const int64_t length = length_of(host), volume = volume_of(box, host->ndim);
    const bty_array image = on_target(f, *host), out = new_output(f, host->type, length);
    assert_ok(f, filter(f, &image, box, &out));
    const bty_array got = on_host(f, &out);
    long double *values = guarded(f, (size_t)volume * sizeof *values, true);
    const int64_t step = 1 + length * volume / MAX_SORTED;
    for (int64_t i = length - 1; i >= 0; i -= 1 + random_below(f, 2 * step - 1)) {
        const long double wanted = select_plainly(host, box, i, volume, values),
                          value = value_at(&got, i);
        if (compare(&value, &wanted) != 0)
            fail_msg("%s, mode %d, %lld elements a window: element %lld is %Lg, not %Lg",
                     bty_type_name(host->type), box->mode, (long long)volume, (long long)i, value,
                     wanted);
    }
}

static void check_random(fixture *f, bty_type type, int ndim, const int64_t *shape,
                         const int64_t *sizes) {
    const bty_array image = new_strided(f, type, ndim, shape, random_below(f, 3));
    scatter(f, &image, (distribution)random_below(f, DIST_SORTED + 1), -100,
            random_below(f, 2) ? 100 : 30000);
    sprinkle_oddities(f, &image, random_below(f, 2) ? 5 : 1000);
    window box = {.at = {random_below(f, 2) ? 500 : (uint64_t)random_below(f, 11) * 100, 1000},
                  .mode = (bty_filter_mode)random_below(f, BTY_MODE_CONSTANT + 1),
                  .constant = new_vector(f, type, 1),
                  .omits_nan = random_below(f, 4) == 0};
    sprinkle_oddities(f, &box.constant, 2);
    for (int dim = 0; dim < ndim; dim++) {
        box.sizes[dim] = sizes[dim];
        box.origins[dim] = random_below(f, 3) ? 0 : random_below(f, sizes[dim]) - sizes[dim] / 2;
    }
    check_filter(f, &image, &box);
    release_held(f);
}

static void small_boxes_of_any_shape(fixture *f) {
    for (int round = 0; round < rounds(130); round++) {
        const int ndim = (int)random_below(f, 6);
        int64_t shape[BTY_MAX_DIMS], sizes[BTY_MAX_DIMS];
        for (int dim = 0, spanned = 0; dim < ndim; dim++) {
            shape[dim] = 1 + random_below(f, random_below(f, ndim) ? 6 : 600 / (ndim * ndim));
            sizes[dim] = spanned < 3 && random_below(f, 3) ? 1 + random_below(f, 9) : 1;
            spanned += sizes[dim] > 1;
        }
        check_random(f, (bty_type)(BTY_BOOL + round % BTY_F64), ndim, shape, sizes);
    }
}

/* These reach each method, in several tiles and with ragged last ones. */
static void every_method(fixture *f) {
    static const struct {
        int64_t shape[4], sizes[4];
    } cases[] = {{{1, 37, 2101, 1}, {1, 3, 3, 1}},     {{2, 35, 150, 3}, {1, 3, 3, 1}},
                 {{1, 70, 531, 1}, {1, 5, 5, 1}},      {{1, 9, 11, 150}, {1, 4, 7, 1}},
                 {{1, 100, 300, 1}, {1, 15, 15, 1}},   {{11, 21, 140, 1}, {3, 3, 3, 1}},
                 {{1, 130, 620, 1}, {1, 45, 40, 1}},   {{25, 30, 40, 1}, {7, 13, 11, 1}},
                 {{1, 1, 140001, 1}, {1, 1, 31, 1}},   {{1, 900, 50, 1}, {1, 1, 20, 1}},
                 {{1, 1, 30000, 2}, {1, 1, 100, 1}},   {{300, 1, 1, 200}, {17, 1, 1, 1}},
                 {{1, 1, 50000, 1}, {1, 1, 10001, 1}}, {{1, 20, 30, 1}, {1, 300, 250, 1}},
                 {{2, 9, 700, 2}, {1, 2, 500, 1}},     {{600, 3, 4, 2}, {400, 2, 3, 1}}};
    static const bty_type types[] = {BTY_U8, BTY_I16, BTY_F32, BTY_F64};
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(types); i += is_quick() ? 5 : 1)
        check_random(f, types[i % COUNT_OF(types)], 4, cases[i / COUNT_OF(types)].shape,
                     cases[i / COUNT_OF(types)].sizes);
}

/* Each of these sides has a kernel of its own, for each size of element. */
static void medians_of_small_squares(fixture *f) {
    static const bty_type types[] = {BTY_BOOL, BTY_I8, BTY_F16, BTY_U32, BTY_F32, BTY_F64};
    for (int64_t side = 3; side <= 9; side += 2) {
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            const int64_t shape[] = {1 + random_below(f, 30), 1 + random_below(f, 40),
                                     1 + random_below(f, 3)};
            const bty_array image = new_strided(f, types[i], 3, shape, random_below(f, 2));
            scatter(f, &image, DIST_UNIFORM, -100, 100);
            sprinkle_oddities(f, &image, 10);
            window box = {{side, side, 1},
                          {random_below(f, 3) - 1, random_below(f, 3) - 1},
                          {1, 2},
                          (bty_filter_mode)((i + (size_t)side) % (BTY_MODE_CONSTANT + 1)),
                          .constant = new_vector(f, types[i], 1)};
            set_value(&box.constant, 0, 7);
            check_filter(f, &image, &box);
            release_held(f);
        }
    }
}

/* In so large an image, a GPU's thread takes several windows. */
static void small_windows_of_a_large_image(fixture *f) {
    const int64_t rows = shortened(1100);
    check_random(f, BTY_F32, 2, (int64_t[]){rows, 2003}, (int64_t[]){1, 5});
    check_random(f, BTY_BF16, 3, (int64_t[]){rows, 701, 3}, (int64_t[]){2, 4, 1});
    check_random(f, BTY_I64, 2, (int64_t[]){rows, 1500}, (int64_t[]){40, 1});
}

/* A GPU sorts 2^24 keys or 65,535 tiles at a time. */
static void more_tiles_than_a_batch_holds(fixture *f) {
    const int64_t rows = shortened(2100);
    check_random(f, BTY_U8, 2, (int64_t[]){rows, 2100}, (int64_t[]){65, 70});
    check_random(f, BTY_F32, 2, (int64_t[]){3, rows * 2100}, (int64_t[]){1, 150});
    check_random(f, BTY_U16, 2, (int64_t[]){rows * 33, 20}, (int64_t[]){1, 50});
}

/* The median swings across all the values that the window has left behind. */
static void a_growing_square_wave(fixture *f) {
    const bty_array signal = new_vector(f, BTY_I32, 40000);
    for (int64_t i = 0; i < signal.shape[0]; i++)
        set_value(&signal, i, i % 2 ? i : -i);
    const window box = {{9001}, .at = {1, 2}, BTY_MODE_NEAREST, new_vector(f, BTY_I32, 1)};
    check_filter(f, &signal, &box);
}

static void known_answers(fixture *f) {
    const bty_array signal = on_target(f, VECTOR(f, BTY_F32, 1, NAN, 2, NAN, NAN, NAN, 7));
    const bty_array out = new_output(f, BTY_F32, 7);
    window box = {{3}, .at = {1, 2}, BTY_MODE_NEAREST};
    assert_ok(f, filter(f, &signal, &box, &out));
    const bty_array last = bty_vector((float[]){1, 2, NAN, NAN, NAN, NAN, 7}, BTY_F32, BTY_HOST, 7);
    check_equal(f, &out, &last);
    box.omits_nan = true;
    assert_ok(f, filter(f, &signal, &box, &out));
    const bty_array omitted = bty_vector((float[]){1, 2, 2, 2, NAN, 7, 7}, BTY_F32, BTY_HOST, 7);
    check_equal(f, &out, &omitted);
}

static void bad_arguments(fixture *f) {
    const bty_array image = new_strided(f, BTY_U8, 4, (int64_t[]){2, 2, 2, 2}, true);
    const bty_array out = new_vector(f, BTY_U8, 16), wide = new_vector(f, BTY_U16, 16);
    const bty_fraction half = {1, 2};
    assert_fails(f, filter(f, &image, &(window){{1, 0, 3, 3}, .at = half}, &out),
                 BTY_ERROR_ARGUMENT, "dimension 1 is 0");
    assert_fails(f, filter(f, &image, &(window){{2, 2, 2, 2}, .at = half}, &out), BTY_ERROR_LIMIT,
                 "spans 4");
    assert_fails(f, filter(f, &image, &(window){{1, 3, INT64_MAX, 1}, .at = half}, &out),
                 BTY_ERROR_LIMIT, "2^26");
    assert_fails(f, filter(f, &image, &(window){{1, 1, 1, 4}, {0, 0, 0, 2}, .at = half}, &out),
                 BTY_ERROR_ARGUMENT, "origin");
    window box = {{1, 1, 3, 3}, .at = {3, 2}};
    assert_fails(f, filter(f, &image, &box, &out), BTY_ERROR_ARGUMENT, "at");
    box.at = half;
    assert_fails(f, filter(f, &image, &box, &wide), BTY_ERROR_ARGUMENT, "u8");
    assert_fails(f, filter(f, &out, &box, &out), BTY_ERROR_ARGUMENT, "overlap");
    box.mode = (bty_filter_mode)9;
    assert_fails(f, filter(f, &image, &box, &out), BTY_ERROR_ARGUMENT, "mode");
}

/* Fails each allocation in turn. Returns the peak of the memory that the call then takes. */
static size_t filter_as_memory_runs_out(fixture *f, const bty_array *image, const window *box) {
    const bty_array out = new_output(f, image->type, length_of(image));
    ledger books = {0};
    bty_status status = BTY_ERROR_MEMORY;
    for (int64_t allowed = 0; status == BTY_ERROR_MEMORY; allowed++) {
        books = (ledger){.until_failure = -1};
        fixture own = open_with_ledger(f, &books);
        books.until_failure = allowed;
        status = filter(&own, image, box, &out);
        close_with_ledger(&own, &books);
    }
    assert_int_equal(status, BTY_OK);
    return books.peak;
}

static void scratch_follows_a_tile_and_may_run_out(fixture *f) {
    const bty_array image = new_strided(f, BTY_U16, 2, (int64_t[]){2000, 1500}, true);
    for (int64_t side = 3; side <= 48; side *= 4)
        assert_true(filter_as_memory_runs_out(f, &image, &(window){{side, side}, .at = {1, 2}}) <
                    4 << 20);
}

static void memory_may_run_out_on_a_gpu(fixture *f) {
    const bty_array image = on_target(f, new_strided(f, BTY_U16, 2, (int64_t[]){100, 300}, true));
    for (int64_t height = 1; height <= 50; height *= 50)
        assert_true(filter_as_memory_runs_out(f, &image, &(window){{height, 50}, .at = {1, 2}}) >
                    0);
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(small_boxes_of_any_shape, CPUS | GPU | STAGED),
                               TEST(every_method, CPUS | GPU),
                               TEST(medians_of_small_squares, CPUS | GPU),
                               TEST(small_windows_of_a_large_image, ONCE | GPU),
                               TEST(more_tiles_than_a_batch_holds, GPU),
                               TEST(a_growing_square_wave, CPUS | GPU),
                               TEST(known_answers, EVERYWHERE),
                               TEST(bad_arguments, ONCE),
                               TEST(scratch_follows_a_tile_and_may_run_out, ONCE),
                               TEST(memory_may_run_out_on_a_gpu, GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
