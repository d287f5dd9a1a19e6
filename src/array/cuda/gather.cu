// Copies a strided array in C order, as it is or into another type.
#include "array/job.h"
#include "device/cuda/device.cuh"

namespace bty {
namespace {

struct GatherPlan {
    bty_sequence from;
    char *out;
};

__global__ void gather_kernel(const __grid_constant__ GatherPlan plan) {
    const bty_sequence &from = plan.from;
#pragma unroll 4
    for (int64_t i = grid_index(); i < from.length; i += grid_size())
        bty_store_bits(plan.out + i * from.size, from.size, bty_sequence_bits(&from, i));
}

struct ConversionPlan {
    bty_conversion job;
    bty_fault_word *fault;
};

__global__ void convert_kernel(const __grid_constant__ ConversionPlan plan) {
    for (int64_t i = grid_index(); i < plan.job.from.length; i += grid_size())
        if (!bty_convert_element(&plan.job, i))
            *plan.fault = BTY_FAULT_INEXACT;
}

} // namespace

bty_status gather(bty_context *context, const bty_sequence *sequence, void *out) {
    const UseGpu use(context->gpu);
    return queue(context, gather_kernel, cover(context, sequence->length),
                 GatherPlan{*sequence, static_cast<char *>(out)}, "copying a strided array");
}

bty_status convert(bty_context *context, const bty_conversion *job) {
    const UseGpu use(context->gpu);
    ConversionPlan plan = {*job, nullptr};
    BTY_TRY(find_fault_word(context, &plan.fault));
    return queue(context, convert_kernel, cover(context, job->from.length), plan, "converting");
}

} // namespace bty

const bty_array_backend bty_cuda_array_backend = {bty::gather, bty::convert};
