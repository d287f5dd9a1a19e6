#include "keys.h"

#include "bintally_tuning.h"

#include <stdio.h>

static bty_array permuted(fixture *f, const bty_array *array, const int64_t *order) {
    const bty_array result = new_vector(f, array->type, length_of(array));
    for (int64_t i = 0; i < result.shape[0]; i++)
        set_bits(&result, i, bits_at(address_of(array, order[i]), array->type));
    return result;
}

/* Gives the input as the target sees it, and an output that is sometimes that same array. */
static bty_array prepare(fixture *f, const bty_array *host, bty_array *out) {
    if (random_below(f, 3) == 0)
        return *out = on_target(f, dense_copy(f, host));
    *out = new_output(f, host->type, length_of(host));
    return on_target(f, *host);
}

static void check_keys_alone(fixture *f, const bty_array *host, const int64_t *order,
                             const bty_sort_options *options) {
    bty_array out;
    const bty_array keys = prepare(f, host, &out);
    const bty_array wanted = permuted(f, host, order);
    for (int64_t i = 0; host->type == BTY_BOOL && i < wanted.shape[0]; i++)
        set_bits(&wanted, i, value_at(&wanted, i) != 0);
    assert_ok(f, settled(f, bty_sort(f->context, &keys, options, &out)));
    check_equal(f, &out, &wanted);
}

static void check_pairs(fixture *f, const bty_array *host, const int64_t *order, bty_type type,
                        bty_sort_options options) {
    const bty_array host_keys = dense_copy(f, host);
    const bty_array host_values = new_strided(f, type, 1, host_keys.shape, false);
    for (int64_t i = 0; i < host_keys.shape[0]; i++)
        set_bits(&host_values, i, random_u64(f));
    const bty_array wanted_keys = permuted(f, host, order);
    const bty_array wanted_values = permuted(f, &host_values, order);
    bty_array sorted_keys;
    bty_array sorted_values;
    const bty_array keys = prepare(f, &host_keys, &sorted_keys);
    const bty_array values = prepare(f, &host_values, &sorted_values);
    options.values = &values;
    options.sorted_values = &sorted_values;
    assert_ok(f, settled(f, bty_sort(f->context, &keys, &options, &sorted_keys)));
    check_equal(f, &sorted_keys, &wanted_keys);
    check_equal(f, &sorted_values, &wanted_values);
}

static void check_argsort(fixture *f, const bty_array *host, const int64_t *order,
                          const bty_sort_options *options) {
    const bty_array keys = on_target(f, *host);
    const bty_array out = new_output(f, (bty_type)(BTY_U32 + random_below(f, 4)), length_of(host));
    const bty_array wanted = bty_vector(order, BTY_I64, BTY_HOST, length_of(host));
    assert_ok(f, settled(f, bty_argsort(f->context, &keys, options, &out)));
    check_equal(f, &out, &wanted);
}

static void check_sorts(fixture *f, const bty_array *host) {
    bty_sort_options options = BTY_INIT(options);
    options.descending = (int32_t)random_below(f, 2);
    const int64_t *order = reference_order(f, host, options.descending);
    const int64_t ends[] = {order[0], order[length_of(host) - 1]};
    const bty_array range = new_vector(f, host->type, 2);
    for (int i = 0; i < 2; i++)
        set_bits(&range, i, bits_at(address_of(host, ends[i ^ options.descending]), host->type));
    options.range = random_below(f, 3) ? NULL : &range;
    check_keys_alone(f, host, order, &options);
    check_pairs(f, host, order, (bty_type)(BTY_BOOL + random_below(f, 13)), options);
    check_argsort(f, host, order, &options);
}

static void random_arrays(fixture *f) {
    for (int round = 0; round < rounds(260); round++) {
        const bty_array keys =
            random_keys(f, (bty_type)(BTY_BOOL + round % 13), random_length(f, 100000));
        check_sorts(f, &keys);
        release_held(f);
    }
}

/* Long enough for several passes, for threads to share a bucket, and for all 16-bit patterns. */
static void long_arrays(fixture *f) {
    const struct {
        bty_type type;
        distribution dist;
        double lo, hi;
    } kinds[] = {{BTY_I16, DIST_NORMAL, -30000, 30000},
                 {BTY_I32, DIST_ZIPF, -5, 0x1p19},
                 {BTY_I32, DIST_UNIFORM, -0x1p31, 0x1p31},
                 {BTY_U64, DIST_ZIPF, 0, 0x1p62},
                 {BTY_F32, DIST_NORMAL, -4, 4}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const bty_array keys = new_vector(f, kinds[i].type, shortened(i < 2 ? 2200003 : 600001));
        scatter(f, &keys, kinds[i].dist, kinds[i].lo, kinds[i].hi);
        check_sorts(f, &keys);
        release_held(f);
    }
}

