/* Overlap-save. A transform splits its polynomial depth first, as filter/cpu/kernels.h describes,
 * until a group of four vectors is left. The last levels, the product and the first steps back are
 * done on that in registers. The spectrum is never put in order, and a part is finished while it is
 * still in the cache. */
#include "filter/cpu/kernels/real.h"

enum { GROUP = 4 };

typedef struct points {
    vector re, im;
} points;

typedef struct transform {
    const points *lane_roots;
    const real (*roots)[2];
    const points *spectrum; /* null to stop at the spectrum */
    /* The outputs and the next samples, which arrive in the cache meanwhile. */
    uintptr_t upcoming[2];
    size_t upcoming_bytes;
} transform;

BTY_INLINE points times_conjugate(points a, points b) {
    return (points){add_product(a.re, b.re, a.im * b.im), add_product(a.im, b.re, -(a.re * b.im))};
}

/* Sets a and b to a + cb and a - cb, where c is `root`, times -i for an odd part. */
BTY_INLINE void split(points *a, points *b, points root, bool odd) {
    const points c = odd ? (points){root.im, -root.re} : root;
    const points sum = {add_product(-b->im, c.im, add_product(b->re, c.re, a->re)),
                        add_product(b->im, c.re, add_product(b->re, c.im, a->im))};
    *b = (points){add_product(a->re, repeated(2), -sum.re),
                  add_product(a->im, repeated(2), -sum.im)};
    *a = sum;
}

/* Undoes that, and doubles both. */
BTY_INLINE void join(points *a, points *b, points root, bool odd) {
    const points difference =
        odd ? (points){b->im - a->im, a->re - b->re} : (points){a->re - b->re, a->im - b->im};
    *a = (points){a->re + b->re, a->im + b->im};
    *b = times_conjugate(difference, root);
}

BTY_INLINE points root_of(const transform *plan, int64_t part) {
    return (points){repeated(plan->roots[part][0]), repeated(plan->roots[part][1])};
}

/* Two levels on a group, with the roots of its part and of that part's first half. */
BTY_INLINE void two_levels(points p[GROUP], points outer, points inner, bool forward) {
    if (forward) {
        split(&p[0], &p[2], outer, false);
        split(&p[1], &p[3], outer, false);
        split(&p[0], &p[1], inner, false);
        split(&p[2], &p[3], inner, true);
    } else {
        join(&p[0], &p[1], inner, false);
        join(&p[2], &p[3], inner, true);
        join(&p[0], &p[2], outer, false);
        join(&p[1], &p[3], outer, false);
    }
}

/* Of two vectors, swaps the off-diagonal blocks of `width` lanes. */
BTY_INLINE void swap_blocks(vector *upper, vector *lower, int width) {
    bit_vector for_upper;
    bit_vector for_lower;
    UNROLLED for (int i = 0; i < LANES; i++) {
        for_upper[i] = i & width ? LANES + i - width : i;
        for_lower[i] = i & width ? LANES + i : i + width;
    }
    const vector a = *upper;
    const vector b = *lower;
#ifdef __clang__
    UNROLLED for (int i = 0; i < LANES; i++) {
        (*upper)[i] = (for_upper[i] < LANES ? a : b)[for_upper[i] % LANES];
        (*lower)[i] = (for_lower[i] < LANES ? a : b)[for_lower[i] % LANES];
    }
#else
    *upper = __builtin_shuffle(a, b, for_upper);
    *lower = __builtin_shuffle(a, b, for_lower);
#endif
}

/* Points that were `width` lanes apart are now `apart` vectors apart, and the other way round. */
BTY_INLINE void swap_roles(points p[GROUP], int apart, int width) {
    UNROLLED for (int pair = 0; pair < 2; pair++) {
        const int i = apart == 1 ? 2 * pair : pair;
        swap_blocks(&p[i].re, &p[i + apart].re, width);
        swap_blocks(&p[i].im, &p[i + apart].im, width);
    }
}

/* The levels within blocks of `width` lanes: two of them, or one if only that is left. */
BTY_INLINE void lane_levels(points p[GROUP], int width, points inner, bool forward) {
    if (width < 2)
        return;
    if (forward)
        swap_roles(p, 2, width / 2);
    if (width == 2) {
        (forward ? split : join)(&p[0], &p[2], inner, false);
        (forward ? split : join)(&p[1], &p[3], inner, true);
    } else {
        const points outer = {add_product(inner.re, inner.re, -(inner.im * inner.im)),
                              (inner.re + inner.re) * inner.im};
        if (forward)
            swap_roles(p, 1, width / 4);
        two_levels(p, outer, inner, forward);
        if (!forward)
            swap_roles(p, 1, width / 4);
    }
    if (!forward)
        swap_roles(p, 2, width / 2);
}

