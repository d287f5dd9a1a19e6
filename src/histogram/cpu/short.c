/* A few integers are counted straight into the result.
 *
 * A weight is cut in two, at a power of two that the total of all their sizes gives. The high parts
 * then add up in a double without error. So do the low ones, whose sums are cut in the same way
 * after each block, unless a weight is millions of times smaller than the others. The call then
 * goes the general way. One last addition rounds. */
#include "histogram/cpu/short.h"

#include "base/float_mode.h"
#include "device/cpu/tuning.h"

#include <math.h>

/* A negative value comes out as more than any count of bins. */
BTY_INLINE uint64_t value_at(bty_type type, const char *element) {
    return (uint64_t)bty_integer_value(type, bty_load_bits(element, bty_size_of(type)));
}

BTY_INLINE double weight_at(const bty_array *weights, int64_t index) {
    return *(const double *)((const char *)weights->data + index * weights->strides[0]);
}

static double total_size(const bty_array *weights) {
    enum { LANES = 8 };
    double totals[LANES] = {0};
    int64_t i = 0;
    for (; weights->strides[0] == sizeof(double) && i + LANES <= weights->shape[0]; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            totals[lane] += fabs(((const double *)weights->data)[i + lane]);
    for (; i < weights->shape[0]; i++)
        totals[0] += fabs(weight_at(weights, i));
    for (int lane = 1; lane < LANES; lane++)
        totals[0] += totals[lane];
    return totals[0];
}

/* The high and the low part of a sum, or one part of two weights. */
typedef double pair __attribute__((vector_size(16), aligned(8)));
typedef uint64_t pair_of_bits __attribute__((vector_size(16)));

/* Rounds to multiples of the last place of `large`. */
BTY_INLINE pair rounded_by(pair numbers, double large) {
    return numbers + large - large;
}

typedef struct summing {
    bty_array samples, weights;
    pair *sums; /* one more than there are bins, for the samples outside them */
    uint64_t bins;
    double for_high, for_low;
} summing;

enum { GROUP = 8 };

/* Returns bits that are set if a low part has too many. All the loads come first, as a load that
 * follows a store may have to wait for that one's address. */
BTY_INLINE pair_of_bits add_group(bty_type type, const summing *call, int64_t first, int count) {
    uint64_t bins[GROUP];
    double weights[GROUP];
#pragma GCC unroll 8
    for (int k = 0; k < GROUP; k++) {
        const char *sample = (char *)call->samples.data + (first + k) * call->samples.strides[0];
        bins[k] = k < count ? value_at(type, sample) : 0;
        weights[k] = k < count ? weight_at(&call->weights, first + k) : 0;
    }
    pair_of_bits lost = {0};
#pragma GCC unroll 4
    for (int k = 0; k < GROUP; k += 2) {
        const pair both = {weights[k], weights[k + 1]};
        const pair high = rounded_by(both, call->for_high), low = both - high;
        lost |= (pair_of_bits)(rounded_by(low, call->for_low) - low);
        for (int j = 0; j < 2; j++)
            call->sums[bins[k + j] < call->bins ? bins[k + j] : call->bins] +=
                (pair){high[j], low[j]};
    }
    return lost;
}

BTY_INLINE bool sum_as(bty_type type, bty_array samples, bty_array weights, pair *sums,
                       uint64_t bins) {
    const int64_t length = samples.shape[0], block = bty_max(4 * (int64_t)bins, 1 << 12);
    const double total = total_size(&weights);
    if (!(total > 0x1p-900 && total < 0x1p900))
        return false;
    const double for_high = 6 * bty_f64_from_bits(bty_f64_bits(total) >> 52 << 52);
    const double for_low =
        for_high * 0x1p-52 * (double)(1 << bty_bit_length((uint64_t)bty_min(length, block)));
    const summing call = {samples, weights, sums, bins, for_high, for_low};
    pair_of_bits lost = {0};
    for (int64_t first = 0; first < length && (lost[0] | lost[1]) << 1 == 0; first += block) {
        for (uint64_t bin = 0; first > 0 && bin < bins; bin++) {
            const double carried = rounded_by(sums[bin], for_high)[1];
            sums[bin] += (pair){carried, -carried};
        }
        const int64_t end = bty_min(first + block, length);
        int64_t i = first;
        for (; i + GROUP <= end; i += GROUP)
            lost |= add_group(type, &call, i, GROUP);
        lost |= add_group(type, &call, i, (int)(end - i));
    }
    return (lost[0] | lost[1]) << 1 == 0;
}

/* `out` is counts, or with weights, pairs. */
BTY_INLINE bool add_as(bty_type type, const bty_array *samples, const bty_array *weights, void *out,
                       uint64_t bins) {
    if (weights)
        return sum_as(type, *samples, *weights, out, bins);
    const char *element = samples->data;
    const int64_t stride = samples->strides[0];
    int64_t left = samples->shape[0];
    for (; left >= GROUP; left -= GROUP) {
        uint64_t group[GROUP];
        for (int k = 0; k < GROUP; k++, element += stride)
            group[k] = value_at(type, element);
        for (int k = 0; k < GROUP; k++)
            if (group[k] < bins)
                ((uint64_t *)out)[group[k]]++;
    }
    for (; left > 0; left--, element += stride)
        if (value_at(type, element) < bins)
            ((uint64_t *)out)[value_at(type, element)]++;
    return true;
}

static bool add_samples(const bty_array *samples, const bty_array *weights, void *out,
                        uint64_t bins) {
    switch (samples->type) {
    case BTY_I64: return add_as(BTY_I64, samples, weights, out, bins);
    case BTY_I32: return add_as(BTY_I32, samples, weights, out, bins);
    case BTY_U8: return add_as(BTY_U8, samples, weights, out, bins);
    default: return add_as(samples->type, samples, weights, out, bins);
    }
}

static bool sum_weights(bty_context *context, const bty_array *samples, const bty_array *weights,
                        double *out, int64_t bins) {
    const size_t bytes = (size_t)(bins + 1) * sizeof(pair);
    pair *sums = bty_allocate(context, &context->host_allocator, bytes, "sums");
    if (!sums)
        return false;
    const bty_float_mode saved = bty_standard_floats();
    const bool is_exact = add_samples(samples, weights, memset(sums, 0, bytes), (uint64_t)bins);
    const double *parts = (const double *)sums;
    for (int64_t bin = 0; is_exact && bin < bins; bin++)
        out[bin] = parts[2 * bin] + parts[2 * bin + 1];
    bty_restore_floats(saved);
    bty_release(&context->host_allocator, sums, bytes);
    return is_exact;
}

bool bty_count_short(bty_context *context, int64_t bins, const bty_array *samples,
                     const bty_fill_options *fill, bool zeroed, const bty_array *out) {
    const bty_array *weights = fill->weights;
    if (context->device == BTY_DEVICE_CUDA || fill->slice_dims || fill->first_slice || fill->mask ||
        samples->ndim != 1 ||
        samples->shape[0] >
            (weights ? BTY_MAX_SHORT_WEIGHTS : bty_max(BTY_MAX_SHORT_SAMPLES, bins)) ||
        out->space != BTY_HOST || bty_check_output(context, out, "out", bins) != BTY_OK ||
        bty_check_apart(context, out, "out", samples) != BTY_OK)
        return false;
    if (weights)
        return weights->type == BTY_F64 && out->type == BTY_F64 &&
               sum_weights(context, samples, weights, out->data, bins);
    return BTY_COUNT_TYPES >> out->type & 1 &&
           add_samples(samples, NULL, zeroed ? out->data : memset(out->data, 0, 8 * (size_t)bins),
                       (uint64_t)bins);
}
