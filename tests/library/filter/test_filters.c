/* Correlation and convolution against their definitions. */
#include "filter_oracle.h"

#include "bintally_tuning.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { PRODUCTS = 80000 };

#define FOR_EACH_METHOD(job)                                                                       \
    for ((job).options.method = BTY_FILTER_AUTO; (job).options.method <= BTY_FILTER_FFT;           \
         (job).options.method++)

static bty_array random_vector(fixture *f, bty_type type, int64_t length, double most) {
    const bty_array vector = new_vector(f, type, length);
    scatter(f, &vector, DIST_UNIFORM, -most, most);
    return vector;
}

static void force_fft_length(fixture *f, int64_t length) {
    char text[24];
    (void)snprintf(text, sizeof text, "%lld", (long long)length);
    assert_ok(f, bty_context_tune(f->context, "fft-length", text));
}

static void check_whole(fixture *f, const filtering *job, int64_t products) {
    const bty_array out = filter_whole(f, job);
    check_filtered(f, job, &out, 0, products);
}

static void check_known(fixture *f, filtering job, bty_array wanted, long double tolerance) {
    FOR_EACH_METHOD(job) {
        const bty_array out = filter_whole(f, &job);
        for (int64_t i = 0; i < wanted.shape[0]; i++)
            assert_true(fabsl(value_at(&out, i) - value_at(&wanted, i)) <= tolerance);
    }
}

static void known_answers(fixture *f) {
    filtering job = {VECTOR(f, BTY_I32, 1, 10, 100),
                     VECTOR(f, BTY_U8, 1, 2, 3, 4, 5, 6, 7),
                     BTY_F64,
                     false,
                     {0}};
    check_known(f, job, VECTOR(f, BTY_F64, 982, 829, 1297), 0);
    job = (filtering){VECTOR(f, BTY_F32, 1, 2, 3, 4),
                      VECTOR(f, BTY_F32, 1e-20, 2e-20, 5e-20),
                      BTY_F32,
                      false,
                      {0}};
    check_known(f, job, VECTOR(f, BTY_F64, 20e-20, 28e-20, 16e-20, 16e-20), 1e-25L);
    job = (filtering){
        VECTOR(f, BTY_I16, 32767, 32767, -32768), VECTOR(f, BTY_I8, 1, 4, 6), BTY_F64, true, {0}};
    check_known(f, job, VECTOR(f, BTY_F64, 98297, -32773, 294902), 0);

    /* From scipy.ndimage.correlate1d, whose origin is the middle tap. */
    const bty_array by_mode[] = {VECTOR(f, BTY_F64, 32143, 43214, 14321, 21432),
                                 VECTOR(f, BTY_F64, 32112, 43211, 44321, 34432),
                                 VECTOR(f, BTY_F64, 32123, 43212, 34321, 23432),
                                 VECTOR(f, BTY_F64, 32111, 43211, 44321, 44432),
                                 VECTOR(f, BTY_F64, 32199, 43219, 94321, 99432)};
    job = (filtering){VECTOR(f, BTY_U8, 1, 2, 3, 4), VECTOR(f, BTY_I32, 1, 10, 100, 1000, 10000),
                      BTY_F64, .options = {.constant = 9, .origin = 2}};
    for (; job.options.mode <= BTY_MODE_CONSTANT; job.options.mode++)
        check_known(f, job, by_mode[job.options.mode], 0);
}

static int64_t random_origin(fixture *f, int64_t taps, int64_t length) {
    const int64_t choices[] = {
        0,         taps / 2,  random_below(f, taps),
        INT64_MIN, INT64_MAX, random_below(f, 6 * (length + taps)) - 3 * (length + taps)};
    return choices[random_below(f, COUNT_OF(choices))];
}

