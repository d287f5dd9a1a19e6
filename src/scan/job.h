/* What a back end is asked for prefix sums. */
#ifndef BTY_SCAN_JOB_H
#define BTY_SCAN_JOB_H

#include "array/work.h"

BTY_BEGIN_C

/* Prefix sums of contiguous integers. */
typedef struct bty_scan_job {
    const void *values;
    bty_type type;
    int64_t length;
    bool exclusive;
    uint64_t carry;
    uint64_t bias; /* the top bit for i64 sums: it makes them overflow where unsigned ones do */
    uint64_t *out;
} bty_scan_job;

/* Whether adding a value of a type that is signed or not took a biased sum out of range. */
BTY_INLINE bool bty_scan_wrapped(uint64_t before, uint64_t value, bool is_signed) {
    return (before + value < before) != (is_signed && (int64_t)value < 0);
}

/* An element of an integer type, extended to 64 bits. */
BTY_INLINE uint64_t bty_scan_term(bty_type type, uint64_t bits) {
    return bty_size_of(type) == 8 || type == BTY_U32
               ? bits
               : (uint64_t)(int32_t)bty_widen(type, (uint32_t)bits);
}

typedef struct bty_scan_backend {
    /* The job's memory is the back end's own, and it is not empty. */
    bty_status (*scan)(bty_context *context, const bty_scan_job *job);
    /* The same for each line of a set, which takes the place of the job's arrays and length. */
    bty_status (*scan_lines)(bty_work *work, const bty_scan_job *job, const bty_line_set *lines);
} bty_scan_backend;

BTY_DECLARE_BACKENDS(scan);

BTY_END_C

#endif
