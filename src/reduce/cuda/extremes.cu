// Minimum and maximum, as reduce/job.h defines them.
#include "array/cuda/sweep.cuh"
#include "reduce/job.h"

namespace bty {

bty_status reduce_lines(bty_work *work, bty_reduce_job *job); // in lines.cu

namespace {

struct SearchJob {
    bty_key_filter filter;
    bty_margins *margins;
};

// Keys of fewer than 32 bits wrap round at 32, which serves as well.
template <int Size>
class Searcher {
  public:
    using Job = SearchJob;
    using Key = WordFor<Size>;

    __device__ explicit Searcher(const Job &job) : filter_(job.filter), margins_(job.margins) {}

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
        report_least(above_, &margins_->above_least);
        report_least(below_, &margins_->below_most);
    }

  private:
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

    const bty_key_filter &filter_;
    bty_margins *margins_;
    Key above_ = ~Key(0), below_ = ~Key(0);
    uint32_t pairs_above_ = ~0U, pairs_beyond_ = 0;
};

struct StoreJob {
    SearchJob search;
    void *out;
};

__global__ void store_kernel(const StoreJob job) {
    bty_store_extremes(&job.search.filter, *job.search.margins, job.out);
}

} // namespace

bty_status extremes(bty_context *context, const bty_layout *layout, const bty_key_filter *filter,
                    void *out, bty_space out_space) {
    const UseGpu use(context->gpu);
    Scratch scratch(context);
    BTY_TRY(scratch.reserve_filled(sizeof(bty_margins), 0xff));
    const SearchJob job = {*filter, reinterpret_cast<bty_margins *>(scratch.data())};
    const cudaError_t error = with_size(bty_size_of(filter->type), [&](auto size) {
        return sweep<Searcher<size()>, size()>(context, *layout, job, RANGE_THREADS);
    });
    BTY_TRY(check(context, error, "finding extremes"));
    if (out_space == BTY_CUDA)
        return queue(context, store_kernel, {1, 1, 0}, StoreJob{job, out}, "finding extremes");
    bty_margins margins;
    BTY_TRY(bty_copy_bytes(context, &margins, BTY_HOST, job.margins, BTY_CUDA, sizeof margins));
    bty_store_extremes(filter, margins, out);
    return BTY_OK;
}

} // namespace bty

const bty_reduce_backend bty_cuda_reduce_backend = {bty::extremes, bty::reduce_lines};
