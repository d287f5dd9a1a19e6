/* What a back end is asked for prefix sums. */
#ifndef BTY_SCAN_JOB_H
#define BTY_SCAN_JOB_H

#include "device/backend.h"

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

typedef struct bty_scan_backend {
    /* The job's memory is the back end's own, and it is not empty. */
    bty_status (*scan)(bty_context *context, const bty_scan_job *job);
} bty_scan_backend;

BTY_DECLARE_BACKENDS(scan);

BTY_END_C

#endif
