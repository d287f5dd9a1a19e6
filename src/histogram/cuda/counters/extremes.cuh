// The least and the greatest value of each row, as the keys of accumulator.h. A key is first
// compared with the row's, so few values need an atomic. Rows that are not local are the storage's
// own.
#pragma once

#include "device/cuda/warp.cuh"
#include "histogram/cuda/counters/common.cuh"

namespace bty {

class ExtremeCounter {
  public:
    using Key = unsigned long long;

    static int64_t shared_bytes(const Counting &counting) {
        return counting.local ? 2 * int64_t(sizeof(Key)) * counting.rows : 0;
    }

    __device__ explicit ExtremeCounter(const Counting &counting)
        : counting_(counting), keys_(reinterpret_cast<Key *>(shared_words(counting.offset))) {
        set_words(shared_words(counting.offset), counting.local ? 4 * counting.rows : 0, 0);
    }

    // The keys are those of maxima, and 0 for a sample that is to be skipped.
    __device__ void add(const uint32_t (&rows)[BATCH], const uint64_t (&keys)[BATCH]) {
        bool is_one_row = rows[0] == __shfl_sync(ALL_LANES, rows[0], 0);
#pragma unroll
        for (int k = 1; k < BATCH; k++)
            is_one_row &= rows[k] == rows[0];
        is_one_row = __all_sync(ALL_LANES, is_one_row);
        if (storage(0))
            add_to_end<0>(rows, keys, is_one_row);
        if (storage(1))
            add_to_end<1>(rows, keys, is_one_row);
    }

    __device__ void flush() {
        __syncthreads();
        for (uint32_t i = threadIdx.x; counting_.local && i < 2 * counting_.rows; i += blockDim.x) {
            const int end = i >= counting_.rows;
            if (keys_[i] != 0)
                atomicMax(storage(end) + cell_of(counting_, first_slice, i - end * counting_.rows),
                          keys_[i]);
            keys_[i] = 0;
        }
        __syncthreads();
    }

    int64_t first_slice;

  private:
    // Of the minima or of the maxima. Null if they are not kept.
    __device__ Key *storage(int end) const {
        return reinterpret_cast<Key *>(counting_.pass.columns[end].words);
    }

    template <int End>
    __device__ void add_to_end(const uint32_t (&rows)[BATCH], const uint64_t (&maxima)[BATCH],
                               bool is_one_row) {
        Key keys[BATCH], greatest = 0;
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            keys[k] = End || maxima[k] == 0 ? maxima[k] : ~maxima[k];
            greatest = max(greatest, keys[k]);
        }
        if (is_one_row) {
            greatest = warp_max(greatest);
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                keys[k] = k == 0 && lane_number() == 0 ? greatest : 0;
        }
        if (counting_.local) {
            // Of values that rise, such as times, the most extreme is tried first.
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const int k = End ? BATCH - 1 - i : i;
                Key *own = keys_ + End * counting_.rows + rows[k];
                if (keys[k] > load_relaxed(own))
                    atomicMax(own, keys[k]);
            }
            return;
        }
        // A key that the L1 cache has kept is never greater than the true one.
        Key known[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            known[k] = keys[k] ? __ldca(storage(End) + rows[k]) : 0;
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (keys[k] > known[k])
                atomicMax(storage(End) + rows[k], keys[k]);
    }

    __device__ static Key load_relaxed(const Key *shared) {
        Key key;
        asm volatile("ld.relaxed.cta.shared.u64 %0, [%1];"
                     : "=l"(key)
                     : "r"(uint32_t(__cvta_generic_to_shared(shared))));
        return key;
    }

    const Counting &counting_;
    Key *keys_;
};

} // namespace bty
