// The steps of overlap-save. A pair is two consecutive hops of a line: one transform.
#pragma once

#include "cuda/fft.cuh"
#include "cuda/filter.cuh"

namespace bty {

struct FftPlan {
    bty_filter_job job;
    int64_t hop, pairs_per_line, first_pair;
    bool interleaved;     // neighbouring blocks then take neighbouring lines, which share sectors
    bool plain;           // the slice's lines are contiguous, and need no rounding or cutting
    bool making_spectrum; // the signal is the taps, and their transform goes to `spectrum`
    void *spectrum;
    int sample_limb;
    bool adds;        // to the outputs of earlier limbs
    double limb_unit; // of the outputs

    // For transforms that are longer than a block can hold.
    void *points;    // of the pairs of this launch
    int *last_bad;   // in each chunk of each half: the last sample that is not finite, or -1
    int stride_bits; // of this pass
};

// Each thread of a pass has the 16 points from `first` on, 2^stride_bits apart.
struct Column {
    uint32_t part, place, first;

    __device__ Column(uint32_t thread, int stride_bits)
        : part(thread >> stride_bits), place(thread & ((1U << stride_bits) - 1)),
          first((part << stride_bits) * POINTS + place) {}
};

struct Pair {
    int64_t line, begin;

    __device__ Pair(const FftPlan &plan, int64_t number) : line(0) {
        number += plan.first_pair;
        if (const int64_t lines = plan.job.lines; lines > 1) {
            line = plan.interleaved ? number % lines : number / plan.pairs_per_line;
            number = plan.interleaved ? number / lines : number % plan.pairs_per_line;
        }
        begin = number * 2 * plan.hop;
    }

    __device__ int outputs(const FftPlan &plan, int half) const {
        return int(bty_max(bty_min(plan.job.out.length - begin - half * plan.hop, plan.hop), 0));
    }

    __device__ int64_t sample_index(const FftPlan &plan, int half, int place) const {
        return plan.job.first + begin + half * plan.hop + place;
    }

    __device__ char *output(const FftPlan &plan, int half, int place) const {
        const bty_lines &out = plan.job.out;
        return bty_line_at(&plan.job, &out, line) + (begin + half * plan.hop + place) * out.stride;
    }
};

// Where a pair's outputs go. It is found before the points take up the registers.
struct alignas(16) Target {
    char *out;
    int counts[2];

    __device__ Target(const FftPlan &plan, Pair pair)
        : out(pair.output(plan, 0, 0)), counts{pair.outputs(plan, 0), pair.outputs(plan, 1)} {}
};

// Puts a thread's points in its own `room` of shared memory, from any signal.
template <class Real>
__device__ __noinline__ void stage_points(const FftPlan &plan, Pair pair, int first, int step,
                                          Complex<Real> *room, int apart) {
    const bty_filter_job &job = plan.job;
#pragma unroll 1
    for (int half = 0; half < 2; half++) {
        Real *to = half ? &room->im : &room->re;
        const int outputs = pair.outputs(plan, half);
        const int wanted = outputs ? outputs + int(job.tap_count) - 1 : 0;
        const int count = (wanted - first + step - 1) / step;
        read_samples(job, {pair.line, pair.sample_index(plan, half, first), step, count}, to,
                     2 * apart);
#pragma unroll 1
        for (int j = count; j < POINTS; j++)
            to[2 * j * apart] = 0;
    }
    finish_copies();
#pragma unroll 1
    for (int j = 0; sizeof(Real) == 8 && job.sample_limbs.count > 1 && j < 2 * POINTS; j++) {
        Real &sample = j % 2 ? room[j / 2 * apart].im : room[j / 2 * apart].re;
        sample = Real(bty_limb_of(sample, job.sample_limbs, plan.sample_limb));
    }
}

// Loads and scales the samples from `first` on, `step` apart. Those that are not finite become
// zero, after a call of on_bad(half, sample).
template <class Real, class OnBad>
__device__ __forceinline__ void load_points(const FftPlan &plan, Pair pair,
                                            Complex<Real> (&points)[POINTS], int first, int step,
                                            Complex<Real> *room, int apart, OnBad on_bad) {
    const bty_filter_job &job = plan.job;
    const bty_lines &slice = job.signal.parts[BTY_SLICE];
    const int64_t position = pair.sample_index(plan, 0, 0) - job.signal.parts[BTY_BEFORE].length;
    if (plan.plain && position >= 0 && position + plan.hop + step * POINTS <= slice.length) {
        const Real *samples =
            reinterpret_cast<const Real *>(bty_line_at(&job, &slice, pair.line)) + position + first;
        const Real *later = samples + plan.hop;
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = {__ldg(samples + j * step), __ldg(later + j * step)};
    } else {
        stage_points(plan, pair, first, step, room, apart);
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = room[j * apart];
    }
    const Real scale = Real(job.sample_scale);
    Real sum = 0;
#pragma unroll
    for (int j = 0; j < POINTS; j++) {
        points[j] = {points[j].re * scale, points[j].im * scale};
        sum += points[j].re + points[j].im;
    }
    if (isfinite(sum) || plan.making_spectrum)
        return;
#pragma unroll
    for (int j = 0; j < 2 * POINTS; j++) {
        Real &sample = j % 2 ? points[j / 2].im : points[j / 2].re;
        if (!isfinite(sample)) {
            on_bad(j % 2, first + j / 2 * step);
            sample = 0;
        }
    }
}

template <class Real>
__device__ __forceinline__ void store_points(const FftPlan &plan, Target target,
                                             const Complex<Real> (&points)[POINTS], int first,
                                             int step) {
    const bty_filter_job &job = plan.job;
    const Real scale = Real(job.out_scale);
    const auto store = [&](int64_t stride, bool exact) {
        char *out = target.out + first * stride;
#pragma unroll
        for (int half = 0; half < 2; half++, out += plan.hop * stride) {
            const int left = target.counts[half] - first;
#pragma unroll
            for (int j = 0; j < POINTS; j++) {
                Real *to = reinterpret_cast<Real *>(out + j * step * stride);
                Real value = (half ? points[j].im : points[j].re) * scale;
                if (exact)
                    value = rint(value) * Real(plan.limb_unit) +
                            (plan.adds && j * step < left ? *to : 0);
                if (j * step < left)
                    __stcs(to, value);
            }
        }
    };
    const bool exact = sizeof(Real) == 8 && job.exact;
    if (job.out.stride == sizeof(Real) && !exact)
        store(sizeof(Real), false);
    else
        store(job.out.stride, exact);
}

// The block makes NaN of each output of a half from `begin` to `end` whose window holds a sample
// that is not finite. It reads the samples from `from` on, and `last_bad` stands for the earlier
// ones. It needs shared memory for a Real per thread and an int per warp.
template <class Real>
__device__ __noinline__ void spoil(const FftPlan &plan, Pair pair, int half, int begin, int end,
                                   int from, int last_bad) {
    const int taps = int(plan.job.tap_count);
    const int lane = threadIdx.x % WARP;
    Real *mine = shared_elements<Real>() + threadIdx.x;
    int *warps_last = reinterpret_cast<int *>(shared_elements<Real>() + blockDim.x);
    end = min(end, pair.outputs(plan, half));
    for (; begin < end && from < end + taps - 1; from += blockDim.x) {
        const int sample = from + threadIdx.x;
        read_samples(plan.job, {pair.line, pair.sample_index(plan, half, sample), 1, 1}, mine, 1);
        finish_copies();
        const uint32_t bad = __ballot_sync(ALL_LANES, !isfinite(*mine));
        const auto last_of = [&](uint32_t lanes) {
            return lanes ? sample - lane + 31 - __clz(lanes) : -1;
        };
        if (lane == 0)
            warps_last[threadIdx.x / WARP] = last_of(bad);
        __syncthreads();
        int latest = max(last_bad, last_of(bad & ALL_LANES >> (31 - lane)));
        for (uint32_t warp = 0; warp < blockDim.x / WARP; warp++) {
            last_bad = max(last_bad, warps_last[warp]);
            latest = warp < threadIdx.x / WARP ? max(latest, last_bad) : latest;
        }
        const int completed = sample - taps + 1;
        if (completed >= begin && completed < end && latest >= completed)
            *reinterpret_cast<Real *>(pair.output(plan, half, completed)) = NAN;
        __syncthreads();
    }
}

// A part of 2^Bits points, in the registers of a block. Between passes they change hands through
// shared memory, where a gap after every 16 keeps any pass clear of bank conflicts.
template <class Real, int Bits>
struct BlockTransform {
    static constexpr int TOP_BITS = Bits - LEVELS, THREADS = 1 << TOP_BITS;
    static constexpr int TOP_LEVELS = (Bits - 1) % LEVELS + 1;
    static constexpr int ROOM = (POINTS + 1) * THREADS;
    static constexpr int SHARED_BYTES = ROOM * sizeof(Complex<Real>) + sizeof(Target);