static filtering random_filtering(fixture *f, int round) {
    const bty_type type =
        (bty_type)(round % 2 ? BTY_F32 + round / 2 % 2 : BTY_BOOL + round / 2 % 13);
    const int ndim = 1 + (int)random_below(f, 4);
    const int dim = (int)random_below(f, ndim);
    int64_t shape[4] = {0};
    int64_t room = shortened(60000);
    for (int i = 0; i < ndim; room /= shape[(dim + i++) % ndim])
        shape[(dim + i) % ndim] = 1 + random_length(f, room) % (i ? 150 : room) % room;
    const int64_t count = 1 + random_length(f, 6000) % (round % 3 ? 200 : 1 + 20000 * room / 1000);
    filtering job = {
        new_strided(f, type, ndim, shape, random_below(f, 2)),
        new_strided(f, round % 5 ? BTY_F64 : BTY_I16, 1, &count, false),
        (type == BTY_F32) == (random_below(f, 5) > 0) ? BTY_F32 : BTY_F64,
        random_below(f, 2),
        {.dim = dim - ndim * (int)random_below(f, 2),
         .mode = (bty_filter_mode)random_below(f, 5),
         .constant = round % 7 ? (double)random_below(f, 9) / 2 : NAN,
         .origin = random_origin(f, count, shape[dim]),
         .method = (bty_filter_method)(round % 3 ? random_below(f, 3) : BTY_FILTER_FFT)}};
    scatter(f, &job.signal, round % 4 ? DIST_UNIFORM : DIST_NORMAL, -100, 120);
    scatter(f, &job.taps, DIST_UNIFORM, round % 4 ? -9 : 0, 9);
    for (int i = 0; is_float(type) && i < round % 9 - 5; i++)
        set_value(&job.signal, random_below(f, length_of(&job.signal)), i ? INFINITY : NAN);
    return job;
}

static void random_shapes_modes_and_origins(fixture *f) {
    for (int round = 0; round < rounds(260); round++) {
        const filtering job = random_filtering(f, round);
        const int64_t length =
            job.signal.shape[(job.options.dim + job.signal.ndim) % job.signal.ndim];
        const bool sliced = random_below(f, 3) == 0;
        const int64_t begin = sliced ? random_below(f, length) : 0;
        const int64_t end = sliced ? begin + 1 + random_below(f, length - begin) : length;
        const bty_array out = filter_slice(f, &job, new_filter(f, &job.taps), begin, end);
        check_filtered(f, &job, &out, begin, PRODUCTS);
        release_held(f);
    }
}

static void every_short_filter(fixture *f) {
    for (int count = 1; count <= 70; count += is_quick() ? 7 : 1) {
        const bty_type type = count % 3 ? BTY_F32 : BTY_F64;
        const filtering job = {random_vector(f, type, 6100 + count, 1),
                               random_vector(f, type, count, 1), type,
                               .options = {.origin = count / 2, .method = BTY_FILTER_DIRECT}};
        check_whole(f, &job, INT32_MAX);
        release_held(f);
    }
}

static void direct_filters_of_many_taps(fixture *f) {
    const int64_t shape[] = {400, 37};
    for (bty_type type = BTY_F32; type <= BTY_F64; type++) {
        filtering job = {new_strided(f, type, 2, shape, true), random_vector(f, type, 701, 1), type,
                         .options = {.mode = BTY_MODE_MIRROR, .method = BTY_FILTER_DIRECT}};
        scatter(f, &job.signal, DIST_UNIFORM, -1, 1);
        check_whole(f, &job, 10 * PRODUCTS);
        job.signal = random_vector(f, type, 3500, 1);
        job.taps = random_vector(f, type, 9001, 1);
        check_whole(f, &job, 10 * PRODUCTS);
    }
}

