// Takes the samples of a slice through its ramp.
#include "device/cuda/device.cuh"
#include "image/stretch.h"

namespace bty {
namespace {

struct RampPlan {
    bty_ramp line;
    bty_type from_type, to_type;
    bty_sequence from, to;
};

// All of a thread's samples are read before any is written, so that their loads overlap.
__global__ void ramp_kernel(const __grid_constant__ RampPlan plan) {
    constexpr int N = VECTORS_IN_FLIGHT;
    const int64_t length = plan.from.length;
    for (int64_t first = grid_index(); first < length; first += N * grid_size()) {
        uint64_t bits[N];
#pragma unroll
        for (int k = 0; k < N; k++)
            if (const int64_t i = first + k * grid_size(); i < length)
                bits[k] = bty_sequence_bits(&plan.from, i);
#pragma unroll
        for (int k = 0; k < N; k++) {
            if (const int64_t i = first + k * grid_size(); i < length) {
                const double sample = bty_ramp_sample(plan.from_type, plan.line.origin, bits[k]);
                const double level = bty_ramp_level(plan.to_type, plan.line, sample);
                bty_store_bits(bty_address_in(&plan.to, i), plan.to.size,
                               bty_level_bits(plan.to_type, level));
            }
        }
    }
}

__global__ void finite_kernel(const __grid_constant__ bty_finite_job job) {
    for (int64_t i = grid_index(); i < job.samples.length; i += grid_size())
        bty_mark_if_finite(&job, i);
}

} // namespace

bty_status follow_ramp(bty_work *work, bty_ramp line, const bty_array *from, const bty_array *to) {
    const UseGpu use(work->context->gpu);
    const RampPlan plan = {line, from->type, to->type, bty_sequence_of(from), bty_sequence_of(to)};
    return queue(work->context, ramp_kernel, cover(work->context, plan.from.length), plan,
                 "stretching");
}

bty_status mark_finite(bty_context *context, const bty_finite_job *job) {
    const UseGpu use(context->gpu);
    return queue(context, finite_kernel, cover(context, job->samples.length), *job,
                 "finding the finite samples");
}

} // namespace bty

const bty_stretch_backend bty_cuda_stretch_backend = {bty::follow_ramp, bty::mark_finite};
