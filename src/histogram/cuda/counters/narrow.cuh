// Counters of 16 or 8 bits, side by side in words of shared memory, for one slice of some 10^5
// cells.
//
// A counter that overflows carries into the next one of its word. The thread that caused this keeps
// a note, and sends its notes to the storage later, by way of a small cache for the busy cells. A
// count is then its counter, plus 2^bits for each carry out, less 1 for each carry in. Where many
// lanes of a warp hit the same cells, atomics would take turns, so two of those cells are counted
// in registers.
//
// Adding so many counters to the storage with atomics would take a fifth as long as the counting.
// Instead each block writes its table out whole, and a second kernel adds the tables up. If one
// table cannot hold all cells, a few blocks read the same samples, and each counts one range of the
// cells, which is its side.
#pragma once

#include "device/cuda/warp.cuh"
#include "histogram/cuda/counters/common.cuh"

namespace bty {

class NarrowCounter {
    static constexpr uint32_t MAX_NOTES = 48;
    // A place is tried in a few rows of the cache, as one busy cell that missed it would hold up
    // the whole GPU. A tag is a place and the number of its try.
    static constexpr uint32_t CACHE_ROWS = 512, TRIES = 8;

  public:
    // The place of a counter that overflowed, and its word before that.
    struct alignas(8) Note {
        uint32_t place, word;
    };
    // These lie in local memory, and so apart from the counter, which lies in registers.
    using Notes = Note[MAX_NOTES];

    // Row r has the counter at place spread(r). After the rows, each lane has a spare word.
    __host__ __device__ static uint32_t vectors_for(const NarrowTables &tables) {
        return spread(tables.rows + 4 * WARP) * tables.bytes / 16 + 1;
    }
    static int64_t shared_bytes(const NarrowTables &tables) {
        return int64_t(16) * vectors_for(tables) + 8 * CACHE_ROWS;
    }

    // Adds to the cell that has a place in a side's table, unless that is a gap or a spare one.
    __device__ static void send(const Counting &counting, uint32_t side, uint32_t place,
                                uint64_t amount) {
        const uint32_t row = place - place / 32, cell = side * counting.narrow_tables.rows + row;
        if (spread(row) == place && row < counting.narrow_tables.rows && cell < counting.cells)
            add_to(counting.pass.counts + cell, amount);
    }

    __device__ NarrowCounter(const Counting &counting, Notes &notes)
        : counting_(counting), tables_(counting.narrow_tables), side_(blockIdx.x % tables_.sides),
          spare_(tables_.rows + 4 / tables_.bytes * lane_number()),
          table_(uint32_t(__cvta_generic_to_shared(vectors()))), notes_(notes) {
        set_words(carries(counting), CACHE_ROWS, 0);
        tags(counting).clear();
        for (uint32_t i = threadIdx.x; i < vectors_for(tables_); i += blockDim.x)
            vectors()[i] = {};
    }

    template <int N>
    __device__ void add(const uint32_t (&cells)[N], bool leads) {
        uint32_t rows[N], places[N], befores[N], masks[N];
#pragma unroll
        for (int i = 0; i < N; i++) {
            rows[i] = cells[i] - side_ * tables_.rows;
            places[i] = min(rows[i], spare_);
        }
        if (leads) {
            poll(rows[N - 1]);
            if (__any_sync(ALL_LANES, noted_ > MAX_NOTES - N * VECTORS_IN_FLIGHT))
                send_notes();
        }
        if (hot_lanes_ >= MIN_HOT_LANES) {
            // In sorted data, the next run takes over within a trip.
            if (!leads && hot_lanes_ == WARP && __any_sync(ALL_LANES, !is_hot(rows[N - 1])))
                poll(rows[N - 1]);
#pragma unroll
            for (int i = 0; i < N; i++)
                places[i] = unless_hot(0, rows[i], unless_hot(1, rows[i], places[i]));
        }
        bool carries = false;
#pragma unroll
        for (int i = 0; i < N; i++) {
            places[i] = spread(places[i]);
            const uint32_t one = __funnelshift_l(0, 1, places[i] * tables_.bits);
            befores[i] = shared_add(table_ + (places[i] * tables_.bytes & ~3U), one);
            masks[i] = one * tables_.full;
            carries |= (~befores[i] & masks[i]) == 0;
        }
        if (carries) {
#pragma unroll
            for (int i = 0; i < N; i++)
                if ((~befores[i] & masks[i]) == 0 && places[i] < spread(tables_.rows))
                    notes_[noted_++] = {places[i], befores[i]};
        }
        __syncwarp();
    }

