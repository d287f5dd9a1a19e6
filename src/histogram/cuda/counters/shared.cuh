// 32-bit counters in shared memory. Skew costs nothing, and with 32 copies every lane has a bank to
// itself.
#pragma once

#include "histogram/cuda/counters/common.cuh"
#include "histogram/cuda/slots.cuh"

namespace bty {

// With `Patterns`, a row is the bits of an 8-bit sample, and the binner is applied when flushing.
template <bool Patterns>
class SharedCounter {
  public:
    __host__ __device__ static uint32_t place(uint32_t row) {
        return Patterns ? row : spread(row);
    }

    __device__ explicit SharedCounter(const Counting &counting, const bty_binner *binner = nullptr,
                                      bty_type type = BTY_U8)
        : counting_(counting), binner_(binner), type_(type), words_(shared_words(counting.offset)),
          copies_(1U << counting.copy_bits),
          mine_(words_ + (threadIdx.x & (copies_ - 1)), copies_) {
        set_words(words_, place(counting.rows) * copies_, 0);
    }

    template <int N>
    __device__ void add(const uint32_t (&rows)[N], bool) {
#pragma unroll
        for (const uint32_t row : rows)
            shared_increment(mine_[place(row)]);
    }

    __device__ void flush() {
        __syncthreads();
        for (uint32_t row = threadIdx.x; row < counting_.discard; row += blockDim.x)
            if (const uint32_t count = take_copies(words_, place(row), copies_))
                add_to(counting_.pass.counts + cell(row), count);
        __syncthreads();
    }

    int64_t first_slice;

  private:
    __device__ int64_t cell(uint32_t row) const {
        if (!Patterns)
            return cell_of(counting_, first_slice, row);
        return slice_start(counting_, first_slice, row / 256) +
               I32::slot_of(binner_, binner_->lookup, int32_t(bty_widen(type_, row % 256)));
    }

    const Counting &counting_;
    const bty_binner *binner_;
    bty_type type_;
    uint32_t *words_;
    uint32_t copies_;
    SharedArray mine_;
};

} // namespace bty
