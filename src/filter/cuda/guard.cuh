// The rounds of the guard that filter/job.h describes, which only unusual data needs.
//
// A team of threads runs them on some pairs whose first transforms have been stored. It is one
// block with one pair, or a whole grid with the pairs of a launch. A team has:
//
//   thread(), threads(), sync()        its threads, which come in whole warps
//   pairs(), guard(slot)               its pairs
//   word(slot, index)                  room for a bit for each sample of a pair
//   load(slot, column, points)         reads a column of samples
//   transform(wanted, fill, empty)     filters the pairs for which wanted(slot) holds. It calls
//                                      fill and empty with (slot, column, points)
#pragma once

#include "filter/cuda/marks.cuh"

namespace bty {

// Calls visit(slot, column) for the points of all pairs, a warp at a time. It passes over all but
// one in 2^skipped_bits warps.
template <class Team, class Visit>
__device__ __forceinline__ void for_each_column(const FftPlan &plan, const Team &team, Visit visit,
                                                int skipped_bits = 0) {
    const int bits = plan.job.fft_bits - LEVELS - skipped_bits;
#pragma unroll 1
    for (int index = team.thread(); index < team.pairs() << bits; index += team.threads())
        visit(index >> bits,
              ((index & ((1 << bits) - 1)) / WARP << skipped_bits) * WARP + int(lane_number()));
}

template <class Real, class Team>
__device__ __forceinline__ void clear_marks(const FftPlan &plan, const Team &team, int round) {
    const int words = Marks<Real>::bytes(plan) / 8;
#pragma unroll 1
    for (int index = team.thread(); index < team.pairs() * words; index += team.threads()) {
        const int slot = team.pairs() > 1 ? index / words : 0;
        reinterpret_cast<uint64_t *>(&team.guard(slot).marks(plan, round))[index - slot * words] =
            0;
    }
    team.sync();
}

// Notes the pairs in which this round's marks leave outputs quiet, and returns whether any do. A
// transform of zeros was exact.
template <class Team>
__device__ __forceinline__ bool find_quiet_pairs(const FftPlan &plan, const Team &team, int round) {
    const int bits = plan.job.fft_bits + 1 - plan.stretch_bits;
#pragma unroll 1
    for (int index = team.thread(); index < team.pairs() << bits; index += team.threads()) {
        const int slot = index >> bits;
        auto &marks = team.guard(slot).marks(plan, round);
        if (marks.peak() > 0 &&
            marks.has_quiet_output(plan, team.guard(slot).pair, index - (slot << bits))) {
            atomicMax(&team.guard(slot).round, round);
            atomicMax(&team.guard(0).any_round, round);
        }
    }
    team.sync();
    return team.guard(0).any_round == round;
}

// Finds the next round's peaks: the greatest magnitudes in the windows that are quiet in this one.
template <class Real, class Team>
__device__ __forceinline__ void find_quiet_peaks(const FftPlan &plan, const Team &team, int round) {
    clear_marks<Real>(plan, team, round + 1);
    for_each_column(plan, team, [&](int slot, int column) {
        Guard<Real> &guard = team.guard(slot);
        if (guard.round != round)
            return;
        Complex<Real> points[POINTS];
        const uint32_t quiet =
            transpose_bits(guard.marks(plan, round)
                               .quiet_samples(plan, team.guard(slot).pair, Word(plan, column)));
        team.load(slot, column, points);
        if (guard.kinds)
            drop_non_finite(points);
        Real peak = 0;
#pragma unroll
        for (int k = 0; k < REALS; k++)
            if (quiet >> k & 1)
                peak = peak_of(peak, real_at(points, k));
        guard.marks(plan, round + 1).raise_peak(peak);
    });
    team.sync();
}

// Filters this round's quiet outputs again, and makes the next round's marks.
template <class Real, class Team>
__device__ __forceinline__ void refilter(const FftPlan &plan, const Team &team, int round) {
    const auto peak_in = [&](int slot) { return team.guard(slot).marks(plan, round + 1).peak(); };
    const auto gain_in = [&](int slot) { return Real(bty_gain_for(TYPE_OF<Real>, peak_in(slot))); };
    const auto fill = [&](int slot, int column, Complex<Real>(&points)[POINTS]) {
        const Real peak = peak_in(slot);
        team.load(slot, column, points);
        // A sample that is left out is loud, so no later round stores an output that needs it.
        if (team.guard(slot).kinds)
            drop_non_finite(points);
        team.guard(slot)
            .marks(plan, round + 1)
            .mark(plan, column, flag_loud(points, peak * Real(plan.job.quiet_ratio)));
#pragma unroll
        for (int k = 0; k < REALS; k++)
            real_at(points, k) = fabs(real_at(points, k)) <= peak ? real_at(points, k) : 0;
        scale_points(points, Real(plan.job.sample_scale) * gain_in(slot));
    };
    const auto store = [&](int slot, int column, const Complex<Real>(&points)[POINTS], Real scale,
                           Real loss) {
        const Pair &pair = team.guard(slot).pair;
        const uint32_t quiet = transpose_bits(
            team.guard(slot).marks(plan, round).quiet_outputs(plan, pair, Word(plan, column)));
        const int64_t step = plan.job.out.stride << (plan.job.fft_bits - LEVELS);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            char *out = pair.output(plan, half, column);
#pragma unroll
            for (int k = half * POINTS; k < (half + 1) * POINTS; k++, out += step)
                if (quiet >> k & 1)
                    __stcs(reinterpret_cast<Real *>(out), real_at(points, k) * scale * loss);
        }
    };
    for_each_column(plan, team, [&](int slot, int column) {
        const Complex<Real> zeros[POINTS] = {};
        if (team.guard(slot).round == round && peak_in(slot) == 0)
            store(slot, column, zeros, 0, 0);
    });
    const auto empty = [&](int slot, int column, const Complex<Real>(&points)[POINTS]) {
        store(slot, column, points, Real(plan.job.out_scale), 1 / gain_in(slot));
    };
    team.transform([&](int slot) { return peak_in(slot) > 0; }, fill, empty);
    team.sync();
}

