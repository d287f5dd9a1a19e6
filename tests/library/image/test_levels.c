/* Equalising, stretching and Otsu's threshold. */
#include "keys.h"
#include "oracle.h"

/* The clipped fractions are these many thousandths. Small whole numbers keep the reference exact.
 */
enum { WHOLE = 1000, LOW = 25, HIGH = 990 };

static long double least_of(bty_type type) {
    return value_of_bits(type, bits_near(type, -INFINITY, 0));
}

static long double most_of(bty_type type) {
    return value_of_bits(type, bits_near(type, INFINITY, 0));
}

static long double scaled_quantile(const bty_array *slice, const int64_t *order, int64_t parts) {
    const int64_t position = (slice->shape[0] - 1) * parts;
    const long double below = value_at(slice, order[position / WHOLE]);
    const long double above = value_at(slice, order[(position + WHOLE - 1) / WHOLE]);
    return below * WHOLE + (above - below) * (long double)(position % WHOLE);
}

static void stretch_plainly(fixture *f, const bty_array *slice) {
    const int64_t *order = reference_order(f, slice, false);
    const bool flat = scaled_quantile(slice, order, LOW) == scaled_quantile(slice, order, HIGH);
    const long double low = scaled_quantile(slice, order, flat ? 0 : LOW);
    const long double high = scaled_quantile(slice, order, flat ? WHOLE : HIGH);
    const long double least = least_of(slice->type);
    const long double top = most_of(slice->type) - least;
    for (int64_t i = 0; low < high && i < slice->shape[0]; i++) {
        const long double x = fminl(fmaxl(value_at(slice, i) * WHOLE, low), high);
        set_bits(slice, i, (uint64_t)(int64_t)(rintl((x - low) * top / (high - low)) + least));
    }
}

static void equalize_plainly(fixture *f, const bty_array *slice) {
    const int64_t *order = reference_order(f, slice, false);
    const int64_t length = slice->shape[0];
    const long double least = least_of(slice->type);
    const long double top = most_of(slice->type) - least;
    int64_t darkest = 0;
    for (int64_t begin = 0, end = 0; begin < length; begin = end) {
        while (end < length && value_at(slice, order[end]) == value_at(slice, order[begin]))
            end++;
        darkest = darkest ? darkest : end;
        for (int64_t i = begin; i < end && darkest < length; i++)
            set_bits(
                slice, order[i],
                (uint64_t)(int64_t)(rintl((end - darkest) * top / (length - darkest)) + least));
    }
}

static int64_t slice_of(const bty_array *image, uint32_t slice_dims, int64_t index) {
    int64_t slice = 0;
    for (int dim = image->ndim; dim-- > 0; index /= image->shape[dim])
        slice =
            slice_dims >> dim & 1 ? slice * image->shape[dim] + index % image->shape[dim] : slice;
    return slice;
}

static bty_array map_plainly(fixture *f, const bty_array *image, uint32_t slice_dims,
                             bool stretch) {
    const bty_array result = dense_copy(f, image);
    const int64_t length = result.shape[0];
    const int64_t slices = slice_of(image, slice_dims, length - 1) + 1;
    int64_t *places = guarded(f, (size_t)length * sizeof *places, true);
    int64_t *filled = guarded(f, (size_t)slices * sizeof *filled, true);
    const bty_array grouped = new_vector(f, image->type, length);
    for (int64_t i = 0; i < length; i++) {
        const int64_t slice = slice_of(image, slice_dims, i);
        places[i] = slice * (length / slices) + filled[slice]++;
        set_bits(&grouped, places[i], bits_at(address_of(image, i), image->type));
    }
    for (int64_t first = 0; first < length; first += length / slices) {
        const bty_array slice =
            bty_vector(address_of(&grouped, first), image->type, BTY_HOST, length / slices);
        (stretch ? stretch_plainly : equalize_plainly)(f, &slice);
    }
    for (int64_t i = 0; i < length; i++)
        set_bits(&result, i, bits_at(address_of(&grouped, places[i]), image->type));
    return result;
}

