/* Chooses between the direct method and each length of transform, by the back end's costs. The
 * thread count has no say, so that it cannot change a result. */
#include "filter/filter.h"

#include <float.h>

enum {
    MAX_FFT_BITS = 30,
    /* Lengths tried. Past the shortest few, a longer transform wastes no less overlap. */
    CANDIDATES = 6
};

/* A transform of length n = 2^bits errs by less than 32 u bits |x| |w|, where |x| and |w| are the
 * Euclidean norms of its 2n samples and of the taps. These are the bits that a sample and |w| may
 * have between them, for that to stay below one half. */
static double exact_bits(int fft_bits) {
    return DBL_MANT_DIG - 1 - log2(32.0 * fft_bits) - 0.5 * (fft_bits + 1);
}

/* Finds the fewest pairs of limbs that are exact. */
static void cut_into_limbs(const bty_filter *filter, int sample_bits, bty_filter_job *job) {
    const double budget = exact_bits(job->fft_bits);
    int fewest = INT32_MAX;
    for (int count = 1; count <= filter->whole_bits && count < fewest; count++) {
        const int tap_bits = (int)bty_divide_up(filter->whole_bits, count);
        const double norm = fmin(filter->norm, ldexp(sqrt((double)filter->count), tap_bits));
        const int bits = (int)floor(budget - log2(fmax(norm, 1)));
        if (bits < 1 || count * bty_divide_up(sample_bits, bits) >= fewest)
            continue;
        job->tap_limbs = (bty_limbs){count, tap_bits};
        job->sample_limbs = (bty_limbs){(int)bty_divide_up(sample_bits, bits), bits};
        fewest = count * job->sample_limbs.count;
    }
}

/* Makes the job use its quickest transform, and returns the cost. */
static double choose_transform(const bty_work *work, const bty_filter *filter, int sample_bits,
                               bty_filter_job *job) {
    const int64_t wanted = work->context->tuning.fft_length;
    bty_filter_job trial = *job;
    double least = INFINITY;
    trial.fft_bits = (int)bty_max(bty_bit_length((uint64_t)bty_max(filter->count, wanted) - 1), 1);
    for (int tried = 0; tried < (wanted ? 1 : CANDIDATES) && trial.fft_bits <= MAX_FFT_BITS;
         trial.fft_bits++) {
        double cost = BTY_BACKEND(filter, work->processor)->filter_cost(work->context, &trial);
        if (isinf(cost))
            continue;
        tried++;
        if (job->exact)
            cut_into_limbs(filter, sample_bits, &trial);
        cost *= trial.sample_limbs.count * trial.tap_limbs.count;
        if (cost < least) {
            least = cost;
            *job = trial;
        }
    }
    return least;
}

/* Raises *most to the greatest magnitude of the samples. Narrow types are not worth reading. */
static bty_status measure_samples(const bty_work *work, const bty_array *samples, double *most) {
    const bty_type type = samples->type;
    const int size = bty_size_of(type);
    uint64_t ends[2];
    if (size < 4) {
        *most = fmax(*most, (double)bty_max_integer(type) + bty_is_signed(type));
        return BTY_OK;
    }
    bty_begin_stage(work, "range");
    const bty_array out = bty_vector(ends, type, BTY_HOST, 2);
    BTY_TRY(bty_minmax(work->context, samples, 0, &out));
    for (int i = 0; i < 2; i++)
        *most =
            fmax(*most, fabs(bty_real_value(type, bty_load_bits((char *)ends + i * size, size))));
    return BTY_OK;
}

/* The same for the samples that windows reach: a slice's neighbours may be far longer. */
static bty_status measure_signal(const bty_work *work, const bty_filter_job *job, double *most) {
    const bty_signal *signal = &job->signal;
    const int64_t period = bty_period_of(signal);
    const int64_t end =
        job->first + bty_min(job->out.length + job->tap_count - 1, period ? period : INT64_MAX);
    for (int64_t index = job->first, count = 0; index < end; index += count) {
        const bty_signal_run run = bty_run_at(signal, index);
        count = bty_min(run.length, end - index);
        if (run.part == BTY_SIGNAL_PARTS)
            continue;
        const bty_line_view *part = &signal->parts[run.part];
        bty_array samples = {part->data + run.position * part->stride,
                             signal->type,
                             work->space,
                             job->lines.ndim + 1,
                             {run.direction ? count : 1},
                             {run.direction * part->stride}};
        memcpy(samples.shape + 1, job->lines.shape,
               (size_t)job->lines.ndim * sizeof *job->lines.shape);
        memcpy(samples.strides + 1, part->line_strides,
               (size_t)job->lines.ndim * sizeof *job->lines.shape);
        BTY_TRY(measure_samples(work, &samples, most));
    }
    return BTY_OK;
}

