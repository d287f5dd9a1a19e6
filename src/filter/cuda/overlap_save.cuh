// The steps of overlap-save. A pair is two consecutive hops of a line: one transform.
#pragma once

#include "filter/cuda/fft.cuh"
#include "filter/cuda/filter.cuh"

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
    int stretch_bits; // of the guard's marks

    // For transforms that are longer than a block can hold.
    void *points;    // of the pairs of this launch
    char *guards;    // likewise
    int pairs;       // in this launch
    int stride_bits; // of this pass
};

// Each thread of a pass has the 16 points from `first` on, 2^stride_bits apart.
struct Column {
    uint32_t part, place, first;

    __device__ Column(uint32_t thread, int stride_bits)
        : part(thread >> stride_bits), place(thread & ((1U << stride_bits) - 1)),
          first((part << stride_bits) * POINTS + place) {}
};

// Where a pair's samples are.
struct Source {
    int64_t line, begin;
    const char *plain; // null unless they can be read where they lie

    __device__ Source(const FftPlan &plan, int64_t number) : line(0), plain(nullptr) {
        const bty_filter_job &job = plan.job;
        number += plan.first_pair;
        if (job.lines.count > 1) {
            line = plan.interleaved ? number % job.lines.count : number / plan.pairs_per_line;
            number = plan.interleaved ? number / job.lines.count : number % plan.pairs_per_line;
        }
        begin = number * 2 * plan.hop;
        const bty_line_view &slice = job.signal.parts[BTY_SLICE];
        const int64_t position = job.first + begin - job.signal.parts[BTY_BEFORE].length;
        if (plan.plain && position >= 0 &&
            position + plan.hop + (1 << job.fft_bits) <= slice.length)
            plain = bty_line_at(&job.lines, &slice, line) + position * slice.stride;
    }

    __device__ int count_outputs(const FftPlan &plan, int half) const {
        return int(bty_max(bty_min(plan.job.out.length - begin - half * plan.hop, plan.hop), 0));
    }
};

// The number of samples that the windows of so many outputs hold.
__device__ inline int samples_for(const FftPlan &plan, int outputs) {
    return outputs ? outputs + int(plan.job.tap_count) - 1 : 0;
}

// Where a pair's samples and outputs are. Finding that takes divisions and registers, so it is done
// once and kept in the pair's guard.
struct alignas(16) Pair {
    char *out;
    int outputs[2];
    Source source;

    __device__ Pair(const FftPlan &plan, Source from)
        : out(bty_line_at(&plan.job.lines, &plan.job.out, from.line) +
              from.begin * plan.job.out.stride),
          outputs{from.count_outputs(plan, 0), from.count_outputs(plan, 1)}, source(from) {}

    __device__ char *output(const FftPlan &plan, int half, int place) const {
        return out + (half * plan.hop + place) * plan.job.out.stride;
    }
};

