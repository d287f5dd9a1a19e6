/* The caller's allocators: running out at every allocation, and how much scratch is taken. */
#include "keys.h"
#include "ledger.h"
#include "oracle.h"

#include <stdlib.h>

static void with_ledger(fixture *f, ledger *books, const scenario *s,
                        void (*work)(fixture *, ledger *, const scenario *)) {
    fixture own = open_with_ledger(f, books);
    work(&own, books, s);
    close_with_ledger(&own, books);
}

/* A call that fails for want of memory has changed nothing, so it can simply be made again. */
#define RETRY(f, call)                                                                             \
    do {                                                                                           \
        const bty_status first = (call);                                                           \
        if (first != BTY_OK) {                                                                     \
            assert_fails(f, first, BTY_ERROR_MEMORY, "memory");                                    \
            assert_ok(f, call);                                                                    \
        }                                                                                          \
    } while (0)

static void fill_export_and_merge(fixture *f, ledger *books, const scenario *s) {
    const bty_histogram_options options = options_for(s);
    bty_histogram *histograms[3] = {NULL};
    for (int i = 0; i < 2; i++)
        RETRY(f,
              bty_histogram_create(f->context, s->axes, s->axis_count, &options, &histograms[i]));
    RETRY(f, fill_scenario(f, s, histograms[0]));
    size_t size = 0;
    RETRY(f, bty_histogram_export(f->context, histograms[0], NULL, 0, &size));
    void *bytes = guarded(f, size, true);
    RETRY(f, bty_histogram_export(f->context, histograms[0], bytes, size, &size));
    RETRY(f, bty_histogram_import(f->context, bytes, size, &histograms[2]));
    RETRY(f, bty_histogram_merge(f->context, histograms[1], histograms[2]));
    const int64_t unspent = books->until_failure;
    books->until_failure = -1;
    check_histogram(f, s, histograms[1]);
    books->until_failure = unspent;
    for (int i = 0; i < 3; i++)
        hold_histogram(f, histograms[i]);
}

static void fail_each_allocation(fixture *f, const scenario *s,
                                 void (*work)(fixture *, ledger *, const scenario *)) {
    for (int64_t nth = 0;; nth++) {
        ledger books = {.until_failure = nth};
        with_ledger(f, &books, s, work);
        if (books.until_failure >= 0) {
            assert_true(nth > 3);
            return;
        }
    }
}

static void running_out_with_weights(fixture *f) {
    scenario s = one_axis(bty_log_axis(100, 1, 100), new_vector(f, BTY_F32, 140000));
    s.weights = new_vector(f, BTY_F64, 140000);
    s.squares = true;
    scatter(f, &s.samples[0], DIST_NORMAL, 0, 110);
    scatter(f, &s.weights, DIST_WEIGHTS, 0, 1);
    fail_each_allocation(f, &s, fill_export_and_merge);
}

/* The second fill has other magnitudes, so the limbs of the first have to move. */
static void refill_and_scale(fixture *f, ledger *books, const scenario *s) {
    const bty_histogram_options options = options_for(s);
    bty_histogram *histogram = NULL;
    scenario tiny = *s;
    tiny.samples[0].shape[0] = 1;
    tiny.weights = VECTOR(f, BTY_F64, 0x1p-500);
    RETRY(f, bty_histogram_create(f->context, s->axes, 1, &options, &histogram));
    hold_histogram(f, histogram);
    RETRY(f, fill_scenario(f, &tiny, histogram));
    RETRY(f, fill_scenario(f, s, histogram));
    RETRY(f, bty_histogram_scale(f->context, histogram, 4, 1));
    const int64_t unspent = books->until_failure;
    books->until_failure = -1;
    const double *sums = read_back(f, histogram, BTY_SUMS, 0, BTY_F64, s->axes[0].bins);
    books->until_failure = unspent;
    assert_true(sums[0] == 0x1p-498 && sums[1] == 4e-300 && sums[2] == 8);
}

static void running_out_with_strays(fixture *f) {
    scenario s = one_axis(bty_integer_axis(70000, 0, 1), new_vector(f, BTY_I32, 5000));
    s.weights = new_vector(f, BTY_F64, 5000);
    s.squares = true;
    for (int64_t i = 0; i < 5000; i++) {
        set_value(&s.samples[0], i, i);
        set_value(&s.weights, i, i == 1 ? 1e-300 : (double)i);
    }
    fail_each_allocation(f, &s, fill_export_and_merge);
    fail_each_allocation(f, &s, refill_and_scale);
}

