#include "values.h"

#include <float.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the tests need a long double that holds 64-bit integers");

static int width_of(bty_type type) {
    return 8 * (int)bty_type_size(type);
}

static uint64_t top_bit(bty_type type) {
    return UINT64_C(1) << ((width_of(type) - 1) & 63);
}

static uint64_t all_bits(bty_type type) {
    return top_bit(type) * 2 - 1;
}

static bool is_signed(bty_type type) {
    return type == BTY_I8 || type == BTY_I16 || type == BTY_I32 || type == BTY_I64;
}

static int fraction_bits(bty_type type) {
    return type == BTY_F16 ? 10 : type == BTY_BF16 ? 7 : type == BTY_F32 ? 23 : 52;
}

static uint64_t infinity_of(bty_type type) {
    return (top_bit(type) - 1) >> fraction_bits(type) << fraction_bits(type);
}

long double value_of_bits(bty_type type, uint64_t bits) {
    const bool top = (bits & top_bit(type)) != 0;
    const uint64_t rest = bits & (top_bit(type) - 1);
    if (type == BTY_BOOL)
        return top || rest;
    if (!is_float(type))
        return (long double)rest + (top ? (is_signed(type) ? -1.0L : 1.0L) * top_bit(type) : 0);
    const union {
        uint64_t bits;
        float f32;
        double f64;
    } pun = {bits};
    if (type >= BTY_F32)
        return type == BTY_F32 ? pun.f32 : pun.f64;
    const int places = fraction_bits(type);
    const int exponent = (int)(rest >> places);
    const int bias = (int)(infinity_of(type) >> places) / 2;
    const uint64_t mantissa = rest - ((uint64_t)(exponent ? exponent - 1 : 0) << places);
    long double magnitude = ldexpl(mantissa, (exponent ? exponent : 1) - bias - places);
    if (rest >= infinity_of(type))
        magnitude = rest == infinity_of(type) ? INFINITY : NAN;
    return top ? -magnitude : magnitude;
}

/* Ranks number the bit patterns in the order of their values. */
static uint64_t bits_of_rank(bty_type type, uint64_t rank) {
    if (is_float(type))
        return rank & top_bit(type) ? rank ^ top_bit(type) : ~rank & all_bits(type);
    return is_signed(type) ? rank ^ top_bit(type) : rank;
}

uint64_t bits_near(bty_type type, long double value, int steps) {
    if (isnan(value))
        return all_bits(type);
    const uint64_t last = is_float(type) ? top_bit(type) + infinity_of(type) : all_bits(type);
    uint64_t low = all_bits(type) - last;
    for (uint64_t high = last; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (value_of_bits(type, bits_of_rank(type, middle)) < value)
            low = middle + 1;
        else
            high = middle;
    }
    return bits_of_rank(type, (low + (uint64_t)(int64_t)steps) & all_bits(type));
}

uint64_t bits_at(const void *address, bty_type type) {
    uint64_t bits = 0;
    memcpy(&bits, address, bty_type_size(type));
    return bits;
}

void *address_of(const bty_array *array, int64_t index) {
    int64_t offset = 0;
    for (int dim = array->ndim - 1; dim > 0; index /= array->shape[dim--])
        offset += index % array->shape[dim] * array->strides[dim];
    return (char *)array->data + offset + index * array->strides[0];
}

long double value_at(const bty_array *array, int64_t index) {
    return value_of_bits(array->type, bits_at(address_of(array, index), array->type));
}

void set_bits(const bty_array *array, int64_t index, uint64_t bits) {
    memcpy(address_of(array, index), &bits, bty_type_size(array->type));
}

int64_t length_of(const bty_array *array) {
    int64_t length = 1;
    for (int dim = 0; dim < array->ndim; dim++)
        length *= array->shape[dim];
    return length;
}

bty_array new_vector(fixture *f, bty_type type, int64_t length) {
    void *data = guarded(f, (size_t)length * bty_type_size(type), random_below(f, 4) > 0);
    return bty_vector(data, type, BTY_HOST, length);
}

bty_array vector_of(fixture *f, bty_type type, const long double *values, size_t count) {
    const bty_array array = new_vector(f, type, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        const bool plus_zero = is_float(type) && values[i] == 0 && !signbit(values[i]);
        set_bits(&array, (int64_t)i, bits_near(type, values[i], plus_zero));
    }
    return array;
}

bty_array new_strided(fixture *f, bty_type type, int ndim, const int64_t *shape, bool plain) {
    bty_array array = bty_dense(NULL, type, BTY_HOST, ndim, shape);
    int order[BTY_MAX_DIMS] = {0};
    for (int i = 0; i < ndim; i++) {
        const int other = plain ? i : (int)random_below(f, i + 1);
        order[i] = order[other];
        order[other] = ndim - 1 - i;
    }
    const int64_t size = (int64_t)bty_type_size(type);
    int64_t extent = size;
    int64_t origin = 0;
    for (int i = 0; i < ndim; i++) {
        const int dim = order[i];
        const bool gap = plain ? dim == 0 && ndim > 1 : random_below(f, 3) == 0;
        const bool reversed = !plain && random_below(f, 4) == 0;
        const int64_t stride = extent + (gap ? size * random_below(f, 4) : 0);
        array.strides[dim] = reversed ? -stride : stride;
        origin += reversed ? stride * (shape[dim] - 1) : 0;
        extent += stride * (shape[dim] - 1);
    }
    array.data = (char *)guarded(f, (size_t)extent, random_below(f, 2)) + origin;
    return array;
}

void scatter(fixture *f, const bty_array *array, distribution dist, double lo, double hi) {
    const workload load = {.dist = dist,
                           .type = array->type,
                           .seed = random_u64(f),
                           .length = length_of(array),
                           .first = (uint64_t)(int64_t)fmin(fmax(lo, -0x1p62), 0x1p62),
                           .span = (uint64_t)fmin(hi - lo, 0x1p63),
                           .lo = lo,
                           .hi = hi};
    for (int64_t i = 0; i < load.length; i++)
        set_bits(array, i, workload_bits(&load, i));
}

void sprinkle_oddities(fixture *f, const bty_array *array, int64_t one_in) {
    const bty_type type = array->type;
    const uint64_t infinity = is_float(type) ? infinity_of(type) : top_bit(type) - 1;
    const uint64_t magnitudes[] = {0, 1, infinity - 1, infinity, infinity + 1, top_bit(type) - 1};
    for (int64_t i = random_below(f, one_in); i < length_of(array);
         i += 1 + random_below(f, 2 * one_in)) {
        const uint64_t bits = random_u64(f);
        const uint64_t special = magnitudes[random_below(f, COUNT_OF(magnitudes))];
        set_bits(array, i, random_below(f, 2) ? bits : special | (bits & top_bit(type)));
    }
}

void set_value(const bty_array *array, int64_t index, long double value) {
    set_bits(array, index, bits_near(array->type, value, 0));
}
