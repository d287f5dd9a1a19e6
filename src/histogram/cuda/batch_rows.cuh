// Turns a batch of places into rows, for any axes, types, strides and mask.
#pragma once

#include "array/cuda/batch.cuh"
#include "histogram/cuda/counters/common.cuh"
#include "histogram/cuda/slots.cuh"

namespace bty {

template <class Bits>
__device__ void find_axis_slots(const BatchPlan &plan, const Batch &batch, int axis,
                                uint32_t (&slots)[BATCH]) {
    Bits bits[BATCH];
    batch.load_widened(axis, bits);
    find_slots(plan.operands[axis].type, plan.binners[axis].binner, lookup_of(plan.binners[axis]),
               bits, slots);
}

__device__ inline void find_cells(const BatchPlan &plan, const Batch &batch,
                                  uint32_t (&cells)[BATCH]) {
    uint32_t earlier[BATCH] = {}, missing = 1;
#pragma unroll 1
    for (int axis = 0;;) {
        if (plan.wide_operands >> axis & 1)
            find_axis_slots<uint64_t>(plan, batch, axis, cells);
        else
            find_axis_slots<uint32_t>(plan, batch, axis, cells);
        const uint32_t bins = plan.binners[axis].binner.bins;
        if (axis > 0) {
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                cells[k] = bty_extend_cell(earlier[k], missing, cells[k], bins);
        }
        if (++axis == plan.axis_count)
            return;
        missing *= bins + 2;
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            earlier[k] = cells[k];
    }
}

// The elements of any operand, as those of its widened type.
__device__ inline void load_elements(const BatchPlan &plan, const Batch &batch, int operand,
                                     uint64_t (&bits)[BATCH]) {
    if (plan.wide_operands >> operand & 1)
        return batch.load_widened(operand, bits);
    uint32_t narrow[BATCH];
    batch.load_widened(operand, narrow);
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        bits[k] = narrow[k];
}

// Such an element, as the nearest double.
__device__ inline double real_of(bty_type type, uint64_t bits) {
    switch (type) {
    case BTY_F64: return bty_f64_from_bits(bits);
    case BTY_F32: return bty_f32_from_bits(uint32_t(bits));
    case BTY_U64: return double(bits);
    default: return double(type == BTY_I32 ? int32_t(bits) : int64_t(bits));
    }
}

// Of f32 or f64.
template <class Bits>
__device__ bool is_nan(bty_type type, Bits bits) {
    return type == BTY_F64 ? uint64_t(bits) << 1 > bty_infinity_bits(BTY_F64) << 1
                           : uint32_t(bits) << 1 > uint32_t(bty_infinity_bits(BTY_F32)) << 1;
}

// A value that makes its sample missing is added as 0.
template <class Bits, int N>
__device__ void zero_nan(const BatchPlan &plan, Bits (&values)[N]) {
#pragma unroll
    for (int k = 0; k < N; k++)
        values[k] = is_nan(plan.factor_types[BTY_VALUE], values[k]) ? 0 : values[k];
}

// `Plain` promises that there are no categories, and no values that may be NaN.
template <bool Plain>
__device__ void find_rows(const BatchPlan &plan, const Batch &batch, uint32_t (&rows)[BATCH]) {
    const Counting &counting = plan.counting;
    find_cells(plan, batch, rows);
    if (!Plain && plan.skips_nan) {
        uint64_t values[BATCH];
        load_elements(plan, batch, plan.places.factors[BTY_VALUE], values);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (is_nan(plan.factor_types[BTY_VALUE], values[k]))
                rows[k] = bty_missing_cell(plan.category_cells);
    }
    if (plan.places.mask) {
        uint32_t mask[BATCH];
        batch.load<uint8_t>(plan.places.mask, mask);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            rows[k] = mask[k] ? rows[k] : bty_masked_cell(plan.category_cells);
    }
    if (!Plain && plan.places.categories) {
        uint64_t categories[BATCH];
        load_elements(plan, batch, plan.places.categories, categories);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            rows[k] = bty_cell_in_category(rows[k], categories[k], plan.category_cells,
                                           plan.category_count);
    }

    const bty_tiling &tiling = counting.patches.tiling;
    const uint32_t first = counting.local ? 0 : uint32_t(batch.share.patch.first_slice);
    if (batch.plain && first == 0 && tiling.column_step == 0)
        return;
    const uint32_t row_step = counting.local ? tiling.local_row_step : uint32_t(tiling.row_step);
    const uint32_t column_step =
        counting.local ? tiling.local_column_step : uint32_t(tiling.column_step);
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
        uint32_t row, column;
        const bool inside = batch.locate(k, row, column);
        const uint32_t slice = first + row * row_step + column * column_step;
        rows[k] = inside ? rows[k] + slice * counting.cells : counting.discard;
    }
}

// Calls add(batch, rows) for each batch of the block's patches.
template <bool Plain = false, class Counter, class Add>
__device__ void count_batches(const BatchPlan &plan, Counter &counter, Add add) {
    for (int axis = 0; axis < plan.axis_count; axis++)
        share_lookup(plan.binners[axis]);
    count_patches(plan.counting, blockIdx.x, counter, [&](const Share &share) {
        walk_batches(plan.counting.patches, plan.operands, plan.operand_count, share,
                     [&](const Batch &batch) {
                         uint32_t rows[BATCH];
                         find_rows<Plain>(plan, batch, rows);
                         add(batch, rows);
                     });
    });
}

// Gives the counter each batch's rows, with the bits of the factor that the pass adds as it is.
template <class Bits, class Counter>
__device__ void add_factor(const BatchPlan &plan, Counter &counter) {
    const int operand = plan.counting.pass.factor;
    count_batches(plan, counter, [&](const Batch &batch, const uint32_t(&rows)[BATCH]) {
        Bits weights[BATCH];
        batch.load_widened(operand, weights);
        if (plan.skips_nan && operand == plan.places.factors[BTY_VALUE])
            zero_nan(plan, weights);
        counter.add(rows, weights);
    });
}

} // namespace bty
