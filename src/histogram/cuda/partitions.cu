// The second pass for millions of cells: see counters/partition.cuh. Blocks take equal shares of
// the work, not of the groups, so one group that holds every key is still spread over the whole
// GPU.
#include "histogram/cuda/counters/partition.cuh"

namespace bty {
namespace {

constexpr int THREADS = PartitionCounter::MAX_GROUPS + 1;
constexpr uint32_t KEYS_PER_VECTOR = 8;

// In keys: fetching a segment, and flushing a group's counters.
constexpr uint32_t SEGMENT_COST = 32, GROUP_COST = 1 << 16;

// Teams of threads take a segment each. A team is as large as the group's segments keep busy.
__device__ void count_segments(const Partitions &partitions, const uint2 *segments, uint32_t count,
                               uint32_t average_keys, uint32_t *counters) {
    const int team_bits = min(bty_bit_length(average_keys / (4 * KEYS_PER_VECTOR)), 8);
    const uint32_t team = 1U << team_bits;
    const uint4 *vectors = reinterpret_cast<const uint4 *>(partitions.keys);
    const uint32_t spare = spread(1U << partitions.group_bits);
    const SharedArray array(counters, 1);
    const auto count_vector = [&](const Vector &vector, uint32_t first, uint2 segment) {
#pragma unroll
        for (uint32_t i = 0; i < KEYS_PER_VECTOR; i++)
            shared_increment(
                array[first + i - segment.x < segment.y ? spread(vector.element<2>(i)) : spare]);
    };
    for (uint32_t index = threadIdx.x >> team_bits; index < count; index += THREADS >> team_bits) {
        const uint2 segment = segments[index];
        const uint32_t end = (segment.x + segment.y + KEYS_PER_VECTOR - 1) / KEYS_PER_VECTOR;
        for (uint32_t at = segment.x / KEYS_PER_VECTOR + threadIdx.x % team; at < end;
             at += VECTORS_IN_FLIGHT * team) {
            Vector loaded[VECTORS_IN_FLIGHT];
#pragma unroll
            for (uint32_t k = 0; k < VECTORS_IN_FLIGHT; k++)
                loaded[k].bits = at + k * team < end ? __ldg(vectors + at + k * team) : uint4{};
#pragma unroll
            for (uint32_t k = 0; k < VECTORS_IN_FLIGHT; k++)
                if (at + k * team < end)
                    count_vector(loaded[k], (at + k * team) * KEYS_PER_VECTOR, segment);
        }
    }
}

struct GroupPlan {
    Partitions partitions;
    uint64_t *counts;
};

__global__ void __launch_bounds__(THREADS, 1) count_groups(const __grid_constant__ GroupPlan plan) {
    const Partitions &partitions = plan.partitions;
    const uint32_t group_cells = 1U << partitions.group_bits;
    uint32_t *cost_before = shared_words(4 * WARP);
    uint32_t *counters = cost_before + THREADS;
    set_words(counters, spread(group_cells) + 1, 0);

    const unsigned long long total =
        threadIdx.x < partitions.groups ? partitions.totals[threadIdx.x] : 0;
    const uint32_t cost =
        total ? uint32_t(total) + SEGMENT_COST * uint32_t(total >> 32) + GROUP_COST : 0;
    const uint32_t before = sum_before(cost, shared_words(0));
    cost_before[threadIdx.x] = before;
    __syncthreads();
    const uint64_t all = cost_before[partitions.groups];
    const uint32_t from = uint32_t(all * blockIdx.x / gridDim.x);
    const uint32_t to = uint32_t(all * (blockIdx.x + 1) / gridDim.x);

    for (uint32_t group = __syncthreads_count(before + cost <= from);
         group < partitions.groups && cost_before[group] < to; group++) {
        const uint32_t start = cost_before[group], end = cost_before[group + 1];
        if (start == end)
            continue;
        const uint64_t segments = partitions.totals[group] >> 32;
        const uint32_t first = uint32_t(segments * (max(from, start) - start) / (end - start));
        const uint32_t last = uint32_t(segments * (min(to, end) - start) / (end - start));
        count_segments(partitions, partitions.segments + group * partitions.tiles + first,
                       last - first, uint32_t(partitions.totals[group]) / uint32_t(segments),
                       counters);
        __syncthreads();
        for (uint32_t key = threadIdx.x; key < group_cells; key += THREADS) {
            if (const uint32_t count = counters[spread(key)]) {
                add_to(plan.counts + group * group_cells + key, count);
                counters[spread(key)] = 0;
            }
        }
        __syncthreads();
    }
}

} // namespace

cudaError_t count_partitions(const bty_context *context, const Counting &counting,
                             cudaStream_t stream) {
    const int shared_bytes =
        int(4 * (WARP + THREADS + spread(1U << counting.partitions.group_bits) + 1));
    return launch(context, count_groups, {context->cuda->multiprocessors, THREADS, shared_bytes},
                  stream, GroupPlan{counting.partitions, counting.pass.counts});
}

} // namespace bty
