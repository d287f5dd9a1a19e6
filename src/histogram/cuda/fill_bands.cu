// The general kernel with bands of f32, and the kernel that adds those to the storage.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/bands.cuh"

namespace bty {
namespace {

__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_in_bands(const __grid_constant__ BatchPlan plan) {
    BandCounter counter(plan.counting);
    add_factor<uint32_t>(plan, counter);
}

struct FoldPlan {
    Bands bands;
    bty_column column;
};

// A word's bits below the column's origin are zero, as they are in each of its weights.
__global__ void fold_kernel(const FoldPlan plan) {
    const Bands &bands = plan.bands;
    const int last = plan.column.shape.limbs - 1;
    const int top = bands.top_field - 150 + BTY_UNIT_BIT - 32 * plan.column.shape.origin + 1;
    for (int64_t cell = grid_index(); cell < bands.cells; cell += grid_size()) {
        int64_t *row = bty_row_at(&plan.column, cell);
        for (uint32_t band = 0; band < bands.count; band++) {
            const int64_t word = int64_t(bands.words[band * bands.cells + cell]);
            const int position = top - int((band + 1) * bands.binades.value);
            if (word == 0)
                continue;
            bty_i128 rest =
                position < 0 ? word >> -position : bty_i128(word) * (1LL << position % 32);
            int limb = max(position, 0) / 32;
            for (const int end = min(limb + 2, last); limb < end; limb++, rest >>= 32)
                row[limb] += uint32_t(rest);
            row[limb] += int64_t(rest);
        }
    }
}

} // namespace

BatchKernel band_kernel() {
    return count_in_bands;
}

cudaError_t fold_bands(const bty_context *context, const Counting &counting, cudaStream_t stream) {
    return launch(context, fold_kernel, cover(context, counting.bands.cells), stream,
                  FoldPlan{counting.bands, counting.pass.columns[0]});
}

} // namespace bty
