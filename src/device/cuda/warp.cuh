// Sums and exchanges across the lanes of a warp. All 32 call these together.
#pragma once

#include "base/sums.h"
#include "device/cuda/device.cuh"

namespace bty {

__device__ inline uint32_t lane_number() {
    return threadIdx.x % WARP;
}

__device__ inline uint32_t lanes_before() {
    return (1U << lane_number()) - 1;
}

// This lane's number joined with those of the lanes before it. See bty_join_words() for `flags`.
template <class Word>
__device__ Word warp_scan(Word mine, bool flags = false) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        const Word other = __shfl_up_sync(ALL_LANES, mine, distance);
        mine = lane_number() >= distance ? Word(bty_join_words(mine, other, flags)) : mine;
    }
    return mine;
}

template <class Word>
__device__ Word last_lane(Word mine) {
    return __shfl_sync(ALL_LANES, mine, WARP - 1);
}

__device__ inline uint64_t warp_sum(uint64_t mine) {
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        mine += __shfl_xor_sync(ALL_LANES, mine, distance);
    return mine;
}

__device__ inline uint32_t warp_max(uint32_t mine) {
    return __reduce_max_sync(ALL_LANES, mine);
}

__device__ inline unsigned long long warp_max(unsigned long long mine) {
    const unsigned long long high = warp_max(uint32_t(mine >> 32));
    return high << 32 | warp_max(mine >> 32 == high ? uint32_t(mine) : 0);
}

// Bit k of lane j becomes bit j of lane k.
__device__ inline uint32_t transpose_bits(uint32_t mine) {
#pragma unroll
    for (uint32_t distance = WARP / 2, low = 0xffff; distance > 0;
         distance /= 2, low ^= low << distance) {
        const bool upper = lane_number() & distance;
        const uint32_t other = __shfl_xor_sync(ALL_LANES, mine, distance);
        const uint32_t turned = __funnelshift_l(other, other, upper ? WARP - distance : distance);
        const uint32_t kept = upper ? ~low : low;
        mine = (mine & kept) | (turned & ~kept);
    }
    return mine;
}

} // namespace bty
