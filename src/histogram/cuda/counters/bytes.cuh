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
    static constexpr uint32_t CACHE_ROWS = 512;

  public:
    // Row r has the byte at spread(r). After the rows, each lane has a spare word.
    __host__ __device__ static uint32_t vectors_for(uint32_t rows) {
        return spread(rows + 4 * WARP) / 16 + 1;
    }
    static int64_t shared_bytes(uint32_t rows) {
        return int64_t(16) * vectors_for(rows) + 8 * CACHE_ROWS;
    }

    // Adds to the cell that has a byte of a side's table, unless the byte is a gap or a spare one.
    __device__ static void send(const Counting &counting, uint32_t side, uint32_t byte,
                                uint64_t amount) {
        const uint32_t row = byte - byte / 32, cell = side * counting.byte_tables.rows + row;
        if (spread(row) == byte && row < counting.byte_tables.rows && cell < counting.cells)
            add_to(counting.pass.counts + cell, amount);
    }

    __device__ explicit ByteCounter(const Counting &counting)
        : counting_(counting), tables_(counting.byte_tables), side_(blockIdx.x % tables_.sides),
          first_(side_ * tables_.rows), spare_(tables_.rows + 4 * lane_number()),
          table_(uint32_t(__cvta_generic_to_shared(vectors()))) {
        set_words(carries(counting), CACHE_ROWS, 0);
        tags(counting).clear();
        for (uint32_t i = threadIdx.x; i < vectors_for(tables_.rows); i += blockDim.x)
            vectors()[i] = {};
    }

    template <int N>
    __device__ void add(const uint32_t (&cells)[N], bool leads) {
        if (leads || is_crowded_)
            poll(cells[N - 1] - first_);
        uint32_t bytes[N] = {}, befores[N] = {};
        const auto was_full = [&](int i) {
            return (~befores[i] & __funnelshift_l(0, 0xff, 8 * bytes[i])) == 0;
        };
#pragma unroll
        for (int i = 0; i < N; i++) {
            const uint32_t row = cells[i] - first_;
            bytes[i] = spread(unless_hot(0, row, unless_hot(1, row, min(row, spare_))));
            befores[i] = shared_add(table_ + (bytes[i] & ~3U), __funnelshift_l(0, 1, 8 * bytes[i]));
        }
        bool carries = false;
#pragma unroll
        for (int i = 0; i < N; i++)
            carries |= was_full(i);
        if (carries) {
#pragma unroll
            for (int i = 0; i < N; i++)
                if (was_full(i) && bytes[i] < spread(tables_.rows))
                    note_carries(counting_, side_, bytes[i], befores[i]);
        }
        __syncwarp();
    }

    __device__ void flush() {
        flush_hot(0);
        flush_hot(1);
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < CACHE_ROWS; i += blockDim.x)
            if (const uint32_t count = carries(counting_)[i])
                send_carries(counting_, side_, tags(counting_).cell(i), count);
        const uint32_t count = vectors_for(tables_.rows);
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
            tables_.vectors[blockIdx.x * count + i] = vectors()[i];
    }

    int64_t first_slice;

  private:
    __device__ static uint32_t *carries(const Counting &counting) {
        return shared_words(counting.offset);
    }
    __device__ static RowTags tags(const Counting &counting) {
        return {carries(counting) + CACHE_ROWS, CACHE_ROWS};
    }
    __device__ uint4 *vectors() const {
        return reinterpret_cast<uint4 *>(carries(counting_) + 2 * CACHE_ROWS);
    }

    // Counts a row that is hot, and gives the spare one in its place. The compiler would take a
    // further instruction.
    __device__ uint32_t unless_hot(int which, uint32_t row, uint32_t otherwise) {
        asm("{ .reg .pred p; setp.eq.u32 p, %2, %3; @p add.u32 %0, %0, 1; @p mov.u32 %1, %4; }"
            : "+r"(hot_counts_[which]), "+r"(otherwise)
            : "r"(row), "r"(hot_[which]), "r"(spare_));
        return otherwise;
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
        if (lane_number() == 0 && count > 0 && hot_[which] < tables_.rows)
            send(counting_, side_, spread(hot_[which]), count);
    }

    // A carry runs on through every byte of the word that was full.
    __device__ __noinline__ static void note_carries(const Counting &counting, uint32_t side,
                                                     uint32_t byte, uint32_t before) {
        for (before >>= byte % 4 * 8; (before & 0xff) == 0xff; before >>= 8, byte++) {
            if (const uint32_t place = tags(counting).find(byte); place != RowTags::NONE)
                atomicAdd(carries(counting) + place, 1);
            else
                send_carries(counting, side, byte, 1);
        }
    }

    // The storage's counts wrap around, so they may go below zero until the tables are added.
    __device__ static void send_carries(const Counting &counting, uint32_t side, uint32_t byte,
                                        uint32_t carries) {
        send(counting, side, byte, uint64_t(carries) << 8);
        if (byte % 4 < 3)
            send(counting, side, byte + 1, 0 - uint64_t(carries));
    }

    const Counting &counting_;
    const ByteTables &tables_;
    uint32_t side_, first_; // and its first cell
    uint32_t spare_;        // the row for samples that are not to be counted in the table
    uint32_t table_;        // its address
    uint32_t hot_[2] = {0, 1}, hot_counts_[2] = {};
    bool is_crowded_ = false;
};

} // namespace bty
