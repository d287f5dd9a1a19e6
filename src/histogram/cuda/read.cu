// Kernels that visit every cell of a storage: reading it, accumulating it, and carrying its sums.
#include "device/cuda/warp.cuh"
#include "histogram/cuda/fill.cuh"
#include "histogram/formulas.h"
#include "scan/job.h"

namespace bty {
namespace {

struct CarryPlan {
    bty_column column;
    int64_t rows;
};

__global__ void carry_kernel(const CarryPlan plan) {
    for (int64_t row = grid_index(); row < plan.rows; row += grid_size())
        bty_carry_digits(bty_row_at(&plan.column, row), plan.column.shape.limbs);
}

struct ReadPlan {
    bty_reading reading;
    int room;             // of each number of the formula
    uint32_t *workspaces; // of all threads; null if theirs fit their stacks
    bty_fault_word *fault;
};

// Every thread of the GPU is given the greatest stack that any kernel has.
constexpr int STACK_DIGITS = 128;
constexpr int64_t MAX_WORKSPACE_BYTES = 32 << 20;

// Words have a kernel of their own, free of the stack that rounding a sum needs.
template <bool Sums>
__global__ void read_kernel(const __grid_constant__ ReadPlan plan) {
    const bty_reading &reading = plan.reading;
    const uint32_t length = uint32_t(reading.line_length);
    const uint32_t total = uint32_t(reading.lines) * length;
    for (uint32_t i = uint32_t(grid_index()); i < total; i += uint32_t(grid_size())) {
        const int64_t cell = bty_first_cell_of(&reading, i / length) + i % length;
        if constexpr (Sums) {
            uint32_t stack[STACK_DIGITS];
            uint32_t *own =
                plan.workspaces + grid_index() * bty_numbers_in(reading.formula) * plan.room;
            if (!bty_read_sums(&reading, cell, i, plan.workspaces ? own : stack, plan.room))
                *plan.fault = BTY_FAULT_SUM;
        } else {
            bty_read_word(&reading, cell, i);
        }
    }
}

// The digits that any number of a formula can have.
int room_for(const bty_reading &reading) {
    int firsts[BTY_READ_COLUMNS], ends[BTY_READ_COLUMNS], room = 0;
    for (int i = 0; i < BTY_READ_COLUMNS; i++) {
        const bty_row_shape shape = reading.columns[i].shape;
        firsts[i] = shape.limbs ? shape.origin - BTY_UNIT_DIGIT : 0;
        ends[i] = firsts[i] + bty_room_for(shape);
        room = max(room, bty_room_for(shape));
    }
    if (reading.formula == BTY_AS_SUM)
        return room;
    if (reading.formula != BTY_AS_MEAN) {
        const auto span = [](int first, int end, int other_first, int other_end) {
            return max(end, other_end) - min(first, other_first) + 1;
        };
        constexpr int V = BTY_READ_OF, W = BTY_READ_OVER, V2 = BTY_READ_OF_SQUARED,
                      W2 = BTY_READ_OVER_SQUARED;
        room = max(span(firsts[W] + firsts[V2], ends[W] + ends[V2], 2 * firsts[V], 2 * ends[V]),
                   span(2 * firsts[W], 2 * ends[W], firsts[W2], ends[W2] + 1));
    }
    return room + BTY_RATIO_ROOM;
}

struct AccumulatePlan {
    bty_reading reading;
    bty_column column;
};

// A warp for each word of each line.
__global__ void accumulate_kernel(const __grid_constant__ AccumulatePlan plan) {
    const int64_t stride = plan.column.shape.words, length = plan.reading.line_length;
    for (int64_t at = grid_index() / WARP; at < plan.reading.lines * stride;
         at += grid_size() / WARP) {
        const bool flags = at % stride == plan.column.shape.limbs;
        uint64_t *words = reinterpret_cast<uint64_t *>(plan.column.words) +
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

bty_status carry(bty_context *context, const bty_column *column, int64_t rows) {
    const UseGpu use(context->gpu);
    return queue(context, carry_kernel, cover(context, rows), CarryPlan{*column, rows},
                 "carrying sums");
}

bty_status read(bty_context *context, const bty_reading *reading) {
    const UseGpu use(context->gpu);
    ReadPlan plan = {*reading, 0, nullptr, nullptr};
    Launch shape = cover(context, reading->lines * reading->line_length);
    if (!bty_is_of_sums(reading->formula))
        return queue(context, read_kernel<false>, shape, plan, "reading a histogram");
    if (!bty_is_float(reading->out_type))
        BTY_TRY(find_fault_word(context, &plan.fault));
    plan.room = room_for(*reading);
    const int digits = bty_numbers_in(reading->formula) * plan.room;
    Scratch scratch(context);
    if (digits > STACK_DIGITS) {
        const int64_t block_bytes = int64_t(sizeof(uint32_t)) * digits * shape.threads;
        shape.blocks = int(bty_min(shape.blocks, MAX_WORKSPACE_BYTES / block_bytes));
        BTY_TRY(scratch.reserve(size_t(block_bytes * shape.blocks)));
        plan.workspaces = reinterpret_cast<uint32_t *>(scratch.data());
    }
    return queue(context, read_kernel<true>, shape, plan, "reading a histogram");
}

bty_status accumulate(bty_context *context, const bty_reading *reading, const bty_column *column) {
    const UseGpu use(context->gpu);
    const int64_t row_words = column->shape.words;
    if (reading->formula != BTY_AS_COUNT || reading->line_length <= CELLS_PER_SCAN * reading->lines)
        return queue(context, accumulate_kernel, cover(context, reading->lines * row_words * WARP),
                     AccumulatePlan{*reading, *column}, "accumulating a histogram");
    for (uint32_t line = 0; line < reading->lines; line++) {
        auto *counts =
            reinterpret_cast<uint64_t *>(column->words + bty_first_cell_of(reading, line));
        const bty_scan_job job = {counts, BTY_U64, reading->line_length, false, 0, 0, counts};
        BTY_TRY(bty_cuda_scan_backend.scan(context, &job));
    }
    return BTY_OK;
}

} // namespace bty

const bty_histogram_backend bty_cuda_histogram_backend = {
    bty::fill,        bty::read,        bty::accumulate, bty::carry,
    bty::count_short, bty::write_edges, bty::find_bins};
