/* Each kind of counter, on each distribution, with enough samples to carry and flush. */
#include "oracle.h"

#include "bintally_tuning.h"

static void check_size(fixture *f, bty_type type, int64_t bins, int64_t length, distribution dist) {
    const scenario s = one_axis(bty_integer_axis(bins, 0, 1), new_vector(f, type, length));
    scatter(f, &s.samples[0], dist, -1, (double)bins);
    check_scenario(f, &s);
    release_held(f);
}

static void check_distributions(fixture *f, bty_type type, int64_t bins, int64_t length) {
    for (int i = 0; i < rounds(DIST_IMAGE); i++)
        check_size(f, type, bins, length, (distribution)((DIST_ZIPF + i) % DIST_IMAGE));
}

static void bytes(fixture *f) {
    check_distributions(f, BTY_U8, 254, 700001);
}

/* Around the number of slots that fit a byte, with samples below, above and missing. */
static void about_256_bins(fixture *f) {
    for (int round = 0; round < rounds(15); round++) {
        const scenario s = one_axis(bty_even_axis(253 + round % 5, 0, 1),
                                    new_vector(f, round % 2 ? BTY_F32 : BTY_F64, 60001));
        scatter(f, &s.samples[0], round % 3 ? DIST_UNIFORM : DIST_SORTED, round % 3 ? -0.1 : 0.98,
                1.02);
        sprinkle_oddities(f, &s.samples[0], 500);
        check_scenario(f, &s);
        release_held(f);
    }
}

static void thousands_of_bins(fixture *f) {
    check_distributions(f, BTY_U16, 4096, 600001);
    check_distributions(f, BTY_I64, 20000, 300001);
}

static void sixteen_bits_of_bins(fixture *f) {
    check_distributions(f, BTY_I32, 65536, 2500001);
}

/* A GPU has a kernel with packed counters for each type, for two axes, and for anything else. */
static void sixteen_bits_of_bins_for_each_kernel(fixture *f) {
    const bty_type types[] = {BTY_U16, BTY_I16, BTY_F16, BTY_BF16, BTY_I64, BTY_F32, BTY_F64};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        scenario s = one_axis(bty_even_axis(65536, -9, 3e4), new_vector(f, types[i], 2500001));
        scatter(f, &s.samples[0], DIST_NORMAL, -99, 31000);
        check_scenario(f, &s);
        if (types[i] == BTY_F32) {
            s.mask = new_vector(f, BTY_U8, 2500001);
            scatter(f, &s.mask, DIST_UNIFORM, 0, 2);
            check_scenario(f, &s);
        } else if (types[i] == BTY_F64) {
            s.axes[0].bins = 256;
            s.axes[s.axis_count] = bty_even_axis(256, 14000, 14100);
            s.samples[s.axis_count++] = s.samples[0];
            check_scenario(f, &s);
        }
        release_held(f);
    }
}

static void millions_of_bins(fixture *f) {
    check_distributions(f, BTY_I32, 200000, 2200001);
    check_size(f, BTY_I32, 5000000, 2200001, DIST_ZIPF);
    check_size(f, BTY_I32, 5000000, 300001, DIST_SORTED);
}

/* A GPU counts so many samples in narrow counters, on one side or several. */
static void hundreds_of_thousands_of_bins(fixture *f) {
    const bty_type types[] = {BTY_I32, BTY_F32, BTY_I64, BTY_F64};
    const int64_t bins[] = {60000, 220000, 230001, 440000, 1 << 19};
    const distribution dists[] = {DIST_ZIPF,   DIST_TWO,    DIST_UNIFORM,
                                  DIST_SORTED, DIST_NORMAL, DIST_CONSTANT};
    for (int round = 0; round < rounds(12); round++)
        check_size(f, types[round % 4], bins[round % 5], 4200001, dists[round % 6]);
}

static void check_counts(fixture *f, const bty_array *samples, const int64_t *wanted,
                         int64_t bins) {
    const bty_axis axis = bty_integer_axis(bins, 0, 1);
    bty_histogram *histogram = new_histogram(f, &axis, 1, NULL);
    assert_ok(f, bty_histogram_fill(f->context, histogram, samples, NULL));
    assert_memory_equal(read_back(f, histogram, BTY_COUNTS, 0, BTY_I64, bins), wanted,
                        (size_t)bins * sizeof *wanted);
}

/* So many samples of so few cells overflow even counters of 16 bits, in every block. */
static void sixteen_bit_counters_carry(fixture *f) {
    enum { BINS = 65536, BUSY = 10, ROW = 1 << 20 };
    const int64_t rows = is_quick() ? 4 : 1 << 10;
    int32_t *samples = guarded(f, ROW * sizeof *samples, true);
    int64_t *wanted = guarded(f, BINS * sizeof *wanted, true);
    for (int64_t i = 0; i < ROW; i++)
        wanted[samples[i] = (int32_t)(25 + random_below(f, BUSY))] += rows;
    const bty_array array =
        on_target(f, (bty_array){samples, BTY_I32, BTY_HOST, 2, {rows, ROW}, {0, 4}});
    check_counts(f, &array, wanted, BINS);
}

