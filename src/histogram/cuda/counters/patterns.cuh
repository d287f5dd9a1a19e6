// What the counters of 16-bit patterns share: they apply the binner only to what they have counted.
#pragma once

#include "device/cuda/warp.cuh"
#include "histogram/cuda/counters/common.cuh"
#include "histogram/cuda/slots.cuh"

namespace bty {

__device__ inline uint32_t pattern_slot(const VectorPlan &plan, uint32_t pattern) {
    const bty_binner &binner = plan.binner.binner;
    const bty_type type = plan.rows.operand.type;
    const uint32_t bits = bty_widen(type, pattern);
    return bty_is_float(type) ? F32::slot_of(&binner, binner.lookup, bty_f32_from_bits(bits))
                              : I32::slot_of(&binner, binner.lookup, int32_t(bits));
}

__device__ inline uint64_t *slice_counts(const VectorPlan &plan, int64_t slice) {
    return plan.counting.pass.counts + slice * plan.counting.cells;
}

// Gives the last lane of each run of one slot the run's total, and the other lanes 0.
__device__ inline uint32_t merge_runs(uint32_t slot, uint32_t count) {
    const uint32_t next = __shfl_down_sync(ALL_LANES, slot, 1);
    const unsigned ends = __ballot_sync(ALL_LANES, slot != next) | 1U << (WARP - 1);
    if (ends == ALL_LANES)
        return count;
    const uint32_t running = warp_scan(count);
    const int previous_end = WARP - 1 - __clz(int(ends & lanes_before()));
    const uint32_t before = __shfl_sync(ALL_LANES, running, previous_end);
    return ends >> lane_number() & 1 ? running - (previous_end < 0 ? 0 : before) : 0;
}

// Adds take(pattern) to the storage for every pattern. The whole block calls this together. Blocks
// start at different patterns, so that their atomics do not queue.
template <class Take>
__device__ void flush_patterns(const VectorPlan &plan, int64_t slice, Take take) {
    constexpr uint32_t PATTERNS = 1 << 16;
    const uint32_t start = PATTERNS / WARP / gridDim.x * blockIdx.x * WARP;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < PATTERNS; i += blockDim.x) {
        const uint32_t pattern = (start + i) % PATTERNS;
        const uint32_t count = take(pattern);
        if (!__any_sync(ALL_LANES, count))
            continue;
        const uint32_t slot = pattern_slot(plan, pattern);
        if (const uint32_t total = merge_runs(slot, count))
            add_to(slice_counts(plan, slice) + slot, total);
    }
    __syncthreads();
}

} // namespace bty
