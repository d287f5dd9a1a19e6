#include "oracle.h"
#include "ranks.h"

/* The arrays are the samples of two axes, the weights and the mask. */
static void fill_part(fixture *f, bty_histogram *histogram, const bty_array arrays[4], span part,
                      bool weighted) {
    bty_array parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = part_of(arrays[i], 0, part);
    const bty_fill_options options = {sizeof options, .first_slice = 1,
                                      .weights = weighted ? &parts[2] : NULL, .mask = &parts[3]};
    assert_ok(f, bty_histogram_fill(f->context, histogram, parts, &options));
}

static void histograms(fixture *f) {
    bty_mpi_team *team = new_team(f, 5000);
    for (int round = 0; round < rounds(60); round++) {
        begin_round(f, round);
        const bty_weighting weighting = (bty_weighting)(round % 3);
        const int64_t length = random_length(f, 50000);
        const bty_type types[] = {(bty_type)(BTY_BOOL + round % 13), BTY_F32,
                                  weighting == BTY_FLOAT_WEIGHTS ? BTY_F64 : BTY_I64, BTY_U8};
        bty_array arrays[4];
        for (int i = 0; i < 4; i++) {
            arrays[i] = new_vector(f, types[i], length);
            scatter(f, &arrays[i], DIST_UNIFORM, 0, 12);
            sprinkle_oddities(f, &arrays[i], 1 + random_below(f, 400));
            arrays[i] = on_target(f, arrays[i]);
        }
        const bty_axis axes[] = {round % 2 ? bty_integer_axis(9, 1, 1) : bty_even_axis(30, 0, 11),
                                 round % 5 ? bty_log_axis(4, 1, 10)
                                           : bty_edges_axis(2, (const double[]){0, 3, INFINITY})};
        const bty_histogram_options options = {sizeof options, 2, weighting,
                                               weighting && random_below(f, 2), 0};
        const int axis_count = 1 + (int)random_below(f, 2);
        const int root = (int)random_below(f, ranks + 1) - 1;
        bty_histogram *own = new_histogram(f, axes, axis_count, &options);
        bty_histogram *whole = new_histogram(f, axes, axis_count, &options);
        fill_part(f, own, arrays, random_span(f, length), weighting);
        fill_part(f, whole, arrays, (span){0, length}, weighting);
        const bty_array before = exported(f, own);
        bty_histogram *sum = NULL;
        assert_team_ok(team, bty_mpi_histogram_sum(team, own, root, &sum));
        assert_memory_equal(exported(f, own).data, before.data, (size_t)before.shape[0]);
        assert_int_equal(sum != NULL, root == rank || root == BTY_ALL_RANKS);
        if (!sum)
            continue;
        const bty_array got = exported(f, hold_histogram(f, sum));
        const bty_array wanted = exported(f, whole);
        assert_int_equal(got.shape[0], wanted.shape[0]);
        assert_memory_equal(got.data, wanted.data, (size_t)got.shape[0]);
    }
    release_held(f);
    bty_mpi_destroy(team);
}

static void weights_cancel_across_ranks(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    const bty_array all = on_target(f, VECTOR(f, BTY_F64, 1e300, 1e-300, -1e300));
    const bty_array own = part_of(all, 0, (span){3 * rank / ranks, 3 * (rank + 1) / ranks});
    const bty_axis axis = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    const bty_histogram_options options = {sizeof options, .weighting = BTY_FLOAT_WEIGHTS};
    const bty_fill_options fill = {sizeof fill, .weights = &own};
    bty_histogram *histogram = new_histogram(f, &axis, 1, &options);
    assert_ok(f, bty_histogram_fill(f->context, histogram, &own, &fill));
    assert_team_ok(team, bty_mpi_histogram_sum(team, histogram, BTY_ALL_RANKS, &histogram));
    const bty_array sum = new_vector(f, BTY_F64, 1);
    assert_ok(f, bty_histogram_read(f->context, hold_histogram(f, histogram), BTY_SUMS, 0, &sum));
    assert_true(value_at(&sum, 0) == 1e-300);
    bty_mpi_destroy(team);
}

