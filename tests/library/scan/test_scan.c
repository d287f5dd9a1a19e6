/* Prefix sums, cumulative histograms, and expanding counts into keys. */
#include "exact_sum.h"
#include "keys.h"
#include "oracle.h"

__extension__ typedef __int128 wide;

static void check_scan(fixture *f, const bty_array *host, bty_type type, bty_scan_options options) {
    const bty_array wanted = new_vector(f, type, length_of(host));
    wide sum = type == BTY_U64 ? (wide)(uint64_t)options.carry : options.carry;
    bool fits = true;
    for (int64_t i = 0; i < wanted.shape[0]; i++) {
        const wide value = (wide)value_at(host, i);
        const wide written = options.exclusive ? sum : sum + value;
        fits = fits && written == (type == BTY_U64 ? (wide)(uint64_t)written : (int64_t)written);
        set_bits(&wanted, i, (uint64_t)written);
        sum += value;
    }
    const bool in_place = host->type == type && random_below(f, 2);
    const bty_array values = on_target(f, in_place ? dense_copy(f, host) : *host);
    const bty_array out = in_place ? values : new_output(f, type, wanted.shape[0]);
    assert_fails(f, settled(f, bty_scan(f->context, &values, &options, &out)),
                 fits ? BTY_OK : BTY_ERROR_OVERFLOW, "");
    check_equal(f, &out, &wanted);
}

static void random_scans(fixture *f) {
    for (int round = 0; round < rounds(270); round++) {
        const bty_array values =
            random_keys(f, (bty_type)(BTY_BOOL + round % 9),
                        round == 6 ? shortened(2200001) : random_length(f, 400000));
        const bty_scan_options options = {
            sizeof options, round % 2,
            .carry = round % 4 < 2 ? 0 : (int64_t)random_u64(f) >> round % 64};
        check_scan(f, &values, random_below(f, 2) ? BTY_I64 : BTY_U64, options);
        release_held(f);
    }
}

static void sums_are_wide_and_overflow_is_an_error(fixture *f) {
    const bty_array out = new_output(f, BTY_I64, 2);
    const bty_array narrow = on_target(f, VECTOR(f, BTY_I32, 2e9, 2e9));
    const bty_array wanted = VECTOR(f, BTY_I64, 2e9, 4e9);
    assert_ok(f, bty_scan(f->context, &narrow, NULL, &out));
    check_equal(f, &out, &wanted);
    const bty_array large = on_target(f, VECTOR(f, BTY_I64, 0x1p62, 0x1p62));
    assert_fails(f, settled(f, bty_scan(f->context, &large, NULL, &out)), BTY_ERROR_OVERFLOW,
                 "prefix sum");
    const bty_scan_options exclusive = {sizeof exclusive, .exclusive = 1};
    assert_ok(f, settled(f, bty_scan(f->context, &large, &exclusive, &out)));
    const bty_array floats = on_target(f, VECTOR(f, BTY_F32, 1, 2));
    assert_fails(f, bty_scan(f->context, &floats, NULL, &out), BTY_ERROR_ARGUMENT, "f32");
}

static void cumulative_counts(fixture *f) {
    for (int round = 0; round < rounds(40); round++) {
        const int64_t bins = random_length(f, 200000);
        const int64_t shape[] = {1 + random_below(f, round % 2 ? 3 : 1 + 100000 / bins), 500};
        scenario s = one_axis(bty_integer_axis(bins, 0, 1), new_strided(f, BTY_I32, 2, shape, 1));
        s.slice_dims = 1;
        scatter(f, s.samples, DIST_UNIFORM, -2, (double)bins + 2);
        bty_histogram *histogram = histogram_for(f, &s);
        assert_ok(f, fill_scenario(f, &s, histogram));
        const uint32_t flow = round % 3 ? 0 : BTY_READ_FLOW;
        const int64_t line = bins + (flow ? 2 : 0);
        const int64_t cells = shape[0] * line;
        int64_t *wanted = read_back(f, histogram, BTY_COUNTS, flow, BTY_I64, cells);
        for (int64_t i = 0; i < cells; i++)
            wanted[i] += i % line ? wanted[i - 1] : 0;
        assert_memory_equal(
            read_back(f, histogram, BTY_COUNTS, flow | BTY_READ_CUMULATIVE, BTY_I64, cells), wanted,
            (size_t)cells * sizeof *wanted);
        release_held(f);
    }
}

static void cumulative_sums_are_rounded_once(fixture *f) {
    enum { BINS = 150 };
    scenario s = one_axis(bty_integer_axis(BINS, 0, 1), new_vector(f, BTY_I32, BINS));
    s.weights = new_vector(f, BTY_F64, BINS);
    long double weights[BINS];
    for (int i = 0; i < BINS; i++) {
        weights[i] = i == 140 ? INFINITY
                     : i % 3 == 2
                         ? -weights[i - 2]
                         : ldexp((double)random_below(f, 2000) - 1000, (int)random_below(f, 200));
        set_bits(s.samples, i, (uint64_t)i);
        set_bits(&s.weights, i, bits_near(BTY_F64, weights[i], 0));
    }
    bty_histogram *histogram = check_scenario(f, &s);
    const double *sums = read_back(f, histogram, BTY_SUMS, BTY_READ_CUMULATIVE, BTY_F64, BINS);
    for (size_t i = 0; i < BINS; i++)
        assert_true(sums[i] == exact_sum(weights, i + 1));
}

static void random_expansions(fixture *f) {
    for (int round = 0; round < rounds(160); round++) {
        const bty_type type = (bty_type)(BTY_U8 + round % 8);
        const int64_t bins = 1 + random_length(f, 50000) % (type <= BTY_I8 ? 100 : 30000);
        const bty_array host = new_strided(f, BTY_I64, 1, &bins, false);
        int64_t *keys = guarded(f, (size_t)(9 * bins + 300000) * sizeof *keys, true);
        bty_expand_options options = {sizeof options, random_below(f, 20) - round % 2 * 30,
                                      .descending = round % 3 == 0};
        const int64_t heavy = random_below(f, bins);
        int64_t total = 0;
        for (int64_t i = 0; i < bins; i++) {
            const int64_t bin = options.descending ? bins - 1 - i : i;
            int64_t count = bin == heavy ? random_length(f, 300000)
                                         : random_below(f, 10) * !random_below(f, 1 + round % 50);
            for (set_bits(&host, bin, (uint64_t)count); count > 0; count--)
                keys[total++] = options.first + bin;
        }
        options.skip = random_below(f, 2) * random_below(f, total);
        const int64_t length = total - options.skip - random_below(f, total - options.skip) / 2;
        const bty_array counts = on_target(f, host);
        const bty_array out = new_output(f, type, length);
        const bty_array wanted = bty_vector(keys + options.skip, BTY_I64, BTY_HOST, length);
        assert_ok(f, settled(f, bty_expand(f->context, &counts, &options, &out)));
        check_equal(f, &out, &wanted);
        options.skip = total - length + 1;
        assert_fails(f, settled(f, bty_expand(f->context, &counts, &options, &out)),
                     BTY_ERROR_RANGE, "counts");
        release_held(f);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_scans, CPUS | GPU | STAGED),
        TEST(sums_are_wide_and_overflow_is_an_error, ONCE | GPU | STAGED),
        TEST(cumulative_counts, ONCE | GPU | STAGED),
        TEST(cumulative_sums_are_rounded_once, ONCE | GPU),
        TEST(random_expansions, CPUS | GPU | STAGED),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
