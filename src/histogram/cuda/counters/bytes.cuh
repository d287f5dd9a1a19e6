// Four 8-bit counters to a word of shared memory, for one slice of some 10^5 cells.
//
// A counter that overflows carries into the next one of its word, and the thread that caused this
// notes it. A count is then its byte, plus 256 for each carry out, less 1 for each carry in. Busy
// cells carry often, so their notes gather in a small cache on their way to the storage. The two
// cells that a warp hits most are counted in registers, as atomics would take turns on them.
//
// So many atomics on the storage would take longer than the counting. Instead each block writes its
// table out whole, and a second kernel adds the tables up. If one table cannot hold all cells, a
// few blocks read the same samples, and each counts those on its side.
#pragma once

#include "device/cuda/warp.cuh"
#include "histogram/cuda/counters/common.cuh"

namespace bty {

class ByteCounter {
    static constexpr uint32_t CACHE_ROWS = 512, NONE = RowTags::NONE;

  public:
    // Row r is byte r / words of word r % words: neighbours are too often busy together.
    __host__ __device__ static uint32_t vectors_for(uint32_t words) {
        return spread(words) / 4 + 1;
    }
    static int64_t shared_bytes(uint32_t words) {
        return int64_t(16) * vectors_for(words) + 8 * CACHE_ROWS;
    }

    __device__ explicit ByteCounter(const Counting &counting)
        : counting_(counting), tables_(counting.byte_tables),
          carries_(shared_words(counting.offset)), tags_(carries_ + CACHE_ROWS, CACHE_ROWS),
          array_(carries_ + 2 * CACHE_ROWS, 1),
          first_(blockIdx.x % tables_.sides * 4 * tables_.words),
          rows_(min(4 * tables_.words, counting.cells - first_)) {
        set_words(carries_, CACHE_ROWS, 0);
        tags_.clear();
        for (uint32_t i = threadIdx.x; i < vectors_for(tables_.words); i += blockDim.x)
            vectors()[i] = {};
    }

    template <int N>
    __device__ void add(const uint32_t (&cells)[N], bool leads) {
        if (leads || is_crowded_)
            poll(cells[N - 1] - first_);
        uint32_t befores[N];
        bool carries = false;
#pragma unroll
        for (int i = 0; i < N; i++) {
            const uint32_t row = cells[i] - first_, byte = tables_.byte_of(row);
            const uint32_t one = 1U << 8 * byte % 32;
            hot_counts_[0] += row == hot_[0];
            hot_counts_[1] += row == hot_[1];
            befores[i] = add_if(row < rows_ && row != hot_[0] && row != hot_[1],
                                array_[spread(row - byte * tables_.words)], one);
            carries |= (~befores[i] & 0xff * one) == 0;
        }
        if (carries) {
#pragma unroll
            for (int i = 0; i < N; i++)
                note_carries(cells[i] - first_, befores[i]);
        }
        __syncwarp();
    }

    __device__ void flush() {
        flush_hot(0);
        flush_hot(1);
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < CACHE_ROWS; i += blockDim.x)
            if (carries_[i])
                send_carries(counting_, first_, tags_.cell(i), carries_[i]);
        const uint32_t count = vectors_for(tables_.words);
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
            tables_.vectors[blockIdx.x * count + i] = vectors()[i];
    }

    int64_t first_slice;

  private:
    __device__ uint4 *vectors() const {
        return reinterpret_cast<uint4 *>(carries_ + 2 * CACHE_ROWS);
    }

    // Returns the word as it was, or 0 if nothing is added.
    __device__ static uint32_t add_if(bool adds, uint32_t address, uint32_t amount) {
        uint32_t before = 0;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p atom.shared.add.u32 %0, [%1], %2; }"
                     : "+r"(before)
                     : "r"(address), "r"(amount), "r"(uint32_t(adds))
                     : "memory");
        return before;
    }

    // The last lane's row replaces the weaker of the hot ones if it is clearly busier. In sorted
    // data that is the newest row, and a crowded warp looks at every vector so as to catch it.
    __device__ void poll(uint32_t mine) {
        const auto votes_for = [&](uint32_t row) {
            return __popc(__ballot_sync(ALL_LANES, mine == row));
        };
        const uint32_t candidate = last_lane(mine);
        const int votes = votes_for(candidate), held[] = {votes_for(hot_[0]), votes_for(hot_[1])};
        is_crowded_ = max(votes, max(held[0], held[1])) > WARP * 3 / 4;
        if (votes < min(held[0], held[1]) + HOT_LEAD_FOR_COUNTS || candidate == hot_[0] ||
            candidate == hot_[1])
            return;
        is_crowded_ |= votes + max(held[0], held[1]) == WARP;
        if (held[0] <= held[1])
            flush_hot(0), hot_[0] = candidate;
        else
            flush_hot(1), hot_[1] = candidate;
    }

    __device__ void flush_hot(int which) {
        const uint32_t count = __reduce_add_sync(ALL_LANES, hot_counts_[which]);
        hot_counts_[which] = 0;
        if (lane_number() == 0 && count > 0 && hot_[which] < rows_)
            add_to(counting_.pass.counts + first_ + hot_[which], count);
    }

    // A carry runs on through every byte that was full.
    __device__ void note_carries(uint32_t row, uint32_t before) {
        before >>= 8 * tables_.byte_of(row) % 32;
#pragma unroll 1
        for (; (before & 0xff) == 0xff; before >>= 8, row += tables_.words) {
            if (const uint32_t place = tags_.find(row); place != NONE)
                atomicAdd(carries_ + place, 1);
            else
                send_carries(counting_, first_, row, 1);
        }
    }

    // The storage's counts wrap around, so they may go below zero until the tables are added.
    __device__ static void send_carries(const Counting &counting, uint32_t first, uint32_t row,
                                        uint32_t carries) {
        const uint32_t words = counting.byte_tables.words, cell = first + row;
        if (cell < counting.cells)
            add_to(counting.pass.counts + cell, uint64_t(carries) << 8);
        if (row < 3 * words && cell + words < counting.cells)
            add_to(counting.pass.counts + cell + words, 0 - uint64_t(carries));
    }

    const Counting &counting_;
    const ByteTables &tables_;
    uint32_t *carries_;
    RowTags tags_;
    SharedArray array_;
    uint32_t first_, rows_; // the cells on this block's side
    uint32_t hot_[2] = {0, 1}, hot_counts_[2] = {};
    bool is_crowded_ = false;
};

} // namespace bty
