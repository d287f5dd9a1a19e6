#include "lines.h"

__extension__ typedef __int128 wide;

static void check_scan(fixture *f, const line_case *lines) {
    const bty_array *host = &lines->values;
    const bty_type type = random_below(f, 4) ? BTY_I64 : BTY_U64;
    const bty_scan_options options = {sizeof options, (int32_t)random_below(f, 2),
                                      random_below(f, 2) * 1000, lines->slice_dims,
                                      optional_on_target(f, lines->offsets)};
    const bty_array wanted = new_vector(f, type, length_of(host));
    bool fits = true;
    for (int64_t line = 0; line < lines->count; line++) {
        wide sum = options.carry;
        for (int64_t at = lines->starts[line]; at < lines->starts[line + 1]; at++) {
            const wide before = sum;
            sum += (wide)value_at(host, lines->indices[at]);
            const wide written = options.exclusive ? before : sum;
            fits &= type == BTY_I64 ? written == (int64_t)written : written == (uint64_t)written;
            set_bits(&wanted, lines->indices[at], (uint64_t)written);
        }
    }
    const bool in_place = bty_type_size(host->type) == 8 && random_below(f, 2);
    const bty_array dense =
        bty_dense(dense_copy(f, host).data, host->type, BTY_HOST, host->ndim, host->shape);
    const bty_array values = on_target(f, in_place ? dense : *host);
    const bty_array out = in_place ? bty_vector(values.data, type, f->space, length_of(host))
                                   : new_output(f, type, length_of(host));
    assert_fails(f, settled(f, bty_scan(f->context, &values, &options, &out)),
                 fits ? BTY_OK : BTY_ERROR_OVERFLOW, "");
    check_equal(f, &out, &wanted);
}

static void random_cases(fixture *f) {
    for (int round = 0; round < rounds(270); round++) {
        const line_case lines =
            random_lines(f, (bty_type)(BTY_BOOL + round % 9), round % 5 ? 2000 : 150000, true);
        check_scan(f, &lines);
        release_held(f);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(random_cases, CPUS | GPU | STAGED)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
