// The general kernel, with the extremes of the values.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/extremes.cuh"

namespace bty {
namespace {

__global__ void __launch_bounds__(BATCH_THREADS, 1)
    find_extremes(const __grid_constant__ BatchPlan plan) {
    ExtremeCounter counter(plan.counting);
    count_batches(plan, counter, [&](const Batch &batch, const uint32_t(&rows)[BATCH]) {
        uint64_t keys[BATCH];
        load_elements(plan, batch, plan.places.factors[BTY_VALUE], keys);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const double value = real_of(plan.factor_types[BTY_VALUE], keys[k]);
            const bool is_skipped =
                rows[k] == plan.counting.discard || (plan.skips_nan && value != value);
            keys[k] = is_skipped ? 0 : bty_extreme_key(false, value);
        }
        counter.add(rows, keys);
    });
}

} // namespace

BatchKernel extremes_kernel() {
    return find_extremes;
}

} // namespace bty
