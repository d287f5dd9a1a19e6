// Atomics on the storage, behind a cache that keeps skewed data from queueing on one address. It
// needs no scratch and takes any number of cells.
#pragma once

#include "histogram/cuda/counters/common.cuh"

namespace bty {

class CachedCounter {
  public:
    static constexpr int ROW_BYTES = 8;

    __device__ explicit CachedCounter(const Counting &counting)
        : counting_(counting), counts_(shared_words(counting.offset)),
          tags_(counts_ + counting.rows, counting.rows) {
        clear();
    }

    __device__ void add(const uint32_t (&cells)[BATCH], bool) {
#pragma unroll
        for (const uint32_t cell : cells) {
            if (cell == counting_.discard)
                continue;
            const uint32_t row = tags_.find(cell);
            if (row == RowTags::NONE)
                add_to(counting_.pass.counts + cell, 1);
            else
                atomicAdd(counts_ + row, 1);
        }
        // Emptying the cache often lets it follow sorted data.
        if (++batches_ % (BATCHES_PER_REVIEW / 8) == 0)
            flush();
    }

    __device__ void flush() {
        __syncthreads();
        for (uint32_t row = threadIdx.x; row < counting_.rows; row += blockDim.x)
            if (counts_[row])
                add_to(counting_.pass.counts + tags_.cell(row), counts_[row]);
        clear(); // each thread clears the rows that it has just read
        __syncthreads();
    }

    int64_t first_slice;

  private:
    __device__ void clear() {
        set_words(counts_, counting_.rows, 0);
        tags_.clear();
    }

    const Counting &counting_;
    uint32_t *counts_;
    RowTags tags_;
    uint32_t batches_ = 0;
};

} // namespace bty