    Complex<Real> points[POINTS];

    __device__ static Complex<Real> *room(int stride_bits) {
        const uint32_t first = Column(threadIdx.x, stride_bits).first;
        return shared_elements<Complex<Real>>() + first + first / POINTS;
    }

    __device__ static Target &target() {
        return *reinterpret_cast<Target *>(shared_elements<Complex<Real>>() + ROOM);
    }

    __device__ static constexpr int apart(int stride_bits) {
        return (1 << stride_bits) + (1 << stride_bits) / POINTS;
    }

    // A thread writes only what it last read, so one barrier is enough.
    __device__ __forceinline__ void exchange(int from_bits, int to_bits) {
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            room(from_bits)[j * apart(from_bits)] = points[j];
        if (1 << max(from_bits, to_bits) <= WARP)
            __syncwarp();
        else
            __syncthreads();
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = room(to_bits)[j * apart(to_bits)];
    }

    // Takes the points THREADS apart, and leaves the filtered ones so, or else returns false.
    // `Whole` promises that the part is the whole transform.
    template <bool Whole>
    __device__ __forceinline__ bool filter(const FftPlan &plan, uint32_t part) {
        constexpr int NEXT_BITS = TOP_BITS - TOP_LEVELS;
        split<Whole>(points, part, TOP_LEVELS);
#pragma unroll
        for (int bits = NEXT_BITS; bits >= 0; bits -= LEVELS) {
            exchange(bits == NEXT_BITS ? TOP_BITS : bits + LEVELS, bits);
            split(points, part << (TOP_BITS - bits) | Column(threadIdx.x, bits).part);
        }
        auto *spectrum = static_cast<Complex<Real> *>(plan.spectrum) + (part << Bits) + threadIdx.x;
        if (plan.making_spectrum) {
#pragma unroll
            for (int j = 0; j < POINTS; j++)
                spectrum[j * THREADS] = conjugate(points[j]);
            return false;
        }
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = points[j] * spectrum[j * THREADS];
#pragma unroll
        for (int bits = 0; bits <= NEXT_BITS; bits += LEVELS) {
            if (bits == 0)
                join<true>(points, 0, 0);
            else
                join(points, Column(threadIdx.x, bits).place, bits);
            exchange(bits, bits == NEXT_BITS ? TOP_BITS : bits + LEVELS);
        }
        join(points, threadIdx.x, TOP_BITS, TOP_LEVELS);
        return true;
    }
};

} // namespace bty
