#include "device/cuda/warp.cuh"
#include "group/job.h"

namespace bty {
namespace {

__global__ void threshold_kernel(const __grid_constant__ bty_digitize_job job) {
    for (int64_t rank = grid_index(); rank < job.edge_count; rank += grid_size())
        bty_write_threshold(&job, rank);
}

// Several searches of a thread advance together, so that their loads overlap.
constexpr int SEARCHES = 4;

__global__ void digitize_kernel(const __grid_constant__ bty_digitize_job job) {
    const bty_thresholds all = *job.thresholds;
    const uint64_t *thresholds = bty_keys_of(&job);
    for (int64_t first = grid_index(); first < job.values.length; first += SEARCHES * grid_size()) {
        uint64_t keys[SEARCHES];
        int64_t passed[SEARCHES] = {};
#pragma unroll
        for (int k = 0; k < SEARCHES; k++) {
            const int64_t index = bty_min(first + k * grid_size(), job.values.length - 1);
            const uint64_t bits = bty_sequence_bits(&job.values, index);
            keys[k] =
                bty_wide_key(bty_widened_type(job.type),
                             job.values.size < 4 ? bty_widen(job.type, uint32_t(bits)) : bits);
        }
        for (int64_t length = all.usable; length > 0; length /= 2) {
#pragma unroll
            for (int k = 0; k < SEARCHES; k++)
                passed[k] +=
                    __ldg(thresholds + passed[k] + length / 2) <= keys[k] ? length - length / 2 : 0;
        }
#pragma unroll
        for (int k = 0; k < SEARCHES; k++)
            if (first + k * grid_size() < job.values.length)
                bty_write_digit(&job, all.falls, first + k * grid_size(), passed[k]);
    }
}

// A block for each line.
__global__ void rank_nan_kernel(const __grid_constant__ bty_nan_job job) {
    __shared__ unsigned long long lead;
    for (int64_t line = blockIdx.x; line < job.lines; line += gridDim.x) {
        const uint64_t first = job.offsets[line] + threadIdx.x, end = job.offsets[line + 1];
        int64_t mine = 0;
        bool has_nan = false;
#pragma unroll 4
        for (uint64_t i = first; i < end; i += blockDim.x) {
            mine += bty_lead_of_nan(&job, i);
            has_nan |= bty_is_nan_at(&job, i);
        }
        if (!__syncthreads_or(has_nan))
            continue;
        if (threadIdx.x == 0)
            lead = 0;
        __syncthreads();
        atomicAdd(&lead, (unsigned long long)mine);
        __syncthreads();
        for (uint64_t i = first; i < end; i += blockDim.x)
            bty_replace_nan(&job, i, int64_t(lead));
    }
}

bty_status digitize(bty_context *context, bty_digitize_job *job) {
    const UseGpu use(context->gpu);
    BTY_TRY(find_fault_word(context, &job->fault));
    if (job->edge_count > 0)
        BTY_TRY(queue(context, threshold_kernel, cover(context, job->edge_count), *job,
                      "reading edges"));
    const int64_t threads = bty_divide_up(job->values.length, SEARCHES);
    return threads > 0
               ? queue(context, digitize_kernel, cover(context, threads), *job, "digitizing")
               : BTY_OK;
}

bty_status rank_nan_last(bty_context *context, const bty_nan_job *job) {
    const UseGpu use(context->gpu);
    return queue(context, rank_nan_kernel, cover(context, job->lines * MIN_THREADS), *job,
                 "ranking NaN");
}

} // namespace
} // namespace bty

const bty_group_backend bty_cuda_group_backend = {bty::digitize, bty::rank_nan_last};
