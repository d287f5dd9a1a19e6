// Two 16-bit counters to a word of shared memory, for up to twice the bins that otherwise fit. A
// thread that finds a counter's top bit set clears it and adds 32,768 to the storage. Until then
// the block can add only one call's rows per thread, so no counter overflows into its neighbour.
#pragma once

#include "histogram/cuda/counters/common.cuh"

namespace bty {

constexpr uint32_t GUARD = 1 << 15, GUARDS = GUARD | GUARD << 16;

// A counter's top bit is its guard. Returns the guards that this thread has cleared, and so must
// add to the storage.
__device__ inline uint32_t clear_guards(uint32_t *word) {
    return atomicAnd(word, ~GUARDS) & GUARDS;
}

class PackedCounter {
  public:
    // Row r shares a word with row r + half: neighbours are too often busy together.
    __host__ __device__ static uint32_t half_of(uint32_t rows) {
        return (rows + 1) / 2;
    }

    // Each thread also has a word of its own, in place of its warp's hot one.
    __host__ __device__ static uint32_t words_for(uint32_t rows) {
        return spread(half_of(rows)) + RESIDENT_THREADS;
    }

    __device__ explicit PackedCounter(const Counting &counting)
        : counting_(counting), words_(shared_words(counting.offset)), array_(words_, 1),
          half_(half_of(counting.rows)), own_(spread(half_) + threadIdx.x), hot_(0) {
        set_words(words_, words_for(counting.rows), 0);
    }

    template <int N>
    __device__ void add(const uint32_t (&rows)[N], bool leads) {
        static_assert(N * RESIDENT_THREADS < GUARD, "a counter could overflow");
        if (leads) {
            const uint32_t hot = hot_.poll(low_row(rows[0]), HOT_LEAD_FOR_COUNTS);
            if (hot != hot_.row)
                flush_hot();
            hot_.row = hot;
        }
        uint32_t seen = 0;
#pragma unroll
        for (const uint32_t row : rows)
            seen |= shared_add(array_[word_of(row)], row < half_ ? 1 : 1 << 16);
        // Many warps may see a guard bit before it is cleared. Only the thread that clears it adds
        // to the storage.
        if (seen & GUARDS) {
#pragma unroll
            for (const uint32_t row : rows)
                if (const uint32_t guards = clear_guards(words_ + word_of(row)))
                    send_guards(counting_, first_slice, low_row(row), guards);
        }
    }

    __device__ void flush() {
        flush_hot();
        __syncthreads();
        // Blocks start at different rows, so that their atomics do not queue.
        const uint32_t start = half_ / gridDim.x * blockIdx.x;
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < half_; i += blockDim.x) {
            const uint32_t row = low_row(start / WARP * WARP + i);
            const uint32_t word = words_[spread(row)];
            words_[spread(row)] = 0;
            send_both(counting_, first_slice, row, word);
        }
        __syncthreads();
    }

    int64_t first_slice;

  private:
    __device__ uint32_t low_row(uint32_t row) const {
        return min(row, row - half_);
    }
    __device__ uint32_t word_of(uint32_t row) const {
        return low_row(row) == hot_.row ? own_ : spread(low_row(row));
    }

    __device__ static void send(const Counting &counting, int64_t first_slice, uint32_t row,
                                uint32_t count) {
        if (count && row < counting.discard)
            add_to(counting.pass.counts + cell_of(counting, first_slice, row), count);
    }

    __device__ static void send_both(const Counting &counting, int64_t first_slice, uint32_t row,
                                     uint32_t word) {
        send(counting, first_slice, row, word & 0xffff);
        send(counting, first_slice, row + half_of(counting.rows), word >> 16);
    }

    __device__ __noinline__ static void send_guards(const Counting &counting, int64_t first_slice,
                                                    uint32_t row, uint32_t guards) {
        send_both(counting, first_slice, row, guards);
    }

    __device__ void flush_hot() {
        const uint32_t low = __reduce_add_sync(ALL_LANES, words_[own_] & 0xffff);
        const uint32_t high = __reduce_add_sync(ALL_LANES, words_[own_] >> 16);
        words_[own_] = 0;
        if (const uint32_t lane = threadIdx.x % WARP; lane < 2)
            send(counting_, first_slice, hot_.row + lane * half_, lane ? high : low);
    }

    const Counting &counting_;
    uint32_t *words_;
    SharedArray array_;
    uint32_t half_, own_;
    HotRow hot_;
};

} // namespace bty
