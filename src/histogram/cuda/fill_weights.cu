// The general kernel, with weights.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/weights.cuh"

namespace bty {
namespace {

template <class Bits>
__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_weighted(const __grid_constant__ BatchPlan plan) {
    const bty_operand &operand = plan.operands[plan.axis_count];
    WeightCounter<Bits> counter(plan.counting, bty_widened_type(operand.type));
    count_batches(plan, counter, [&](const Batch &batch, const uint32_t(&rows)[BATCH]) {
        Bits weights[BATCH];
        batch.load_widened(plan.axis_count, weights);
        counter.add(rows, weights);
    });
}

} // namespace

BatchKernel weighted_kernel(bty_type weight_type) {
    return bty_size_of(weight_type) == 8 ? count_weighted<uint64_t> : count_weighted<uint32_t>;
}

} // namespace bty
