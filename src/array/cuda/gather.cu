// Copies a strided array in C order.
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
    for (int64_t i = grid_index(); i < from.length; i += grid_size()) {
        const char *element = from.data + bty_plane_offset(from.shape, from.ndim, from.strides, i);
        bty_store_bits(plan.out + i * from.size, from.size, bty_load_bits(element, from.size));
    }
}

} // namespace

bty_status gather(bty_context *context, const bty_sequence *sequence, void *out) {
    const UseGpu use(context->gpu);
    return queue(context, gather_kernel, cover(context, sequence->length),
                 GatherPlan{*sequence, static_cast<char *>(out)}, "copying a strided array");
}

} // namespace bty

const bty_array_backend bty_cuda_array_backend = {bty::gather};
