// The kernel for many 16-bit samples, which counts their 65,536 bit patterns and applies the binner
// to those afterwards.
//
// So many 32-bit counters do not fit one block's shared memory, so blocks come in pairs, and a
// probe of the data chooses how a pair works. Usually each block has 16-bit packed counters for all
// patterns, and reads every other trip. Those serialise on skewed data. There each block has 32-bit
// split counters for half of the patterns, and both read every sample.
#include "device/cuda/warp.cuh"
#include "histogram/cuda/counters/packed_patterns.cuh"
#include "histogram/cuda/counters/split.cuh"

#if __CUDA_ARCH__ >= 900
#define IN_PAIRS __cluster_dims__(2, 1, 1)
#else
#define IN_PAIRS
#endif

namespace bty {
namespace {

// Whether lanes tend to share patterns, on which packed counters queue. Each warp tries a trip's
// worth at its own place in the patch. Both blocks of a pair get the same answer.
__device__ bool is_crowded(const VectorPlan &plan, const bty_patch &patch) {
    const Patches &patches = plan.counting.patches;
    const uint32_t places = patches.places(patch), warps = blockDim.x / WARP;
    const uint32_t stride = (places - min(places, patches.trip)) / warps;
    uint32_t crowds = 0;
    const auto try_vector = [&](const Vector &vector, bool, bool) {
        const uint32_t alike = __popc(__match_any_sync(ALL_LANES, vector.element<2>(0)));
        crowds += __reduce_max_sync(ALL_LANES, vector.valid & 1 ? alike : 0);
    };
    walk_vectors<2, false>(patches, plan.rows, {patch, threadIdx.x / WARP * stride, places},
                           try_vector);
    return __syncthreads_count(lane_number() < crowds) >= int(MIN_CROWDS * warps);
}

__device__ void count_in_turns(const VectorPlan &plan) {
    PackedPatternCounter counter(plan);
    const auto count = [&](const Vector &vector, bool, bool) { counter.add(vector); };
    count_patches(plan.counting, blockIdx.x / 2, counter, [&](const Share &share) {
        const Share turns = {share.patch, share.start + blockIdx.x % 2 * share.step,
                             2 * share.step};
        walk_vectors<2>(plan.counting.patches, plan.rows, turns, count);
    });
}

__device__ void meet_partner() {
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
#endif
}

// The block that reads a vector second finds it in the L2 cache. Where the GPU has clusters, the
// two wait for each other now and then, so that neither runs too far ahead for that.
__device__ void count_split(const VectorPlan &plan) {
    SplitCounter counter(plan, blockIdx.x % 2);
    uint32_t trips = 0;
    const auto count = [&](const Vector &vector, bool plain, bool leads) {
        if (leads && ++trips % TRIPS_PER_MEETING == 0)
            meet_partner();
        counter.add(vector, plain);
    };
    count_patches(plan.counting, blockIdx.x / 2, counter, [&](const Share &share) {
        walk_vectors<2, false>(plan.counting.patches, plan.rows, share, count);
    });
}

__global__ void IN_PAIRS __launch_bounds__(RESIDENT_THREADS, 1)
    count_patterns(const __grid_constant__ VectorPlan plan) {
    const Patches &patches = plan.counting.patches;
    if (is_crowded(plan, patches.share_at(patches.first_part(blockIdx.x / 2)).patch))
        count_split(plan);
    else
        count_in_turns(plan);
}

} // namespace

VectorKernel pattern_kernel() {
    return count_patterns;
}

} // namespace bty
