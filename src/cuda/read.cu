// Kernels that visit every cell of a tally: reading it, and propagating its carries.
#include "cuda/device.cuh"

namespace bty {
namespace {

constexpr int THREADS = 256;

Launch cover(const bty_context *context, int64_t items) {
    const int most_blocks = context->cuda->multiprocessors * 8;
    return {int(bty_min(bty_divide_up(items, THREADS), most_blocks)), THREADS, 0};
}

struct CarryPlan {
    bty_sums sums;
    int64_t rows;
};

__global__ void carry_kernel(const CarryPlan plan) {
    for (int64_t row = blockIdx.x * THREADS + threadIdx.x; row < plan.rows;
         row += gridDim.x * THREADS)
        bty_carry_digits(plan.sums.words + row * bty_row_words(plan.sums.window) + 1,
                         plan.sums.window.count);
}

struct ReadPlan {
    bty_reading reading;
    int *overflowed;
};

// Counts have a kernel of their own, free of the stack that rounding a sum needs.
template <bool Sums>
__global__ void read_kernel(const __grid_constant__ ReadPlan plan) {
    const bty_reading &reading = plan.reading;
    const uint32_t length = uint32_t(reading.line_length);
    const uint32_t total = uint32_t(reading.lines) * length;
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i < total; i += gridDim.x * THREADS) {
        const int64_t cell = bty_line_start(&reading, i / length) + i % length;
        if (!Sums)
            reading.out[i] = reading.counts[cell];
        else if (!bty_read_sum(&reading, cell, &reading.out[i]))
            *plan.overflowed = 1;
    }
}

} // namespace

bty_status carry(bty_context *context, bty_sums sums, int64_t rows) {
    const UseGpu use(context->gpu);
    return check(context,
                 launch(context, carry_kernel, cover(context, rows), stream_of(context),
                        CarryPlan{sums, rows}),
                 "carrying sums");
}

bty_status read(bty_context *context, const bty_reading *reading) {
    const UseGpu use(context->gpu);
    int *&overflowed = context->cuda->overflowed;
    if (reading->sums.words && reading->as_integers && !overflowed) {
        BTY_TRY(check(context, cudaHostAlloc(&overflowed, sizeof(int), cudaHostAllocMapped),
                      "allocating a status word"));
        *overflowed = 0;
    }
    const Launch shape = cover(context, reading->lines * reading->line_length);
    return check(context,
                 launch(context, reading->sums.words ? read_kernel<true> : read_kernel<false>,
                        shape, stream_of(context), ReadPlan{*reading, overflowed}),
                 "reading a histogram");
}

} // namespace bty
