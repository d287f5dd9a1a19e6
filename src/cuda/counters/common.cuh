// What the counters share. A counter has:
//
//   Counter(counting)   lays out and zeroes its shared memory; a barrier follows
//   first_slice         of the current patch, which count_patches() sets
//   add(rows, leads)    takes a thread's rows; `leads` marks the first call of a trip
//   flush()             moves everything to the tally
//
// All threads of the block call each of these together.
#pragma once

#include "cuda/fill.cuh"

namespace bty {

extern __shared__ uint4 shared_memory[];

__device__ inline uint32_t *shared_words(uint32_t byte_offset) {
    return reinterpret_cast<uint32_t *>(reinterpret_cast<char *>(shared_memory) + byte_offset);
}

__device__ inline void set_words(uint32_t *words, uint32_t count, uint32_t value) {
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        words[i] = value;
}

__device__ inline void add_to(uint64_t *total, uint64_t amount) {
    atomicAdd(reinterpret_cast<unsigned long long *>(total), amount);
}

// Leaves a gap after every 31 rows. Samples that are multiples of a power of two, such as 12 bits
// at the top of 16, then still spread over the 32 banks.
__host__ __device__ inline uint32_t spread(uint32_t row) {
    return row + uint32_t(uint64_t(row) * (UINT32_MAX / 31) >> 32);
}

// The first cell of the slice that a patch numbers `local`.
__device__ inline int64_t slice_start(const Counting &counting, int64_t first_slice,
                                      uint32_t local) {
    uint32_t channel;
    const uint32_t outer = counting.channels.divide(local, channel);
    const int64_t slice = first_slice + bty_slice_offset(&counting.patches.tiling, outer) +
                          channel * counting.channel_step;
    return slice * counting.cells;
}

// The tally's cell for a row that is not the discard.
__device__ inline int64_t cell_of(const Counting &counting, int64_t first_slice, uint32_t row) {
    if (!counting.local)
        return row;
    uint32_t cell;
    const uint32_t local = counting.slice_rows.divide(row, cell);
    return slice_start(counting, first_slice, local) + cell;
}

__device__ inline void share_lookup(const PlacedRule &placed) {
    if (placed.shared_offset == NOT_SHARED)
        return;
    for (uint32_t i = threadIdx.x; i < placed.rule.lookup_bytes / 16; i += blockDim.x)
        shared_memory[placed.shared_offset / 16 + i] =
            static_cast<const uint4 *>(placed.rule.lookup)[i];
}

__device__ inline const void *lookup_of(const PlacedRule &placed) {
    return placed.shared_offset == NOT_SHARED ? placed.rule.lookup
                                              : shared_words(placed.shared_offset);
}

// Atomics that return a value take turns where lanes hit one address. So each warp follows the row
// that most of its lanes hit, and counters treat that row apart.
class HotRow {
  public:
    __device__ explicit HotRow(uint32_t initial) : row(initial) {}

    // Polls one row per lane, and returns the row that should be hot from now on.
    __device__ uint32_t poll(uint32_t mine, int lead) {
        const uint32_t candidate = __shfl_sync(ALL_LANES, mine, int(polls_++));
        const int votes = __popc(__ballot_sync(ALL_LANES, mine == candidate));
        return votes >= __popc(__ballot_sync(ALL_LANES, mine == row)) + lead ? candidate : row;
    }

    uint32_t row;

  private:
    uint32_t polls_ = 0;
};

// A cache in shared memory in front of the tally. Its rows go to the first cells to come, which
// are likely to be the busy ones; other cells go straight to global memory. A tag is a row's cell.
class RowTags {
  public:
    static constexpr uint32_t NONE = UINT32_MAX;

    __device__ RowTags(uint32_t *tags, uint32_t rows) : tags_(tags), rows_(rows) {}

    __device__ void clear() {
        set_words(tags_, rows_, NONE);
    }
    __device__ uint32_t cell(uint32_t row) const {
        return tags_[row];
    }
    // The cell's row, or NONE.
    __device__ uint32_t find(uint32_t cell) {
        const uint32_t row = __umulhi(cell * 0x9e3779b1U, rows_);
        uint32_t tag;
        asm volatile("ld.relaxed.cta.shared.u32 %0, [%1];"
                     : "=r"(tag)
                     : "r"(uint32_t(__cvta_generic_to_shared(tags_ + row))));
        if (tag == NONE)
            tag = atomicCAS(tags_ + row, NONE, cell);
        return tag == cell || tag == NONE ? row : NONE;
    }

  private:
    uint32_t *tags_;
    uint32_t rows_;
};

// Runs count(patch) over the block's patches, flushing where the slices change.
template <class Counter, class Count>
__device__ void count_patches(const Counting &counting, Counter &counter, Count count) {
    __syncthreads();
    counter.first_slice = -1;
    counting.patches.for_each([&](const bty_patch &patch) {
        if (counting.local && counter.first_slice >= 0 && counter.first_slice != patch.first_slice)
            counter.flush();
        counter.first_slice = patch.first_slice;
        count(patch);
    });
    counter.flush();
}

} // namespace bty
