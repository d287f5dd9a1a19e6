/* Every type on every kind of axis, with samples on and either side of every edge. */
#include "oracle.h"

#include <float.h>

static bty_axis with_flags(bty_axis axis, uint32_t flags) {
    axis.flags = flags;
    return axis;
}

static bty_axis typed_edges(int64_t bins, const void *edges, bty_type type) {
    bty_axis axis = bty_edges_axis(bins, edges);
    axis.edge_type = type;
    return axis;
}

#define EDGES(c_type, type, ...)                                                                   \
    typed_edges(COUNT_OF(((const c_type[]){__VA_ARGS__})) - 1, (const c_type[]){__VA_ARGS__}, type)

static void check_around_edges(fixture *f, bty_axis axis, bty_type type) {
    enum { STEPS = 3, EXTRA = 700 };
    const long double *edges = edges_of(f, &axis);
    const int64_t near = STEPS * (axis.bins + 1);
    const bty_array samples = new_vector(f, type, near + EXTRA);
    const bty_array extra = bty_vector(address_of(&samples, near), type, BTY_HOST, EXTRA);
    scatter(f, &extra, DIST_UNIFORM, fmax((double)edges[0], -6e4),
            fmin(fmax((double)edges[axis.bins], -6e4), 6e4));
    sprinkle_oddities(f, &extra, 2);
    for (int64_t i = 0; i < near; i++)
        set_bits(&samples, i, bits_near(type, edges[i / STEPS], (int)(i % STEPS) - 1));
    const scenario s = one_axis(axis, samples);
    check_scenario(f, &s);
    release_held(f);
}

static void check_axes(fixture *f, const bty_axis *axes, size_t count) {
    for (size_t i = 0; i < count; i += (size_t)(10 / rounds(10) + 1) / 2)
        FOR_EACH_TYPE (type)
            check_around_edges(f, axes[i], type);
}

static void integer_axes(fixture *f) {
    const bty_axis axes[] = {
        bty_integer_axis(256, 0, 1),
        bty_integer_axis(1, 5, 1),
        bty_integer_axis(1000, -300, 1),
        bty_integer_axis(37, -100, 7),
        bty_integer_axis(256, 0, 256),
        bty_integer_axis(20, INT32_MAX - 10, 1),
        bty_integer_axis(20, (int64_t)INT32_MIN - 10, 3),
        bty_integer_axis(9, INT64_MIN, 1),
        bty_integer_axis(9, INT64_MAX - 4, 1),
        bty_integer_axis(100, INT64_C(1) << 60, 3),
        bty_integer_axis(300, INT64_MIN, UINT64_MAX / 199),
        bty_integer_axis(500, -4000000000, 17000001),
        bty_integer_axis(3, -1, UINT64_MAX),
        with_flags(bty_integer_axis(9, -5, 1), BTY_AXIS_UNSIGNED),
    };
    check_axes(f, axes, COUNT_OF(axes));
}

static void periodic_axes(fixture *f) {
    bty_axis axes[] = {
        bty_integer_axis(16, 0, 1),
        bty_integer_axis(1, 0, 1),
        bty_integer_axis(7, -3, 1),
        bty_integer_axis(24, 1700000000, 3600),
        bty_integer_axis(2, 11, 1 << 30),
        bty_integer_axis(5, INT64_MIN, 1000000007),
        bty_integer_axis(4, 12345, UINT64_C(1) << 61),
        with_flags(bty_integer_axis(3, -2, UINT64_MAX / 7), BTY_AXIS_UNSIGNED),
    };
    for (size_t i = 0; i < COUNT_OF(axes); i++)
        axes[i].flags |= BTY_AXIS_PERIODIC;
    check_axes(f, axes, COUNT_OF(axes));
}

static void even_axes(fixture *f) {
    const bty_axis axes[] = {
        bty_even_axis(1000, 0, 1),
        bty_even_axis(1, -1, 1),
        bty_even_axis(256, 0, 256),
        with_flags(bty_even_axis(256, 0, 256), BTY_AXIS_OPEN),
        bty_even_axis(600, -3, 3),
        bty_even_axis(333, -M_PI, 100 * M_E),
        bty_even_axis(400, -0.5, 99.5),
        bty_even_axis(50, 16777200, 16777230),
        bty_even_axis(64, 1, 1 + 8 * DBL_EPSILON),
        bty_even_axis(77, -DBL_MAX, DBL_MAX),
        bty_even_axis(90, -4e38, 3e38),
        bty_even_axis(10, 0, 0x1p-1070),
        bty_even_axis(40, -1e-44, 1e-44),
        bty_even_axis(123, -1e19, 2e19),
    };
    check_axes(f, axes, COUNT_OF(axes));
}

static void log_axes(fixture *f) {
    const bty_axis axes[] = {
        bty_log_axis(1000, 1, 1e6),
        bty_log_axis(1, 1, 2),
        with_flags(bty_log_axis(50, 2, 200), BTY_AXIS_OPEN),
        bty_log_axis(600, 1e-300, 1e300),
        bty_log_axis(99, DBL_TRUE_MIN, DBL_MAX),
        bty_log_axis(200, 1000, 1001),
        bty_log_axis(64, 1, 0x1p64),
    };
    check_axes(f, axes, COUNT_OF(axes));
}

