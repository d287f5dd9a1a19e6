/* Prefix sums of many lines. The output may be the input, so each value is read before its sum is
 * written. An exclusive scan never adds a line's last value, which therefore cannot overflow. */
#include "array/cpu/kernels/sized.h"
#include "scan/cpu/kernels.h"

BTY_INLINE bool scan_columns_as(bty_type type, bty_scan_job job, int columns, int64_t rows,
                                bty_rows values, bty_rows out, uint64_t *restrict carries,
                                bool ends) {
    const uint64_t own = job.exclusive ? 0 : UINT64_MAX;
    uint64_t wrapped = 0;
    for (int64_t row = 0; row < rows; row++) {
        const element *from = (const element *)(values.data + row * values.pitch);
        bty_bits64 *to = (bty_bits64 *)(out.data + row * out.pitch);
        const uint64_t counted = ends && row + 1 == rows ? own : UINT64_MAX;
        prefetch((uintptr_t)from + 2 * (uintptr_t)values.pitch, (size_t)columns * BTY_KEY_BYTES);
        prefetch((uintptr_t)to + 2 * (uintptr_t)out.pitch, (size_t)columns * sizeof *to);
        for (int i = 0; i < columns; i++) {
            const uint64_t term = bty_scan_term(type, from[i]) & counted, before = carries[i];
            wrapped |= bty_scan_wrapped(before + job.bias, term, bty_is_signed(type));
            carries[i] = before + term;
            to[i] = before + (term & own);
        }
    }
    return !wrapped;
}

static bool scan_columns(const bty_scan_job *job, int columns, int64_t rows, bty_rows values,
                         bty_rows out, uint64_t *carries, bool ends) {
    bool fits = true;
    WITH_TYPE(job->type, fits = bty_is_float(TYPE) || scan_columns_as(TYPE, *job, columns, rows,
                                                                      values, out, carries, ends))
    return fits;
}

BTY_INLINE bool scan_rows_as(bty_type type, bool checks, bty_scan_job job, int64_t length,
                             int64_t rows, bty_rows values, bty_rows out) {
    const uint64_t own = job.exclusive ? 0 : UINT64_MAX;
    const int64_t added = length - job.exclusive;
    bool wrapped = false;
    for (int64_t row = 0; row < rows; row++) {
        const element *from = (const element *)(values.data + row * values.pitch);
        bty_bits64 *to = (bty_bits64 *)(out.data + row * out.pitch);
        uint64_t sum = job.carry;
        for (int64_t i = 0; i < added; i++) {
            const uint64_t term = bty_scan_term(type, from[i]);
            wrapped |= checks && bty_scan_wrapped(sum + job.bias, term, bty_is_signed(type));
            to[i] = sum + (term & own);
            sum += term;
        }
        if (job.exclusive && length > 0)
            to[added] = sum;
    }
    return !wrapped;
}

static bool scan_rows(const bty_scan_job *job, int64_t length, int64_t rows, bty_rows values,
                      bty_rows out) {
    /* Narrow values cannot take a sum from 0 out of a type that has their sign. */
    const bool is_safe = BTY_KEY_BYTES < 8 && job->carry == 0 && length < INT32_MAX &&
                         (job->bias || !bty_is_signed(job->type));
    bool fits = true;
    if (is_safe) {
        WITH_TYPE(job->type, fits = bty_is_float(TYPE) ||
                                    scan_rows_as(TYPE, false, *job, length, rows, values, out))
    } else {
        WITH_TYPE(job->type, fits = bty_is_float(TYPE) ||
                                    scan_rows_as(TYPE, true, *job, length, rows, values, out))
    }
    return fits;
}

const bty_line_scan_kernels SIZED_KERNEL(line_scan_kernels) = {scan_columns, scan_rows};
