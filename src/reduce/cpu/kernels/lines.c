/* Sums and extremes of the columns of a matrix, with a lane for each. */
#include "array/cpu/kernels/sized.h"
#include "reduce/cpu/kernels.h"

enum { MAX_LANES = BTY_MAX_REDUCED_LANES / BTY_KEY_BYTES };

/* A lane takes fewer than 2^32 rows. */
struct bty_lane_partials {
    double high[MAX_LANES], low[MAX_LANES], lost[MAX_LANES], nans[MAX_LANES];
    uint32_t masked[MAX_LANES];
    element above[MAX_LANES], below[MAX_LANES];
};

static void clear(const bty_reduce_job *job, bty_lane_partials *all, int lanes) {
    for (int i = 0; i < lanes; i++) {
        all->masked[i] = 0;
        all->above[i] = all->below[i] = (element)-1;
    }
    for (int i = 0; bty_is_summed(job->statistic) && i < lanes; i++)
        all->high[i] = all->low[i] = all->lost[i] = all->nans[i] = 0;
}

BTY_INLINE void add_row(bty_type type, bty_lane_partials *restrict all, int first, int end,
                        const element *restrict values, const uint8_t *restrict mask) {
    for (int i = first; i < end; i++) {
        bty_pair sum = {all->high[i], all->low[i], all->lost[i]};
        const bool is_nan =
            bty_add_element(&sum, type, values[i] & (element)(mask && !mask[i] ? 0 : -1));
        all->high[i] = sum.high;
        if (bty_class_of(type) != BTY_CLASS_I32) {
            all->low[i] = sum.low;
            all->lost[i] = sum.lost;
        }
        if (bty_is_float(type))
            all->nans[i] += is_nan ? 1 : 0;
    }
}

#if BTY_KEY_BYTES == 4
enum { STRIP_BITS = 4, STRIP = 1 << STRIP_BITS };

/* A double has 29 bits more than an f32. So plain doubles add a strip of rows exactly, if its
 * exponents leave STRIP_BITS of those bits for the carries. If not, this adds nothing and returns
 * false. It takes a block's lanes, from `first` on. */
BTY_INLINE bool add_strip(bty_lane_partials *restrict all, int first, int64_t rows,
                          bty_rows values) {
    double sums[LANES] = {0};
    element most[LANES] = {0}, least[LANES] = {0};
    for (int64_t row = 0; row < rows; row++) {
        const element *elements = (const element *)(values.data + row * values.pitch) + first;
        prefetch((uintptr_t)elements + (values.pitch > BTY_PREFETCH_BYTES / 4 ? 4 * BTY_ROW_BYTES
                                                                              : BTY_PREFETCH_BYTES),
                 BTY_ROW_BYTES);
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            /* The greatest negation belongs to the least magnitude that is not zero. */
            const element size = elements[i] & ~TOP_BIT, negation = 0 - size;
            most[i] = size > most[i] ? size : most[i];
            least[i] = negation > least[i] ? negation : least[i];
            sums[i] += bty_real_value(BTY_F32, elements[i]);
        }
    }
    element inexact = 0;
#pragma GCC unroll 1
    for (int i = 0; i < LANES; i++)
        inexact |= (element)(most[i] >= (element)bty_infinity_bits(BTY_F32)) |
                   (element)((most[i] >> 23) - ((0 - least[i]) >> 23) > 29 - STRIP_BITS);
    if (inexact)
        return false;
#pragma GCC unroll 1
    for (int i = 0; i < LANES; i++) {
        bty_pair sum = {all->high[first + i], all->low[first + i], all->lost[first + i]};
        bty_add_to_pair(&sum, sums[i]);
        all->high[first + i] = sum.high;
        all->low[first + i] = sum.low;
        all->lost[first + i] = sum.lost;
    }
    return true;
}

static void add_f32_rows(bty_lane_partials *all, int lanes, int64_t rows, bty_rows values) {
    for (; rows > 0; rows -= STRIP, values.data += STRIP * values.pitch) {
        const int64_t count = bty_min(rows, STRIP);
        for (int first = 0; first < lanes; first += LANES) {
            if (first + LANES <= lanes && add_strip(all, first, count, values))
                continue;
            for (int64_t row = 0; row < count; row++)
                add_row(BTY_F32, all, first, (int)bty_min(first + LANES, lanes),
                        (const element *)(values.data + row * values.pitch), NULL);
        }
    }
}
#endif

BTY_INLINE void narrow_margins(bty_key_filter filter, bty_lane_partials *restrict all, int lanes,
                               const element *restrict values, const uint8_t *restrict mask) {
    for (int i = 0; i < lanes; i++) {
        const element key = (element)(values[i] ^ (element)filter.flip ^
                                      (sign_of(values[i]) & (element)filter.negate));
        const element hidden = (element)(mask && !mask[i] ? -1 : 0);
        const element up = (element)(key - (element)filter.least) | hidden;
        const element down = (element)((element)filter.most - key) | hidden;
        all->above[i] = up < all->above[i] ? up : all->above[i];
        all->below[i] = down < all->below[i] ? down : all->below[i];
    }
}

