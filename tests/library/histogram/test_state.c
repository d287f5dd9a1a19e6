/* Merging, exporting and importing: the same samples always give the same bytes. */
#include "oracle.h"

#include "bintally_tuning.h"

typedef struct state {
    unsigned char *bytes;
    size_t size;
} state;

static state export_state(fixture *f, bty_histogram *histogram) {
    state out = {NULL, 0};
    assert_ok(f, bty_histogram_export(f->context, histogram, NULL, 0, &out.size));
    out.bytes = guarded(f, out.size, true);
    assert_ok(f, bty_histogram_export(f->context, histogram, out.bytes, out.size, &out.size));
    return out;
}

static bty_histogram *import_state(fixture *f, state in) {
    bty_histogram *histogram = NULL;
    assert_ok(f, bty_histogram_import(f->context, in.bytes, in.size, &histogram));
    return hold_histogram(f, histogram);
}

static void expect_same(state a, state b) {
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
}

static scenario random_scenario(fixture *f, int64_t length) {
    static const double edges[] = {-INFINITY, -3, 0, 0.1, 0.1, 7, 64, 99.5};
    const bty_axis axes[] = {bty_integer_axis(90, 2, 1), bty_even_axis(33, 0, 100),
                             bty_log_axis(20, 0.5, 100), bty_edges_axis(7, edges)};
    scenario s = {.axis_count = 1 + (int)random_below(f, 2)};
    for (int i = 0; i < s.axis_count; i++) {
        s.axes[i] = axes[random_below(f, COUNT_OF(axes))];
        s.samples[i] = new_vector(f, (bty_type)(BTY_BOOL + random_below(f, 13)), length);
        scatter(f, &s.samples[i], (distribution)random_below(f, DIST_IMAGE), -10, 110);
        sprinkle_oddities(f, &s.samples[i], 100);
    }
    if (random_below(f, 3) > 0) {
        const bty_type types[] = {BTY_F32, BTY_F64, BTY_I64};
        s.weights = new_vector(f, types[random_below(f, 3)], length);
        s.integer_sums = !is_float(s.weights.type);
        s.squares = random_below(f, 2);
        scatter(f, &s.weights, s.integer_sums ? DIST_UNIFORM : DIST_WEIGHTS, -1e12, 1e12);
        sprinkle_oddities(f, &s.weights, 1 + length / 20);
    }
    return s;
}

static bty_array *operand(scenario *s, int index) {
    return index < s->axis_count ? &s->samples[index] : &s->weights;
}

static int operand_count(const scenario *s) {
    return s->axis_count + (s->weights.type != 0);
}

static void shuffle(fixture *f, scenario *s) {
    for (int64_t i = length_of(s->samples) - 1; i > 0; i--) {
        const int64_t other = random_below(f, i + 1);
        for (int k = 0; k < operand_count(s); k++) {
            const bty_array *array = operand(s, k);
            const uint64_t bits = bits_at(address_of(array, i), array->type);
            set_bits(array, i, bits_at(address_of(array, other), array->type));
            set_bits(array, other, bits);
        }
    }
}

/* Counts samples `start` to `end` on any back end that the target has. */
static void fill_part(fixture *f, scenario s, int64_t start, int64_t end, bty_histogram *into) {
    static const char *const isas[] = {"portable", "avx2", "avx512"};
    for (int k = 0; k < operand_count(&s); k++) {
        bty_array *array = operand(&s, k);
        *array = bty_vector((char *)array->data + start * array->strides[0], array->type, BTY_HOST,
                            end - start);
    }
    const bty_space space = f->space;
    const int64_t route = space == BTY_CUDA ? random_below(f, 3) : 0;
    f->space = route == 2 ? BTY_CUDA : BTY_HOST;
    assert_ok(f, bty_context_set_device(f->context, route ? BTY_DEVICE_CUDA : BTY_DEVICE_AUTO, 0));
    assert_ok(f, bty_context_set_threads(f->context, 1 + (int)random_below(f, 4)));
    assert_ok(f, bty_context_tune(f->context, "isa", isas[random_below(f, 3)]));
    assert_ok(f, bty_context_tune(f->context, "piece-samples", random_below(f, 4) ? "0" : "7777"));
    assert_ok(f, fill_scenario(f, &s, into));
    f->space = space;
}