// The sum of `sample` times the taps that meet the marked samples of an output's window. A warp
// takes the outputs of one word, and stops once all of their sums are NaN.
template <class Real, class WordAt>
__device__ Real sum_marked_products(const FftPlan &plan, WordAt word_at, int output, Real sample) {
    const int count = int(plan.job.tap_count);
    const Real *taps = static_cast<const Real *>(plan.job.taps);
    const Real factor = Real(plan.job.infinity_factor);
    const int end =
        min(output / WARP + (count + 2 * WARP - 2) / WARP, 1 << (plan.job.fft_bits - 5));
    Real sum = 0;
    for (int first = output / WARP; first < end; first += WARP) {
        const uint32_t mine = first + int(lane_number()) < end ? word_at(first + lane_number()) : 0;
        for (uint32_t lanes = __ballot_sync(ALL_LANES, mine); lanes; lanes &= lanes - 1) {
            const int lane = __ffs(lanes) - 1;
            for (uint32_t bits = __shfl_sync(ALL_LANES, mine, lane); bits; bits &= bits - 1) {
                const int tap = (first + lane) * WARP + __ffs(bits) - 1 - output;
                if (tap >= 0 && tap < count)
                    sum += sample * (factor == 0 ? taps[tap] : factor);
            }
            if (__all_sync(ALL_LANES, isnan(sum)))
                return sum;
        }
    }
    return sum;
}

// Adds the products of the samples of one kind of NonFinite to the outputs whose windows hold them.
template <class Real, class Team>
__device__ __forceinline__ void apply_non_finite(const FftPlan &plan, const Team &team, int kind) {
    const int words_per_half = 1 << (plan.job.fft_bits - 5);
    clear_marks<Real>(plan, team, 0);
    for_each_column(plan, team, [&](int slot, int column) {
        if (!(team.guard(slot).kinds >> kind & 1))
            return;
        Complex<Real> points[POINTS];
        team.load(slot, column, points);
        uint32_t flags = 0;
#pragma unroll
        for (int k = 0; k < REALS; k++)
            if (!isfinite(real_at(points, k)))
                flags |= uint32_t(kind_of(real_at(points, k)) == kind) << k;
        const Word word(plan, column);
        team.word(slot, word.half * words_per_half + word.position / WARP) =
            team.guard(slot).marks(plan, 0).mark(plan, column, flags);
    });
    team.sync();
    const Real sample = kind == NOT_A_NUMBER ? NAN : kind == PLUS_INFINITY ? INFINITY : -INFINITY;
    const Real product = sample * Real(plan.job.infinity_factor);
    // Stretches say nothing about windows that are shorter than they are.
    const bool by_stretches = plan.job.tap_count >= 1 << plan.stretch_bits;
    const bool same_products = kind == NOT_A_NUMBER || plan.job.infinity_factor != 0;
    for_each_column(plan, team, [&](int slot, int column) {
        if (!(team.guard(slot).kinds >> kind & 1))
            return;
        const Pair &pair = team.guard(slot).pair;
        const Word own(plan, column);
        const uint32_t touched =
            own.bits_of(0, pair.outputs[own.half]) &
            ~(by_stretches ? team.guard(slot).marks(plan, 0).quiet_outputs(plan, pair, own) : 0);
        for (uint32_t lanes = __ballot_sync(ALL_LANES, touched); lanes; lanes &= lanes - 1) {
            const Word word(plan, column, __ffs(lanes) - 1);
            const int output = word.position + lane_number();
            const auto word_at = [&](int index) {
                return team.word(slot, word.half * words_per_half + index);
            };
            const Real sum = by_stretches && same_products
                                 ? product
                                 : sum_marked_products(plan, word_at, output, sample);
            // A reduction does not wait for the output to be read.
            if (__shfl_sync(ALL_LANES, touched, __ffs(lanes) - 1) >> lane_number() & 1 && sum != 0)
                atomicAdd(reinterpret_cast<Real *>(pair.output(plan, word.half, output)), sum);
        }
    });
    team.sync();
}

// Finishes the pairs, given all the marks of their first transforms as those of `round`.
template <class Real, class Team>
__device__ __forceinline__ void run_guard(const FftPlan &plan, const Team &team, int round,
                                          bool may_be_quiet) {
#pragma unroll 1
    for (; may_be_quiet && find_quiet_pairs(plan, team, round); round++) {
        find_quiet_peaks<Real>(plan, team, round);
        refilter<Real>(plan, team, round);
    }
#pragma unroll 1
    for (int kind = 0; kind < NON_FINITE_KINDS; kind++)
        if (team.guard(0).any_kinds >> kind & 1)
            apply_non_finite<Real>(plan, team, kind);
}

} // namespace bty
