/* Histograms that have many sums: their memory, their strays, variations, and moving their cells.
 */
#include "oracle.h"

enum { BINS = 70000, CELLS = BINS + 4 };

/* The weights have all their bits, and lie from 2^least up to 2^(least + binades). */
static scenario spread_weights(fixture *f, int64_t length, int least, int binades) {
    scenario s = one_axis(bty_integer_axis(BINS, 0, 1), new_vector(f, BTY_I32, length));
    scatter(f, &s.samples[0], DIST_UNIFORM, 0, BINS - 1);
    const bty_array weights = s.weights = new_vector(f, BTY_F64, length);
    s.squares = true;
    for (int64_t i = 0; i < length; i++) {
        const double digits = (double)(random_u64(f) >> 11 | UINT64_C(1) << 52 | 1);
        ((double *)weights.data)[i] =
            ldexp(i % 3 ? digits : -digits, least - 52 + (int)(i % binades));
    }
    return s;
}

static double bytes_per_cell(fixture *f, const bty_histogram *histogram) {
    bty_histogram_info info = BTY_INIT(info);
    assert_ok(f, bty_histogram_describe(f->context, histogram, &info));
    return (double)info.bytes / CELLS;
}

static bty_histogram *filled(fixture *f, const scenario *s) {
    bty_histogram *histogram = histogram_for(f, s);
    assert_ok(f, fill_scenario(f, s, histogram));
    return histogram;
}

static bty_histogram *reimported(fixture *f, bty_histogram *histogram) {
    const bty_array state = exported(f, histogram);
    bty_histogram *copy = NULL;
    assert_ok(f, bty_histogram_import(f->context, state.data, (size_t)state.shape[0], &copy));
    assert_same_state(f, hold_histogram(f, copy), histogram);
    return copy;
}

static void forty_binades_take_at_most_96_bytes(fixture *f) {
    for (int least = -40; least < -8; least++) {
        const scenario s = spread_weights(f, 20000, least, 40);
        assert_true(bytes_per_cell(f, filled(f, &s)) <= 96);
        release_held(f);
    }
}

static void a_stray_widens_no_other_cell(fixture *f) {
    const double strays[] = {1e-300, 1e300, -0x1p-1074};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        scenario s = spread_weights(f, 20000, -20, 40);
        const double without = bytes_per_cell(f, filled(f, &s));
        ((double *)s.weights.data)[777] = strays[i];
        bty_histogram *histogram = filled(f, &s);
        /* A square that overflows gives the cells a word of flags. */
        const double flags = isinf(strays[i] * strays[i]) ? 8 : 0;
        assert_true(bytes_per_cell(f, histogram) < without + flags + 1);
        check_histogram(f, &s, histogram);
        assert_true(bytes_per_cell(f, reimported(f, histogram)) < 80);
        release_held(f);
    }
}

/* Whether it is filled or merged, and first or last. */
static void a_stray_may_come_alone(fixture *f) {
    scenario many = spread_weights(f, 20000, -20, 40), alone = many;
    ((double *)many.weights.data)[0] = 1e-300;
    const scenario all = many;
    alone.samples[0].shape[0] = alone.weights.shape[0] = 1;
    many.samples[0] = bty_vector((int32_t *)all.samples[0].data + 1, BTY_I32, BTY_HOST, 19999);
    many.weights = bty_vector((double *)all.weights.data + 1, BTY_F64, BTY_HOST, 19999);
    for (int way = 0; way < 4; way++) {
        bty_histogram *histogram = filled(f, way % 2 ? &alone : &many);
        const scenario *second = way % 2 ? &many : &alone;
        assert_ok(f, way < 2 ? fill_scenario(f, second, histogram)
                             : bty_histogram_merge(f->context, histogram, filled(f, second)));
        assert_true(f->space == BTY_CUDA || bytes_per_cell(f, histogram) < 80);
        check_histogram(f, &all, histogram);
    }
}