static bty_status map(fixture *f, bool stretch, const bty_array *image,
                      const bty_levels_options *options, const bty_array *out) {
    return stretch ? bty_stretch(f->context, image, (bty_fraction){LOW, WHOLE},
                                 (bty_fraction){HIGH, WHOLE}, options, out)
                   : bty_equalize(f->context, image, options, out);
}

static void random_stacks(fixture *f) {
    for (int round = 0; round < rounds(80); round++) {
        const bty_type type = (bty_type)(BTY_U8 + round % 4);
        const bool spectral = round % 20 == 4; /* its tables do not fit a GPU's shared memory */
        const int64_t shape[] = {1 + random_below(f, 3), random_length(f, spectral ? 300 : 60000),
                                 spectral ? 600 : 1 + random_below(f, 2) * random_below(f, 5)};
        const bty_array host = new_strided(f, type, 3, shape, false);
        scatter(f, &host, round % 11 ? DIST_NORMAL : DIST_CONSTANT, round % 2 ? -50 : 9,
                type <= BTY_I8 ? 120 : 30000);
        const bool stretch = random_below(f, 2);
        const bty_levels_options options = {
            sizeof options, .slice_dims = spectral ? 4 : (uint32_t)random_below(f, 8) & 5};
        const bty_array wanted = map_plainly(f, &host, options.slice_dims, stretch);
        const bool in_place = round % 3 == 0;
        const bty_array out = on_target(f, dense_copy(f, &host));
        const bty_array image =
            in_place ? bty_dense(out.data, type, f->space, 3, shape) : on_target(f, host);
        assert_ok(f, map(f, stretch, &image, &options, &out));
        check_equal(f, &out, &wanted);
        release_held(f);
    }
}

/* More slices than have tables at once, along each dimension and along two. */
static void slices_in_batches(fixture *f) {
    const int64_t shape[] = {20, 3, 35};
    const uint32_t slice_dims[] = {1, 4, 5, 6};
    for (size_t i = 0; i < COUNT_OF(slice_dims); i++) {
        const bty_array host = new_strided(f, BTY_I16, 3, shape, i % 2);
        scatter(f, &host, DIST_NORMAL, -9000, 30000);
        const bty_levels_options options = {sizeof options, .slice_dims = slice_dims[i]};
        const bty_array wanted = map_plainly(f, &host, slice_dims[i], i % 2);
        const bty_array image = on_target(f, host);
        const bty_array out = new_output(f, BTY_I16, length_of(&host));
        assert_ok(f, map(f, i % 2, &image, &options, &out));
        check_equal(f, &out, &wanted);
    }
}

static void signed_images_fill_their_type(fixture *f) {
    const bty_array image = on_target(f, VECTOR(f, BTY_I8, -3, 0, 4));
    const bty_array wanted = VECTOR(f, BTY_I8, -128, 0, 127);
    assert_ok(f, bty_equalize(f->context, &image, NULL, &image));
    check_equal(f, &image, &wanted);
}

static void a_nearly_black_image_is_stretched_by_its_extremes(fixture *f) {
    const bty_array host = new_vector(f, BTY_U8, 1000);
    const bty_array wanted = new_vector(f, BTY_U8, 1000);
    set_bits(&host, 3, 10), set_bits(&wanted, 3, 51);
    set_bits(&host, 9, 50), set_bits(&wanted, 9, 255);
    const bty_array image = on_target(f, host);
    assert_ok(f, map(f, true, &image, NULL, &image));
    check_equal(f, &image, &wanted);
}

static void pages_can_share_a_histogram(fixture *f) {
    const scenario s = one_axis(bty_integer_axis(256, 0, 1), new_vector(f, BTY_U8, 3000));
    scatter(f, s.samples, DIST_SORTED, 20, 200);
    const bty_levels_options options = {sizeof options, .histogram = check_scenario(f, &s)};
    for (int stretch = 0; stretch < 2; stretch++) {
        const bty_array wanted = map_plainly(f, s.samples, 0, stretch);
        const bty_array stack = on_target(f, dense_copy(f, s.samples));
        for (int64_t first = 0; first < 3000; first += 1000) {
            const bty_array page = bty_vector(address_of(&stack, first), BTY_U8, f->space, 1000);
            assert_ok(f, map(f, stretch, &page, &options, &page));
        }
        check_equal(f, &stack, &wanted);
    }
    const bty_array deep = new_output(f, BTY_U16, 4);
    assert_fails(f, map(f, false, &deep, &options, &deep), BTY_ERROR_MISMATCH, "65536");
}

