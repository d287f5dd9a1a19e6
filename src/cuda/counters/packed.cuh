// Two 16-bit counters to a word of shared memory, for up to twice the bins that otherwise fit. A
// thread that finds a counter's top bit set clears it and adds 32,768 to the tally. Until then the
// block can add only one call's rows per thread, so no counter overflows into its neighbour.
#pragma once

#include "cuda/counters/common.cuh"

namespace bty {

class PackedCounter {
  public:
    // Row r shares a word with row r + half: neighbours are too often busy together.
    __host__ __device__ static uint32_t half_of(uint32_t rows) {
        return (rows + 1) / 2;
    }

    __host__ __device__ static uint32_t words_for(uint32_t rows) {
        return spread(half_of(rows)) + WARP;
    }

    __device__ explicit PackedCounter(const Counting &counting)
        : counting_(counting), words_(shared_words(counting.offset)), array_(words_, 1),
          half_(half_of(counting.rows)), hot_(counting.discard) {
        set_words(words_, words_for(counting.rows), 0);
    }

    template <int N>
    __device__ void add(const uint32_t (&rows)[N], bool leads) {
        static_assert(N * RESIDENT_THREADS < GUARD, "a counter could overflow");
        if (leads) {
            const uint32_t hot = hot_.poll(rows[0], HOT_LEAD_FOR_COUNTS);
            if (hot != hot_.row)
                flush_hot();
            hot_.row = hot;
        }
        uint32_t seen = 0;
        const auto add_all = [&](bool has_hot) {
#pragma unroll
            for (const uint32_t row : rows) {
                const bool hot = has_hot && row == hot_.row;
                hot_count_ += hot;
                const uint32_t word =
                    hot ? spread(half_) + threadIdx.x % WARP : spread(low_row(row));
                seen |= shared_add(array_[word], hot ? 0 : row < half_ ? 1 : 1 << 16);
            }
        };
        if (hot_.row == counting_.discard)
            add_all(false);
        else
            add_all(true);
        if (seen & GUARDS) {
#pragma unroll
            for (const uint32_t row : rows)
                take_guards(counting_, first_slice, low_row(row));
        }
    }

    __device__ void flush() {
        flush_hot();
        __syncthreads();
        for (uint32_t row = threadIdx.x; row < half_; row += blockDim.x) {
            const uint32_t word = words_[spread(row)];
            words_[spread(row)] = 0;
            send_both(counting_, first_slice, row, word);
        }
        __syncthreads();
    }

    int64_t first_slice;

  private:
    static constexpr uint32_t GUARD = 1 << 15, GUARDS = GUARD | GUARD << 16;

    __device__ uint32_t low_row(uint32_t row) const {
        return min(row, row - half_);
    }

    __device__ static void send(const Counting &counting, int64_t first_slice, uint32_t row,
                                uint32_t count) {
        if (count && row < counting.discard)
            add_to(counting.tally.counts + cell_of(counting, first_slice, row), count);
    }

    __device__ static void send_both(const Counting &counting, int64_t first_slice, uint32_t row,
                                     uint32_t word) {
        send(counting, first_slice, row, word & 0xffff);
        send(counting, first_slice, row + half_of(counting.rows), word >> 16);
    }

    __device__ __noinline__ static void take_guards(const Counting &counting, int64_t first_slice,
                                                    uint32_t row) {
        const uint32_t word = atomicAnd(shared_words(counting.offset) + spread(row), ~GUARDS);
        send_both(counting, first_slice, row, word & GUARDS);
    }

    __device__ void flush_hot() {
        const uint32_t count = __reduce_add_sync(ALL_LANES, hot_count_);
        if (threadIdx.x % WARP == 0)
            send(counting_, first_slice, hot_.row, count);
        hot_count_ = 0;
    }

    const Counting &counting_;
    uint32_t *words_;
    SharedArray array_;
    uint32_t half_;
    HotRow hot_;
    uint32_t hot_count_ = 0;
};

} // namespace bty