/* The samples are 0 to 99, each 100 times. */
static void group_and_digitize(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    const bty_array keys = on_target(f, s->samples[0]);
    const bty_array edges = VECTOR(f, BTY_F32, 10, 99);
    const bty_statistic statistics[] = {BTY_QUANTILES, BTY_DEVIATION, BTY_MAX};
    const bty_array outs[] = {new_vector(f, BTY_F64, 100), new_vector(f, BTY_F64, 100),
                              new_vector(f, BTY_F64, 100)};
    const bty_array bins = new_output(f, BTY_I64, keys.shape[0]);
    RETRY(f, bty_group_statistics(f->context, &keys, &keys, 100, statistics, 3, NULL, outs));
    RETRY(f, bty_digitize(f->context, &keys, &edges, 1, 0, &bins));
    assert_true(value_at(&outs[0], 7) == 7 && value_at(&outs[1], 7) == 0 &&
                value_at(&outs[2], 99) == 99);
    const bty_array found = on_host(f, &bins);
    assert_true(value_at(&found, 5) == 0 && value_at(&found, 50) == 1 && value_at(&found, 99) == 2);
}

static void running_out_with_groups(fixture *f) {
    const scenario s = {.samples = {new_vector(f, BTY_I32, 10000)}};
    for (int64_t i = 0; i < 10000; i++)
        set_value(&s.samples[0], i, i % 100);
    fail_each_allocation(f, &s, group_and_digitize);
}

static void running_out_with_many_bins(fixture *f) {
    const scenario s = one_axis(bty_integer_axis(200000, 0, 1), new_vector(f, BTY_I32, 2200000));
    scatter(f, &s.samples[0], DIST_ZIPF, 0, 200000);
    fail_each_allocation(f, &s, fill_export_and_merge);
}

/* The samples are 0 to 99, each 100 times, perhaps scaled. */
static void sort_and_select(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    const bty_array keys = on_target(f, dense_copy(f, s->samples));
    const bty_array values = new_output(f, keys.type, 100);
    const bty_array counts = new_output(f, BTY_I64, 100);
    const bty_array median = new_vector(f, keys.type, 1);
    const bty_quantile_options lower = {sizeof lower, .method = BTY_QUANTILE_LOWER};
    int64_t found = 0;
    RETRY(f, bty_quantiles(f->context, &keys, &(bty_fraction){1, 2}, 1, &lower, &median));
    RETRY(f, bty_distinct(f->context, &keys, NULL, &values, &counts, &found));
    RETRY(f, bty_sort(f->context, &keys, NULL, &keys));
    const bty_array sorted = on_host(f, &keys);
    assert_int_equal(found, 100);
    assert_true(value_at(&median, 0) == value_at(s->samples, 49));
    for (int64_t i = 0; i < sorted.shape[0]; i++)
        assert_true(value_at(&sorted, i) == value_at(s->samples, i / 100));
}

static long double last_of(fixture *f, const bty_array *output) {
    const bty_array copy = on_host(f, output);
    return value_at(&copy, copy.shape[0] - 1);
}

/* The samples are 0 to 99, each 100 times, as u16. */
static void reduce_and_remap(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    const bty_array values = on_target(f, s->samples[0]);
    const int64_t length = values.shape[0];
    const bty_array ends = new_vector(f, BTY_U16, 2);
    const bty_array mean = new_vector(f, BTY_F64, 1);
    const bty_array wide = new_output(f, BTY_I64, length);
    const bty_array image = new_output(f, BTY_U16, length);
    RETRY(f, bty_minmax(f->context, &values, 0, &ends));
    RETRY(f, bty_mean(f->context, &values, &mean));
    assert_true(value_at(&ends, 1) == 99 && value_at(&mean, 0) == 49.5);
    RETRY(f, bty_scan(f->context, &values, NULL, &wide));
    assert_true(last_of(f, &wide) == 495000);
    RETRY(f, bty_argsort(f->context, &values, NULL, &wide));
    assert_true(last_of(f, &wide) == length - 1);
    RETRY(f, bty_array_copy(f->context, &values, &image));
    RETRY(f, bty_equalize(f->context, &image, NULL, &image));
    assert_true(last_of(f, &image) == 65535);
    RETRY(f, bty_stretch(f->context, &values, (bty_fraction){1, 4}, (bty_fraction){3, 4}, NULL,
                         &image));
    assert_true(last_of(f, &image) == 65535);
}

