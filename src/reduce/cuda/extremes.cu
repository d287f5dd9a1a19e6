// Minimum and maximum, as reduce/job.h defines them.
#include "array/cuda/sweep.cuh"
#include "device/cuda/warp.cuh"
#include "reduce/partials.h"

namespace bty {

bty_status reduce_lines(bty_work *work, bty_reduce_job *job); // in lines.cu

namespace {

// All zeros at first, so the margins are inverted.
struct Findings {
    unsigned long long above_least, below_most;
    uint32_t arrivals;
};

struct SearchJob {
    bty_reduce_job result;
    Findings *findings;
    bool is_one_launch; // whose last block then writes the result
};

__device__ void write_findings(const SearchJob &job) {
    bty_write_swept_extremes(&job.result, {~take_word(&job.findings->above_least),
                                           ~take_word(&job.findings->below_most)});
}

// Keys of fewer than 32 bits wrap round at 32, which serves as well.
template <int Size>
class Searcher {
  public:
    using Job = SearchJob;
    using Key = WordFor<Size>;

    __device__ explicit Searcher(const Job &job) : job_(job), filter_(job.result.filter) {}

    __device__ void take(Key bits) {
        if (Size > 1) // there are no 8-bit floats
            bits = (bits & Key(filter_.keep)) ^ (bits >> (8 * Size - 1) ? Key(filter_.negate) : 0);
        take_key(bits ^ Key(filter_.flip));
    }

    __device__ void take_whole(const Vector &vector) {
        if constexpr (Size == 1) {
            for (const uint32_t word : {vector.bits.x, vector.bits.y, vector.bits.z, vector.bits.w})
                take_odd_bytes(word), take_odd_bytes(word << 8);
        } else {
#pragma unroll
            for (int i = 0; i < 16 / Size; i++)
                take(vector.element<Size>(i));
        }
    }

    __device__ void finish() {
        if (Size == 1) {
            above_ = min(above_, Key(min(pairs_above_ >> 24, pairs_above_ >> 8 & 0xff)));
            below_ = min(below_, Key(255 - max(pairs_beyond_ >> 24, pairs_beyond_ >> 8 & 0xff)));
        }
        // A block's warps meet in shared memory first, as atomics on one address queue up.
        __shared__ Key of_warps[2][WARP];
        const Key above = warp_max(Key(~above_)), below = warp_max(Key(~below_));
        if (lane_number() == 0)
            of_warps[0][threadIdx.x / WARP] = above, of_warps[1][threadIdx.x / WARP] = below;
        __syncthreads();
        if (threadIdx.x >= WARP)
            return;
        const bool is_a_warp = threadIdx.x < blockDim.x / WARP;
        above_ = ~warp_max(is_a_warp ? of_warps[0][threadIdx.x] : 0);
        below_ = ~warp_max(is_a_warp ? of_warps[1][threadIdx.x] : 0);
        if (threadIdx.x == 0)
            report();
    }

  private:
    __device__ void report() const {
        if (job_.is_one_launch && gridDim.x == 1)
            return bty_write_swept_extremes(&job_.result, {above_, below_});
        atomicMax(&job_.findings->above_least, ~uint64_t(above_));
        atomicMax(&job_.findings->below_most, ~uint64_t(below_));
        if (job_.is_one_launch && arrives_last(&job_.findings->arrivals))
            write_findings(job_);
    }

    __device__ void take_key(Key key) {
        above_ = min(above_, key - Key(filter_.least));
        below_ = min(below_, Key(filter_.most) - key);
    }

    // Takes the top byte of each half of a word, with one instruction for each extreme. Flipping a
    // byte's top bit is adding to it, and most - key is 255 - (key - most - 1).
    __device__ void take_odd_bytes(uint32_t word) {
        const auto in_both = [](uint64_t byte) { return uint8_t(byte) * 0x01000100U; };
        pairs_above_ = __viaddmin_u16x2(word, in_both(filter_.flip - filter_.least), pairs_above_);
        pairs_beyond_ =
            __viaddmax_u16x2(word, in_both(filter_.flip - filter_.most - 1), pairs_beyond_);
    }

    const Job &job_;
    const bty_key_filter &filter_;
    Key above_ = ~Key(0), below_ = ~Key(0);
    uint32_t pairs_above_ = ~0U, pairs_beyond_ = 0;
};

__global__ void write_kernel(const __grid_constant__ SearchJob job) {
    write_findings(job);
}

bty_status search(bty_context *context, const bty_layout &layout, const bty_reduce_job &result) {
    const char *doing = "finding extremes";
    SearchJob job = {result, nullptr, bty_piece_count(&layout, MAX_SAMPLES_PER_LAUNCH) == 1};
    Scratch scratch(context);
    BTY_TRY(job.is_one_launch ? scratch.reserve_zeros(sizeof(Findings))
                              : scratch.reserve_filled(sizeof(Findings), 0));
    job.findings = reinterpret_cast<Findings *>(scratch.data());
    const cudaError_t error = with_size(bty_size_of(result.filter.type), [&](auto size) {
        // One large block is done before two could have met.
        const bool fits_one =
            bty_layout_samples(&layout) * size() <= RESIDENT_THREADS * VECTORS_IN_FLIGHT * 16;
        return sweep<Searcher<size()>, size()>(context, layout, job,
                                               fits_one ? RESIDENT_THREADS : RANGE_THREADS);
    });
    BTY_TRY(check(context, error, doing));
    return job.is_one_launch ? BTY_OK : queue(context, write_kernel, {1, 1, 0}, job, doing);
}

bty_status extremes(bty_context *context, const bty_layout *layout, const bty_key_filter *filter,
                    void *out, bty_space out_space) {
    const UseGpu use(context->gpu);
    if (out_space == BTY_CUDA)
        return search(context, *layout, bty_minmax_job(filter, out));
    const size_t bytes = 2 * bty_type_size(filter->type);
    Scratch ends(context);
    BTY_TRY(ends.reserve(bytes));
    BTY_TRY(search(context, *layout, bty_minmax_job(filter, ends.data())));
    return bty_copy_bytes(context, out, BTY_HOST, ends.data(), BTY_CUDA, bytes);
}

bty_status reduce(bty_work *work, bty_reduce_job *job) {
    const UseGpu use(work->context->gpu);
    BTY_TRY(find_fault_word(work->context, &job->fault));
    bty_layout layout;
    return bty_is_swept(job, BTY_CUDA, &layout) ? search(work->context, layout, *job)
                                                : reduce_lines(work, job);
}

} // namespace
} // namespace bty

const bty_reduce_backend bty_cuda_reduce_backend = {bty::extremes, bty::reduce};