/* Strays that keep coming get limbs in the end. */
static void many_small_fills_of_any_weights(fixture *f) {
    enum { FILLS = 60, EACH = 500 };
    const scenario all = spread_weights(f, FILLS * EACH, -500, 900);
    bty_histogram *histogram = histogram_for(f, &all);
    for (int64_t first = 0; first < FILLS * EACH; first += EACH) {
        scenario part = all;
        part.samples[0] =
            bty_vector((int32_t *)all.samples[0].data + first, BTY_I32, BTY_HOST, EACH);
        part.weights = bty_vector((double *)all.weights.data + first, BTY_F64, BTY_HOST, EACH);
        assert_ok(f, fill_scenario(f, &part, histogram));
    }
    check_histogram(f, &all, histogram);
    bty_histogram *twice = reimported(f, histogram);
    assert_ok(f, bty_histogram_merge(f->context, twice, twice));
    assert_ok(f, fill_scenario(f, &all, histogram));
    assert_same_state(f, twice, histogram);
}

/* A GPU adds these in bands of exponents. */
static void narrow_floats_in_many_cells(fixture *f) {
    const bty_type types[] = {BTY_F32, BTY_F16, BTY_F32, BTY_BF16, BTY_F32};
    for (int round = 0; round < rounds(5); round++) {
        const int64_t length = 1 << 19, bins = round % 2 ? 20000 : BINS;
        scenario s = one_axis(bty_integer_axis(bins, 0, 1), new_vector(f, BTY_I32, length));
        scatter(f, &s.samples[0], (distribution)(round % DIST_IMAGE), -5, (double)bins + 5);
        s.weights = new_vector(f, types[round], length);
        scatter(f, &s.weights, DIST_NORMAL, -1e4, 1e4);
        if (round % 2)
            sprinkle_oddities(f, &s.weights, 5000);
        check_scenario(f, &s);
        release_held(f);
    }
}

static void a_band_has_room_for_every_sample(fixture *f) {
    const int64_t length = 1 << 19;
    for (int sign = -1; sign <= 1; sign += 2) {
        scenario s = one_axis(bty_integer_axis(BINS, 0, 1), new_vector(f, BTY_I32, length));
        const bty_array weights = s.weights = new_vector(f, BTY_F32, length);
        for (int64_t i = 0; i < length; i++)
            ((float *)weights.data)[i] = (float)(sign * 0xffffff);
        const double *sums = read_back(f, filled(f, &s), BTY_SUMS, 0, BTY_F64, BINS);
        assert_true(sums[0] == sign * 0xffffff * (double)length);
    }
}

static void variations(fixture *f) {
    const int64_t counts[] = {20, 3, 7, 4, 2};
    for (int round = 0; round < rounds(20); round++) {
        const int64_t shape[] = {counts[round % 5], round == 1 ? 70000 : 1 + random_below(f, 4000)};
        scenario s = one_axis(bty_even_axis(1 + random_below(f, 50), 0, 1),
                              new_vector(f, BTY_F32, shape[1]));
        scatter(f, &s.samples[0], (distribution)(round % DIST_IMAGE), -0.1, 1.1);
        s.samples[0] =
            (bty_array){s.samples[0].data, BTY_F32, BTY_HOST, 2, {shape[0], shape[1]}, {0, 4}};
        const bty_type type = round % 3 ? BTY_F64 : (bty_type)(BTY_F32 - round % 12);
        s.weights = new_strided(f, type, 2, shape, false);
        if (round % 4 == 0) {
            const int64_t size = (int64_t)bty_type_size(type);
            s.weights.data = new_vector(f, type, shape[0] * shape[1]).data;
            s.weights.strides[0] = size;
            s.weights.strides[1] = size * shape[0];
        }
        scatter(f, &s.weights, DIST_NORMAL, -50, 100);
        sprinkle_oddities(f, &s.weights, round % 2 ? 500 : INT32_MAX);
        s.slice_dims = 1;
        s.squares = random_below(f, 2);
        check_scenario(f, &s);
        release_held(f);
    }
}