BTY_INLINE void filter_group(const transform *plan, points *group, int64_t part) {
    enum { STEPS = LANES > 4 ? 2 : 1 };
    const points *roots = plan->lane_roots + part * STEPS;
    points p[GROUP] = {group[0], group[1], group[2], group[3]};
    for (int i = 0; i < 2 && (size_t)part * sizeof p < plan->upcoming_bytes; i++)
        prefetch_far(plan->upcoming[i] + (uintptr_t)part * sizeof p, sizeof p);
    two_levels(p, root_of(plan, part), root_of(plan, 2 * part), true);
    lane_levels(p, LANES, roots[0], true);
    lane_levels(p, LANES / 4, roots[STEPS - 1], true);
    if (plan->spectrum) {
        UNROLLED for (int i = 0; i < GROUP; i++) p[i] =
            times_conjugate(p[i], plan->spectrum[part * GROUP + i]);
        lane_levels(p, LANES / 4, roots[STEPS - 1], false);
        lane_levels(p, LANES, roots[0], false);
        two_levels(p, root_of(plan, part), root_of(plan, 2 * part), false);
    }
    UNROLLED for (int i = 0; i < GROUP; i++) group[i] = p[i];
}

/* Splits a part of `length` vectors in two or four, or undoes that. */
BTY_INLINE void pass(const transform *plan, points *data, int64_t length, int64_t part, int ways,
                     bool forward) {
    const points outer = root_of(plan, part);
    const points inner = root_of(plan, 2 * part);
    const int64_t apart = length / ways;
    for (points *at = data; ways == 2 && at < data + apart; at++)
        (forward ? split : join)(at, at + apart, outer, false);
    for (points *at = data; ways == GROUP && at < data + apart; at++) {
        points p[GROUP] = {at[0], at[apart], at[2 * apart], at[3 * apart]};
        two_levels(p, outer, inner, forward);
        UNROLLED for (int i = 0; i < GROUP; i++) at[i * apart] = p[i];
    }
}

static void filter_part(const transform *plan, points *data, int64_t length, int64_t part) {
    const int ways = length == 2 * GROUP * GROUP ? 2 : GROUP;
    pass(plan, data, length, part, ways, true);
    for (int i = 0; length == GROUP * GROUP && i < GROUP; i++)
        filter_group(plan, data + i * GROUP, part * GROUP + i);
    for (int i = 0; length > GROUP * GROUP && i < ways; i++)
        filter_part(plan, data + i * (length / ways), length / ways, part * ways + i);
    if (plan->spectrum)
        pass(plan, data, length, part, ways, false);
}

static void run_transform(const bty_filter_job *job, const void *roots, transform plan,
                          points *data) {
    const int64_t length = INT64_C(1) << job->fft_bits;
    plan.lane_roots = roots;
    plan.roots = (const real(*)[2])((const real *)roots + length);
    filter_part(&plan, data, length / LANES, 0);
}

/* Vector `index` of `count` reals that zeros follow. */
BTY_INLINE vector padded(const real *reals, int64_t count, int64_t index) {
    if ((index + 1) * LANES <= count)
        return load(reals + index * LANES);
    vector values = {0};
    for (int64_t at = index * LANES; at < count; at++)
        values[at % LANES] = reals[at];
    return values;
}

void REAL_KERNEL(transform_taps)(const bty_filter_job *job, const void *taps, const void *roots,
                                 void *spectrum) {
    points *data = spectrum;
    for (int64_t i = 0; i < (INT64_C(1) << job->fft_bits) / LANES; i++)
        data[i] = (points){.re = padded(taps, job->tap_count, i)};
    run_transform(job, roots, (transform){0}, data);
}

static real gain_of(const bty_fft_task *task) {
    return task->ceiling > 0 ? (real)bty_gain_for(task->job->type, task->ceiling) : 1;
}

/* A half is the real or the imaginary parts of the points: every other vector. This fills one with
 * `count` samples and then zeros, and adds them to the summary. Samples above the task's ceiling
 * are left out. So are those that are not finite if `careful`, and otherwise they spoil the
 * half. */