/* The input is strided, so the operations also need a contiguous copy. */
static void running_out_in_the_other_operations(fixture *f) {
    scenario s = {.samples = {new_vector(f, BTY_U16, 20000)}};
    s.samples[0].shape[0] /= 2;
    s.samples[0].strides[0] *= 2;
    for (int64_t i = 0; i < 10000; i++)
        set_bits(s.samples, i, (uint64_t)(i % 100));
    fail_each_allocation(f, &s, reduce_and_remap);
}

static void filter_by_each_method(fixture *f, ledger *books, const scenario *s) {
    const bty_array signal = on_target(f, s->samples[0]);
    const bty_array out = new_output(f, BTY_F64, signal.shape[0]);
    bty_filter *filter = NULL;
    RETRY(f, bty_filter_create(f->context, &s->weights, &filter));
    hold_filter(f, filter);
    for (bty_filter_options how = BTY_INIT(how); how.method <= BTY_FILTER_FFT; how.method++) {
        RETRY(f, bty_convolve(f->context, &signal, filter, &how, &out));
        const bty_array result = on_host(f, &out);
        assert_true(value_at(&result, 1) == 6 && value_at(&result, 2) == 0);
    }
    assert_true(books->peak < (size_t)(f->space == BTY_HOST ? 8 : 80) << 20);
}

/* Also shows that memory does not follow the signal. */
static void running_out_while_filtering(fixture *f) {
    scenario s = {.samples = {new_vector(f, BTY_I32, shortened(2000000))},
                  .weights = new_vector(f, BTY_I32, 40)};
    set_bits(s.samples, 0, 2);
    set_bits(&s.weights, 1, 3);
    fail_each_allocation(f, &s, filter_by_each_method);
}

static void running_out_while_sorting(fixture *f) {
    for (int shift = 0; shift <= 40; shift += 40) {
        const scenario s = {.samples = {new_vector(f, BTY_I64, 10000)}};
        for (int64_t i = 0; i < 10000; i++)
            set_bits(s.samples, i, (uint64_t)(i % 100) << shift);
        fail_each_allocation(f, &s, sort_and_select);
    }
}

/* The samples are 0 to 99 over and over, and so is every line, though their lengths differ. */
static void work_on_ragged_lines(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    const bty_array values = on_target(f, s->samples[0]);
    const int64_t length = values.shape[0];
    const bty_array offsets = on_target(f, VECTOR(f, BTY_I64, 0, 100, 3000, (double)length));
    const bty_array results = new_output(f, BTY_F64, 3), wide = new_output(f, BTY_I64, length);
    const bty_reduce_options reduce = {sizeof reduce, .offsets = &offsets};
    const bty_scan_options scan = {sizeof scan, .offsets = &offsets};
    const bty_sort_options sort = {sizeof sort, .offsets = &offsets};
    bty_quantile_options select = {sizeof select, .offsets = &offsets};
    RETRY(f, bty_reduce(f->context, &values, BTY_MEAN, &reduce, &results));
    assert_true(last_of(f, &results) == 49.5);
    RETRY(f, bty_otsu(f->context, &values, &reduce, &results));
    assert_in_range(last_of(f, &results), 48, 50);
    RETRY(f, bty_quantiles(f->context, &values, &(bty_fraction){1, 2}, 1, &select, &results));
    assert_true(last_of(f, &results) == 49.5);
    select.method = BTY_QUANTILE_INVERTED_CDF;
    select.weights = &values;
    RETRY(f, bty_quantiles(f->context, &values, &(bty_fraction){1, 2}, 1, &select, &results));
    assert_true(last_of(f, &results) == 70);
    RETRY(f, bty_argsort(f->context, &values, &sort, &wide));
    assert_true(last_of(f, &wide) == length - 3001);
    const bty_array sums = new_output(f, BTY_I64, length);
    RETRY(f, bty_scan(f->context, &wide, &scan, &sums));
    assert_true(last_of(f, &sums) == (length - 3000) * (length - 3001) / 2.0L);
}

static void running_out_on_lines(fixture *f) {
    const scenario s = {.samples = {new_vector(f, BTY_F32, 73000)}};
    for (int64_t i = 0; i < 73000; i++)
        set_value(s.samples, i, (double)(i % 100));
    fail_each_allocation(f, &s, work_on_ragged_lines);
}

static void sort_once(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    const bty_array keys = on_target(f, s->samples[0]);
    assert_ok(f, bty_sort(f->context, &keys, NULL, &keys));
}