/* Cells that share a word of 8-bit counters fill up together, so a carry often runs through it. */
static void carries_run_through_a_word(fixture *f) {
    enum { BINS = 179998, BUSY = 12 };
    const int64_t length = is_quick() ? 1 << 22 : 1 << 26;
    int32_t *samples = guarded(f, (size_t)length * sizeof *samples, true);
    int64_t *wanted = guarded(f, BINS * sizeof *wanted, true);
    for (int64_t i = 0; i < length; i++) {
        const int64_t busy = random_below(f, i < length / 2 ? BUSY : 100 * BUSY);
        wanted[samples[i] = (int32_t)(i % 2 ? 20 + busy : BINS - 1 - busy)]++;
    }
    const bty_array array = on_target(f, bty_vector(samples, BTY_I32, BTY_HOST, length));
    check_counts(f, &array, wanted, BINS);
}

/* Each part of the samples takes another way to the table: sorted into buckets that fill up, as
 * runs that find the cache full, as busy cells, and as neighbours. */
static void huge_table_with_changing_data(fixture *f) {
    enum { BINS = 3000000, PART = 150000, PARTS = 6 };
    const distribution dists[PARTS] = {DIST_UNIFORM, DIST_CONSTANT, DIST_NORMAL,
                                       DIST_ZIPF,    DIST_SORTED,   DIST_UNIFORM};
    const double ends[PARTS] = {BINS + 9, BINS, BINS / 20.0, BINS, PART / 3.0, 9000};
    scenario s = one_axis(bty_integer_axis(BINS, 0, 1), new_vector(f, BTY_I32, PART * PARTS));
    for (int64_t i = 0; i < PARTS; i++) {
        const bty_array part =
            bty_vector(address_of(&s.samples[0], i * PART), BTY_I32, BTY_HOST, PART);
        scatter(f, &part, dists[i], -9, ends[i]);
    }
    check_scenario(f, &s);

    s.samples[0] = bty_dense(s.samples[0].data, BTY_I32, BTY_HOST, 2, (int64_t[]){PART * 3, 2});
    s.slice_dims = 1 << 1;
    s.mask = new_strided(f, BTY_U8, 2, s.samples[0].shape, true);
    scatter(f, &s.mask, DIST_UNIFORM, 0, 9);
    check_scenario(f, &s);
}

/* A few cells, far apart and never in long runs, push narrow counters over again and again. */
static void narrow_counters_carry(fixture *f) {
    const int64_t length = shortened(1 << 25);
    const int32_t cycle[] = {0, 32769, 5, 65535, 32774, 40000, 12};
    int32_t *samples = guarded(f, (size_t)length * sizeof *samples, true);
    for (int64_t i = 0; i < length; i++)
        samples[i] = cycle[i % 7];
    const bty_array array = on_target(f, bty_vector(samples, BTY_I32, BTY_HOST, length));
    for (int64_t bins = 65536; bins <= 262144; bins *= 4) {
        const bty_axis axis = bty_integer_axis(bins, 0, 1);
        bty_histogram *histogram = new_histogram(f, &axis, 1, NULL);
        assert_ok(f, bty_histogram_fill(f->context, histogram, &array, NULL));
        const int64_t *counts = read_back(f, histogram, BTY_COUNTS, 0, BTY_I64, bins);
        for (int i = 0; i < 7; i++)
            assert_int_equal(counts[cycle[i]], (length + 6 - i) / 7);
    }
}

typedef enum mixture { SPREAD_OUT, ONE_BUSY, TWO_BUSY, LONG_RUNS, MIXTURES } mixture;

static uint64_t mixed_pattern(fixture *f, mixture kind, int64_t index) {
    const int64_t draw = random_below(f, 100);
    switch (kind) {
    case ONE_BUSY: return draw < 70 ? 0xb001 : draw < 74 ? 0x3001 : random_u64(f);
    case TWO_BUSY: return draw < 45 ? 0xffff : draw < 90 ? 0 : random_u64(f);
    case LONG_RUNS: return (uint64_t)(index / 9000 * 4099);
    default: return random_u64(f);
    }
}

/* A GPU counts so many 16-bit samples by their patterns, in a way that follows their skew. Blocks
 * of one warp take enough each for every counter to carry. The samples are copies of a tile. */