static void extremes_and_fitted_axes(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    for (int round = 0; round < rounds(130); round++) {
        begin_round(f, round);
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const bty_array all = on_target(f, random_whole(f, type, 5000));
        const bty_array own = part_of(all, 0, random_span(f, all.shape[0]));
        const uint32_t flags = (uint32_t)random_below(f, 5);
        const bty_fit_options fit = {sizeof fit, random_below(f, 3) * 7, 0, round % 4 == 0};
        const bty_array wanted = new_vector(f, type, 2);
        const bty_array got = new_output(f, type, 2);
        assert_ok(f, bty_minmax(f->context, &all, flags, &wanted));
        assert_team_ok(team, bty_mpi_minmax(team, &own, flags, &got));
        check_equal(f, &got, &wanted);
        bty_axis axes[2] = {0};
        const bty_status status = bty_axis_fit(f->context, &all, &fit, &axes[0]);
        assert_team_fails(team, bty_mpi_axis_fit(team, &own, &fit, &axes[1]), status, "");
        assert_memory_equal(&axes[0], &axes[1], offsetof(bty_axis, edges));
    }
    bty_mpi_destroy(team);
}

static void distinct_values(fixture *f) {
    bty_mpi_team *team = new_team(f, 3000);
    for (int round = 0; round < rounds(80); round++) {
        begin_round(f, round);
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const bty_array keys = on_target(f, random_whole(f, type, 50000));
        const int64_t length = keys.shape[0];
        const int root = (int)random_below(f, ranks + 1) - 1;
        const span part = random_span(f, length);
        bty_array weights = new_vector(f, BTY_U64, length);
        scatter(f, &weights, DIST_UNIFORM, 1, 0x1p40);
        weights = on_target(f, weights);
        bty_distinct_options options = {sizeof options, round % 3 ? NULL : &weights};
        bty_array wanted[] = {new_output(f, type, length), new_output(f, BTY_U64, length)};
        int64_t found = 0;
        assert_ok(f, bty_distinct(f->context, &keys, &options, &wanted[0], &wanted[1], &found));
        const bty_array own = part_of(keys, 0, part);
        weights = part_of(weights, 0, part);
        bty_array got[2];
        assert_team_ok(team, bty_mpi_distinct(team, &own, &options, root, &got[0], &got[1]));
        for (int i = 0; i < 2; i++) {
            wanted[i].shape[0] = root == rank || root == BTY_ALL_RANKS ? found : 0;
            assert_int_equal(got[i].shape[0], wanted[i].shape[0]);
            check_equal(f, &wanted[i], &got[i]);
            bty_mpi_release(team, &got[i]);
        }
    }
    bty_mpi_destroy(team);
}

static void quantiles(fixture *f) {
    bty_mpi_team *team = new_team(f, 30000);
    for (int round = 0; round < rounds(52); round++) {
        begin_round(f, round);
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const bty_array all = on_target(f, random_whole(f, type, 50000));
        const bty_array own = part_of(all, 0, random_span(f, all.shape[0]));
        const bty_fraction fractions[] = {{0, 1}, {(uint64_t)random_below(f, 998), 997}, {1, 1}};
        const bty_quantile_options options = {sizeof options, (bty_quantile_method)(round % 6),
                                              .keep_nan = round % 5 == 0};
        const bty_array wanted = new_vector(f, BTY_F64, 3);
        const bty_array got = new_output(f, BTY_F64, 3);
        assert_ok(f, bty_quantiles(f->context, &all, fractions, 3, &options, &wanted));
        assert_team_ok(team, bty_mpi_quantiles(team, &own, fractions, 3, &options, &got));
        check_equal(f, &got, &wanted);
    }
    bty_mpi_destroy(team);
}