    __device__ void flush() {
        flush_hot(0);
        flush_hot(1);
        send_notes();
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < CACHE_ROWS; i += blockDim.x)
            if (const uint32_t count = carries(counting_)[i])
                send_carries(counting_, side_, tags(counting_).cell(i) / TRIES, count);
        const uint32_t count = vectors_for(tables_);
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

    __device__ bool is_hot(uint32_t row) const {
        return row == hot_[0] || row == hot_[1];
    }

    // Counts a row that is hot, and gives the spare one in its place. It is written in PTX, as the
    // compiler would take a further instruction.
    __device__ uint32_t unless_hot(int which, uint32_t row, uint32_t otherwise) {
        asm("{ .reg .pred p; setp.eq.u32 p, %2, %3; @p add.u32 %0, %0, 1; @p mov.u32 %1, %4; }"
            : "+r"(hot_counts_[which]), "+r"(otherwise)
            : "r"(row), "r"(hot_[which]), "r"(spare_));
        return otherwise;
    }

    // The last lane's row, which in sorted data is the newest, replaces the weaker of the hot ones
    // if it is clearly busier.
    __device__ void poll(uint32_t mine) {
        const auto votes_for = [&](uint32_t row) {
            return __popc(__ballot_sync(ALL_LANES, mine == row));
        };
        const uint32_t candidate = last_lane(mine);
        const int votes = votes_for(candidate), held[] = {votes_for(hot_[0]), votes_for(hot_[1])};
        hot_lanes_ = held[0] + held[1];
        if (votes < min(held[0], held[1]) + HOT_LEAD_FOR_COUNTS || is_hot(candidate))
            return;
        hot_lanes_ = votes + max(held[0], held[1]);
        if (held[0] <= held[1])
            flush_hot(0), hot_[0] = candidate;
        else
            flush_hot(1), hot_[1] = candidate;
    }

    __device__ void flush_hot(int which) {
        const uint32_t count = __reduce_add_sync(ALL_LANES, hot_counts_[which]);
        const uint32_t cell = side_ * tables_.rows + hot_[which];
        hot_counts_[which] = 0;
        if (lane_number() == 0 && count > 0 && hot_[which] < tables_.rows && cell < counting_.cells)
            add_to(counting_.pass.counts + cell, count);
    }

    __device__ void send_notes() {
        if (noted_ > 0)
            send_notes(counting_, side_, notes_, noted_);
        noted_ = 0;
    }

    // A carry runs on through every counter of the word that was full.
    __device__ __noinline__ static void send_notes(const Counting &counting, uint32_t side,
                                                   const Note *notes, uint32_t count) {
        const NarrowTables &tables = counting.narrow_tables;
        Note next = notes[0];
#pragma unroll 1
        for (uint32_t i = 0; i < count; i++) {
            uint32_t place = next.place, word = next.word >> place * tables.bits % 32;
            next = notes[min(i + 1, count - 1)];
#pragma unroll 1
            for (; (word & tables.full) == tables.full; word >>= tables.bits, place++)
                cache_carry(counting, side, place);
        }
    }

    __device__ static void cache_carry(const Counting &counting, uint32_t side, uint32_t place) {
#pragma unroll 1
        for (uint32_t tag = place * TRIES; tag < (place + 1) * TRIES; tag++)
            if (const uint32_t row = tags(counting).find(tag); row != RowTags::NONE)
                return void(atomicAdd(carries(counting) + row, 1));
        send_carries(counting, side, place, 1);
    }

    // The storage's counts wrap around, so they may go below zero until the tables are added.
    __device__ static void send_carries(const Counting &counting, uint32_t side, uint32_t place,
                                        uint32_t carries) {
        send(counting, side, place, uint64_t(carries) << counting.narrow_tables.bits);
        if ((place + 1) * counting.narrow_tables.bytes % 4 != 0)
            send(counting, side, place + 1, 0 - uint64_t(carries));
    }

    const Counting &counting_;
    const NarrowTables &tables_;
    uint32_t side_;
    uint32_t spare_; // the lane's row for samples that are not to be counted in the table
    uint32_t table_; // its address
    Note *notes_;
    uint32_t noted_ = 0;
    uint32_t hot_[2] = {0, 1}, hot_counts_[2] = {};
    int hot_lanes_ = 0; // at the last poll
};

} // namespace bty