static void explicit_edges(fixture *f) {
    const bty_axis axes[] = {
        EDGES(double, BTY_F64, -INFINITY, -5, -0.0, 1e-17, 0.5, 3, 1000, INFINITY),
        EDGES(double, BTY_F64, -INFINITY, INFINITY),
        with_flags(EDGES(double, BTY_F64, -INFINITY, -INFINITY, 0, INFINITY, INFINITY),
                   BTY_AXIS_OPEN),
        EDGES(double, BTY_F64, 0, 0, 1, 1, 1, 2, 2),
        EDGES(double, BTY_F64, 7, 7),
        EDGES(double, BTY_F64, 0, 1, 2, 3, 4, 5, 6, 100),
        EDGES(double, BTY_F64, -1e308, -DBL_TRUE_MIN, 0, DBL_TRUE_MIN, 1, 1.0000001, 1e308),
        EDGES(int64_t, BTY_I64, INT64_MIN, -1, 9007199254740993, 9007199254740995, INT64_MAX),
        EDGES(uint64_t, BTY_U64, 0, 200, UINT64_MAX - 2, UINT64_MAX - 1, UINT64_MAX),
    };
    check_axes(f, axes, COUNT_OF(axes));
}

static void random_edges(fixture *f) {
    double edges[301];
    for (int round = 0; round < rounds(130); round++) {
        const int64_t bins = 1 + random_below(f, 300);
        const int scale = (int)random_below(f, 50) - 25;
        const int64_t unevenness = 1 + random_below(f, 3) * random_below(f, 12);
        edges[0] = ldexp((double)(random_below(f, 600) - 400), scale);
        for (int64_t i = 1; i <= bins; i++)
            edges[i] = edges[i - 1] + ldexp(1 + unit_interval(random_u64(f)) / 64,
                                            scale + (int)random_below(f, unevenness));
        check_around_edges(f, bty_edges_axis(bins, edges), (bty_type)(BTY_BOOL + round % 13));
    }
}

/* Large tables leave shared memory, and f32 has too few bits to place a sample outright. */
static void many_real_bins(fixture *f) {
    const bty_type types[] = {BTY_F32, BTY_F64, BTY_I32};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        check_around_edges(f, bty_even_axis(10000, -1, 77777), types[i]);
        check_around_edges(f, bty_even_axis(65536, 0.1, 1e6), types[i]);
        check_around_edges(f, bty_log_axis(30000, 0.5, 1e9), types[i]);
    }
}

/* Too narrow for 32-bit arithmetic to find. Of the second axis, some hold no f32 at all. */
static void bins_a_few_samples_wide(fixture *f) {
    const int64_t bins = shortened(2500001);
    check_around_edges(f, bty_even_axis(bins, -0.3, 0.7), BTY_F32);
    check_around_edges(f, bty_even_axis(bins, 0.9, 1.1), BTY_F32);
    check_around_edges(f, bty_even_axis(bins, -2.2e9, 2e9), BTY_I32);
}

/* Often enough that the CPU counts bit patterns and folds them. */
static void every_16_bit_pattern(fixture *f) {
    const bty_type types[] = {BTY_U16, BTY_I16, BTY_F16, BTY_BF16};
    const bty_axis axes[] = {bty_integer_axis(65536, 0, 1), bty_even_axis(1000, -20000, 70),
                             bty_log_axis(300, 1e-7, 6e4), bty_even_axis(200, -1, 1)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const scenario s = one_axis(axes[i], new_vector(f, types[i], 9 << 16));
        for (int64_t index = 0; index < 9 << 16; index++)
            set_bits(&s.samples[0], index, (uint64_t)index * 40503);
        check_scenario(f, &s);
        release_held(f);
    }
}

/* Long runs of up to four values are counted apart, whichever counters the bins call for. The odd
 * sample that some have is missed by the first look at them. */
static void a_few_values_in_any_bins(fixture *f) {
    const bty_type types[] = {BTY_I16, BTY_F16, BTY_U32, BTY_I64, BTY_F32, BTY_F64};
    const int64_t bins[] = {7, 1000, 140000, 2200000};
    const long double values[] = {3, 0, 6000, NAN, -0.0L};
    for (int round = 0; round < rounds(24); round++) {
        const bty_type type = types[round % 6];
        const int64_t chosen = bins[(round + round / 6) % 4], count = 1 + random_below(f, 5);
        const int64_t length = random_below(f, 2) ? 40000 : 600000;
        const scenario s = one_axis(bty_integer_axis(chosen, 0, 1), new_vector(f, type, length));
        for (int64_t i = 0; i < length; i++) {
            const long double value = values[random_below(f, count)];
            set_value(&s.samples[0], i, is_float(type) || !isnan(value) ? value : 9);
        }
        if (random_below(f, 2))
            set_value(&s.samples[0], random_below(f, length), 5);
        check_scenario(f, &s);
        release_held(f);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(integer_axes, CPUS | GPU),
        TEST(periodic_axes, CPUS | GPU | STRATEGIES),
        TEST(even_axes, CPUS | GPU),
        TEST(log_axes, CPUS | GPU | SMALL_GPUS),
        TEST(explicit_edges, CPUS | GPU | STRATEGIES),
        TEST(random_edges, CPUS | GPU),
        TEST(many_real_bins, EVERYWHERE),
        TEST(bins_a_few_samples_wide, ONCE | GPU),
        TEST(a_few_values_in_any_bins, CPUS),
        TEST(every_16_bit_pattern, EVERYWHERE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
