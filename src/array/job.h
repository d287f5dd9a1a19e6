/* What a back end is asked so as to make an array contiguous, or to change its type. */
#ifndef BTY_ARRAY_JOB_H
#define BTY_ARRAY_JOB_H

#include "array/layout.h"
#include "base/rounding.h"
#include "device/backend.h"

BTY_BEGIN_C

/* An array whose order matters, with its dimensions merged where they can be. There is at least
 * one. bty_plane_offset() finds an element. */
typedef struct bty_sequence {
    const char *data;
    int size, ndim;
    int64_t length, shape[BTY_MAX_DIMS], strides[BTY_MAX_DIMS];
} bty_sequence;

bty_sequence bty_sequence_of(const bty_array *array);

BTY_INLINE uint64_t bty_sequence_bits(const bty_sequence *sequence, int64_t index) {
    return bty_load_bits(sequence->data + bty_plane_offset(sequence->shape, sequence->ndim,
                                                           sequence->strides, index),
                         sequence->size);
}

typedef struct bty_conversion {
    bty_sequence from;
    bty_type from_type, to_type;
    char *to;
} bty_conversion;

/* Returns false if the element is an integer that does not arrive whole. */
BTY_INLINE bool bty_convert_element(const bty_conversion *job, int64_t index) {
    const bty_type from = job->from_type, to = job->to_type;
    const uint64_t bits = bty_sequence_bits(&job->from, index);
    const bty_i128 integer = bty_is_float(from) ? 0 : bty_integer_value(from, bits);
    bty_store_bits(job->to + index * bty_size_of(to), bty_size_of(to),
                   to == BTY_F64   ? bty_f64_bits(bty_real_value(from, bits))
                   : to == BTY_F32 ? bty_f32_bits(bty_f32_value(from, bits))
                                   : (uint64_t)integer);
    if (!bty_is_float(to))
        return integer >= bty_min_integer(to) && integer <= bty_max_integer(to);
    const uint64_t magnitude = (uint64_t)(integer < 0 ? -integer : integer);
    return bty_bit_length(magnitude) - bty_bit_length(magnitude & (0 - magnitude)) <=
           bty_fraction_bits(to);
}

typedef struct bty_array_backend {
    /* Copies the elements in order, within the back end's space. There is at least one. */
    bty_status (*gather)(bty_context *context, const bty_sequence *sequence, void *out);
    bty_status (*convert)(bty_context *context, const bty_conversion *job);
} bty_array_backend;

BTY_DECLARE_BACKENDS(array);

BTY_END_C

#endif