static void every_length_of_transform(fixture *f) {
    for (int round = 0; round < 2 * (is_quick() ? 10 : 13); round++) {
        const int64_t length = INT64_C(256) << round / 2;
        const bty_type type = round % 2 ? BTY_F32 : BTY_F64;
        const int64_t taps = 1 + random_below(f, length < 8192 ? length / 2 : 5000);
        const filtering job = {random_vector(f, type, length * (length < 65536 ? 9 : 4) / 2 + 3, 1),
                               random_vector(f, type, taps, 1), type, round % 3 == 0,
                               .options = {.method = BTY_FILTER_FFT}};
        set_value(&job.signal, random_below(f, job.signal.shape[0]), NAN);
        force_fft_length(f, length);
        check_whole(f, &job, 10 * PRODUCTS);
        release_held(f);
    }
}

static void a_nan_spoils_its_windows_only(fixture *f) {
    const int64_t cases[][3] = {
        {4096, 301, 1}, {40000, 301, 20}, {shortened(320000), 4500, 5}, {200000, 20011, 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int64_t length = cases[i][0];
        const bty_type type = i % 2 ? BTY_F64 : BTY_F32;
        const filtering job = {random_vector(f, type, length, 1),
                               random_vector(f, type, cases[i][1], 1), type,
                               .options = {.method = BTY_FILTER_FFT}};
        bool *spoilt = guarded(f, (size_t)length, true);
        for (int64_t bad = 0; bad < cases[i][2]; bad++) {
            const int64_t at = random_below(f, length);
            set_value(&job.signal, at, bad % 2 ? -INFINITY : NAN);
            for (int64_t p = 0; p < cases[i][1]; p++)
                spoilt[(at - p + length) % length] = true;
        }
        const bty_array out = filter_whole(f, &job);
        for (int64_t at = 0; at < length; at++)
            assert_true(spoilt[at] ? isnan(value_at(&out, at)) : isfinite(value_at(&out, at)));
    }
}

static bty_array constant_vector(fixture *f, bty_type type, int64_t length, double value) {
    const bty_array vector = new_vector(f, type, length);
    for (int64_t i = 0; i < length; i++)
        set_value(&vector, i, value);
    return vector;
}

static void an_outlier_touches_its_windows_only(fixture *f) {
    const double outliers[] = {1e9, -FLT_MAX, INFINITY, -INFINITY, NAN};
    const filtering job = {constant_vector(f, BTY_F32, 20000, 1),
                           constant_vector(f, BTY_F32, 101, 1.0 / 101),
                           BTY_F32,
                           false,
                           {0}};
    for (size_t i = 0; i < COUNT_OF(outliers); i++) {
        set_value(&job.signal, 10000, outliers[i]);
        const bty_array out = filter_whole(f, &job);
        for (int64_t at = 0; at < 20000; at++) {
            const long double got = value_at(&out, at);
            const long double wanted = at < 9900 || at > 10000 ? 1 : (outliers[i] + 100) / 101;
            assert_true(isnan(wanted) ? isnan(got)
                                      : got == wanted || fabsl(got / wanted - 1) < 2e-5);
        }
    }
}

typedef enum terrain { SPIKES, DRY_SPELLS, STEPS, DECAY, GAPS, TONE, TERRAINS } terrain;

/* Stretches about as long as the window, so that runs of quiet samples just fit one or just fail.
 */
static void make_rough(fixture *f, const bty_array *signal, terrain kind, int64_t taps) {
    const double odd[] = {INFINITY, -INFINITY, NAN, 1e30};
    const int binades = signal->type == BTY_F32 ? 120 : 1000;
    const int64_t length = length_of(signal);
    for (int64_t begin = 0, end = 0; begin < length; begin = end) {
        const int64_t spans[] = {taps - 1, taps, taps + 1, 1 + random_below(f, 3 * taps), 1};
        end = begin + spans[random_below(f, COUNT_OF(spans))];
        const int exponent = (int)random_below(f, 2 * binades + 25) - binades - 25;
        const bool chosen = random_below(f, 3) == 0;
        const double gap = odd[random_below(f, COUNT_OF(odd))];
        for (int64_t i = begin; i < end && i < length; i++) {
            const double noise = (double)random_below(f, 2001) / 1000 - 1;
            const double shapes[TERRAINS] = {i + 1 == end ? ldexp(1, abs(exponent) / 3) : noise,
                                             chosen ? fabs(noise) : 0,
                                             ldexp(noise, chosen ? exponent : exponent % 8),
                                             exp2(binades * (1 - 2.2 * (double)i / (double)length)),
                                             chosen && (i == begin || exponent % 4 == 0) ? gap
                                                                                         : noise,
                                             cos((double)i * 0.7) * ldexp(1, -abs(exponent) % 6)};
            set_value(signal, i, shapes[kind]);
        }
    }
}

static bty_array rough_taps(fixture *f, bty_type type, int64_t count, int shape) {
    const bty_array taps = new_vector(f, type, count);
    for (int64_t i = 0; i < count; i++) {
        const double noise = (double)random_below(f, 2001) / 1000 - 1;
        const double shapes[] = {1, -1.5 + noise, noise, cos((double)i * 0.7), i == count / 3};
        set_value(&taps, i, shapes[shape] / (double)count);
    }
    return taps;
}

static void note_transform(void *seen, const char *stage) {
    *(bool *)seen |= strcmp(stage, "fft") == 0;
}

static void errors_depend_on_the_window_alone(fixture *f) {
    const int64_t counts[] = {160, 255, 256, 700, 3000, 5000, 9000, 17000};
    int transformed = 0;
    const int total = rounds(f->target->groups & CPUS ? 24 : 72);
    for (int round = 0; round < total; round++) {
        const bty_type type = random_below(f, 2) ? BTY_F32 : BTY_F64;
        const int64_t taps = counts[random_below(f, COUNT_OF(counts) - is_quick())];
        const int64_t shape[] = {1 + (round % 5 == 4), 12 * taps + 20000};
        filtering job = {new_strided(f, type, 2, shape, round % 4 > 0),
                         rough_taps(f, type, taps, (int)random_below(f, 5)), type, round % 2,
                         .options = {.dim = 1, .mode = (bty_filter_mode)random_below(f, 5)}};
        make_rough(f, &job.signal, (terrain)(round % TERRAINS), taps);
        /* The GPU's long transforms have a guard of their own. */
        force_fft_length(f, round % 7 == 3 && taps < 9000 && taps > 256 ? 32768 : 0);
        bool seen = false;
        assert_ok(f, bty_context_watch(f->context, note_transform, &seen));
        const bty_array out = filter_whole(f, &job);
        assert_ok(f, bty_context_watch(f->context, NULL, NULL));
        check_filtered(f, &job, &out, 0, 20 * PRODUCTS);
        transformed += seen;
        release_held(f);
    }
    assert_true(transformed > total / 3);
}

static void taps_that_are_not_finite_follow_ieee(fixture *f) {
    const filtering job = {
        random_vector(f, BTY_F32, 9000, 1), random_vector(f, BTY_F64, 900, 1), BTY_F32, false, {0}};
    set_value(&job.taps, 77, INFINITY);
    check_whole(f, &job, PRODUCTS);
}

static void huge_and_tiny_values(fixture *f) {
    const double scales[][2] = {
        {FLT_MAX, 1e-3},     {1e-25, 1e30},   {1e30, 1e-36},   {1e-10, 1e-20},
        {DBL_MAX / 2, 1e-3}, {1e-290, 1e300}, {1e290, 1e-305}, {1, 0}};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        const bty_type type = i < 4 ? BTY_F32 : BTY_F64;
        filtering job = {
            new_vector(f, type, 5000), random_vector(f, type, 200, scales[i][1]), type, false, {0}};
        scatter(f, &job.signal, DIST_UNIFORM, scales[i][0] / 2, scales[i][0]);
        FOR_EACH_METHOD(job) check_whole(f, &job, PRODUCTS);
    }
}

