// The general kernel, with sums: of a factor as it is, or of one piece of a term.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/weights.cuh"

namespace bty {
namespace {

template <class Bits>
__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_weighted(const __grid_constant__ BatchPlan plan) {
    const int operand = plan.counting.pass.factor;
    WeightCounter<Bits> counter(plan.counting, bty_widened_type(plan.operands[operand].type));
    add_factor<Bits>(plan, counter);
}

// Adds the whole term of a sample that is not ordinary to the storage.
__device__ __noinline__ void add_unusual(const BatchPlan &plan, int64_t cell, uint64_t weight,
                                         uint64_t value) {
    const Pass &pass = plan.counting.pass;
    const uint64_t bits[BTY_FACTORS] = {weight, value};
    uint32_t room[BTY_TERM_ROOM];
    const bty_big term = bty_exact_term(&pass.term, plan.factor_types, bits, room);
    add_flags(pass.columns[0], cell, term.non_finite);
    for (int i = 0; i < term.count; i++) {
        const int64_t amount = term.negative ? -int64_t(term.digits[i]) : int64_t(term.digits[i]);
        if (bty_rows_take(&pass.columns[0], term.first + i, term.digits[i]))
            add_to_limb(pass.columns[0], cell, term.first + i, amount);
        else if (amount != 0)
            bty_append_stray(&pass.columns[0], {uint32_t(cell), term.first + i, amount});
    }
}

__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_pieces(const __grid_constant__ BatchPlan plan) {
    const Counting &counting = plan.counting;
    WeightCounter<uint64_t> counter(counting, BTY_F64);
    count_batches(plan, counter, [&](const Batch &batch, const uint32_t(&rows)[BATCH]) {
        uint64_t weights[BATCH] = {}, values[BATCH] = {};
        if (plan.places.factors[BTY_WEIGHT])
            load_elements(plan, batch, plan.places.factors[BTY_WEIGHT], weights);
        if (plan.places.factors[BTY_VALUE])
            load_elements(plan, batch, plan.places.factors[BTY_VALUE], values);
        if (plan.skips_nan)
            zero_nan(plan, values);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const double weight = real_of(plan.factor_types[BTY_WEIGHT], weights[k]);
            const double value = real_of(plan.factor_types[BTY_VALUE], values[k]);
            const bool is_ordinary = bty_is_ordinary(plan.ordinary[BTY_WEIGHT], weight) &&
                                     bty_is_ordinary(plan.ordinary[BTY_VALUE], value);
            if (!is_ordinary && counting.pass.piece == 0 && rows[k] != counting.discard)
                add_unusual(plan, cell_of(counting, counter.first_slice, rows[k]), weights[k],
                            values[k]);
            const double piece =
                bty_piece_of(&counting.pass.term, counting.pass.piece, weight, value);
            weights[k] = is_ordinary ? bty_f64_bits(piece) : 0;
        }
        counter.add(rows, weights);
    });
}

} // namespace

BatchKernel weighted_kernel(bty_type weight_type) {
    return bty_size_of(weight_type) == 8 ? count_weighted<uint64_t> : count_weighted<uint32_t>;
}

BatchKernel piece_kernel() {
    return count_pieces;
}

} // namespace bty
