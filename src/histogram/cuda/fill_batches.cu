// The general kernel, with each unweighted counter.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/cached.cuh"
#include "histogram/cuda/counters/packed.cuh"
#include "histogram/cuda/counters/partition.cuh"
#include "histogram/cuda/counters/shared.cuh"

namespace bty {
namespace {

template <class Counter>
__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_any(const __grid_constant__ BatchPlan plan) {
    Counter counter(plan.counting);
    count_batches(plan, counter,
                  [&](const Batch &, const uint32_t(&rows)[BATCH]) { counter.add(rows, true); });
}

} // namespace

BatchKernel batch_kernel(Counter counter) {
    switch (counter) {
    case Counter::Shared: return count_any<SharedCounter<false>>;
    case Counter::Packed: return count_any<PackedCounter>;
    case Counter::Partition: return count_any<PartitionCounter>;
    default: return count_any<CachedCounter>;
    }
}

} // namespace bty
