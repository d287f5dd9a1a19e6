/* A bin's sum is kept as two doubles: the rounded sum, and what that lacks. Each addition shows its
 * own error, so the pair is known to be exact, or else the call goes the general way. */
#include "histogram/cpu/short.h"

#include "base/float_mode.h"
#include "device/cpu/tuning.h"

/* A negative value comes out as more than any count of bins. */
BTY_INLINE uint64_t value_at(bty_type type, const char *element) {
    return (uint64_t)bty_integer_value(type, bty_load_bits(element, bty_size_of(type)));
}

/* Returns what the rounded sum lacks, or NaN after an overflow or a term that is not finite. */
BTY_INLINE double add_to(double *sum, double term) {
    const double before = *sum;
    const double taken = (*sum += term) - before;
    return (before - (*sum - taken)) + (term - taken);
}

/* `rests` is null for counts. */
BTY_INLINE bool add_as(bty_type type, const bty_array *samples, const bty_array *weights, void *out,
                       double *rests, uint64_t bins) {
    const char *element = samples->data;
    const int64_t stride = samples->strides[0];
    for (int64_t left = rests ? 0 : samples->shape[0]; left > 0; left--, element += stride)
        if (value_at(type, element) < bins)
            ((uint64_t *)out)[value_at(type, element)]++;
    for (int64_t i = 0; rests && i < samples->shape[0]; i++, element += stride) {
        const uint64_t bin = value_at(type, element);
        const double weight =
            *(const double *)((const char *)weights->data + i * weights->strides[0]);
        if (bin < bins && add_to(&rests[bin], add_to((double *)out + bin, weight)) != 0)
            return false;
    }
    for (uint64_t bin = 0; rests && bin < bins; bin++)
        ((double *)out)[bin] += rests[bin];
    return true;
}

static bool add_samples(const bty_array *samples, const bty_array *weights, void *out,
                        double *rests, uint64_t bins) {
    switch (samples->type) {
    case BTY_I64: return add_as(BTY_I64, samples, weights, out, rests, bins);
    case BTY_I32: return add_as(BTY_I32, samples, weights, out, rests, bins);
    case BTY_U8: return add_as(BTY_U8, samples, weights, out, rests, bins);
    default: return add_as(samples->type, samples, weights, out, rests, bins);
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
    double *rests = weights ? bty_allocate(context, &context->host_allocator, bytes, "sums") : NULL;
    if (weights && !rests)
        return false;
    const bty_float_mode saved = bty_standard_floats();
    const bool exact =
        add_samples(samples, weights, zeroed ? out->data : memset(out->data, 0, bytes),
                    rests ? memset(rests, 0, bytes) : NULL, (uint64_t)bins);
    bty_restore_floats(saved);
    bty_release(&context->host_allocator, rests, bytes);
    return exact;
}
