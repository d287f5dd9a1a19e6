/* Each invalid argument is refused with its name, and leaves the histogram as it was. */
#include "oracle.h"

#include "bintally_tuning.h"

static void expect_refusal(fixture *f, bty_axis axis, bty_status status, const char *words) {
    bty_histogram *histogram = (bty_histogram *)f;
    assert_fails(f, bty_histogram_create(f->context, &axis, 1, NULL, &histogram), status, words);
    assert_null(histogram);
}

static void invalid_axes(fixture *f) {
    const bty_status invalid = BTY_ERROR_ARGUMENT;
    expect_refusal(f, (bty_axis){0}, invalid, "not a kind of axis");
    expect_refusal(f, bty_even_axis(0, 0, 1), invalid, "0 bins");
    expect_refusal(f, bty_even_axis(BTY_MAX_BINS + 1, 0, 1), BTY_ERROR_LIMIT, "1073741825 bins");
    expect_refusal(f, bty_even_axis(4, 2, 1), invalid, "2:1");
    expect_refusal(f, bty_even_axis(4, 0, INFINITY), invalid, "finite");
    expect_refusal(f, bty_even_axis(4, NAN, 1), invalid, "finite");
    expect_refusal(f, bty_log_axis(4, 0, 1), invalid, "above 0");
    expect_refusal(f, bty_integer_axis(4, 0, 0), invalid, "width is 0");
    expect_refusal(f, bty_edges_axis(1, NULL), invalid, "edges is null");
    expect_refusal(f, bty_edges_axis(2, (const double[]){0, 2, 1}), invalid, "1 follows 2");
    expect_refusal(f, bty_edges_axis(1, (const double[]){0, NAN}), invalid, "edge 1 is NaN");
    expect_refusal(f, (bty_axis){BTY_AXIS_EVEN, BTY_AXIS_PERIODIC, 4, .hi = 1}, invalid, "flags");
}

static void too_many_cells(fixture *f) {
    const bty_axis axis = bty_even_axis(100000, 0, 1);
    bty_histogram *histogram = NULL;
    assert_fails(
        f, bty_histogram_create(f->context, (bty_axis[]){axis, axis, axis}, 3, NULL, &histogram),
        BTY_ERROR_LIMIT, "1e+15 cells");
}

