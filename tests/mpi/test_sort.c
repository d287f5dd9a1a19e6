#include "ranks.h"

static void check_part(fixture *f, const bty_array *got, const bty_array *whole, span part) {
    const bty_array wanted = part_of(on_host(f, whole), 0, part);
    check_equal(f, got, &wanted);
}

static void sort_keys_and_values(fixture *f, bty_mpi_team *team, const bty_array *keys,
                                 bty_sort_options options, bty_type value_type) {
    const int64_t length = keys->shape[0];
    const span in = random_span(f, length);
    const bool in_place = keys->strides[0] > 0 && random_below(f, 3) == 0;
    const span out = in_place ? in : random_span(f, length);
    bty_array values = new_vector(f, value_type ? value_type : BTY_U8, length);
    sprinkle_oddities(f, &values, 1);
    values = on_target(f, values);
    const bty_array wanted[] = {new_output(f, keys->type, length),
                                new_output(f, values.type, length)};
    options.values = value_type ? &values : NULL;
    options.sorted_values = value_type ? &wanted[1] : NULL;
    assert_ok(f, settled(f, bty_sort(f->context, keys, &options, &wanted[0])));

    const bty_array own = part_of(*keys, 0, in);
    values = part_of(values, 0, in);
    const bty_array got[] = {in_place ? own : new_output(f, keys->type, out.end - out.begin),
                             in_place ? values : new_output(f, values.type, out.end - out.begin)};
    options.sorted_values = value_type ? &got[1] : NULL;
    assert_team_ok(team, bty_mpi_sort(team, &own, &options, &got[0]));
    for (int i = 0; i < (value_type ? 2 : 1); i++)
        check_part(f, &got[i], &wanted[i], out);
}

static void sort_indices(fixture *f, bty_mpi_team *team, const bty_array *keys,
                         bty_sort_options options) {
    const bty_type type = (bty_type)(BTY_U32 + random_below(f, 4));
    const bty_array own = part_of(*keys, 0, random_span(f, keys->shape[0]));
    const span out = random_span(f, keys->shape[0]);
    const bty_array wanted = new_output(f, type, keys->shape[0]);
    const bty_array got = new_output(f, type, out.end - out.begin);
    assert_ok(f, settled(f, bty_argsort(f->context, keys, &options, &wanted)));
    assert_team_ok(team, bty_mpi_argsort(team, &own, &options, &got));
    check_part(f, &got, &wanted, out);
}

static void random_sorts(fixture *f) {
    bty_mpi_team *team = new_team(f, 20000);
    for (int round = 0; round < rounds(208); round++) {
        begin_round(f, round);
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const bty_array keys = on_target(f, random_whole(f, type, 100000));
        const bty_array range = new_vector(f, type, 2);
        assert_ok(f, bty_minmax(f->context, &keys, 0, &range));
        const bty_sort_options options = {sizeof options, (int32_t)random_below(f, 2),
                                          .range = is_float(type) || round % 5 ? NULL : &range};
        if (round % 4 == 0)
            sort_indices(f, team, &keys, options);
        else
            sort_keys_and_values(f, team, &keys, options,
                                 round % 4 == 1 ? (bty_type)(BTY_U8 + random_below(f, 12)) : 0);
    }
    bty_mpi_destroy(team);
}

static void equal_keys_stay_where_they_are(fixture *f) {
    enum { LENGTH = 1000 };
    bty_mpi_team *team = new_team(f, 0);
    const bty_array keys = on_target(f, new_vector(f, BTY_F64, LENGTH));
    const bty_array order = new_output(f, BTY_I64, LENGTH);
    assert_team_ok(team, bty_mpi_argsort(team, &keys, NULL, &order));
    const bty_array got = on_host(f, &order);
    for (int64_t i = 0; i < LENGTH; i++)
        assert_true(value_at(&got, i) == (long double)(rank * LENGTH + i));
    assert_int_equal(traffic_of(team).message_bytes, 0);
    bty_mpi_destroy(team);
}

static void all_patterns_of_16_bits_are_counted(fixture *f) {
    enum { LENGTH = 1 << 21, PATTERNS = 1 << 16 };
    bty_mpi_team *team = new_team(f, 0);
    const bty_array host = new_vector(f, BTY_I16, LENGTH);
    for (int64_t i = 0; i < LENGTH; i++)
        ((uint16_t *)host.data)[i] = (uint16_t)i;
    const bty_array keys = on_target(f, host);
    assert_team_ok(team, bty_mpi_sort(team, &keys, NULL, &keys));
    const int16_t *got = on_host(f, &keys).data;
    for (int64_t i = 0; i < LENGTH; i++)
        assert_true(got[i] == INT16_MIN + (rank * LENGTH + i) / (ranks * LENGTH / PATTERNS));
    assert_int_equal(traffic_of(team).message_bytes, 0);
    bty_mpi_destroy(team);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_sorts, ONCE | GPU | STAGED),
        TEST(equal_keys_stay_where_they_are, ONCE | GPU),
        TEST(all_patterns_of_16_bits_are_counted, ONCE | GPU),
    };
    return run_cases_on_ranks(cases, COUNT_OF(cases), argc, argv);
}