/* The first weights centre the lanes, and the rest are the greatest of some binade. */
static void variations_fill_no_lane(fixture *f) {
    enum { LENGTH = 9000 };
    for (int exponent = 22; exponent < 29; exponent++) {
        scenario s = one_axis(bty_integer_axis(2, 0, 1), new_vector(f, BTY_I32, LENGTH));
        s.samples[0] = (bty_array){s.samples[0].data, BTY_I32, BTY_HOST, 2, {4, LENGTH}, {0, 4}};
        double *weights = new_vector(f, BTY_F64, 4 * LENGTH).data;
        for (int i = 0; i < 4 * LENGTH; i++)
            weights[i] =
                i % LENGTH < 64 ? 1 : ldexp(i / LENGTH % 2 ? -1 : 1, exponent) * (1 - 0x1p-53);
        s.weights = bty_dense(weights, BTY_F64, BTY_HOST, 2, s.samples[0].shape);
        s.slice_dims = 1;
        s.squares = true;
        check_scenario(f, &s);
        release_held(f);
    }
}

static void cells_move_exactly(fixture *f) {
    for (int has_stray = 0; has_stray < 2; has_stray++) {
        scenario s = spread_weights(f, 20000, -20, 40);
        ((double *)s.weights.data)[5] *= has_stray ? 1e-300 : 1;
        bty_histogram *fine = filled(f, &s);
        int64_t *from = new_vector(f, BTY_I64, BINS).data, *to = new_vector(f, BTY_I64, BINS).data;
        for (int64_t bin = 0; bin < BINS; bin++) {
            from[bin] = 1 + bin;
            to[bin] = 1 + bin / 10;
        }
        s.axes[0] = bty_integer_axis(BINS / 10, 0, 10);
        bty_histogram *coarse = histogram_for(f, &s);
        assert_fails(f, bty_histogram_merge_cells(f->context, coarse, fine, to, from, BINS),
                     BTY_ERROR_ARGUMENT, "must rise");
        assert_fails(f, bty_histogram_merge_cells(f->context, coarse, fine, from, from, BINS),
                     BTY_ERROR_ARGUMENT, "there are 7004 cells");
        assert_ok(f, bty_histogram_merge_cells(f->context, coarse, fine, from, to, BINS));
        check_histogram(f, &s, coarse);
    }
}

static void scaling_rounds_once(fixture *f) {
    scenario s = one_axis(bty_integer_axis(2, 0, 1), VECTOR(f, BTY_U8, 0, 0, 1));
    s.weights = VECTOR(f, BTY_F64, 0x1p53, 1, -INFINITY);
    s.squares = true;
    bty_histogram *histogram = filled(f, &s);
    assert_fails(f, bty_histogram_scale(f->context, histogram, 1, 0), BTY_ERROR_ARGUMENT,
                 "not finite");
    assert_ok(f, bty_histogram_scale(f->context, histogram, -2, 3));
    const double *sums = read_back(f, histogram, BTY_SUMS, 0, BTY_F64, 2);
    assert_true(sums[0] == -6004799503160662 && sums[1] == INFINITY);
    const double *squares = read_back(f, histogram, BTY_SQUARES, 0, BTY_F64, 2);
    assert_true(squares[0] == 0x1p108 / 9 && squares[1] == INFINITY);
    assert_true(*(int64_t *)read_back(f, histogram, BTY_COUNTS, 0, BTY_I64, 2) == 2);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(forty_binades_take_at_most_96_bytes, ONCE | GPU),
        TEST(a_stray_widens_no_other_cell, EVERYWHERE),
        TEST(a_stray_may_come_alone, ONCE | GPU),
        TEST(many_small_fills_of_any_weights, ONCE | GPU | STAGED),
        TEST(narrow_floats_in_many_cells, ONCE | GPU | SMALL_GPUS),
        TEST(variations_fill_no_lane, ONCE),
        TEST(a_band_has_room_for_every_sample, ONCE | GPU),
        TEST(variations, EVERYWHERE),
        TEST(cells_move_exactly, ONCE | GPU),
        TEST(scaling_rounds_once, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