static void invalid_fills(fixture *f) {
    const scenario s = one_axis(bty_integer_axis(4, 0, 1), VECTOR(f, BTY_I32, 0, 1, 1, 3));
    bty_histogram *histogram = check_scenario(f, &s);
    const bty_array good = on_target(f, s.samples[0]);
    const bty_array bytes = on_target(f, VECTOR(f, BTY_U8, 1, 1, 1));
    const struct {
        bty_array samples;
        bty_fill_options options;
        const char *words;
    } cases[] = {
        {bty_vector(NULL, BTY_I32, f->space, 4), {0}, "samples: data is null"},
        {bty_vector(good.data, 0, f->space, 4), {0}, "0 is not a type"},
        {bty_vector(good.data, BTY_I32, 7, 4), {0}, "7 is not a memory space"},
        {bty_vector(good.data, BTY_I32, f->space, -1), {0}, "shape[0] is -1"},
        {bty_vector((char *)good.data + 1, BTY_I32, f->space, 2), {0}, "not aligned for i32"},
        {{good.data, BTY_I32, f->space, 1, {2}, {6}}, {0}, "strides[0] is 6"},
        {{good.data, BTY_I32, f->space, 9, {0}, {0}}, {0}, "9 dimensions"},
        {good, {.weights = &good}, "unweighted"},
        {good, {.mask = &good}, "mask is i32"},
        {good, {.mask = &bytes}, "mask: shape[0] is 3"},
        {good, {.slice_dims = 1}, "4 slices"},
        {good, {.slice_dims = 2}, "slice_dims"},
        {good, {.first_slice = -1}, "slice -1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bty_fill_options options = cases[i].options;
        options.size = sizeof options;
        assert_fails(f, bty_histogram_fill(f->context, histogram, &cases[i].samples, &options),
                     BTY_ERROR_ARGUMENT, cases[i].words);
    }
    assert_fails(f, bty_histogram_fill(f->context, histogram, NULL, NULL), BTY_ERROR_ARGUMENT,
                 "samples is null");
    assert_int_equal(bty_histogram_fill(NULL, histogram, &good, NULL), BTY_ERROR_ARGUMENT);
    check_histogram(f, &s, histogram);
}

static void invalid_reads(fixture *f) {
    const bty_axis axis = bty_integer_axis(4, 0, 1);
    bty_histogram *histogram = new_histogram(f, &axis, 1, NULL);
    bty_array out = bty_vector(target_memory(f, 64), BTY_I32, f->space, 4);
    const bty_status invalid = BTY_ERROR_ARGUMENT;
    assert_fails(f, bty_histogram_read(f->context, histogram, BTY_COUNTS, 0, &out), invalid, "i32");
    out = bty_vector(out.data, BTY_I64, f->space, 4);
    assert_fails(f, bty_histogram_read(f->context, histogram, BTY_SUMS, 0, &out), invalid,
                 "without weights");
    assert_fails(f, bty_histogram_read(f->context, histogram, BTY_COUNTS, BTY_READ_FLOW, &out),
                 invalid, "the result has 6");
    out.strides[0] = 16;
    assert_fails(f, bty_histogram_read(f->context, histogram, BTY_COUNTS, 0, &out), invalid,
                 "not contiguous");
}

/* A program built against an older header passes a shorter struct, and one built against a newer
 * header a longer one. */
static void structs_of_other_versions(fixture *f) {
    const bty_axis axis = bty_integer_axis(4, 0, 1);
    struct {
        bty_histogram_options known;
        int64_t unknown;
    } options = {{offsetof(bty_histogram_options, weighting), 3, BTY_FLOAT_WEIGHTS, 1, 0}, 0};
    bty_histogram_info info = BTY_INIT(info);
    assert_ok(
        f, bty_histogram_describe(f->context, new_histogram(f, &axis, 1, &options.known), &info));
    assert_true(info.slices == 3 && info.weighting == BTY_UNWEIGHTED);

    options.known.size = sizeof options;
    bty_histogram *histogram = new_histogram(f, &axis, 1, &options.known);
    info = (bty_histogram_info){.size = offsetof(bty_histogram_info, slices), .slices = -1};
    assert_ok(f, bty_histogram_describe(f->context, histogram, &info));
    assert_true(info.axis_count == 1 && info.slices == -1);

    options.unknown = 1;
    assert_fails(f, bty_histogram_create(f->context, &axis, 1, &options.known, &histogram),
                 BTY_ERROR_ARGUMENT, "lacks");
    options.known.size = 0;
    assert_fails(f, bty_histogram_create(f->context, &axis, 1, &options.known, &histogram),
                 BTY_ERROR_ARGUMENT, "BTY_INIT");
}

static void invalid_settings(fixture *f) {
    const bty_status invalid = BTY_ERROR_ARGUMENT;
    assert_fails(f, bty_context_set_threads(f->context, -1), invalid, "threads is -1");
    assert_fails(f, bty_context_tune(f->context, "speed", "11"), invalid, "'speed'");
    assert_fails(f, bty_context_tune(f->context, "isa", "neon"), invalid, "portable, avx2");
    assert_fails(f, bty_context_tune(f->context, "block", "1025"), invalid, "from 1 to 1024");
}

static void a_missing_gpu_is_an_error(fixture *f) {
    const scenario s = one_axis(bty_integer_axis(4, 0, 1), VECTOR(f, BTY_I32, 0, 1));
    assert_fails(f, bty_context_set_device(f->context, BTY_DEVICE_CUDA, 999), BTY_ERROR_NO_DEVICE,
                 "no GPU");
    bty_histogram *histogram = check_scenario(f, &s);
    bty_array misplaced = s.samples[0];
    misplaced.space = BTY_CUDA;
    assert_fails(f, bty_histogram_fill(f->context, histogram, &misplaced, NULL), BTY_ERROR_ARGUMENT,
                 f->space == BTY_CUDA ? "is not GPU memory" : "device is the CPU");
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(invalid_axes, ONCE),
        TEST(too_many_cells, ONCE),
        TEST(invalid_fills, ONCE | GPU),
        TEST(invalid_reads, ONCE | GPU),
        TEST(structs_of_other_versions, ONCE),
        TEST(invalid_settings, ONCE),
        TEST(a_missing_gpu_is_an_error, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
