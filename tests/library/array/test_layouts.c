/* Lengths, alignments, strides, slices, masks and several axes. */
#include "oracle.h"

static bty_type random_type(fixture *f) {
    return (bty_type)(BTY_BOOL + random_below(f, 13));
}

static void fill_with_samples(fixture *f, const bty_array *array) {
    scatter(f, array, (distribution)random_below(f, DIST_IMAGE), -10, 110);
    sprinkle_oddities(f, array, 50);
}

static bty_axis random_axis(fixture *f, int64_t most_bins) {
    const int64_t bins = 1 + random_below(f, most_bins);
    bty_axis periodic = bty_integer_axis(bins, 3, 2);
    periodic.flags = BTY_AXIS_PERIODIC;
    const bty_axis axes[] = {bty_integer_axis(bins, 1, 1), bty_even_axis(bins, 0, 100),
                             bty_log_axis(bins, 0.5, 100), periodic};
    return axes[random_below(f, COUNT_OF(axes))];
}

static void lengths_around_the_vector_widths(fixture *f) {
    const int64_t widths[] = {2, 8, 16, 64, 128, 256, 768, 1024, 2048, 4096, 8192, 16384, 65536};
    for (int round = 0; round < rounds(3 * 13 * 4); round++) {
        const int64_t length = widths[round / 3 % 13] + round % 3 - 1;
        const scenario s = one_axis(random_axis(f, 200), new_vector(f, random_type(f), length));
        fill_with_samples(f, &s.samples[0]);
        check_scenario(f, &s);
        release_held(f);
    }
}

static void every_alignment(fixture *f) {
    const bty_type types[] = {BTY_U8, BTY_I16, BTY_F32, BTY_U64};
    for (int round = 0; round < rounds(64); round++) {
        const bty_type type = types[round % 4];
        const int64_t skipped = round / 4;
        char *start = guarded(f, (size_t)(5000 + skipped) * bty_type_size(type), false);
        const scenario s =
            one_axis(random_axis(f, 200), bty_vector(start + (size_t)skipped * bty_type_size(type),
                                                     type, BTY_HOST, 5000));
        fill_with_samples(f, &s.samples[0]);
        check_scenario(f, &s);
        release_held(f);
    }
}

static void images_by_channel(fixture *f) {
    const bty_type types[] = {BTY_U8, BTY_U16, BTY_U8, BTY_F32, BTY_I8, BTY_F64};
    for (int round = 0; round < rounds(30); round++) {
        const int64_t shape[] = {1 + random_below(f, 150), 1 + random_below(f, 400), 1 + round % 5};
        scenario s =
            one_axis(random_axis(f, 256), new_strided(f, types[round % 6], 3, shape, true));
        s.slice_dims = 1 << 2;
        fill_with_samples(f, &s.samples[0]);
        check_scenario(f, &s);
        release_held(f);
    }
}

static void check_plane(fixture *f, bty_type type, int64_t rows, int64_t columns,
                        uint32_t slice_dims, int64_t bins) {
    const int64_t shape[] = {rows, columns};
    const bty_array flat = new_vector(f, type, rows * columns);
    fill_with_samples(f, &flat);
    scenario s =
        one_axis(bty_even_axis(bins, 0, 100), bty_dense(flat.data, type, BTY_HOST, 2, shape));
    s.slice_dims = slice_dims;
    check_scenario(f, &s);
    release_held(f);
}

static void rows_and_columns(fixture *f) {
    check_plane(f, BTY_U8, 3, 200001, 1, 256);
    check_plane(f, BTY_U8, 300, 2501, 1, 100);
    check_plane(f, BTY_U8, 3000, 160, 1, 10);
    check_plane(f, BTY_F32, 2000, 257, 1, 64);
    check_plane(f, BTY_I32, 5, 100000, 1, 70000);
    check_plane(f, BTY_I32, 600, 700, 1, 3000);
    check_plane(f, BTY_F64, 700, 700, 2, 50);
    check_plane(f, BTY_U8, 5000, 100, 2, 256);
    check_plane(f, BTY_U16, 600000, 2, 2, 65536);
    check_plane(f, BTY_F32, 300, 500, 3, 2);
}

static void a_million_short_rows(fixture *f) {
    check_plane(f, BTY_I16, rounds(1000000), 3, 1, 2);
}

static void random_shape(fixture *f, int ndim, int64_t most_elements, int64_t *shape) {
    const int start = (int)random_below(f, ndim);
    for (int i = 0; i < ndim; i++) {
        const int64_t most = i == ndim - 1 || random_below(f, 3) == 0 ? most_elements : 6;
        int64_t *length = &shape[(start + i) % ndim];
        *length = 1 + random_below(f, most < most_elements ? most : most_elements);
        most_elements /= *length;
    }
}