/* Two threads take a half each of floats and lopsided keys, and share a radix pass over the others.
 */
static void two_threads(fixture *f) {
    assert_ok(f, bty_context_set_threads(f->context, 2));
    const bty_type types[] = {BTY_I32, BTY_I64, BTY_F32, BTY_F64};
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        const bty_array keys = new_vector(f, types[i / 2], shortened(300007));
        scatter(f, &keys, i % 2 ? DIST_ZIPF : DIST_UNIFORM, -0x1p31, 0x1p31);
        check_sorts(f, &keys);
        release_held(f);
    }
}

/* The key that a split in two lands on may be a zero, an infinity, NaN or an end of the type. */
static void mostly_special_keys(fixture *f) {
    for (int round = 0; round < rounds(80); round++) {
        const bty_type type =
            (bty_type)(round % 2 ? BTY_F32 + round / 2 % 2 : BTY_U32 + round / 2 % 4);
        const bty_array keys = new_vector(f, type, 5000);
        const bty_array specials = VECTOR(f, type, -INFINITY, -1, -0.0, 0, 1, INFINITY, NAN);
        const int64_t favourite = random_below(f, 7);
        for (int64_t i = 0; i < 5000; i++)
            set_bits(
                &keys, i,
                bits_at(address_of(&specials, random_below(f, 2) ? favourite : random_below(f, 7)),
                        type));
        sprinkle_oddities(f, &keys, 9);
        check_sorts(f, &keys);
        release_held(f);
    }
}

/* Enough keys for the largest tiles, whose shape follows the sizes of a key and a value. The keys
 * fall and repeat in a pattern, so that their order is known without sorting. */
static void every_size_of_key_and_value(fixture *f) {
    enum { DISTINCT = 101 };
    const int64_t repeats = 36001;
    int64_t *order = guarded(f, DISTINCT * (size_t)repeats * sizeof *order, true);
    for (int64_t i = 0; i < DISTINCT * repeats; i++)
        order[i] = i % repeats * DISTINCT + DISTINCT - 1 - i / repeats;
    const bty_type types[] = {BTY_U8, BTY_F16, BTY_U32, BTY_U64};
    for (size_t size = 0; size < COUNT_OF(types); size++) {
        const bty_type type = types[size];
        /* The top byte alone takes one pass. */
        const uint64_t digits = is_quick() ? UINT64_C(1) << ((8 << size) - 8) : UINT64_MAX / 255;
        const bty_array keys = new_vector(f, type, DISTINCT * repeats);
        for (int64_t i = 0; i < keys.shape[0]; i++)
            set_bits(&keys, i, (uint64_t)(DISTINCT - 1 - i % DISTINCT) * digits);
        check_keys_alone(f, &keys, order, NULL);
        check_argsort(f, &keys, order, NULL);
        check_pairs(f, &keys, order, BTY_F64, (bty_sort_options){.size = sizeof(bty_sort_options)});
    }
}

static void check_known_order(fixture *f, bty_array host, bool descending, bty_array wanted) {
    const bty_sort_options options = {sizeof options, .descending = descending};
    check_argsort(f, &host, wanted.data, &options);
    check_keys_alone(f, &host, wanted.data, &options);
}

static void signed_keys_nans_and_zeros(fixture *f) {
    check_known_order(f, VECTOR(f, BTY_I8, 5, -3, 5, -128, 0), false,
                      VECTOR(f, BTY_I64, 3, 1, 4, 0, 2));
    for (bty_type type = BTY_F16; type <= BTY_F64; type++) {
        const bty_array keys = VECTOR(f, type, 0.0, NAN, 1, -0.0, NAN);
        set_bits(&keys, 4, bits_near(type, INFINITY, 1));
        check_known_order(f, keys, false, VECTOR(f, BTY_I64, 0, 3, 2, 1, 4));
        check_known_order(f, keys, true, VECTOR(f, BTY_I64, 1, 4, 2, 0, 3));
    }
}

static void nothing_to_sort(fixture *f) {
    const bty_array none = bty_vector(NULL, BTY_I32, f->space, 0);
    assert_ok(f, bty_sort(f->context, &none, NULL, &none));
    assert_ok(f, bty_argsort(f->context, &none, NULL, &none));
}

