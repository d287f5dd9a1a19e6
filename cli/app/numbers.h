/* Numbers to and from text, exactly and whatever the locale. */
#ifndef CLI_APP_NUMBERS_H
#define CLI_APP_NUMBERS_H

#include "bintally.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

__extension__ typedef __int128 i128;

typedef struct number {
    bool is_integer; /* written as one, and within the range of i64 or u64 */
    i128 integer;
    double real; /* correctly rounded; set for integers too */
} number;

static inline bool is_less(number a, number b) {
    return a.is_integer && b.is_integer ? a.integer < b.integer : a.real < b.real;
}

/* Reads decimal text, with a sign, an exponent, "inf" or "nan". Returns where the number ends, or
 * NULL if none starts at `begin` or it is too large for a double. */
const char *scan_number(const char *begin, const char *end, number *value);

enum { NUMBER_CHARS = 48 };

/* These write the shortest text that reads back as the same value, and return `text`. */
char *format_integer(i128 value, char text[NUMBER_CHARS]);
char *format_real(double value, char text[NUMBER_CHARS]);
char *format_element(bty_type type, const void *elements, int64_t index, char text[NUMBER_CHARS]);

static inline bool is_float_type(bty_type type) {
    return type >= BTY_F16;
}

static inline bool is_signed_type(bty_type type) {
    return type == BTY_I8 || type == BTY_I16 || type == BTY_I32 || type == BTY_I64;
}

/* The nearest offset from 0 to `size`. */
static inline int64_t within(i128 offset, int64_t size) {
    return offset < 0 ? 0 : offset > size ? size : (int64_t)offset;
}

/* The indices from `begin` up to `end` of one dimension. */
static inline bty_array cut(bty_array array, int dim, int64_t begin, int64_t end) {
    array.data = (char *)array.data + (begin < end ? begin * array.strides[dim] : 0);
    array.shape[dim] = end - begin;
    return array;
}

static inline int64_t length_of(const bty_array *array) {
    int64_t length = 1;
    for (int dim = 0; dim < array->ndim; dim++)
        length *= array->shape[dim];
    return length;
}

/* Of an integer axis. */
static inline i128 integer_edge(const bty_axis *axis, int64_t index) {
    const i128 first = axis->flags & BTY_AXIS_UNSIGNED ? (i128)(uint64_t)axis->first : axis->first;
    return first + (i128)axis->width * index;
}

number element_at(bty_type type, const void *elements, int64_t index);

/* Keeps as many of the low bits as the type has. */
static inline void store_integer(bty_type type, void *elements, int64_t index, uint64_t bits) {
    switch (type) {
    case BTY_U8:
    case BTY_I8: ((uint8_t *)elements)[index] = (uint8_t)bits; break;
    case BTY_U16:
    case BTY_I16: ((uint16_t *)elements)[index] = (uint16_t)bits; break;
    case BTY_U32:
    case BTY_I32: ((uint32_t *)elements)[index] = (uint32_t)bits; break;
    default: ((uint64_t *)elements)[index] = bits; break;
    }
}

#ifdef __cplusplus
}
#endif

#endif