/* A GPU does not wait for the range of a short sort. */
static void a_sort_needs_its_range_or_one_copy(fixture *f) {
    const int shift = f->space == BTY_CUDA ? 3 : 0;
    const scenario s = {.samples = {new_vector(f, BTY_I64, 1 << (20 + shift))}};
    for (size_t copies = 0; copies <= 1; copies++) {
        scatter(f, s.samples, DIST_UNIFORM, -500, 500);
        set_bits(s.samples, 7, (uint64_t)copies << 60);
        ledger books = {.until_failure = -1};
        with_ledger(f, &books, &s, sort_once);
        assert_in_range(books.peak >> shift, copies << 23, (copies << 23) + (9 << 17));
    }
}

static void equalize_pages(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    const bty_array pixels = on_target(f, s->samples[0]);
    const bty_array pages = bty_dense(pixels.data, BTY_U16, f->space, 2, (int64_t[]){200, 1024});
    const bty_levels_options apart = {sizeof apart, .slice_dims = 1};
    assert_ok(f, bty_equalize(f->context, &pages, &apart, &pages));
}

static void levels_need_tables_for_a_few_pages(fixture *f) {
    const scenario s = {.samples = {new_vector(f, BTY_U16, 204800)}};
    ledger books = {.until_failure = -1};
    with_ledger(f, &books, &s, equalize_pages);
    assert_in_range(books.peak, 1, 32 << 20);
}

static void fill_once(fixture *f, ledger *books, const scenario *s) {
    (void)books;
    assert_ok(f, fill_scenario(f, s, histogram_for(f, s)));
}

/* The limits of docs/exactness.md. The long input is one short row, many times over. */
static void scratch_is_bounded(fixture *f) {
    const size_t most_scratch =
        f->space == BTY_CUDA ? (size_t)420 << 20 : (size_t)f->target->threads * (13 << 20);
    const int64_t rows = f->space == BTY_CUDA ? shortened(8192) : 128;
    for (int64_t bins = 256; bins <= 1 << 24; bins *= 16) {
        const bty_array row = new_vector(f, BTY_I32, 65536);
        scatter(f, &row, DIST_UNIFORM, 0, (double)bins);
        const scenario s =
            one_axis(bty_integer_axis(bins, 0, 1),
                     (bty_array){row.data, BTY_I32, BTY_HOST, 2, {rows, 65536}, {0, 4}});
        ledger books = {.until_failure = -1};
        with_ledger(f, &books, &s, fill_once);
        assert_in_range(books.peak, 8 * (size_t)bins, 8 * (size_t)bins + most_scratch);
    }
}

/* Hundreds of gigabytes of sums, from the back end's own pool. */
static void more_than_the_gpu_holds(fixture *f) {
    scenario s = one_axis(bty_integer_axis(BTY_MAX_BINS - 2, 0, 1), VECTOR(f, BTY_I64, 1, 2));
    const bty_histogram_options options = {sizeof options, 2, BTY_FLOAT_WEIGHTS, 1,
                                           1U << BTY_VARIANCE};
    const bty_array numbers = on_target(f, s.samples[0]);
    const bty_fill_options fill = {sizeof fill, .weights = &numbers, .values = &numbers};
    assert_fails(
        f, bty_histogram_fill(f->context, new_histogram(f, s.axes, 1, &options), &numbers, &fill),
        BTY_ERROR_MEMORY, "GPU memory");
    s.axes[0].bins = 4;
    s.weights = VECTOR(f, BTY_F64, 1e-300, 1e300);
    check_scenario(f, &s);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(running_out_with_weights, ONCE | GPU | STAGED),
        TEST(running_out_with_strays, ONCE | GPU),
        TEST(running_out_with_groups, ONCE | GPU),
        TEST(running_out_with_many_bins, ONCE | GPU),
        TEST(running_out_while_filtering, ONCE | GPU | STAGED),
        TEST(running_out_while_sorting, ONCE | GPU | STAGED),
        TEST(running_out_in_the_other_operations, ONCE | GPU | STAGED),
        TEST(running_out_on_lines, ONCE | GPU | STAGED),
        TEST(a_sort_needs_its_range_or_one_copy, ONCE | GPU),
        TEST(levels_need_tables_for_a_few_pages, ONCE | GPU),
        TEST(scratch_is_bounded, ONCE | GPU),
        TEST(more_than_the_gpu_holds, GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