// Puts a thread's points in its own `room` of shared memory, from any signal.
template <class Real>
__device__ __noinline__ void stage_points(const FftPlan &plan, Source source, int first, int step,
                                          Complex<Real> *room, int apart) {
    const bty_filter_job &job = plan.job;
#pragma unroll 1
    for (int half = 0; half < 2; half++) {
        Real *to = half ? &room->im : &room->re;
        const int count =
            (samples_for(plan, source.count_outputs(plan, half)) - first + step - 1) / step;
        read_samples(job,
                     {source.line, job.first + source.begin + half * plan.hop + first, step, count},
                     to, 2 * apart);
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

// Loads the samples from `first` on, `step` apart.
template <class Real>
__device__ __forceinline__ void load_points(const FftPlan &plan, const Source &source,
                                            Complex<Real> (&points)[POINTS], int first, int step,
                                            Complex<Real> *room, int apart) {
    if (source.plain) {
        const Real *samples = reinterpret_cast<const Real *>(source.plain) + first;
        const Real *later = samples + plan.hop;
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = {__ldg(samples + j * step), __ldg(later + j * step)};
    } else {
        stage_points(plan, source, first, step, room, apart);
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = room[j * apart];
    }
}

// A thread's points hold 32 reals. Real k is in point k % 16, and belongs to half k / 16.
constexpr int REALS = 2 * POINTS;

template <class Points>
__device__ __forceinline__ auto &real_at(Points &points, int k) {
    return k < POINTS ? points[k].re : points[k - POINTS].im;
}

template <class Real>
__device__ __forceinline__ void scale_points(Complex<Real> (&points)[POINTS], Real scale) {
#pragma unroll
    for (int k = 0; k < REALS; k++)
        real_at(points, k) *= scale;
}

template <class Real>
__device__ __forceinline__ void store_points(const FftPlan &plan, const Pair &pair,
                                             const Complex<Real> (&points)[POINTS], int first,
                                             int step) {
    const bty_filter_job &job = plan.job;
    const Real scale = Real(job.out_scale);
    char *const start = pair.out;
    const int counts[2] = {pair.outputs[0], pair.outputs[1]};
    const auto store = [&](int64_t stride, bool exact) {
        char *out = start + first * stride;
#pragma unroll
        for (int half = 0; half < 2; half++, out += plan.hop * stride) {
            const int left = counts[half] - first;
#pragma unroll
            for (int j = 0; j < POINTS; j++) {
                Real *to = reinterpret_cast<Real *>(out + j * step * stride);
                // Adding zero makes a transform of zeros give +0, as the direct method does.
                Real value = fma(half ? points[j].im : points[j].re, scale, Real(0));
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

// A part of 2^Bits points, in the registers of a block. Between passes they change hands through
// shared memory, where a gap after every 16 keeps any pass clear of bank conflicts.
template <class Real, int Bits>
struct BlockTransform {
    static constexpr int TOP_BITS = Bits - LEVELS, THREADS = 1 << TOP_BITS;
    static constexpr int TOP_LEVELS = (Bits - 1) % LEVELS + 1;
    static constexpr int ROOM = (POINTS + 1) * THREADS;
    static constexpr int SHARED_BYTES = ROOM * sizeof(Complex<Real>);

    Complex<Real> points[POINTS];
    uint32_t thread;

    // Each transform reads its thread's index anew. Otherwise the compiler would keep the roots of
    // unity for the guard's transform, and spill registers in the first one to do so.
    __device__ BlockTransform() {
        asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    }

    __device__ static Complex<Real> *room(uint32_t thread, int stride_bits) {
        const uint32_t first = Column(thread, stride_bits).first;
        return shared_elements<Complex<Real>>() + first + first / POINTS;
    }

    // The shared memory that follows the transform's own.
    __device__ static char *spare() {
        return shared_elements<char>() + SHARED_BYTES;
    }

    __device__ static constexpr int apart(int stride_bits) {
        return (1 << stride_bits) + (1 << stride_bits) / POINTS;
    }

    // A thread writes only what it last read, so one barrier is enough.
    __device__ __forceinline__ void exchange(int from_bits, int to_bits) {
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            room(thread, from_bits)[j * apart(from_bits)] = points[j];
        if (1 << max(from_bits, to_bits) <= WARP)
            __syncwarp();
        else
            __syncthreads();
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = room(thread, to_bits)[j * apart(to_bits)];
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
            split(points, part << (TOP_BITS - bits) | Column(thread, bits).part);
        }
        auto *spectrum = static_cast<Complex<Real> *>(plan.spectrum) + (part << Bits) + thread;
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
                join(points, Column(thread, bits).place, bits);
            exchange(bits, bits == NEXT_BITS ? TOP_BITS : bits + LEVELS);
        }
        join(points, thread, TOP_BITS, TOP_LEVELS);
        return true;
    }
};

} // namespace bty
