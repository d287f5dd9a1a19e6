// A counting sort's fill. A block owns a stretch of the output, not a bin, so skew costs nothing.
#include "device/cuda/warp.cuh"
#include "sort/cuda/sort.cuh"

namespace bty {
namespace {

struct ExpandPlan {
    bty_expand_job job;
    int vectors; // of 16 bytes, for each thread
    bty_fault_word *fault;
};

// The bin of an index of the output, which is known to be from `first` to `last`.
__device__ int64_t bin_at(const bty_expand_job &job, int64_t index, int64_t first, int64_t last) {
    return first + bty_count_up_to(job.ends + first, last - first, job.skip + uint64_t(index));
}

// The same over all bins, for one index in each half of a warp. Its lanes probe together, so a
// search takes a quarter of the trips to memory.
__device__ int64_t find_bin_together(const bty_expand_job &job, int64_t index) {
    constexpr int HALF = WARP / 2, HALF_BITS = 4;
    const int top_bit = bty_bit_length(uint64_t(job.bins - 1) | 1) - 1;
    int64_t bin = 0;
    for (int shift = top_bit / HALF_BITS * HALF_BITS; shift >= 0; shift -= HALF_BITS) {
        const int64_t probe = bin + (int64_t(lane_number() % HALF + 1) << shift) - 1;
        const bool passed = probe < job.bins - 1 && job.ends[probe] <= job.skip + uint64_t(index);
        const unsigned votes = __ballot_sync(ALL_LANES, passed) >> (lane_number() & HALF);
        bin += int64_t(__popc(votes % (1U << HALF))) << shift;
    }
    return bin;
}

template <int Size>
__global__ void __launch_bounds__(RESIDENT_THREADS)
    expand_kernel(const __grid_constant__ ExpandPlan plan) {
    using Element = ElementOf<Size>;
    constexpr int N = 16 / Size;
    const bty_expand_job &job = plan.job;
    if (bty_falls_short(&job)) {
        if (blockIdx.x == 0 && threadIdx.x == 0)
            *plan.fault = job.if_short;
        return;
    }
    const int64_t stretch = int64_t(blockDim.x) * plan.vectors * N;
    const int64_t begin = blockIdx.x * stretch - int64_t(uintptr_t(job.out) % 16 / Size);
    const int64_t end = bty_min(begin + stretch, job.length);
    const int64_t found =
        find_bin_together(job, lane_number() < WARP / 2 ? bty_max(begin, 0) : end - 1);
    int64_t bin = __shfl_sync(ALL_LANES, found, 0);
    const int64_t last = bty_max(__shfl_sync(ALL_LANES, found, WARP / 2), bin);

    Element *out = static_cast<Element *>(job.out);
    int64_t reach = int64_t(job.ends[bin] - job.skip);
    // Looks at the next bin before it searches.
    const auto key_at = [&](int64_t index) {
        if (reach <= index && bin < last && (reach = int64_t(job.ends[++bin] - job.skip)) <= index)
            reach = int64_t(job.ends[bin = bin_at(job, index, bin, last)] - job.skip);
        return Element(job.first + uint64_t(bin) * job.step);
    };
    for (int64_t at = begin + threadIdx.x * N; at < end; at += blockDim.x * N) {
        alignas(16) Element keys[N] = {key_at(at)};
        if (reach >= at + N) {
#pragma unroll
            for (int i = 1; i < N; i++)
                keys[i] = keys[0];
        } else {
#pragma unroll
            for (int i = 1; i < N; i++)
                keys[i] = key_at(at + i);
        }
        if (at >= 0 && at + N <= end) {
            uint4 vector;
            memcpy(&vector, keys, sizeof vector);
            *reinterpret_cast<uint4 *>(out + at) = vector;
            continue;
        }
#pragma unroll
        for (int i = 0; i < N; i++)
            if (at + i >= 0 && at + i < end)
                out[at + i] = keys[i];
    }
}

} // namespace

bty_status expand(bty_context *context, const bty_expand_job *job) {
    const UseGpu use(context->gpu);
    const int threads = block_size(context->tuning.fill_block, FILL_THREADS);
    const int64_t vectors =
        bty_divide_up(int64_t(uintptr_t(job->out) % 16) + job->length * job->size, 16);
    const int64_t resident = int64_t(context->cuda->multiprocessors) * 2 * RESIDENT_THREADS;
    ExpandPlan plan = {*job, int(bty_min(bty_divide_up(vectors, resident), FILL_VECTORS)), nullptr};
    BTY_TRY(find_fault_word(context, &plan.fault));
    const auto kernel = with_size(job->size, [](auto size) { return expand_kernel<size()>; });
    return queue(context, kernel, {int(bty_divide_up(vectors, threads * plan.vectors)), threads, 0},
                 plan, "filling in sorted keys");
}

} // namespace bty