static void random_views(fixture *f) {
    for (int round = 0; round < rounds(150); round++) {
        const int ndim = 1 + (int)random_below(f, round % 4 ? 3 : BTY_MAX_DIMS);
        int64_t shape[BTY_MAX_DIMS];
        random_shape(f, ndim, round % 10 ? 3000 : 200000, shape);
        scenario s = one_axis(random_axis(f, 12),
                              new_strided(f, random_type(f), ndim, shape, round % 3 == 0));
        const bool launches_per_slice = f->target->groups == STRATEGIES;
        const uint64_t bits = random_u64(f);
        if (!launches_per_slice || round % 10 == 1)
            s.slice_dims = (uint32_t)(bits & bits >> 32) & ((1U << ndim) - 1);
        fill_with_samples(f, &s.samples[0]);
        check_scenario(f, &s);
        release_held(f);
    }
}

static void broadcast_and_scalar_arrays(fixture *f) {
    scenario s = one_axis(bty_integer_axis(5, 0, 1), VECTOR(f, BTY_I32, 1, 2, 2, 9));
    const bty_array row = s.samples[0];
    s.samples[0] = (bty_array){row.data, BTY_I32, BTY_HOST, 2, {4, 70000}, {4, 0}};
    check_scenario(f, &s);
    s.samples[0] = (bty_array){row.data, BTY_I32, BTY_HOST, 1, {70000}, {0}};
    check_scenario(f, &s);
    s.samples[0] = bty_dense(row.data, BTY_I32, BTY_HOST, 0, NULL);
    check_scenario(f, &s);
}

static void joint_masked_and_weighted_views(fixture *f) {
    for (int round = 0; round < rounds(120); round++) {
        const int ndim = 1 + (int)random_below(f, 3);
        int64_t shape[BTY_MAX_DIMS];
        random_shape(f, ndim, round % 12 ? 2000 : 200000, shape);
        scenario s = {.axis_count = round % 7 ? 1 + round % 3 : 8};
        for (int i = 0; i < s.axis_count; i++) {
            s.axes[i] = random_axis(f, s.axis_count > 3 ? 2 : 9);
            s.samples[i] = new_strided(f, random_type(f), ndim, shape, round % 2);
            fill_with_samples(f, &s.samples[i]);
        }
        if (random_below(f, 2)) {
            s.mask = new_strided(f, (bty_type)(BTY_BOOL + round % 3), ndim, shape, round % 2);
            scatter(f, &s.mask, DIST_UNIFORM, -1, 2);
        }
        if (random_below(f, 2)) {
            s.weights = new_strided(f, random_type(f), ndim, shape, round % 2);
            s.squares = random_below(f, 2);
            scatter(f, &s.weights, DIST_NORMAL, -1000, 1000);
        }
        const int dim = (int)random_below(f, ndim);
        s.slice_dims = s.axis_count < 3 && shape[dim] < 100 ? 1U << dim : 0;
        check_scenario(f, &s);
        release_held(f);
    }
}

static void slices_from_an_offset(fixture *f) {
    const bty_axis axis = bty_integer_axis(2, 0, 1);
    bty_histogram_options options = BTY_INIT(options);
    options.slices = 4;
    bty_histogram *histogram = new_histogram(f, &axis, 1, &options);
    const bty_array pixels = on_target(
        f, bty_image(VECTOR(f, BTY_U8, 0, 1, 0, 1, 0, 7).data, BTY_U8, BTY_HOST, 1, 3, 2, 6));
    bty_fill_options fill = BTY_INIT(fill);
    fill.first_slice = 3;
    assert_ok(f, bty_histogram_fill(f->context, histogram, &pixels, &fill));
    fill.slice_dims = 1 << 2;
    assert_fails(f, bty_histogram_fill(f->context, histogram, &pixels, &fill), BTY_ERROR_ARGUMENT,
                 "2 slices from slice 3 on, but the histogram has 4");
    fill.first_slice = 1;
    assert_ok(f, bty_histogram_fill(f->context, histogram, &pixels, &fill));
    const uint64_t wanted[] = {0, 0, 3, 0, 0, 2, 3, 2};
    assert_memory_equal(read_back(f, histogram, BTY_COUNTS, 0, BTY_U64, 8), wanted, sizeof wanted);
    bty_totals totals = BTY_INIT(totals);
    assert_ok(f, bty_histogram_totals(f->context, histogram, 2, &totals));
    assert_true(totals.total == 3 && totals.above == 1);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(lengths_around_the_vector_widths, CPUS | GPU | STRATEGIES),
        TEST(every_alignment, CPUS | GPU),
        TEST(images_by_channel, EVERYWHERE | STRATEGIES),
        TEST(rows_and_columns, EVERYWHERE),
        TEST(a_million_short_rows, EVERYWHERE),
        TEST(random_views, EVERYWHERE | STRATEGIES),
        TEST(broadcast_and_scalar_arrays, EVERYWHERE),
        TEST(joint_masked_and_weighted_views, EVERYWHERE),
        TEST(slices_from_an_offset, EVERYWHERE | STRATEGIES),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
