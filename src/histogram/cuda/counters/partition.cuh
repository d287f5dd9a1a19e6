// The first pass for millions of cells. Each tile of samples is sorted by the top bits of its cells
// (the group) and written out as 16-bit keys. partitions.cu then counts each group's keys in shared
// memory. Every lane has its own group counters, so skew costs nothing.
#pragma once

#include "histogram/cuda/counters/common.cuh"

namespace bty {

// The sum of `value` over the threads before this one. `warp_sums` has WARP words, which are free
// again after the caller's next barrier.
__device__ inline uint32_t sum_before(uint32_t value, uint32_t *warp_sums) {
    const uint32_t lane = threadIdx.x % WARP;
    uint32_t sum = value;
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(ALL_LANES, sum, distance);
        sum += lane >= distance ? earlier : 0;
    }
    if (lane == WARP - 1)
        warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    const uint32_t earlier_warp = lane < threadIdx.x / WARP ? warp_sums[lane] : 0;
    return __reduce_add_sync(ALL_LANES, earlier_warp) + sum - value;
}

class PartitionCounter {
  public:
    static constexpr int THREADS = BATCH_THREADS;
    static constexpr int TILE = 2 * BATCH * THREADS;
    static constexpr int MAX_GROUPS = RESIDENT_THREADS - 1; // one more takes the discards
    static constexpr int KEY_BYTES = 4 * spread(TILE / 2) / 16 * 16 + 16;

    // Each thread scans an odd number of cursors, which keeps a warp in separate banks.
    __host__ __device__ static uint32_t cursors_per_thread(const Counting &counting) {
        return (((counting.partitions.groups + 1) << counting.copy_bits) + THREADS - 1) / THREADS |
               1;
    }
    static int shared_bytes(const Counting &counting) {
        return int(KEY_BYTES + 4 * WARP + 4 * THREADS * cursors_per_thread(counting));
    }

    __device__ explicit PartitionCounter(const Counting &counting)
        : counting_(counting), partitions_(counting.partitions),
          cursors_(shared_words(counting.offset + KEY_BYTES + 4 * WARP)),
          mine_(cursors_ + (threadIdx.x & ((1U << counting.copy_bits) - 1)),
                1U << counting.copy_bits),
          tile_(blockIdx.x * counting.partitions.tiles_per_block) {
        set_words(cursors_, THREADS * cursors_per_thread(counting), 0);
    }

    __device__ void add(const uint32_t (&cells)[BATCH], bool) {
#pragma unroll
        for (const uint32_t cell : cells)
            shared_increment(mine_[cell >> partitions_.group_bits]);
        if (holding_)
            write_tile(cells);
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            held_[i] = cells[i];
        holding_ = !holding_;
    }

    __device__ void flush() {
        uint32_t none[BATCH];
#pragma unroll
        for (uint32_t &cell : none)
            cell = counting_.discard;
        if (holding_)
            add(none, true);
    }

    int64_t first_slice;

  private:
    // Lanes' cursors are often a power of two apart, so the words of the keys are spread.
    __device__ void place_key(uint32_t cell) {
        const uint32_t position = shared_add(mine_[cell >> partitions_.group_bits], 1);
        uint16_t *pair =
            reinterpret_cast<uint16_t *>(shared_words(counting_.offset) + spread(position / 2));
        pair[position % 2] = uint16_t(cell & ((1U << partitions_.group_bits) - 1));
    }

    // Returns the group's keys in this tile. Its last cursor has reached their end.
    __device__ uint2 find_segment(uint32_t group) const {
        if (group >= partitions_.groups)
            return {};
        const uint32_t begin = group ? cursors_[(group << counting_.copy_bits) - 1] : 0;
        return {tile_ * TILE + begin, cursors_[((group + 1) << counting_.copy_bits) - 1] - begin};
    }

    __device__ void turn_counts_into_cursors() {
        const uint32_t length = cursors_per_thread(counting_);
        uint32_t *mine = cursors_ + threadIdx.x * length;
        uint32_t total = 0;
        for (uint32_t i = 0; i < length; i++)
            total += mine[i];
        uint32_t position = sum_before(total, shared_words(counting_.offset + KEY_BYTES));
        for (uint32_t i = 0; i < length; i++) {
            const uint32_t count = mine[i];
            mine[i] = position;
            position += count;
        }
    }

    __device__ void write_tile(const uint32_t (&cells)[BATCH]) {
        __syncthreads();
        turn_counts_into_cursors();
        __syncthreads();
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            place_key(held_[i]);
            place_key(cells[i]);
        }
        __syncthreads();

        constexpr int GROUPS_EACH = (MAX_GROUPS + 1) / THREADS;
        uint2 segments[GROUPS_EACH];
        unsigned long long totals[GROUPS_EACH] = {};
#pragma unroll
        for (int i = 0; i < GROUPS_EACH; i++) {
            segments[i] = find_segment(i * THREADS + threadIdx.x);
            if (segments[i].y)
                totals[i] = atomicAdd(partitions_.totals + i * THREADS + threadIdx.x,
                                      1ULL << 32 | segments[i].y);
        }
        uint32_t *out = reinterpret_cast<uint32_t *>(partitions_.keys + size_t(tile_) * TILE);
#pragma unroll
        for (uint32_t start = 0; start < TILE / 2; start += THREADS)
            out[start + threadIdx.x] = shared_words(counting_.offset)[spread(start + threadIdx.x)];
        __syncthreads();
        set_words(cursors_, THREADS * cursors_per_thread(counting_), 0);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < GROUPS_EACH; i++)
            if (segments[i].y)
                partitions_.segments[(i * THREADS + threadIdx.x) * partitions_.tiles +
                                     uint32_t(totals[i] >> 32)] = segments[i];
        tile_++;
    }

    const Counting &counting_;
    const Partitions &partitions_;
    uint32_t *cursors_;
    SharedArray mine_;
    uint32_t tile_;
    uint32_t held_[BATCH] = {};
    bool holding_ = false;
};

} // namespace bty