/* The samples shrink by more than the forward transform can make them grow, and the taps are
 * scaled to a sum of magnitudes near 1, as far as the output's scale can make up for that. */
static void set_scales(const bty_filter *filter, bty_filter_job *job) {
    enum { HEADROOM = 3 };
    const int limit = (job->type == BTY_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    job->sample_scale = ldexp(1, -job->fft_bits - HEADROOM);
    job->out_scale = ldexp(1, (int)bty_max(bty_min(filter->exponent + HEADROOM, limit), -limit));
}

static double rounded(bty_type type, double value) {
    return type == BTY_F32 ? (float)value : value;
}

/* The automatic method may err by PROMISED_ERROR u times the sum of the taps' magnitudes, times the
 * greatest magnitude in the window. A transform errs by less than `error` times the same, but with
 * its own greatest magnitude. The two terms are for the error that rounding adds to the samples,
 * and to the outputs. Together they are 1.5 times the worst that has been found by experiment on
 * either back end, on noise, tones, steps and constants, as a proven bound would be far too wide to
 * use. */
static void set_guard(const bty_filter *filter, bty_filter_job *job) {
    enum { PROMISED_ERROR = 256, SAMPLE_ERROR = 32, OUTPUT_ERROR = 24 };
    const double error = SAMPLE_ERROR * filter->concentration + OUTPUT_ERROR;
    job->quiet_ratio = job->exact ? 0 : error / PROMISED_ERROR;
    job->infinity_factor =
        (rounded(job->type, filter->min_tap) > 0) - (rounded(job->type, filter->max_tap) < 0);
}

/* Whether the direct method is the only one that keeps the automatic method's promises. A transform
 * turns a tap that is not finite into NaN everywhere, and limbs hold only whole numbers and NaN. */
static bool must_be_direct(const bty_filter *filter, const bty_filter_job *job, bool whole) {
    return filter->count < BTY_MIN_GUARDED_TAPS || !isfinite(rounded(job->type, filter->min_tap)) ||
           !isfinite(rounded(job->type, filter->max_tap)) ||
           (whole && (!job->exact || isinf(job->signal.constant)));
}

bty_status bty_plan_filter(bty_work *work, const bty_filter *filter, bty_filter_method method,
                           bty_filter_job *job) {
    job->sample_limbs = job->tap_limbs = (bty_limbs){1, 0};
    const bty_signal *signal = &job->signal;
    const double constant = isfinite(signal->constant) ? fabs(signal->constant) : 0;
    const bool whole = !bty_is_float(signal->type) && job->type == BTY_F64 && filter->whole_bits;
    const bool automatic = method == BTY_FILTER_AUTO;
    bty_filter_job fft = *job;
    fft.exact = whole && constant == trunc(constant) && constant <= 0x1p64;
    if (method == BTY_FILTER_DIRECT || (automatic && must_be_direct(filter, &fft, whole)))
        return BTY_OK;
    const double to_beat =
        automatic ? BTY_BACKEND(filter, work->processor)->filter_cost(work->context, job)
                  : INFINITY;
    if (choose_transform(work, filter, 1, &fft) >= to_beat)
        return BTY_OK;
    if (fft.exact) {
        double most = fmax(constant, 1);
        BTY_TRY(measure_signal(work, job, &most));
        if (choose_transform(work, filter, ilogb(most) + 1, &fft) >= to_beat)
            return BTY_OK;
    }
    *job = fft;
    set_scales(filter, job);
    job->infinity_factor = NAN;
    if (automatic)
        set_guard(filter, job);
    return BTY_OK;
}