static void a_key_outside_the_range_changes_nothing(fixture *f) {
    for (int round = 0; round < rounds(40); round++) {
        const double most = round % 2 ? 99 : 0x1p27;
        const bty_array host = new_vector(f, BTY_I32, 1000 + random_length(f, 300000));
        scatter(f, &host, DIST_UNIFORM, 0, most);
        set_bits(&host, random_below(f, host.shape[0]),
                 bits_near(BTY_I32, round % 3 ? most + 1 : -1, 0));
        const bty_array range = VECTOR(f, BTY_I32, 0, most);
        const bty_array keys = on_target(f, dense_copy(f, &host));
        const bty_array values = on_target(f, dense_copy(f, &host));
        bty_sort_options options = {sizeof options, round % 5 == 0, .range = &range};
        options.values = options.sorted_values = round % 4 < 2 ? &values : NULL;
        assert_fails(f, settled(f, bty_sort(f->context, &keys, &options, &keys)), BTY_ERROR_RANGE,
                     "outside");
        check_equal(f, &keys, &host);
        check_equal(f, &values, &host);
        release_held(f);
    }
}

static void any_block_size_gives_the_same(fixture *f) {
    const char *const stages[] = {"range-block", "count-block", "scan-block", "fill-block"};
    for (int round = 0; round < rounds(20); round++) {
        for (size_t i = 0; i < COUNT_OF(stages); i++) {
            char threads[8];
            (void)snprintf(threads, sizeof threads, "%d", 32 * (1 + (int)random_below(f, 32)));
            assert_ok(f, bty_context_tune(f->context, stages[i], threads));
        }
        const bty_array keys = new_vector(f, BTY_I32, shortened(round == 4 ? 3000000 : 150000));
        scatter(f, &keys, DIST_UNIFORM, -7, round == 4 ? 0x1p20 : ldexp(1, round % 17));
        check_keys_alone(f, &keys, reference_order(f, &keys, false), NULL);
        release_held(f);
    }
}

static void note_stage(void *initials, const char *stage) {
    strncat(initials, stage, 1);
}

static void check_stages(fixture *f, bty_array keys, const char *wanted) {
    char initials[16] = "";
    assert_ok(f, bty_context_watch(f->context, note_stage, initials));
    assert_ok(f, bty_sort(f->context, &keys, NULL, &keys));
    assert_ok(f, bty_context_watch(f->context, NULL, NULL));
    assert_string_equal(initials, wanted);
}

static void one_stray_key_switches_to_radix_passes(fixture *f) {
    const bty_array keys = new_vector(f, BTY_I64, 100000);
    scatter(f, &keys, DIST_UNIFORM, 0, 100);
    check_stages(f, keys, "rcsf");
    set_bits(&keys, 5, UINT64_C(1) << 60);
    check_stages(f, keys, "rr");
    assert_true(value_at(&keys, 99999) == 0x1p60L);
}

static void bad_arguments(fixture *f) {
    const bty_array keys = VECTOR(f, BTY_I32, 3, 1, 2, 0);
    const bty_array front = bty_vector(keys.data, BTY_I32, BTY_HOST, 3);
    const bty_array back = bty_vector(address_of(&keys, 1), BTY_I32, BTY_HOST, 3);
    const bty_array floats = new_vector(f, BTY_F32, 4);
    const bty_array backwards = VECTOR(f, BTY_I32, 9, 0);
    bty_context *context = f->context;
    assert_fails(f, bty_sort(context, &keys, NULL, &front), BTY_ERROR_ARGUMENT, "out");
    assert_fails(f, bty_sort(context, &front, NULL, &back), BTY_ERROR_ARGUMENT, "overlap");
    assert_fails(f, bty_sort(context, &keys, NULL, &floats), BTY_ERROR_ARGUMENT, "f32");
    assert_fails(f, bty_argsort(context, &keys, NULL, &keys), BTY_ERROR_ARGUMENT, "overlap");
    bty_sort_options options = {sizeof options, .range = &backwards};
    assert_fails(f, bty_sort(context, &keys, &options, &keys), BTY_ERROR_ARGUMENT, "range");
    options = (bty_sort_options){sizeof options, .values = &floats};
    assert_fails(f, bty_sort(context, &keys, &options, &keys), BTY_ERROR_ARGUMENT, "together");
}