/* Sums just below 2^53 are far beyond one transform, whichever side the bits are on. */
static void integers_are_exact(fixture *f) {
    const struct {
        bty_type type;
        double most_sample, most_tap;
        int64_t taps;
    } cases[] = {{BTY_I16, 32767, 32767, 3000}, {BTY_I32, 2e9, 15000, 1000},
                 {BTY_I64, 1e14, 1, 150},       {BTY_BOOL, 1, 4e13, 500},
                 {BTY_U32, 4e7, 1e6, 700},      {BTY_I32, 1e7, 1e5, 30000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        filtering job = {random_vector(f, cases[i].type, 20011, cases[i].most_sample),
                         random_vector(f, BTY_I64, cases[i].taps, cases[i].most_tap), BTY_F64,
                         i % 2,
                         .options = {.mode = BTY_MODE_CONSTANT, .constant = i == 2 ? -3e14 : 7}};
        if (i == 1)
            job.options.constant = INFINITY;
        for (int method = BTY_FILTER_AUTO; method <= BTY_FILTER_FFT; method += 2) {
            job.options.method = (bty_filter_method)method;
            check_whole(f, &job, 10 * PRODUCTS);
        }
    }
    const filtering stray = {random_vector(f, BTY_I64, 9000, 100),
                             random_vector(f, BTY_I8, 400, 100), BTY_F64,
                             .options = {.method = BTY_FILTER_FFT}};
    set_bits(&stray.signal, 4000, UINT64_C(1) << 63);
    check_whole(f, &stray, 30 * PRODUCTS);
}

static void a_constant_that_is_not_whole_leaves_the_rest_exact(fixture *f) {
    filtering job = {random_vector(f, BTY_I32, 9000, 1e9), random_vector(f, BTY_I16, 900, 1000),
                     BTY_F64, .options = {.mode = BTY_MODE_CONSTANT, .constant = 0.25}};
    const bty_array out = filter_whole(f, &job);
    job.options.method = BTY_FILTER_DIRECT;
    check_filtered(f, &job, &out, 0, PRODUCTS);
}

static void threads_change_no_bit(fixture *f) {
    filtering job = {random_vector(f, BTY_F32, 700001, 1),
                     random_vector(f, BTY_F32, 70, 1),
                     BTY_F32,
                     false,
                     {0}};
    for (int64_t i = 0; i < 700001; i += 9973)
        set_value(&job.signal, i, 1e9);
    FOR_EACH_METHOD(job) {
        assert_ok(f, bty_context_set_threads(f->context, 1));
        const bty_array alone = filter_whole(f, &job);
        assert_ok(f, bty_context_set_threads(f->context, 7));
        const bty_array together = filter_whole(f, &job);
        const bty_array dense = dense_copy(f, &together);
        check_equal(f, &dense, &alone);
    }
}

/* They bypass the CPU's cache, and take the GPU several batches. */
static void large_outputs(fixture *f) {
    filtering job = {random_vector(f, BTY_F64, shortened(4400021), 1), .out_type = BTY_F64};
    for (int64_t taps = 5; taps < 50000; taps *= 70) {
        job.taps = random_vector(f, BTY_F64, taps, 1);
        check_whole(f, &job, 20 * PRODUCTS);
    }
}

static void count_preparations(void *count, const char *stage) {
    *(int *)count += strcmp(stage, "prepare") == 0;
}

static void a_filter_is_prepared_once(fixture *f) {
    filtering job = {random_vector(f, BTY_F32, 5000, 1), random_vector(f, BTY_F32, 200, 1), BTY_F32,
                     .options = {.method = BTY_FILTER_FFT}};
    bty_filter *filter = new_filter(f, &job.taps);
    int preparations = 0;
    assert_ok(f, bty_context_watch(f->context, count_preparations, &preparations));
    /* Two forms take turns, and then more follow than a filter keeps. */
    for (int round = 0; round < 24; round++) {
        job.convolves = round % 2;
        job.options.origin = round;
        force_fft_length(f, round < 6 ? 1024 : 1024 << round / 2 % 5);
        const bty_array out = filter_slice(f, &job, filter, 0, 5000);
        check_filtered(f, &job, &out, 0, PRODUCTS);
        assert_true(round == 0 || round >= 6 || preparations == 2);
    }
    assert_ok(f, bty_context_watch(f->context, NULL, NULL));
}

static void bad_arguments(fixture *f) {
    bty_context *context = f->context;
    const bty_array taps = VECTOR(f, BTY_F32, 1, 2);
    const bty_array none = new_vector(f, BTY_F32, 0);
    bty_filter *filter = new_filter(f, &taps);
    bty_filter *failed = filter;
    assert_fails(f, bty_filter_create(context, &none, &failed), BTY_ERROR_ARGUMENT, "0 taps");
    assert_null(failed);
    bty_array endless = taps;
    endless.shape[0] = BTY_MAX_TAPS + 1;
    endless.strides[0] = 0;
    assert_fails(f, bty_filter_create(context, &endless, &failed), BTY_ERROR_LIMIT, "taps");

    const bty_array signal = on_target(f, VECTOR(f, BTY_F32, 1, 2, 3));
    const bty_array out = new_output(f, BTY_F32, 3);
    const bty_array empty = on_target(f, none);
    const bty_array integers = new_output(f, BTY_I32, 3);
    bty_array piled = out;
    piled.strides[0] = 0;
    assert_ok(f, bty_correlate(context, &empty, filter, NULL, &empty));
    assert_fails(f, bty_correlate(context, &signal, NULL, NULL, &out), BTY_ERROR_ARGUMENT,
                 "filter");
    assert_fails(f, bty_correlate(context, &signal, filter, NULL, &signal), BTY_ERROR_ARGUMENT,
                 "overlaps");
    assert_fails(f, bty_correlate(context, &signal, filter, NULL, &piled), BTY_ERROR_ARGUMENT,
                 "itself");
    assert_fails(f, bty_convolve(context, &signal, filter, NULL, &empty), BTY_ERROR_ARGUMENT,
                 "shape[0]");
    assert_fails(f, bty_convolve(context, &signal, filter, NULL, &integers), BTY_ERROR_ARGUMENT,
                 "f32 or f64");
    const struct {
        bty_filter_options options;
        const char *words;
    } cases[] = {{{.dim = 1}, "dim is 1"},
                 {{.dim = -2}, "dim is -2"},
                 {{.mode = (bty_filter_mode)5}, "not a mode"},
                 {{.method = (bty_filter_method)3}, "not a method"},
                 {{.before = &integers}, "before is i32"},
                 {{.after = &out}, "overlaps"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bty_filter_options options = cases[i].options;
        options.size = sizeof options;
        assert_fails(f, bty_correlate(context, &signal, filter, &options, &out), BTY_ERROR_ARGUMENT,
                     cases[i].words);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(known_answers, EVERYWHERE),
        TEST(random_shapes_modes_and_origins, EVERYWHERE),
        TEST(every_short_filter, CPUS | GPU),
        TEST(direct_filters_of_many_taps, CPUS | GPU),
        TEST(every_length_of_transform, CPUS | GPU | SMALL_GPUS),
        TEST(a_nan_spoils_its_windows_only, EVERYWHERE),
        TEST(an_outlier_touches_its_windows_only, EVERYWHERE),
        TEST(errors_depend_on_the_window_alone, EVERYWHERE),
        TEST(taps_that_are_not_finite_follow_ieee, ONCE | GPU),
        TEST(huge_and_tiny_values, CPUS | GPU),
        TEST(integers_are_exact, EVERYWHERE),
        TEST(a_constant_that_is_not_whole_leaves_the_rest_exact, ONCE | GPU),
        TEST(threads_change_no_bit, ONCE),
        TEST(large_outputs, ONCE | GPU | STAGED),
        TEST(a_filter_is_prepared_once, ONCE | GPU),
        TEST(bad_arguments, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