BTY_INLINE void add_rows(bty_type type, bool masked, const bty_reduce_job *job,
                         bty_lane_partials *all, int lanes, int64_t rows, bty_rows values,
                         bty_rows mask) {
    const bty_key_filter filter = job->filter;
    const bool summed = bty_is_summed(job->statistic);
    const int64_t ahead =
        values.pitch > BTY_PREFETCH_BYTES / 4 ? 4 * values.pitch : BTY_PREFETCH_BYTES;
    for (int64_t row = 0; row < rows; row++) {
        const element *elements = (const element *)(values.data + row * values.pitch);
        const uint8_t *shown = masked ? (const uint8_t *)mask.data + row * mask.pitch : NULL;
        BTY_ASSUME(!masked || shown);
        prefetch((uintptr_t)elements + (uintptr_t)ahead, (size_t)lanes * BTY_KEY_BYTES);
        if (summed)
            add_row(type, all, 0, lanes, elements, shown);
        else
            narrow_margins(filter, all, lanes, elements, shown);
        for (int i = 0; masked && i < lanes; i++)
            all->masked[i] += !shown[i];
    }
}

static void add(const bty_reduce_job *job, bty_lane_partials *all, int lanes, int64_t rows,
                bty_rows values, bty_rows mask) {
#if BTY_KEY_BYTES == 4
    if (job->filter.type == BTY_F32 && bty_is_summed(job->statistic) && !mask.data) {
        add_f32_rows(all, lanes, rows, values);
        return;
    }
#endif
    if (mask.data) {
        WITH_TYPE(job->filter.type, add_rows(TYPE, true, job, all, lanes, rows, values, mask))
    } else {
        WITH_TYPE(job->filter.type, add_rows(TYPE, false, job, all, lanes, rows, values, mask))
    }
}

BTY_INLINE bty_partial partial_of(bool summed, const bty_lane_partials *all, int lane) {
    if (summed)
        return (bty_partial){{all->high[lane], all->low[lane], all->lost[lane]},
                             .masked = all->masked[lane],
                             .nans = (int64_t)all->nans[lane]};
    return (bty_partial){.margins = {all->above[lane], all->below[lane]},
                         .masked = all->masked[lane]};
}

static void join(const bty_reduce_job *job, const bty_lane_partials *all, int first, int step,
                 int lanes, bty_partial *total) {
    const bool summed = bty_is_summed(job->statistic);
    bty_partial joined = *total;
    for (int lane = first; lane < lanes; lane += step) {
        const bty_partial own = partial_of(summed, all, lane);
        bty_join_partials(&joined, &own, summed);
    }
    *total = joined;
}

/* The double nearest sum / divisor, or NaN if doubles cannot show which that is. A first quotient
 * is corrected by what it leaves over. That correction is exact, or else known to 50 bits, and then
 * it must give the same result at either end of its range. The divisor is a whole number. */
BTY_INLINE double divide_pair(bty_pair sum, double divisor) {
    const double low = bty_add_with_error(&sum.high, sum.low), quotient = sum.high / divisor;
    double rest = fma(-quotient, divisor, sum.high);
    const double lost = bty_add_with_error(&rest, low), correction = rest / divisor;
    const bool is_exact = (lost == 0) & (fma(correction, divisor, -rest) == 0);
    const double doubt = is_exact ? 0 : 0x1p-50, result = quotient + correction * (1 - doubt);
    const bool is_normal = (fabs(sum.high) > 0x1p-800) | (sum.high == 0);
    const bool is_sure =
        (sum.lost == 0) & is_normal & (result == quotient + correction * (1 + doubt));
    return is_sure ? result : (double)NAN;
}

/* Rounds the lanes' sums or means on vectors. The lines are padded to this length. */
static void round_to_doubles(const bty_reduce_job *job, const bty_lane_partials *restrict all,
                             int lanes, double length, double *restrict results) {
    const bool is_mean = job->statistic == BTY_MEAN, keeps_nan = job->keep_nan;
    for (int i = 0; i < lanes; i++) {
        const double count = length - (double)(int32_t)all->masked[i] - all->nans[i];
        const double result =
            divide_pair((bty_pair){all->high[i], all->low[i], all->lost[i]}, is_mean ? count : 1);
        const bool is_nan = keeps_nan & (all->nans[i] > 0);
        results[i] = is_nan ? (double)NAN : result;
    }
}

static void write_results(const bty_reduce_job *job, const bty_lane_partials *all,
                          const bty_bundle *bundle, int first, int lanes) {
    const bool summed = bty_is_summed(job->statistic);
    const bool has_doubles = summed && job->out_type == BTY_F64;
    double doubles[MAX_LANES];
    if (has_doubles)
        round_to_doubles(job, all, lanes, (double)bundle->length, doubles);
    for (int lane = 0; lane < lanes; lane++) {
        const int64_t number = bty_bundle_number(bundle, first + lane);
        if (has_doubles && !isnan(doubles[lane])) {
            bty_store_bits(job->out + 8 * number, 8, bty_f64_bits(doubles[lane]));
            continue;
        }
        const bty_line line = bty_bundle_line(bundle, first + lane);
        bty_partial own = partial_of(summed, all, lane);
        own.masked -= bundle->length - line.length;
        if (summed)
            bty_write_sum(job, line, number, &own);
        else
            bty_write_extremes(job, line, number, &own);
    }
}

const bty_line_reduce_kernels SIZED_KERNEL(line_reduce_kernels) = {sizeof(bty_lane_partials), clear,
                                                                   add, join, write_results};
