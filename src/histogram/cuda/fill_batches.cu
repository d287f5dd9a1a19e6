// The general kernel, with each unweighted counter.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/cached.cuh"
#include "histogram/cuda/counters/packed.cuh"
#include "histogram/cuda/counters/partition.cuh"
#include "histogram/cuda/counters/shared.cuh"

namespace bty {
namespace {

template <class Counter, bool Plain = false>
__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_any(const __grid_constant__ BatchPlan plan) {
    Counter counter(plan.counting);
    count_batches<Plain>(plan, counter, [&](const Batch &, const uint32_t(&rows)[BATCH]) {
        counter.add(rows, true);
    });
}

} // namespace

// Partitioning has no registers to spare for what most fills lack.
BatchKernel batch_kernel(const BatchPlan &plan, Counter counter) {
    const bool is_plain = !plan.skips_nan && !plan.places.categories;
    switch (counter) {
    case Counter::Shared: return count_any<SharedCounter<false>>;
    case Counter::Packed: return count_any<PackedCounter>;
    case Counter::Partition:
        return is_plain ? count_any<PartitionCounter, true> : count_any<PartitionCounter>;
    default: return count_any<CachedCounter>;
    }
}

} // namespace bty