static void split_shuffle_and_merge(fixture *f) {
    for (int round = 0; round < rounds(30); round++) {
        const int64_t length = round % 3 == 2 ? 300000 : random_below(f, 5000);
        scenario s = random_scenario(f, length);
        const state whole = export_state(f, check_scenario(f, &s));
        shuffle(f, &s);
        bty_histogram *parts[] = {histogram_for(f, &s), histogram_for(f, &s), histogram_for(f, &s)};
        for (int64_t start = 0, end = 0; start < length; start = end) {
            end = start + 1 + random_below(f, length - start);
            fill_part(f, s, start, end, parts[random_below(f, 3)]);
        }
        assert_ok(f, bty_histogram_merge(f->context, parts[1], parts[2]));
        bty_histogram *merged = import_state(f, export_state(f, parts[0]));
        assert_ok(f, bty_histogram_merge(f->context, merged, parts[1]));
        expect_same(export_state(f, merged), whole);
        check_histogram(f, &s, merged);
        release_held(f);
    }
}

static void clearing_starts_afresh(fixture *f) {
    for (int round = 0; round < 4; round++) {
        const scenario s = random_scenario(f, 1000);
        bty_histogram *histogram = check_scenario(f, &s);
        assert_ok(f, fill_scenario(f, &s, histogram));
        assert_ok(f, bty_histogram_clear(f->context, histogram));
        assert_ok(f, fill_scenario(f, &s, histogram));
        check_histogram(f, &s, histogram);
    }
}

static void unweighted_samples_merge_as_weights_of_one(fixture *f) {
    const scenario s = one_axis(bty_even_axis(2, 0, 1), VECTOR(f, BTY_F32, 0.5, 0.7, 0, NAN));
    bty_histogram *plain = check_scenario(f, &s);
    for (int doubling = 0; doubling < 40; doubling++)
        assert_ok(f, bty_histogram_merge(f->context, plain, plain));
    for (bty_weighting kind = BTY_FLOAT_WEIGHTS; kind <= BTY_INTEGER_WEIGHTS; kind++) {
        const bty_histogram_options options = {sizeof options, .weighting = kind, .squares = 1};
        bty_histogram *weighted = new_histogram(f, s.axes, 1, &options);
        assert_ok(f, bty_histogram_merge(f->context, weighted, plain));
        for (bty_quantity quantity = BTY_SUMS; quantity <= BTY_SQUARES; quantity++) {
            const double *sums = read_back(f, weighted, quantity, 0, BTY_F64, 2);
            assert_true(sums[0] == 0x1p40 && sums[1] == 0x1p41);
        }
    }
}

static void merges_that_cannot_be(fixture *f) {
    const scenario s = one_axis(bty_even_axis(4, 0, 1), VECTOR(f, BTY_F32, 0.5));
    const bty_axis other = bty_even_axis(4, 0, 2);
    const bty_histogram_options weighted = {sizeof weighted, .weighting = BTY_FLOAT_WEIGHTS};
    bty_histogram *histogram = check_scenario(f, &s);
    assert_fails(f, bty_histogram_merge(f->context, histogram, new_histogram(f, &other, 1, NULL)),
                 BTY_ERROR_MISMATCH, "edge 1 is 0.25 against 0.5");
    assert_fails(f,
                 bty_histogram_merge(f->context, histogram, new_histogram(f, s.axes, 1, &weighted)),
                 BTY_ERROR_MISMATCH, "no weights");
    for (int doubling = 0; doubling < 62; doubling++)
        assert_ok(f, bty_histogram_merge(f->context, histogram, histogram));
    assert_fails(f, bty_histogram_merge(f->context, histogram, histogram), BTY_ERROR_OVERFLOW,
                 "2^63");
    const uint64_t *counts = read_back(f, histogram, BTY_COUNTS, 0, BTY_U64, 4);
    assert_int_equal(counts[2], UINT64_C(1) << 62);
}

