// What the counters share. A counter has:
//
//   Counter(counting)   lays out and zeroes its shared memory; a barrier follows
//   first_slice         of the current patch, which count_patches() sets
//   add(rows, leads)    takes a thread's rows; `leads` marks the first call of a trip
//   flush()             moves everything to the storage
//
// All threads of the block call each of these together. A conditional atomic compiles to a branch,
// so lanes with nothing to add are sent to a spare word instead.
#pragma once

#include "histogram/cuda/fill.cuh"

namespace bty {

__device__ inline uint32_t *shared_words(uint32_t byte_offset) {
    return reinterpret_cast<uint32_t *>(reinterpret_cast<char *>(shared_memory) + byte_offset);
}

// Shared memory by its 32-bit address. Left to itself, the compiler takes five instructions to
// index an array whose stride it knows to be a power of two.
class SharedArray {
  public:
    __device__ SharedArray(uint32_t *first, uint32_t stride_in_words)
        : address_(uint32_t(__cvta_generic_to_shared(first))), stride_(4 * stride_in_words) {}
    __device__ uint32_t operator[](uint32_t index) const {
        uint32_t address;
        asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(address) : "r"(index), "r"(stride_), "r"(address_));
        return address;
    }

  private:
    uint32_t address_, stride_;
};

// The hardware merges increments of one address within a warp, and is twice as quick at them as at
// additions.
__device__ inline void shared_increment(uint32_t address) {
    asm volatile("red.shared.add.u32 [%0], 1;" ::"r"(address) : "memory");
}

// Returns the word as it was.
__device__ inline uint32_t shared_add(uint32_t address, uint32_t amount) {
    uint32_t before;
    asm volatile("atom.shared.add.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "r"(address), "r"(amount)
                 : "memory");
    return before;
}

__device__ inline void set_words(uint32_t *words, uint32_t count, uint32_t value) {
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        words[i] = value;
}

// Adds up and zeroes the copies of a counter, which lie side by side and number a power of two.
__device__ inline uint32_t take_copies(uint32_t *words, uint32_t place, uint32_t copies) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < copies; i++) {
        uint32_t &copy =
            words[place * copies + ((i + threadIdx.x) & (copies - 1))]; // a bank a lane
        count += copy;
        copy = 0;
    }
    return count;
}

__device__ inline void add_to(uint64_t *total, uint64_t amount) {
    atomicAdd(reinterpret_cast<unsigned long long *>(total), amount);
}

// Leaves a gap after every 31 rows. Samples that are multiples of a power of two, such as 12 bits
// at the top of 16, then still spread over the 32 banks. It multiplies, because the units that
// shift and compare are the busy ones.
__host__ __device__ constexpr uint32_t spread(uint32_t row) {
    return uint32_t((uint64_t(row) * (UINT32_MAX / 31) + (uint64_t(row) << 32)) >> 32);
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

// The storage's cell for a row that is not the discard.
__device__ inline int64_t cell_of(const Counting &counting, int64_t first_slice, uint32_t row) {
    if (!counting.local)
        return row;
    uint32_t cell;
    const uint32_t local = counting.slice_rows.divide(row, cell);
    return slice_start(counting, first_slice, local) + cell;
}

__device__ inline void share_lookup(const PlacedBinner &placed) {
    if (placed.shared_offset == NOT_SHARED)
        return;
    for (uint32_t i = threadIdx.x; i < placed.binner.lookup_bytes / 16; i += blockDim.x)
        shared_memory[placed.shared_offset / 16 + i] =
            static_cast<const uint4 *>(placed.binner.lookup)[i];
}

__device__ inline const void *lookup_of(const PlacedBinner &placed) {
    return placed.shared_offset == NOT_SHARED ? placed.binner.lookup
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

// A cache in shared memory in front of the storage. Its rows go to the first cells to come, which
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

// Runs count(share) over a worker's shares, flushing where the slices change.
template <class Counter, class Count>
__device__ void count_patches(const Counting &counting, uint32_t worker, Counter &counter,
                              Count count) {
    __syncthreads();
    counter.first_slice = -1;
    counting.patches.for_each(worker, [&](const Share &share) {
        const int64_t slice = share.patch.first_slice;
        if (counting.local && counter.first_slice >= 0 && counter.first_slice != slice)
            counter.flush();
        counter.first_slice = slice;
        count(share);
    });
    counter.flush();
}

} // namespace bty