static void many_16_bit_samples(fixture *f) {
    enum { TILE = 300007 };
    const int64_t copies = is_quick() ? 60 : 900;
    for (int round = 0; round < (is_quick() ? 1 : 2) * MIXTURES; round++) {
        const bty_type type = round % 3 ? BTY_U16 : BTY_F16;
        const bty_axis axis =
            type == BTY_U16 ? bty_integer_axis(65536, 0, 1) : bty_even_axis(200, -1, 1);
        const bty_array all = new_vector(f, type, copies * TILE);
        const scenario tile = one_axis(axis, bty_vector(all.data, type, BTY_HOST, TILE));
        for (int64_t i = 0; i < TILE; i++)
            set_bits(&all, i, mixed_pattern(f, (mixture)(round % MIXTURES), i));
        for (int64_t copy = 1; copy < copies; copy++)
            memcpy(address_of(&all, copy * TILE), all.data, TILE * sizeof(uint16_t));
        assert_ok(f, bty_context_tune(f->context, "count-block", round < MIXTURES ? "0" : "32"));
        const scenario whole = one_axis(axis, all);
        bty_histogram *histograms[] = {check_scenario(f, &tile), histogram_for(f, &whole)};
        assert_ok(f, fill_scenario(f, &whole, histograms[1]));
        const int64_t *counts[2];
        for (int i = 0; i < 2; i++)
            counts[i] = read_back(f, histograms[i], BTY_COUNTS, 0, BTY_I64, axis.bins);
        for (int64_t bin = 0; bin < axis.bins; bin++)
            assert_int_equal(counts[1][bin], copies * counts[0][bin]);
        release_held(f);
    }
}

static void large_joint_histograms(fixture *f) {
    for (int64_t bins = 256; bins <= 1024; bins *= 4) {
        scenario s = {.axis_count = 2};
        for (int i = 0; i < 2; i++) {
            s.axes[i] = bty_even_axis(bins, 0, 1);
            s.samples[i] = new_vector(f, BTY_F32, 2200001);
            scatter(f, &s.samples[i], i ? DIST_ZIPF : DIST_NORMAL, -0.01, 1.01);
        }
        check_scenario(f, &s);
        release_held(f);
    }
}

/* Two arrays of each mix of widths, as two axes and as an axis with weights. */
static void contiguous_pairs(fixture *f) {
    const bty_type types[] = {BTY_F32, BTY_I64, BTY_F64, BTY_I32};
    for (int round = 0; round < 8; round++) {
        const int64_t length = shortened(1200000) + random_below(f, 9000);
        scenario s = one_axis(bty_even_axis(90, 0, 900), new_vector(f, types[round % 4], length));
        const bty_array second = new_vector(f, types[round / 2], length);
        scatter(f, &s.samples[0], round % 3 ? DIST_UNIFORM : DIST_ZIPF, -9, 909);
        scatter(f, &second, DIST_NORMAL, -9, 909);
        sprinkle_oddities(f, &s.samples[0], 5000);
        scenario weighted = s;
        weighted.weights = second;
        check_scenario(f, &weighted);
        s.axes[s.axis_count] = bty_integer_axis(round < 4 ? 900 : 30, 0, 1);
        s.samples[s.axis_count++] = second;
        check_scenario(f, &s);
        release_held(f);
    }
}

static void strategies_refuse_what_cannot_fit(fixture *f) {
    const scenario s = one_axis(bty_integer_axis(1 << 22, 0, 1), VECTOR(f, BTY_I32, 1, 2));
    bty_histogram *histogram = histogram_for(f, &s);
    if (strcmp(f->target->name, "cuda-naive") != 0) {
        assert_fails(f, fill_scenario(f, &s, histogram), BTY_ERROR_LIMIT,
                     "cannot fit 4194304 bins");
        assert_ok(f, bty_context_tune(f->context, "strategy", "auto"));
    }
    assert_ok(f, fill_scenario(f, &s, histogram));
    check_histogram(f, &s, histogram);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(bytes, EVERYWHERE | STRATEGIES),
        TEST(about_256_bins, EVERYWHERE),
        TEST(thousands_of_bins, EVERYWHERE),
        TEST(sixteen_bits_of_bins, EVERYWHERE),
        TEST(sixteen_bits_of_bins_for_each_kernel, GPU),
        TEST(hundreds_of_thousands_of_bins, GPU | SMALL_GPUS),
        TEST(sixteen_bit_counters_carry, GPU),
        TEST(carries_run_through_a_word, GPU),
        TEST(millions_of_bins, EVERYWHERE),
        TEST(huge_table_with_changing_data, CPUS),
        TEST(narrow_counters_carry, EVERYWHERE),
        TEST(many_16_bit_samples, GPU),
        TEST(large_joint_histograms, EVERYWHERE),
        TEST(contiguous_pairs, ONCE | GPU | SMALL_GPUS),
        TEST(strategies_refuse_what_cannot_fit, STRATEGIES),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