static void seal(state damaged) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * (damaged.size - 4); i++)
        crc = crc >> 1 ^ ((crc ^ (uint32_t)damaged.bytes[i / 8] >> i % 8) & 1 ? 0xedb88320 : 0);
    for (size_t i = 0; i < 4; i++)
        damaged.bytes[damaged.size - 4 + i] = (unsigned char)(~crc >> 8 * i);
}

typedef struct field {
    uint64_t value;
    size_t bytes;
} field;

static state sealed(fixture *f, const field *fields, size_t count) {
    state out = {guarded(f, 256, false), 0};
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < fields[i].bytes; byte++)
            out.bytes[out.size++] = (unsigned char)(fields[i].value >> 8 * byte);
    seal(out);
    return out;
}

/* Both are written from docs/exactness.md: weights 1.5 and -2^-32 in the two bins of 0:1. */
static state version_1(fixture *f) {
    static const field fields[] = {
        {0x594c4c41544e4942, 8},
        {1, 4},
        {1, 4},
        {1, 4},
        {0, 4},
        {1, 8}, /* the header */
        {2, 4},
        {0, 4},
        {2, 8},
        {0, 8},
        {0x3ff0000000000000, 8}, /* the axis */
        {0, 8},
        {1, 8},
        {1, 8},
        {0, 8},
        {0, 8},
        {0, 8}, /* the counts */
        {33, 4},
        {2, 4},
        {0, 1},
        {0, 8}, /* the digits; below */
        {0, 1},
        {0x80000000, 4},
        {1, 4},
        {4, 1},
        {1, 4},
        {0, 4}, /* the bins */
        {0, 1},
        {0, 8},
        {0, 1},
        {0, 8},
        {0, 1},
        {0, 8}, /* above, missing, masked */
        {0, 4}, /* the checksum */
    };
    return sealed(f, fields, COUNT_OF(fields));
}

static state version_2(fixture *f) {
    // clang-format off
    static const field fields[] = {
        {0x594c4c41544e4942, 8}, {2, 4}, {1, 4}, {1, 4}, {0, 4}, {1, 8}, /* the header */
        {2, 4}, {0, 4}, {2, 8}, {0, 8}, {0x3ff0000000000000, 8},         /* the axis */
        {6, 8}, {1, 1}, {1, 1}, {1, 1},                                  /* the counts */
        {2, 1}, {103, 1}, {0, 1}, {6, 8},                                /* the block of sums */
        {0x80000000, 4}, {1, 4}, {0xffffffff, 4}, {0xffffffff, 4},       /* its digits */
        {0, 4},                                                          /* the checksum */
    };
    // clang-format on
    return sealed(f, fields, COUNT_OF(fields));
}

static void both_versions_are_as_documented(fixture *f) {
    scenario s = one_axis(bty_even_axis(2, 0, 1), VECTOR(f, BTY_F64, 0.25, 1));
    s.weights = VECTOR(f, BTY_F64, 1.5, -0x1p-32);
    check_histogram(f, &s, import_state(f, version_1(f)));
    check_histogram(f, &s, import_state(f, version_2(f)));
    expect_same(export_state(f, check_scenario(f, &s)), version_2(f));
}

static void damage_is_refused(fixture *f) {
    const state good = version_1(f);
    bty_histogram *histogram = NULL;
    for (size_t i = 0; i < good.size; i++) {
        assert_fails(f, bty_histogram_import(f->context, good.bytes, i, &histogram),
                     BTY_ERROR_FORMAT, "export");
        good.bytes[i] ^= 0x10;
        assert_fails(f, bty_histogram_import(f->context, good.bytes, good.size, &histogram),
                     BTY_ERROR_FORMAT, i == 8 ? "format version 17" : "export");
        good.bytes[i] ^= 0x10;
    }
    size_t size = 0;
    assert_fails(f, bty_histogram_export(f->context, import_state(f, good), good.bytes, 9, &size),
                 BTY_ERROR_ARGUMENT, "capacity is 9");
}

