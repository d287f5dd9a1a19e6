// Turns a batch of places into rows, for any axes, types, strides and mask.
#pragma once

#include "cuda/counters/common.cuh"
#include "cuda/slots.cuh"

namespace bty {

template <class Integers, class Floats>
__device__ void find_axis_slots(const Batch &batch, const bty_operand &operand,
                                const PlacedRule &placed, uint32_t (&slots)[BATCH]) {
    using Bits = typename Integers::bits_t;
    Bits bits[BATCH];
    batch.load_widened(operand, bits);
    if (bty_is_float(operand.type))
        find_slots<Floats>(placed.rule, lookup_of(placed), bits, 0, slots);
    else
        find_slots<Integers>(placed.rule, lookup_of(placed), bits, Bits(placed.rule.flip), slots);
}

__device__ inline void find_cells(const BatchPlan &plan, const Batch &batch,
                                  uint32_t (&cells)[BATCH]) {
    for (int axis = 0; axis < plan.axis_count; axis++) {
        uint32_t slots[BATCH];
        if (bty_size_of(plan.operands[axis].type) == 8)
            find_axis_slots<I64, F64>(batch, plan.operands[axis], plan.rules[axis], slots);
        else
            find_axis_slots<I32, F32>(batch, plan.operands[axis], plan.rules[axis], slots);
        if (plan.axis_count == 1) {
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                cells[k] = slots[k];
            return;
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            cells[k] = bty_extend_cell(axis ? cells[k] : 0, slots[k], plan.rules[axis].rule.bins);
    }
#pragma unroll
    for (uint32_t &cell : cells)
        cell = min(cell, bty_missing_cell(plan.counting.cells));
}

__device__ inline void find_rows(const BatchPlan &plan, const Batch &batch,
                                 uint32_t (&rows)[BATCH]) {
    const Counting &counting = plan.counting;
    find_cells(plan, batch, rows);
    if (plan.masked) {
        uint32_t mask[BATCH];
        batch.load<uint8_t>(plan.operands[plan.axis_count + (counting.sum_count > 0)], mask);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            rows[k] = mask[k] ? rows[k] : bty_masked_cell(counting.cells);
    }

    const bty_tiling &tiling = counting.patches.tiling;
    const uint32_t first = counting.local ? 0 : uint32_t(batch.patch.first_slice);
    if (batch.plain() && first == 0 && tiling.column_step == 0)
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
        share_lookup(plan.rules[axis]);
    count_patches(plan.counting, counter, [&](const bty_patch &patch) {
        walk_batches(plan.counting.patches, patch, [&](const Batch &batch) {
            uint32_t rows[BATCH] = {};
            find_rows(plan, batch, rows);
            add(batch, rows);
        });
    });
}

} // namespace bty
