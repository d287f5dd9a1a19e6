#include "lines.h"

typedef enum sort_kind { KEYS, PAIRS, INDICES } sort_kind;

static void check_line(const line_case *lines, int64_t line, const int64_t *order,
                       const bty_array *from, const bty_array *got, bool as_bools) {
    const int64_t *indices = lines->indices + lines->starts[line];
    for (int64_t rank = 0; rank < lines->starts[line + 1] - lines->starts[line]; rank++) {
        const uint64_t bits = from ? bits_at(address_of(from, indices[order[rank]]), from->type)
                                   : (uint64_t)order[rank];
        if (bits_at(address_of(got, indices[rank]), got->type) != (as_bools ? bits != 0 : bits))
            fail_msg("%s keys, slice_dims %u: rank %ld of %ld in line %ld of %ld",
                     bty_type_name(lines->values.type), lines->slice_dims, (long)rank,
                     (long)(lines->starts[line + 1] - lines->starts[line]), (long)line,
                     (long)lines->count);
    }
}

/* In place, the input is a contiguous copy that is also the output. */
static bty_array input_for(fixture *f, const bty_array *host, bool in_place, bty_array *out) {
    const bty_array dense =
        bty_dense(dense_copy(f, host).data, host->type, BTY_HOST, host->ndim, host->shape);
    const bty_array input = on_target(f, in_place ? dense : *host);
    *out = in_place ? bty_vector(input.data, input.type, input.space, length_of(host))
                    : new_output(f, host->type, length_of(host));
    return input;
}

static void check_sort(fixture *f, const line_case *lines, sort_kind kind) {
    const bty_type type = lines->values.type;
    const bty_array carried = array_beside(f, lines, (bty_type)(BTY_BOOL + random_below(f, 13)));
    for (int64_t i = 0; kind == PAIRS && i < length_of(&carried); i++)
        set_bits(&carried, i, random_u64(f));
    bty_array out, moved;
    const bty_array keys =
        input_for(f, &lines->values, kind != INDICES && random_below(f, 3) == 0, &out);
    const bty_array values = input_for(f, &carried, random_below(f, 3) == 0, &moved);
    const bty_sort_options options = {sizeof options,
                                      (int32_t)random_below(f, 2),
                                      NULL,
                                      kind == PAIRS ? &values : NULL,
                                      kind == PAIRS ? &moved : NULL,
                                      lines->slice_dims,
                                      optional_on_target(f, lines->offsets)};
    if (kind == INDICES)
        out = new_output(f, (bty_type)(BTY_U32 + random_below(f, 4)), length_of(&keys));
    assert_ok(f, settled(f, (kind == INDICES ? bty_argsort : bty_sort)(f->context, &keys, &options,
                                                                       &out)));
    const bty_array got = on_host(f, &out), got_moved = on_host(f, &moved),
                    room = new_vector(f, type, length_of(&keys));
    for (int64_t line = 0; line < lines->count; line++) {
        const bty_array alone = line_from(lines, &lines->values, NULL, line, room);
        const int64_t *order = line_order(&alone, options.descending);
        check_line(lines, line, order, kind == INDICES ? NULL : &lines->values, &got,
                   type == BTY_BOOL && kind == KEYS);
        if (kind == PAIRS)
            check_line(lines, line, order, &carried, &got_moved, false);
    }
}

static void random_cases(fixture *f) {
    for (int round = 0; round < rounds(312); round++) {
        const line_case lines =
            random_lines(f, (bty_type)(BTY_BOOL + round % 13), round % 5 ? 1200 : 20000, true);
        check_sort(f, &lines, round % 4 == 3 ? KEYS : (sort_kind)(round % 4));
        release_held(f);
    }
}

/* Each is more than a thread's share, and for 16 bits, long enough to be counted. */
static void long_lines_among_short_ones(fixture *f) {
    const bty_type types[] = {BTY_BOOL, BTY_U8, BTY_I16, BTY_F32, BTY_F64};
    for (int round = 0; round < rounds(10); round++) {
        const bty_array keys = random_keys(f, types[round % 5], 180000);
        const bty_array dense = dense_copy(f, &keys);
        const bty_array columns =
            bty_dense(dense.data, dense.type, BTY_HOST, 2, (const int64_t[]){90000, 2});
        const line_case lines =
            round % 2
                ? regular_lines(f, columns, 2)
                : ragged_lines(f, dense, VECTOR(f, BTY_I64, 0, 0, 3, 70003, 70050, 180000, 180000));
        check_sort(f, &lines, round < 5 ? KEYS : (sort_kind)(round % 3));
        release_held(f);
    }
}

static void bad_offsets_write_nothing(fixture *f) {
    const bty_array original = VECTOR(f, BTY_I32, 4, 3, 2, 1);
    const bty_array keys = on_target(f, dense_copy(f, &original));
    const struct {
        bty_array offsets;
        bty_status status;
        const char *words;
    } cases[] = {{VECTOR(f, BTY_I64, 0, 3, 2, 4), BTY_ERROR_RANGE, "line 1"},
                 {VECTOR(f, BTY_I32, -1, 4), BTY_ERROR_RANGE, "line 0"},
                 {VECTOR(f, BTY_U64, 0, 2, 0x1p63, 4), BTY_ERROR_RANGE, "line 1"},
                 {VECTOR(f, BTY_I64, 0, 2, 5), BTY_ERROR_RANGE, "line 1"},
                 {VECTOR(f, BTY_I64, 1, 4), BTY_ERROR_RANGE, "start at 0"},
                 {VECTOR(f, BTY_I64, 0, 3), BTY_ERROR_RANGE, "end at"},
                 {VECTOR(f, BTY_I64, 0), BTY_ERROR_RANGE, "end at"},
                 {new_vector(f, BTY_I64, 0), BTY_ERROR_ARGUMENT, "empty"},
                 {VECTOR(f, BTY_F64, 0, 4), BTY_ERROR_ARGUMENT, "f64"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const bty_sort_options options = {sizeof options,
                                          .offsets = optional_on_target(f, cases[i].offsets)};
        assert_fails(f, bty_sort(f->context, &keys, &options, &keys), cases[i].status,
                     cases[i].words);
        check_equal(f, &keys, &original);
    }
    const bty_sort_options beyond = {sizeof beyond, .slice_dims = 2};
    assert_fails(f, bty_sort(f->context, &keys, &beyond, &keys), BTY_ERROR_ARGUMENT, "slice_dims");
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(random_cases, EVERYWHERE),
                               TEST(long_lines_among_short_ones, CPUS | GPU | SMALL_GPUS),
                               TEST(bad_offsets_write_nothing, ONCE | GPU | STAGED)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
