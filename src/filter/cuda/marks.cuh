// What the guard of filter/job.h knows about a pair: which samples are loud, and from that,
// which outputs are quiet.
//
// Each half is cut into stretches no longer than a window, and only the first and the last marked
// sample of each stretch are kept. Those settle every question, because a window that starts in a
// stretch reaches its end. A warp's points are 32 words of 32 consecutive samples, with one sample
// of each word in every lane. Transposing their flags gives each lane one whole word to work on.
#pragma once

#include "device/cuda/warp.cuh"
#include "filter/cuda/overlap_save.cuh"

#include <limits.h>

namespace bty {

// The bits of a magnitude, which are ordered like the magnitudes, with NaN above infinity.
template <class Real>
using MagnitudeBits = std::conditional_t<sizeof(Real) == 4, uint32_t, unsigned long long>;

template <class To, class From>
__device__ __forceinline__ To same_bits(From value) {
    To bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// The greater magnitude, or NaN if either is.
__device__ __forceinline__ float peak_of(float peak, float sample) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(peak) : "f"(fabsf(sample)));
    return peak;
}

__device__ __forceinline__ double peak_of(double peak, double sample) {
    return __longlong_as_double(
        max(__double_as_longlong(peak), __double_as_longlong(sample) & INT64_MAX));
}

// Bit k is set if the magnitude of real k, which is finite, exceeds `limit`.
template <class Real>
__device__ __forceinline__ uint32_t flag_loud(const Complex<Real> (&points)[POINTS], Real limit) {
    uint32_t flags = 0;
#pragma unroll
    for (int k = REALS - 1; k >= 0; k--) {
        const auto margin = same_bits<MagnitudeBits<Real>>(limit - fabs(real_at(points, k)));
        flags = __funnelshift_l(uint32_t(margin >> (8 * sizeof(Real) - 32)), flags, 1);
    }
    return flags;
}

enum NonFinite { MINUS_INFINITY, PLUS_INFINITY, NOT_A_NUMBER, NON_FINITE_KINDS };

// For a sample that is not finite.
template <class Real>
__device__ int kind_of(Real sample) {
    return isnan(sample) ? NOT_A_NUMBER : sample > 0 ? PLUS_INFINITY : MINUS_INFINITY;
}

// Replaces the samples that are not finite by zero. Returns a bit for each kind that there was.
template <class Real>
__device__ __forceinline__ uint32_t drop_non_finite(Complex<Real> (&points)[POINTS]) {
    uint32_t kinds = 0;
#pragma unroll
    for (int k = 0; k < REALS; k++) {
        Real &sample = real_at(points, k);
        kinds |= isfinite(sample) ? 0 : 1U << kind_of(sample);
        sample = isfinite(sample) ? sample : 0;
    }
    return kinds;
}

// The first and the last mark of a stretch, in a form where zeros mean that it has none.
struct alignas(8) Stretch {
    int first_below_max, past_last;
};

__host__ __device__ inline int stretches_per_half(const FftPlan &plan) {
    return 1 << (plan.job.fft_bits - plan.stretch_bits);
}

// The word of samples that this lane works on, in the warp that holds a column of points.
struct Word {
    int half, position;

    __device__ Word(const FftPlan &plan, int column, int k = lane_number())
        : half(k / POINTS),
          position(column / WARP * WARP + (k % POINTS << (plan.job.fft_bits - LEVELS))) {}

    // The word's samples from `begin` up to `end`.
    __device__ uint32_t bits_of(int begin, int end) const {
        const auto below = [&](int at) { return __funnelshift_lc(~0U, 0, max(at - position, 0)); };
        return below(end) & ~below(begin);
    }
};

// The marks of one round, and the greatest magnitude in that round's transform. It is all zeros at
// first. A function that takes a column is called by a whole warp, and its flags are for the reals
// of that column.
template <class Real>
class alignas(8) Marks {
  public:
    __host__ __device__ static int bytes(const FftPlan &plan) {
        return sizeof(Marks) + 2 * stretches_per_half(plan) * sizeof(Stretch);
    }

    __device__ Real peak() const {
        return same_bits<Real>(peak_);
    }

    __device__ void raise_peak(Real magnitude) {
        const auto bits = warp_max(same_bits<MagnitudeBits<Real>>(magnitude));
        if (lane_number() == 0 && bits > 0)
            atomicMax(&peak_, bits);
    }

    // Returns the flags of this lane's word.
    __device__ uint32_t mark(const FftPlan &plan, int column, uint32_t flags) {
        const Word word(plan, column);
        const uint32_t bits = transpose_bits(flags);
        if (bits) {
            Stretch &stretch = stretches(plan, word.half)[word.position >> plan.stretch_bits];
            atomicMax(&stretch.first_below_max, INT_MAX - (word.position + __ffs(bits) - 1));
            atomicMax(&stretch.past_last, word.position + WARP - __clz(bits));
        }
        return bits;
    }