BTY_INLINE void fill_half(const bty_fft_task *task, bool careful, const real *samples,
                          int64_t count, vector *half, bty_sample_summary *summary) {
    const bty_limbs limbs = task->job->sample_limbs;
    const int64_t vectors = (INT64_C(1) << task->job->fft_bits) / LANES;
    const real scale = (real)task->job->sample_scale * gain_of(task);
    const real ceiling = task->ceiling > 0 ? (real)task->ceiling : REAL_MAX;
    const int64_t whole_vectors = limbs.count > 1 ? 0 : count / LANES;
    vector sum = {0};
    vector peak = {0};
    for (int64_t i = 0; i < vectors; i++) {
        vector values = i < whole_vectors ? load(samples + i * LANES) : padded(samples, count, i);
        for (int lane = 0; i >= whole_vectors && limbs.count > 1 && lane < LANES; lane++)
            values[lane] = (real)bty_limb_of(values[lane], limbs, task->sample_limb);
        if (careful)
            values = (vector)((bit_vector)values & (bit_vector)(magnitudes(values) <= ceiling));
        peak = greater(magnitudes(values), peak);
        sum += half[2 * i] = values * scale;
    }
    real total = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) total += sum[lane];
    if (isfinite(total))
        summary->peak = fmax(summary->peak, greatest_lane(peak));
    else
        summary->all_finite = false;
}

/* Stores the half's outputs from `begin` up to `end`. */
static void empty_half(const bty_fft_task *task, const vector *half, real *out, int64_t begin,
                       int64_t end) {
    const bty_filter_job *job = task->job;
    const real scale = (real)job->out_scale;
    const bool exact = job->exact;
    const bool adds = task->sample_limb + task->tap_limb > 0;
    /* Adding and subtracting this rounds to a whole number. */
    const real rounder = (real)0x1.8p52;
    const real unit = (real)(bty_limb_unit(job->sample_limbs, task->sample_limb) *
                             bty_limb_unit(job->tap_limbs, task->tap_limb)) /
                      gain_of(task);
    for (int64_t i = begin / LANES; begin < end; begin = ++i * LANES) {
        vector values = half[2 * i] * scale;
        if (exact)
            values = values + rounder - rounder;
        values *= unit;
        if (adds)
            values += padded(out, end, i);
        const int64_t count = bty_min(end, (i + 1) * LANES) - begin;
        if (count == LANES)
            store(out + begin, values, false);
        else
            memcpy(out + begin, (real *)&values + begin % LANES, (size_t)count * sizeof *out);
    }
}

void REAL_KERNEL(store_outputs)(const bty_fft_task *task, int64_t begin, int64_t end) {
    const int64_t hop = bty_min(task->count, bty_fft_hop(task->job));
    empty_half(task, task->room, task->out, begin, bty_min(end, hop));
    empty_half(task, (vector *)task->room + 1, (real *)task->out + hop, bty_max(begin - hop, 0),
               end - hop);
}

bty_sample_summary REAL_KERNEL(overlap_save)(const bty_fft_task *task) {
    const bty_filter_job *job = task->job;
    const char *spectra = job->spectra;
    const int64_t hop = bty_min(task->count, bty_fft_hop(job));
    const int64_t outputs[2] = {hop, task->count - hop};
    bty_sample_summary summary = {.all_finite = true};
    for (int half = 0; half < 2; half++) {
        const real *samples = (const real *)task->samples + half * hop;
        const int64_t count = outputs[half] ? outputs[half] + job->tap_count - 1 : 0;
        if (task->ceiling == 0 && summary.all_finite)
            fill_half(task, false, samples, count, (vector *)task->room + half, &summary);
        if (task->ceiling > 0 || !summary.all_finite)
            fill_half(task, true, samples, count, (vector *)task->room + half, &summary);
    }
    const bool prefetches = bty_spectrum_bytes(job) <= BTY_L2_BYTES && task->ceiling == 0;
    const transform plan = {
        .spectrum = (const points *)(spectra + task->tap_limb * bty_spectrum_bytes(job)),
        .upcoming = {(uintptr_t)task->out, task->upcoming},
        .upcoming_bytes = prefetches ? (size_t)task->count * sizeof(real) : 0};
    run_transform(job, spectra + job->tap_limbs.count * bty_spectrum_bytes(job), plan, task->room);
    return summary;
}