static uint64_t bytes_to_reduce(fixture *f, int64_t length) {
    bty_mpi_team *team = new_team(f, 0);
    const bty_array keys = new_vector(f, BTY_I32, length);
    for (int64_t i = 0; i < length; i++)
        set_bits(&keys, i, (uint64_t)(i % 100));
    const bty_axis axis = bty_integer_axis(100, 0, 1);
    bty_histogram *histogram = new_histogram(f, &axis, 1, NULL);
    bty_array listing[2];
    const bty_array median = new_vector(f, BTY_F64, 1);
    assert_ok(f, bty_histogram_fill(f->context, histogram, &keys, NULL));
    assert_team_ok(team, bty_mpi_histogram_sum(team, histogram, BTY_ALL_RANKS, &histogram));
    hold_histogram(f, histogram);
    assert_team_ok(team, bty_mpi_distinct(team, &keys, NULL, 0, &listing[0], &listing[1]));
    assert_team_ok(team, bty_mpi_quantiles(team, &keys, &(bty_fraction){1, 2}, 1, NULL, &median));
    assert_team_ok(team, bty_mpi_sort(team, &keys, NULL, &keys));
    const bty_mpi_info traffic = traffic_of(team);
    bty_mpi_release(team, &listing[0]);
    bty_mpi_release(team, &listing[1]);
    bty_mpi_destroy(team);
    return traffic.message_bytes + traffic.collective_bytes;
}

/* Greater counts take a few more bytes each. */
static void traffic_follows_the_bins(fixture *f) {
    const uint64_t few = bytes_to_reduce(f, 1000);
    assert_in_range(bytes_to_reduce(f, 1000000), few, few + few / 20);
}

static void groups(fixture *f) {
    static const bty_statistic statistics[] = {BTY_COUNT, BTY_QUANTILES, BTY_DEVIATION, BTY_MIN};
    const bty_fraction fractions[] = {{1, 2}, {99, 100}};
    bty_mpi_team *team = new_team(f, 5000);
    for (int round = 0; round < rounds(26); round++) {
        begin_round(f, round);
        const int64_t length = random_length(f, 20000), group_count = random_below(f, 3) ? 50 : 1;
        const bty_type types[] = {round % 2 ? BTY_I16 : BTY_U64, (bty_type)(BTY_F64 - round % 13),
                                  BTY_U8};
        const span own = random_span(f, length);
        bty_array wholes[3], parts[3], got[4], wanted[4];
        for (int i = 0; i < 3; i++) {
            wholes[i] = new_vector(f, types[i], length);
            scatter(f, &wholes[i], i == 0 ? (distribution)(round % DIST_IMAGE) : DIST_UNIFORM, -3,
                    53);
            sprinkle_oddities(f, &wholes[i], 200);
            wholes[i] = on_target(f, wholes[i]);
            parts[i] = part_of(wholes[i], 0, own);
        }
        const int count = round % 5 ? 4 : 1;
        const bty_type real = round % 3 ? BTY_F64 : BTY_F16;
        const bty_type out_types[] = {BTY_I64, real, real, real};
        const int64_t lengths[] = {group_count, 2 * group_count, group_count, group_count};
        for (int i = 0; i < count; i++) {
            got[i] = new_vector(f, out_types[i], lengths[i]);
            wanted[i] = new_vector(f, out_types[i], lengths[i]);
        }
        bty_group_options options = {sizeof options, .ddof = 1, .fractions = fractions,
                                     .fraction_count = 2};
        options.mask = round % 4 ? NULL : &wholes[2];
        assert_ok(f, bty_group_statistics(f->context, wholes, &wholes[1], group_count, statistics,
                                          count, &options, wanted));
        options.mask = round % 4 ? NULL : &parts[2];
        assert_team_ok(team, bty_mpi_group_statistics(team, parts, &parts[1], group_count,
                                                      statistics, count, &options, got));
        for (int i = 0; i < count; i++)
            assert_memory_equal(got[i].data, wanted[i].data,
                                (size_t)(got[i].shape[0] * got[i].strides[0]));
        options.keep_nan = rank == ranks - 1;
        assert_team_fails(team,
                          bty_mpi_group_statistics(team, parts, &parts[1], group_count, statistics,
                                                   count, &options, got),
                          BTY_ERROR_ARGUMENT, "keep_nan");
    }
    release_held(f);
    bty_mpi_destroy(team);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(histograms, ONCE | GPU),
        TEST(weights_cancel_across_ranks, ONCE | GPU),
        TEST(groups, ONCE | GPU),
        TEST(extremes_and_fitted_axes, ONCE | GPU),
        TEST(distinct_values, ONCE | GPU | STAGED),
        TEST(quantiles, ONCE | GPU),
        TEST(traffic_follows_the_bins, ONCE),
    };
    return run_cases_on_ranks(cases, COUNT_OF(cases), argc, argv);
}
