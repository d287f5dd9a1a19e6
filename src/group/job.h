/* What the back ends do for bty_digitize() and for the medians of groups.
 *
 * To be digitized, a value becomes a key of 64 bits that rises with it. Each edge becomes a
 * threshold, the least key that passes it, so the comparison is exact whatever the two types. */
#ifndef BTY_GROUP_JOB_H
#define BTY_GROUP_JOB_H

#include "array/work.h"
#include "base/order.h"

#include <math.h>

BTY_BEGIN_C

/* The key of an element of a widened type. */
BTY_INLINE uint64_t bty_wide_key(bty_type type, uint64_t bits) {
    const bty_order reals = bty_order_for(BTY_F64, false);
    if (bty_is_float(type))
        return bty_key64(false, &reals, bty_f64_bits(bty_float_value(type, bits)));
    const uint64_t extended = type == BTY_I32 ? (uint64_t)(int32_t)bits : bits;
    return extended ^ (type == BTY_U64 ? 0 : bty_sign_bit(BTY_I64));
}

/* What the thresholds of an axis come with. They follow it in memory, in rising order. */
typedef struct bty_thresholds {
    int64_t usable; /* the rest lie beyond every key */
    int64_t falls;  /* non-zero if the edges do */
} bty_thresholds;

/* One axis of bty_digitize(). All its memory is the back end's. */
typedef struct bty_digitize_job {
    bty_sequence values;
    bty_type type, edge_type;
    const char *edges;
    int64_t edge_count;
    uint32_t flags;
    bty_thresholds *thresholds;
    bool is_first; /* otherwise `out` has the results of the earlier axes */
    uint64_t *out;
    bty_fault_word *fault; /* the back end sets this */
} bty_digitize_job;

BTY_INLINE uint64_t *bty_keys_of(const bty_digitize_job *job) {
    return (uint64_t *)(job->thresholds + 1);
}

BTY_INLINE uint64_t bty_edge_at(const bty_digitize_job *job, int64_t index) {
    const int size = bty_size_of(job->edge_type);
    return bty_load_bits(job->edges + index * size, size);
}

BTY_INLINE bool bty_edge_exceeds(const bty_digitize_job *job, int64_t one, int64_t other) {
    const bty_order order = bty_order_for(job->edge_type, false);
    return bty_key_of(&order, bty_edge_at(job, one)) > bty_key_of(&order, bty_edge_at(job, other));
}

/* The least key whose value reaches an edge, or if that is `closed`, exceeds it. It may be too
 * great for any key. */
BTY_INLINE bty_i128 bty_threshold_of(const bty_digitize_job *job, uint64_t bits, bool closed) {
    const double nearest = bty_real_value(job->edge_type, bits);
    const bool is_whole = !bty_is_float(job->edge_type);
    const bty_i128 whole = is_whole ? bty_integer_value(job->edge_type, bits) : 0;
    if (bty_is_float(job->type)) {
        const bty_i128 excess = is_whole ? whole - (bty_i128)nearest : 0;
        return (bty_i128)bty_wide_key(BTY_F64, bty_f64_bits(nearest)) +
               (excess ? excess > 0 : closed);
    }
    const double bounded = nearest < -0x1p65 ? -0x1p65 : nearest < 0x1p65 ? nearest : 0x1p65;
    const bty_i128 least = is_whole ? whole + closed
                           : closed ? (bty_i128)floor(bounded) + 1
                                    : (bty_i128)ceil(bounded);
    const bty_i128 key = least - (job->type == BTY_U64 ? 0 : INT64_MIN);
    return key < 0 ? 0 : key;
}

BTY_INLINE bty_i128 bty_threshold_at(const bty_digitize_job *job, bool falls, int64_t rank) {
    const int64_t last = job->edge_count - 1;
    const bool closed =
        job->flags & BTY_RIGHT_CLOSED || (job->flags & BTY_LAST_CLOSED && rank == last);
    return bty_threshold_of(job, bty_edge_at(job, falls ? last - rank : rank), closed);
}

/* Writes the threshold of some rank, and checks its edge against the next. The bty_thresholds are
 * zero before any is written. */
BTY_INLINE void bty_write_threshold(const bty_digitize_job *job, int64_t rank) {
    const int64_t last = job->edge_count - 1;
    const bool falls = bty_edge_exceeds(job, 0, last);
    const bty_i128 threshold = bty_threshold_at(job, falls, rank);
    bty_keys_of(job)[rank] = (uint64_t)threshold;
    if (rank < last && bty_edge_exceeds(job, rank + falls, rank + !falls))
        bty_note_fault(job->fault, BTY_FAULT_UNORDERED_EDGES, 0);
    if (rank == 0)
        job->thresholds->falls = falls;
    const bool may_end = bty_is_float(job->type) ? rank == last : threshold <= UINT64_MAX;
    if (may_end && (rank == last || bty_threshold_at(job, falls, rank + 1) > UINT64_MAX))
        job->thresholds->usable = rank + 1;
}

/* Writes a value's result, from the number of thresholds that it has passed. */
BTY_INLINE void bty_write_digit(const bty_digitize_job *job, bool falls, int64_t index,
                                int64_t passed) {
    const uint64_t earlier = job->is_first ? 0 : job->out[index] * (uint64_t)(job->edge_count + 1);
    job->out[index] = earlier + (uint64_t)(falls ? job->edge_count - passed : passed);
}

/* Ragged lines of floats, whose medians are to count NaN as the greatest number. A line of which
 * half or more is NaN becomes all NaN, and in any other a NaN becomes infinity. The medians that
 * skip NaN are then the right ones. */
typedef struct bty_nan_job {
    char *values;
    bty_type type;
    const uint8_t *mask; /* or null */
    const uint64_t *offsets;
    int64_t lines;
} bty_nan_job;

BTY_INLINE bool bty_is_nan_at(const bty_nan_job *job, uint64_t index) {
    const int size = bty_size_of(job->type);
    const uint64_t bits = bty_load_bits(job->values + index * (uint64_t)size, size);
    return (bits & ~bty_sign_bit(job->type)) > bty_infinity_bits(job->type);
}

/* How much a value adds to the lead of NaN over the numbers of its line. */
BTY_INLINE int bty_lead_of_nan(const bty_nan_job *job, uint64_t index) {
    return job->mask && !job->mask[index] ? 0 : bty_is_nan_at(job, index) ? 1 : -1;
}

BTY_INLINE void bty_replace_nan(const bty_nan_job *job, uint64_t index, int64_t lead) {
    const int size = bty_size_of(job->type);
    if (lead >= 0 || bty_is_nan_at(job, index))
        bty_store_bits(job->values + index * (uint64_t)size, size,
                       lead >= 0 ? bty_nan_bits(job->type) : bty_infinity_bits(job->type));
}

typedef struct bty_group_backend {
    /* Writes the thresholds too, even if there are no values. */
    bty_status (*digitize)(bty_context *context, bty_digitize_job *job);
    bty_status (*rank_nan_last)(bty_context *context, const bty_nan_job *job);
} bty_group_backend;

BTY_DECLARE_BACKENDS(group);

BTY_END_C

#endif
