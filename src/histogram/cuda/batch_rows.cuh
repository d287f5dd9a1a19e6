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

__device__ inline void find_rows(const BatchPlan &plan, const Batch &batch,
                                 uint32_t (&rows)[BATCH]) {
    const Counting &counting = plan.counting;
    find_cells(plan, batch, rows);
    if (plan.masked) {
        uint32_t mask[BATCH];
        batch.load<uint8_t>(plan.operand_count - 1, mask);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            rows[k] = mask[k] ? rows[k] : bty_masked_cell(counting.cells);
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
template <class Counter, class Add>
__device__ void count_batches(const BatchPlan &plan, Counter &counter, Add add) {
    for (int axis = 0; axis < plan.axis_count; axis++)
        share_lookup(plan.binners[axis]);
    count_patches(plan.counting, blockIdx.x, counter, [&](const Share &share) {
        walk_batches(plan.counting.patches, plan.operands, plan.operand_count, share,
                     [&](const Batch &batch) {
                         uint32_t rows[BATCH];
                         find_rows(plan, batch, rows);
                         add(batch, rows);
                     });
    });
}

} // namespace bty