    // Whether an output in this stretch, counted over both halves, has no mark in its window.
    __device__ bool has_quiet_output(const FftPlan &plan, const Pair &pair, int index) {
        const int half = index >= stretches_per_half(plan);
        index -= half * stretches_per_half(plan);
        const int begin = max(index << plan.stretch_bits, stretches(plan, half)[index].past_last);
        return begin < (index + 1) << plan.stretch_bits &&
               begin + int(plan.job.tap_count) <= next_mark(plan, pair, half, index);
    }

    // The outputs of a word that have no mark in their windows.
    __device__ uint32_t quiet_outputs(const FftPlan &plan, const Pair &pair, Word word) {
        const int index = word.position >> plan.stretch_bits;
        return word.bits_of(stretches(plan, word.half)[index].past_last,
                            next_mark(plan, pair, word.half, index) - int(plan.job.tap_count) + 1);
    }

    // The samples of a word that lie in such a window.
    __device__ uint32_t quiet_samples(const FftPlan &plan, const Pair &pair, Word word) {
        const int index = word.position >> plan.stretch_bits;
        const Stretch own = stretches(plan, word.half)[index];
        const int begin = past_previous_mark(plan, word.half, index);
        const int end = next_mark(plan, pair, word.half, index);
        const auto run = [&](int from, int to) {
            return to - from >= plan.job.tap_count ? word.bits_of(from, to) : 0;
        };
        return run(begin, min(INT_MAX - own.first_below_max, end)) |
               run(max(own.past_last, begin), end);
    }

  private:
    __device__ Stretch *stretches(const FftPlan &plan, int half) {
        return reinterpret_cast<Stretch *>(this + 1) + half * stretches_per_half(plan);
    }

    // These two look one window beyond the stretch, and no further than the half's samples go.
    __device__ int next_mark(const FftPlan &plan, const Pair &pair, int half, int index) {
        int end = min((++index << plan.stretch_bits) + int(plan.job.tap_count),
                      samples_for(plan, pair.outputs[half]));
        for (; index << plan.stretch_bits < end; index++)
            end = min(end, INT_MAX - stretches(plan, half)[index].first_below_max);
        return end;
    }

    __device__ int past_previous_mark(const FftPlan &plan, int half, int index) {
        int begin = max((index << plan.stretch_bits) - int(plan.job.tap_count), 0);
        for (; index << plan.stretch_bits > begin; index--)
            begin = max(begin, stretches(plan, half)[index - 1].past_last);
        return begin;
    }

    MagnitudeBits<Real> peak_;
};

// The number of the round whose marks are those of a pair's first transform.
constexpr int FIRST_ROUND = 1;

// A pair's guard. The marks of two rounds follow it in memory, and all but `pair` starts as zeros.
template <class Real>
struct alignas(16) Guard {
    Pair pair;
    int round;      // the latest in which the pair had quiet outputs
    uint32_t kinds; // a bit for each kind of NonFinite that it holds
    // In the first guard of a launch, the same for all of its pairs.
    int any_round;
    uint32_t any_kinds;

    __host__ __device__ static int bytes(const FftPlan &plan) {
        return sizeof(Guard) + 2 * Marks<Real>::bytes(plan);
    }

    __device__ Marks<Real> &marks(const FftPlan &plan, int round_number) {
        return *reinterpret_cast<Marks<Real> *>(reinterpret_cast<char *>(this + 1) +
                                                round_number % 2 * Marks<Real>::bytes(plan));
    }
};

// Replaces the samples that are not finite by zero, and notes them in the pair's guard and in the
// launch's first. Returns the greatest magnitude of the rest.
template <class Real>
__device__ __forceinline__ Real screen_points(Complex<Real> (&points)[POINTS], Guard<Real> &guard,
                                              Guard<Real> &first_guard) {
    const auto find_peak = [&] {
        Real peak = 0;
#pragma unroll
        for (int k = 0; k < REALS; k++)
            peak = peak_of(peak, real_at(points, k));
        return peak;
    };
    if (const Real peak = find_peak(); isfinite(peak))
        return peak;
    const uint32_t kinds = drop_non_finite(points);
    if (kinds & ~atomicOr(&guard.kinds, kinds))
        atomicOr(&first_guard.any_kinds, kinds);
    return find_peak();
}

// What a loud sample of a pair's first transform exceeds.
template <class Real>
__device__ Real first_limit(const FftPlan &plan, Real peak) {
    return fmax(peak * Real(plan.job.quiet_ratio), Real(bty_faint_magnitude(TYPE_OF<Real>)));
}

} // namespace bty
