// Kernels that visit every cell of a storage: reading it, accumulating it, and carrying its sums.
#include "device/cuda/warp.cuh"
#include "histogram/cuda/fill.cuh"
#include "scan/job.h"

namespace bty {
namespace {

struct CarryPlan {
    bty_sums sums;
    int64_t rows;
};

__global__ void carry_kernel(const CarryPlan plan) {
    for (int64_t row = grid_index(); row < plan.rows; row += grid_size())
        bty_carry_digits(plan.sums.words + row * bty_row_words(plan.sums.window) + 1,
                         plan.sums.window.count);
}

struct ReadPlan {
    bty_reading reading;
    bty_fault_word *fault;
};

// Counts have a kernel of their own, free of the stack that rounding a sum needs.
template <bool Sums>
__global__ void read_kernel(const __grid_constant__ ReadPlan plan) {
    const bty_reading &reading = plan.reading;
    const uint32_t length = uint32_t(reading.line_length);
    const uint32_t total = uint32_t(reading.lines) * length;
    for (uint32_t i = uint32_t(grid_index()); i < total; i += uint32_t(grid_size())) {
        const int64_t cell = bty_first_cell_of(&reading, i / length) + i % length;
        if (!Sums)
            reading.out[i] = reading.counts[cell];
        else if (!bty_read_sum(&reading, cell, i))
            *plan.fault = BTY_FAULT_SUM;
    }
}

struct AccumulatePlan {
    bty_reading reading;
    uint64_t *words;
    int64_t row_words;
};

// A warp for each word of each line.
__global__ void accumulate_kernel(const __grid_constant__ AccumulatePlan plan) {
    const int64_t stride = plan.row_words, length = plan.reading.line_length;
    for (int64_t at = grid_index() / WARP; at < plan.reading.lines * stride;
         at += grid_size() / WARP) {
        const bool flags = stride > 1 && at % stride == 0;
        uint64_t *words = plan.words +
                          bty_first_cell_of(&plan.reading, uint32_t(at / stride)) * stride +
                          at % stride;
        uint64_t total = 0;
        for (int64_t i = lane_number(); i - lane_number() < length; i += WARP) {
            const uint64_t mine = i < length ? words[i * stride] : 0;
            total = bty_join_words(last_lane(total), warp_scan(mine, flags), flags);
            if (i < length)
                words[i * stride] = total;
        }
    }
}

} // namespace

bty_status carry(bty_context *context, bty_sums sums, int64_t rows) {
    const UseGpu use(context->gpu);
    return queue(context, carry_kernel, cover(context, rows), CarryPlan{sums, rows},
                 "carrying sums");
}

bty_status read(bty_context *context, const bty_reading *reading) {
    const UseGpu use(context->gpu);
    ReadPlan plan = {*reading, nullptr};
    if (reading->sums.words && reading->out_type == BTY_I64)
        BTY_TRY(find_fault_word(context, &plan.fault));
    return queue(context, reading->sums.words ? read_kernel<true> : read_kernel<false>,
                 cover(context, reading->lines * reading->line_length), plan,
                 "reading a histogram");
}

bty_status accumulate(bty_context *context, const bty_reading *reading, uint64_t *words,
                      int64_t row_words) {
    const UseGpu use(context->gpu);
    if (row_words > 1 || reading->line_length <= CELLS_PER_SCAN * reading->lines)
        return queue(context, accumulate_kernel, cover(context, reading->lines * row_words * WARP),
                     AccumulatePlan{*reading, words, row_words}, "accumulating a histogram");
    for (uint32_t line = 0; line < reading->lines; line++) {
        uint64_t *counts = words + bty_first_cell_of(reading, line);
        const bty_scan_job job = {counts, BTY_U64, reading->line_length, false, 0, 0, counts};
        BTY_TRY(bty_cuda_scan_backend.scan(context, &job));
    }
    return BTY_OK;
}

} // namespace bty

const bty_histogram_backend bty_cuda_histogram_backend = {
    bty::fill,        bty::carry,       bty::read,     bty::accumulate,
    bty::count_short, bty::write_edges, bty::find_bins};
