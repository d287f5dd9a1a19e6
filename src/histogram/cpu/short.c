/* A few integers are counted straight into the result.
 *
 * A weight is cut in two, at a power of two that the total of all their sizes gives. The high parts
 * then add up in a double without error. So do the low ones, unless a weight is millions of times
 * smaller than the others, and the call then goes the general way. One last addition rounds. */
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

BTY_INLINE bool sum_as(bty_type type, const bty_array *samples, const bty_array *weights,
                       double *restrict highs, double *restrict lows, uint64_t bins) {
    const int64_t length = samples->shape[0];
    const double total = total_size(weights);
    if (!(total > 0x1p-900 && total < 0x1p900))
        return false;
    /* Adding one of these rounds a number to a multiple of its last place. */
    const double for_high = 6 * bty_f64_from_bits(bty_f64_bits(total) >> 52 << 52);
    const double for_low = for_high * 0x1p-52 * (double)(1 << bty_bit_length((uint64_t)length));
    uint64_t lost = 0;
    for (int64_t i = 0; i < length; i++) {
        const uint64_t bin = value_at(type, (const char *)samples->data + i * samples->strides[0]);
        const double weight = weight_at(weights, i);
        const double high = weight + for_high - for_high, low = weight - high;
        lost |= bty_f64_bits(low + for_low - for_low - low);
        if (bin < bins)
            highs[bin] += high, lows[bin] += low;
    }
    for (uint64_t bin = 0; bin < bins; bin++)
        highs[bin] += lows[bin];
    return lost << 1 == 0;
}

/* `lows` is null for counts. */
BTY_INLINE bool add_as(bty_type type, const bty_array *samples, const bty_array *weights, void *out,
                       double *lows, uint64_t bins) {
    if (lows)
        return sum_as(type, samples, weights, out, lows, bins);
    const char *element = samples->data;
    const int64_t stride = samples->strides[0];
    for (int64_t left = samples->shape[0]; left > 0; left--, element += stride)
        if (value_at(type, element) < bins)
            ((uint64_t *)out)[value_at(type, element)]++;
    return true;
}

static bool add_samples(const bty_array *samples, const bty_array *weights, void *out, double *lows,
                        uint64_t bins) {
    switch (samples->type) {
    case BTY_I64: return add_as(BTY_I64, samples, weights, out, lows, bins);
    case BTY_I32: return add_as(BTY_I32, samples, weights, out, lows, bins);
    case BTY_U8: return add_as(BTY_U8, samples, weights, out, lows, bins);
    default: return add_as(samples->type, samples, weights, out, lows, bins);
    }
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
    if (weights ? weights->type != BTY_F64 || out->type != BTY_F64 ||
                      bty_check_apart(context, out, "out", weights) != BTY_OK
                : !(BTY_COUNT_TYPES >> out->type & 1))
        return false;
    const size_t bytes = (size_t)bins * sizeof(double);
    double *lows = weights ? bty_allocate(context, &context->host_allocator, bytes, "sums") : NULL;
    if (weights && !lows)
        return false;
    const bty_float_mode saved = bty_standard_floats();
    const bool exact =
        add_samples(samples, weights, zeroed ? out->data : memset(out->data, 0, bytes),
                    lows ? memset(lows, 0, bytes) : NULL, (uint64_t)bins);
    bty_restore_floats(saved);
    bty_release(&context->host_allocator, lows, bytes);
    return exact;
}
