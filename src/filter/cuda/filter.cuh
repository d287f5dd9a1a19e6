// What the filters' kernels share: reading the endless signal into shared memory.
#pragma once

#include "device/cuda/device.cuh"
#include "filter/job.h"

#include <cuda_pipeline_primitives.h>
#include <type_traits>

namespace bty {

template <class Real>
constexpr bty_type TYPE_OF = std::is_same_v<Real, float> ? BTY_F32 : BTY_F64;

template <class Element>
__device__ Element *shared_elements() {
    extern __shared__ uint4 filter_memory[];
    return reinterpret_cast<Element *>(filter_memory);
}

template <class Real>
__device__ Real real_of(bty_type type, uint64_t bits) {
    if constexpr (std::is_same_v<Real, float>)
        return bty_f32_value(type, bits);
    else
        return bty_real_value(type, bits);
}

// A thread's samples: `count` of one line, `step` apart from `index` on.
struct Samples {
    int64_t line, index;
    int step, count;
};

template <class Real>
__device__ void convert_samples(bty_type type, const char *from, int64_t stride, int count,
                                Real *to, int apart) {
    constexpr int IN_FLIGHT = 4;
    const int size = bty_size_of(type);
#pragma unroll 1
    for (; count > 0; count -= IN_FLIGHT) {
        uint64_t bits[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            __builtin_assume(__isGlobal(from));
            bits[i] = bty_load_bits(from, size);
            from += i + 1 < count ? stride : 0;
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++, to += apart)
            if (i < count)
                *to = real_of<Real>(type, bits[i]);
    }
}

// The copies are all in flight at once, and hold no registers.
template <class Real>
__device__ void start_copies(const char *from, int64_t stride, int count, Real *to, int apart) {
#pragma unroll 1
    for (int i = 0; i < count; i++, from += stride, to += apart)
        __pipeline_memcpy_async(to, from, sizeof(Real));
}

__device__ inline void finish_copies() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

// Rounds the samples into shared memory, `apart` elements from each other. They are there for this
// thread after finish_copies().
template <class Real>
__device__ __forceinline__ void read_samples(const bty_filter_job &job, Samples samples, Real *to,
                                             int apart) {
    const bty_signal &signal = job.signal;
    __builtin_assume(__isShared(to));
#pragma unroll 1
    while (samples.count > 0) {
        const bty_signal_run run = bty_run_at(&signal, samples.index);
        const int count = run.length > int64_t(samples.count - 1) * samples.step
                              ? samples.count
                              : int(uint32_t(run.length - 1) / uint32_t(samples.step) + 1);
        if (run.part == BTY_SIGNAL_PARTS) {
#pragma unroll 1
            for (int i = 0; i < count; i++)
                to[i * apart] = Real(signal.constant);
        } else {
            const bty_line_view &part = signal.parts[run.part];
            const char *from =
                bty_line_at(&job.lines, &part, samples.line) + run.position * part.stride;
            const int64_t stride = part.stride * (run.direction * samples.step);
            if (signal.type == TYPE_OF<Real>)
                start_copies(from, stride, count, to, apart);
            else
                convert_samples(signal.type, from, stride, count, to, apart);
        }
        samples.index += int64_t(count) * samples.step;
        samples.count -= count;
        to += count * apart;
    }
}

// In nanoseconds, as the back end's filter_cost().
double direct_filter_cost(const bty_context *context, const bty_filter_job *job);
bty_status filter_directly(bty_context *context, const bty_filter_job *job);

} // namespace bty
