// Minimum and maximum, as core/extremes.h defines them.
#include "cuda/sweep.cuh"

namespace bty {
namespace {

struct SearchJob {
    bty_key_filter filter;
    bty_gaps *gaps;
};

// Keys of fewer than 32 bits wrap round at 32, which serves as well.
template <int Size>
class Searcher {
  public:
    using Job = SearchJob;
    using Key = WordFor<Size>;

    __device__ explicit Searcher(const Job &job) : filter_(job.filter), gaps_(job.gaps) {}

    __device__ void take(Key bits) {
        if (Size > 1) // there are no 8-bit floats
            bits = (bits & Key(filter_.keep)) ^ (bits >> (8 * Size - 1) ? Key(filter_.negate) : 0);
        take_key(bits ^ Key(filter_.flip));
    }

    __device__ void take_whole(Vector vector) {
        // Flipping four bytes at once keeps bytes within the arithmetic that memory allows.
        const uint32_t flip = Size == 1 ? uint32_t(filter_.flip) * 0x01010101 : 0;
        vector.bits = {vector.bits.x ^ flip, vector.bits.y ^ flip, vector.bits.z ^ flip,
                       vector.bits.w ^ flip};
#pragma unroll
        for (int i = 0; i < 16 / Size; i++) {
            if (Size == 1)
                take_key(vector.element<Size>(i));
            else
                take(vector.element<Size>(i));
        }
    }

    __device__ void finish() const {
        report_least(above_, &gaps_->above_least);
        report_least(below_, &gaps_->below_most);
    }

  private:
    __device__ void take_key(Key key) {
        above_ = min(above_, key - Key(filter_.least));
        below_ = min(below_, Key(filter_.most) - key);
    }

    const bty_key_filter &filter_;
    bty_gaps *gaps_;
    Key above_ = ~Key(0), below_ = ~Key(0);
};

__global__ void store_kernel(const bty_key_filter filter, const bty_gaps *gaps, void *out) {
    bty_store_extremes(&filter, *gaps, out);
}

} // namespace

bty_status extremes(bty_context *context, const bty_layout *layout, const bty_key_filter *filter,
                    void *out, bty_space out_space) {
    const UseGpu use(context->gpu);
    const cudaStream_t stream = stream_of(context);
    Scratch scratch(context);
    BTY_TRY(scratch.reserve_filled(sizeof(bty_gaps), 0xff));
    const SearchJob job = {*filter, reinterpret_cast<bty_gaps *>(scratch.data())};
    const cudaError_t error = with_size(bty_size_of(filter->type), [&](auto size) {
        return sweep<Searcher<size()>, size()>(context, *layout, job, RANGE_THREADS);
    });
    BTY_TRY(check(context, error, "finding extremes"));
    if (out_space == BTY_CUDA) {
        store_kernel<<<1, 1, 0, stream>>>(*filter, job.gaps, out);
        return check(context, cudaGetLastError(), "finding extremes");
    }
    bty_gaps gaps;
    BTY_TRY(copy_bytes(context, &gaps, job.gaps, sizeof gaps));
    bty_store_extremes(filter, gaps, out);
    return BTY_OK;
}

} // namespace bty