/* A sample misses the odd key, and the two zeros must keep their order. */
static void a_few_values_and_an_odd_one(fixture *f) {
    static const long double values[] = {0, 77, -3, NAN, -0.0L, 5};
    for (int round = 0; round < rounds(130); round++) {
        const bty_type type = (bty_type)(BTY_U8 + round % 13 % 12);
        const int64_t length = 1000 + random_below(f, round % 9 ? 200 : 140000);
        const int64_t first = random_below(f, 2) * 3, count = 1 + random_below(f, 6 - first);
        const bty_array keys = new_vector(f, type, length), wanted = new_vector(f, type, length);
        for (int64_t i = 0; i < length; i++) {
            const long double value = values[first + random_below(f, count)];
            set_value(&keys, i, is_float(type) || !isnan(value) ? value : 9);
        }
        if (round % 4 == 0)
            set_value(&keys, length - 1, 1);
        const bty_sort_options options = {sizeof options, .descending = round % 3 == 0};
        const int64_t *order = reference_order(f, &keys, options.descending);
        for (int64_t i = 0; i < length; i++)
            set_bits(&wanted, i, bits_at(address_of(&keys, order[i]), type));
        const bty_array out = round % 2 ? keys : new_vector(f, type, length);
        assert_ok(f, bty_sort(f->context, &keys, &options, &out));
        check_equal(f, &out, &wanted);
        release_held(f);
    }
}

typedef enum awkward_shape {
    MANY_REPEATS,      /* with a few keys between them, which samples miss */
    MISLEADING_THIRDS, /* the keys that a median of medians looks at are the least */
    AROUND_ZERO,       /* with both zeros, and NaNs of many bits */
    TINY_AND_HUGE,
    AWKWARD_SHAPES
} awkward_shape;

static bool is_sampled_for_pivot(int64_t index, int64_t length) {
    const int64_t third = length / 3, ninth = third / 3;
    return index % third % ninth == ninth / 2;
}

static uint64_t awkward_bits(fixture *f, awkward_shape shape, bty_type type, int64_t index,
                             int64_t length) {
    const double sign = random_below(f, 2) || type == BTY_U32 || type == BTY_U64 ? 1 : -1;
    const double number = (double)random_below(f, 1 << 30);
    switch (shape) {
    case MANY_REPEATS:
        return bits_near(type, random_below(f, 3000) ? floor(number / 0x1p25) * 0x1p25 : number, 0);
    case MISLEADING_THIRDS:
        return bits_near(type, is_sampled_for_pivot(index, length) ? 0 : 1 + number, 0);
    case AROUND_ZERO:
        return is_float(type) && random_below(f, 50) == 0
                   ? bits_near(type, INFINITY, 0) + 1 + (uint64_t)random_below(f, 9)
                   : bits_near(type, sign * floor(number / 0x1p21) * (double)(index % 3), 0);
    default: return bits_near(type, sign * ldexp(number, -(int)random_below(f, 180)), 0);
    }
}

/* These reach each turn of the quicksort, in place and not. */
static void awkward_keys(fixture *f) {
    const bty_type types[] = {BTY_U32, BTY_I32, BTY_U64, BTY_I64, BTY_F32, BTY_F64};
    for (int round = 0; round < rounds(8 * AWKWARD_SHAPES * COUNT_OF(types)); round++) {
        const bty_type type = types[(size_t)round % COUNT_OF(types)];
        const awkward_shape shape =
            (awkward_shape)((size_t)round / COUNT_OF(types) % AWKWARD_SHAPES);
        const int64_t length = 300 + random_below(f, random_below(f, 3) ? 16000 : 1800);
        const bty_array keys = new_vector(f, type, length);
        for (int64_t i = 0; i < length; i++)
            set_bits(&keys, i, awkward_bits(f, shape, type, i, length));
        check_sorts(f, &keys);
        release_held(f);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(a_few_values_and_an_odd_one, CPUS),
        TEST(random_arrays, CPUS | GPU | STAGED),
        TEST(long_arrays, ONCE | GPU),
        TEST(awkward_keys, CPUS),
        TEST(two_threads, ONCE),
        TEST(mostly_special_keys, CPUS | GPU),
        TEST(every_size_of_key_and_value, GPU | SMALL_GPUS),
        TEST(signed_keys_nans_and_zeros, CPUS | GPU),
        TEST(nothing_to_sort, ONCE | GPU),
        TEST(a_key_outside_the_range_changes_nothing, ONCE | GPU | STAGED),
        TEST(any_block_size_gives_the_same, GPU | SMALL_GPUS),
        TEST(one_stray_key_switches_to_radix_passes, ONCE),
        TEST(bad_arguments, ONCE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
