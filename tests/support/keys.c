#include "keys.h"

#include <inttypes.h>
#include <stdlib.h>

int64_t random_length(fixture *f, int64_t most) {
    switch (random_below(f, 8)) {
    case 0: return 1 + random_below(f, shortened(most));
    case 1:
    case 2: return (INT64_C(4) << random_below(f, 13)) - 2 + random_below(f, 5);
    default: return 1 + random_below(f, INT64_C(1) << random_below(f, 15));
    }
}

bty_array random_keys(fixture *f, bty_type type, int64_t length) {
    const int64_t rows = length % 3 == 0 ? 3 : 1;
    const bty_array keys = random_below(f, 4)
                               ? new_vector(f, type, length)
                               : new_strided(f, type, 2, (int64_t[]){rows, length / rows}, false);
    const int bits = (int)random_below(f, is_float(type) ? 16 : 8 * (int64_t)bty_type_size(type));
    const double span = ldexp(1, bits) + (double)random_below(f, 100);
    const double lo = random_below(f, 2) ? -floor(span / 2) : (double)random_below(f, 100);
    const distribution dists[] = {DIST_UNIFORM, DIST_UNIFORM,  DIST_UNIFORM, DIST_NORMAL,
                                  DIST_ZIPF,    DIST_CONSTANT, DIST_SORTED};
    scatter(f, &keys, dists[random_below(f, COUNT_OF(dists))], lo, lo + span);
    if (random_below(f, 4) == 0) {
        const uint64_t kept = UINT64_MAX << random_below(f, 8 * (int64_t)bty_type_size(type));
        for (int64_t i = 0; i < length; i++)
            set_bits(&keys, i, bits_at(address_of(&keys, i), type) & kept);
    }
    if (random_below(f, 3) == 0)
        sprinkle_oddities(f, &keys, random_below(f, 2) ? 1 + random_below(f, 4) : length);
    return keys;
}

typedef struct ranked {
    long double value;
    int64_t index;
    int direction;
} ranked;

static int compare_ranked(const void *left, const void *right) {
    const ranked *a = left;
    const ranked *b = right;
    const int order = isnan(a->value) || isnan(b->value)
                          ? !!isnan(a->value) - !!isnan(b->value)
                          : (a->value > b->value) - (a->value < b->value);
    return order ? order * a->direction : (a->index > b->index) - (a->index < b->index);
}

int64_t *reference_order(fixture *f, const bty_array *keys, bool descending) {
    const size_t length = (size_t)length_of(keys);
    ranked *items = guarded(f, length * sizeof *items, true);
    int64_t *order = guarded(f, length * sizeof *order, true);
    for (size_t i = 0; i < length; i++)
        items[i] = (ranked){value_at(keys, (int64_t)i), (int64_t)i, descending ? -1 : 1};
    qsort(items, length, sizeof *items, compare_ranked);
    for (size_t i = 0; i < length; i++)
        order[i] = items[i].index;
    return order;
}

bty_array new_output(fixture *f, bty_type type, int64_t length) {
    return on_target(f, new_vector(f, type, length));
}

bty_array dense_copy(fixture *f, const bty_array *array) {
    const bty_array copy = new_vector(f, array->type, length_of(array));
    for (int64_t i = 0; i < copy.shape[0]; i++)
        set_bits(&copy, i, bits_at(address_of(array, i), array->type));
    return copy;
}

bty_array on_host(fixture *f, const bty_array *array) {
    const bty_array copy = new_vector(f, array->type, length_of(array));
    if (copy.shape[0] > 0)
        fetch(f, copy.data, array->data, (size_t)copy.shape[0] * bty_type_size(copy.type));
    return copy;
}

bty_status settled(fixture *f, bty_status status) {
    return status == BTY_OK ? bty_context_wait(f->context) : status;
}

void check_equal(fixture *f, const bty_array *got, const bty_array *wanted) {
    const bty_array copy = on_host(f, got);
    assert_int_equal(copy.shape[0], length_of(wanted));
    for (int64_t i = 0; i < copy.shape[0]; i++)
        if (bits_at(address_of(&copy, i), copy.type) != bits_at(address_of(wanted, i), copy.type))
            fail_msg("%s element %" PRId64 " of %" PRId64 " is %.21Lg, not %.21Lg",
                     bty_type_name(copy.type), i, copy.shape[0], value_at(&copy, i),
                     value_at(wanted, i));
}
