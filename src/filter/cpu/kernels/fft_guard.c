/* The searches that the guard of a transform makes among its samples. See filter/job.h. */
#include "filter/cpu/kernels/real.h"

/* Here a NaN is loud too. */
BTY_INLINE bool is_loud(real sample, real limit) {
    return !(sample <= limit && sample >= -limit);
}

/* The first loud sample from `at` up to `end`, or `end`. Raises *peak to the magnitudes passed. */
static int64_t next_loud(const real *samples, int64_t at, int64_t end, real limit, real *peak) {
    vector peaks = repeated(*peak);
    for (; at + LANES <= end && !any_exceeds(magnitudes(load(samples + at)), limit); at += LANES)
        peaks = greater(magnitudes(load(samples + at)), peaks);
    for (; at < end && !is_loud(samples[at], limit); at++)
        peaks = greater(magnitudes(repeated(samples[at])), peaks);
    *peak = greatest_lane(peaks);
    return at;
}

/* Where the quiet samples that stop at `end` start, but not before `begin`. */
static int64_t start_of_quiet(const real *samples, int64_t begin, int64_t end, real limit) {
    while (end - LANES >= begin && !any_exceeds(magnitudes(load(samples + end - LANES)), limit))
        end -= LANES;
    while (end > begin && !is_loud(samples[end - 1], limit))
        end--;
    return end;
}

/* A window is searched from its end, as a loud sample there rules out nearly as many outputs as
 * there are taps. Of ordinary data, the search therefore reads about one vector for each window. */
bty_quiet_run REAL_KERNEL(find_quiet_run)(const bty_fft_task *task, double limit, int64_t from) {
    const real *samples = task->samples;
    const int64_t taps = task->job->tap_count;
    for (int64_t quiet_end = from; from < task->count;) {
        const int64_t start = start_of_quiet(samples, quiet_end, from + taps, (real)limit);
        if (start == quiet_end) {
            real peak = 0;
            const int64_t end =
                next_loud(samples, from, task->count + taps - 1, (real)limit, &peak);
            return (bty_quiet_run){from, end - taps + 1, peak};
        }
        quiet_end = from + taps;
        from = start;
    }
    return (bty_quiet_run){0};
}

/* Each sample is added to the outputs whose windows hold it, except those that it cannot change:
 * any that are NaN, and any that have had the same product from an earlier sample. */
void REAL_KERNEL(apply_non_finite)(const bty_fft_task *task) {
    const real *samples = task->samples;
    const real *taps = task->job->taps;
    const real factor = (real)task->job->infinity_factor;
    const int64_t last_tap = task->job->tap_count - 1;
    const int64_t length = task->count + last_tap;
    real *out = task->out;
    real unused = 0;
    int64_t cleared = 0;
    int64_t settled[3] = {0}; /* for -inf, +inf and NaN: the outputs that it cannot change */
    for (int64_t at = 0; (at = next_loud(samples, at, length, REAL_MAX, &unused)) < length; at++) {
        const real sample = samples[at];
        const int kind = isnan(sample) ? 2 : sample > 0;
        const int64_t first = bty_max(at - last_tap, 0);
        const int64_t end = bty_min(at + 1, task->count);
        for (cleared = bty_max(cleared, first); cleared < end; cleared++)
            out[cleared] = 0;
        int64_t begin = bty_max(settled[kind], first);
        if (factor == 0 && !isnan(sample)) {
            while (begin < end && isnan(out[begin]))
                begin++;
            for (int64_t i = begin; i < end; i++)
                out[i] += sample * taps[at - i];
        } else {
            for (; begin < end; begin++)
                out[begin] += sample * factor;
        }
        settled[kind] = begin;
    }
}