/* With the checksum mended, the bytes are either refused or make a histogram that works. */
static void crafted_bytes_are_validated(fixture *f) {
    for (int round = 0; round < rounds(3000); round++) {
        const state crafted = round % 2 ? version_1(f) : version_2(f);
        for (int i = 0; i <= round % 3; i++)
            crafted.bytes[12 + random_below(f, (int64_t)crafted.size - 16)] =
                (unsigned char)(random_u64(f) % 256 >> random_below(f, 8));
        seal(crafted);
        bty_histogram *histogram = NULL;
        const bty_status status =
            bty_histogram_import(f->context, crafted.bytes, crafted.size, &histogram);
        if (status == BTY_OK) {
            const state again = export_state(f, hold_histogram(f, histogram));
            expect_same(export_state(f, import_state(f, again)), again);
        } else {
            assert_fails(f, status, BTY_ERROR_FORMAT, "invalid");
        }
        release_held(f);
    }
}

static void bins_from_elsewhere_are_added_exactly(fixture *f) {
    const bty_axis axis = bty_integer_axis(2, 0, 1);
    const bty_histogram_options floats = {sizeof floats, .weighting = BTY_FLOAT_WEIGHTS};
    const bty_histogram_options integers = {sizeof integers, .weighting = BTY_INTEGER_WEIGHTS};
    bty_histogram *total = new_histogram(f, &axis, 1, &floats);
    bty_histogram *whole = new_histogram(f, &axis, 1, &integers);
    const bty_array one = on_target(f, VECTOR(f, BTY_I32, 1));
    assert_ok(f,
              bty_histogram_fill(f->context, whole, &one,
                                 &(bty_fill_options){sizeof(bty_fill_options), .weights = &one}));
    assert_ok(f, bty_histogram_merge(f->context, total, whole));
    assert_fails(f, bty_histogram_merge(f->context, whole, total), BTY_ERROR_MISMATCH, "integer");
    const bty_array parts[] = {VECTOR(f, BTY_F64, 0x1p-1074L, 0x1p900L),
                               VECTOR(f, BTY_F64, 0, -0x1p900L)};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_ok(f, bty_histogram_add(f->context, total, BTY_SUMS, 0, &parts[i]));
    const bty_array counts = VECTOR(f, BTY_I64, 5, 0, 2, 7);
    const bty_array negative = VECTOR(f, BTY_I64, 1, -1);
    assert_ok(f, bty_histogram_add(f->context, total, BTY_COUNTS, BTY_READ_FLOW, &counts));
    assert_fails(f, bty_histogram_add(f->context, total, BTY_COUNTS, 0, &negative),
                 BTY_ERROR_OVERFLOW, "negative");
    assert_fails(f, bty_histogram_add(f->context, total, BTY_COUNTS, 0, &counts),
                 BTY_ERROR_ARGUMENT, "elements");
    assert_fails(f, bty_histogram_add(f->context, whole, BTY_SUMS, 0, parts), BTY_ERROR_ARGUMENT,
                 "float weights");
    assert_memory_equal(read_back(f, total, BTY_COUNTS, BTY_READ_FLOW, BTY_I64, 4),
                        ((int64_t[]){5, 0, 3, 7}), 32);
    assert_memory_equal(read_back(f, total, BTY_SUMS, 0, BTY_F64, 2), ((double[]){0x1p-1074, 1}),
                        16);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(bins_from_elsewhere_are_added_exactly, ONCE | GPU),
        TEST(split_shuffle_and_merge, ONCE | GPU | SMALL_GPUS),
        TEST(clearing_starts_afresh, ONCE | GPU),
        TEST(unweighted_samples_merge_as_weights_of_one, ONCE | GPU),
        TEST(merges_that_cannot_be, ONCE | GPU),
        TEST(both_versions_are_as_documented, ONCE | GPU),
        TEST(damage_is_refused, ONCE),
        TEST(crafted_bytes_are_validated, ONCE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