static void ties_go_to_even(fixture *f) {
    const bty_array image = on_target(f, VECTOR(f, BTY_U8, 1, 2, 3, 4, 5, 6, 7));
    const bty_array wanted = VECTOR(f, BTY_U8, 0, 42, 85, 128, 170, 212, 255);
    assert_ok(f, bty_equalize(f->context, &image, NULL, &image));
    check_equal(f, &image, &wanted);
}

static int64_t otsu_of(fixture *f, bty_array samples) {
    const scenario s = one_axis(bty_integer_axis(256, 0, 1), samples);
    int64_t bin = 0;
    assert_ok(f, bty_histogram_otsu(f->context, check_scenario(f, &s), 0, &bin));
    return bin;
}

/* The sum of the squared distances from each class's mean, which Otsu's threshold makes least. */
static long double spread_within(const bty_array *samples, int64_t threshold) {
    long double sizes[2] = {0};
    long double sums[2] = {0};
    long double squares = 0;
    for (int64_t i = 0; i < samples->shape[0]; i++) {
        const long double x = value_at(samples, i);
        sizes[x > threshold]++;
        sums[x > threshold] += x;
        squares += x * x;
    }
    return squares - sums[0] * sums[0] / fmaxl(sizes[0], 1) -
           sums[1] * sums[1] / fmaxl(sizes[1], 1);
}

static void otsu_separates_best(fixture *f) {
    assert_int_equal(otsu_of(f, VECTOR(f, BTY_U8, 10, 11, 12, 200, 201)), 12);
    assert_int_equal(otsu_of(f, VECTOR(f, BTY_U8, 7, 7)), 7);
    assert_int_equal(otsu_of(f, new_vector(f, BTY_U8, 0)), -1);
    for (int round = 0; round < rounds(20); round++) {
        const bty_array samples = new_vector(f, BTY_U8, 300);
        scatter(f, &samples, round % 2 ? DIST_ZIPF : DIST_NORMAL, 0, 256);
        const long double least = spread_within(&samples, otsu_of(f, samples));
        for (int64_t threshold = 0; threshold < 256; threshold++)
            assert_true(least <= spread_within(&samples, threshold) + 1e-9);
    }
}

static void otsu_of_distinct_values_spans_the_whole_type(fixture *f) {
    const bty_array values = VECTOR(f, BTY_I64, INT64_MIN, INT64_MIN + 1, 0, INT64_MAX);
    int64_t index = 0;
    bty_array counts = VECTOR(f, BTY_I64, 5, 5, 1, 1);
    assert_ok(f, bty_distinct_otsu(f->context, &values, &counts, &index));
    assert_int_equal(index, 1);
    counts = VECTOR(f, BTY_I64, 1, 1, 1 << 30, 1 << 30);
    assert_ok(f, bty_distinct_otsu(f->context, &values, &counts, &index));
    assert_int_equal(index, 2);
    assert_int_equal(bty_distinct_otsu(f->context, &counts, &counts, &index), BTY_ERROR_RANGE);
    assert_int_equal(bty_distinct_otsu(f->context, &values, &values, &index), BTY_ERROR_OVERFLOW);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_stacks, EVERYWHERE),
        TEST(slices_in_batches, ONCE | GPU | STAGED),
        TEST(signed_images_fill_their_type, ONCE | GPU),
        TEST(a_nearly_black_image_is_stretched_by_its_extremes, ONCE | GPU),
        TEST(pages_can_share_a_histogram, ONCE | GPU | STAGED),
        TEST(ties_go_to_even, ONCE | GPU),
        TEST(otsu_separates_best, ONCE | GPU),
        TEST(otsu_of_distinct_values_spans_the_whole_type, ONCE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
