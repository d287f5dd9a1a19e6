// The first pass for millions of cells. Each tile of samples is sorted by the top bits of its cells
// (the group) and written out as 16-bit keys. partitions.cu then counts each group's keys in shared
// memory. Every lane has its own group counters, so skew costs nothing.
#pragma once

#include "cuda/counters/common.cuh"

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
    static constexpr int THREADS = RESIDENT_THREADS;
    static constexpr int TILE = 2 * BATCH * THREADS;
    static constexpr int MOST_GROUPS = THREADS - 1; // one more takes the discards

    // Each thread scans an odd number of cursors, which keeps a warp in separate banks.
    __host__ __device__ static uint32_t cursors_per_thread(const Counting &counting) {
        return (((counting.partitions.groups + 1) << counting.copy_bits) + THREADS - 1) / THREADS |
               1;
    }
    static int shared_bytes(const Counting &counting) {
        return int(2 * TILE + 4 * WARP + 4 * THREADS * cursors_per_thread(counting));
    }

    __device__ explicit PartitionCounter(const Counting &counting)
        : counting_(counting), partitions_(counting.partitions),
          cursors_(shared_words(counting.offset + 2 * TILE + 4 * WARP)),
          tile_(blockIdx.x * counting.partitions.tiles_per_block) {
        set_words(cursors_, THREADS * cursors_per_thread(counting), 0);
    }

    __device__ void add(const uint32_t (&cells)[BATCH], bool) {
#pragma unroll
        for (const uint32_t cell : cells)
            atomicAdd(cursor(cell), 1);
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
    __device__ uint32_t *cursor(uint32_t cell) const {
        const uint32_t copies = 1U << counting_.copy_bits;
        return cursors_ + (cell >> partitions_.group_bits) * copies + (threadIdx.x & (copies - 1));
    }

    __device__ void turn_counts_into_cursors() {
        const uint32_t length = cursors_per_thread(counting_);
        uint32_t *mine = cursors_ + threadIdx.x * length;
        uint32_t total = 0;
        for (uint32_t i = 0; i < length; i++)
            total += mine[i];
        uint32_t position = sum_before(total, shared_words(counting_.offset + 2 * TILE));
        for (uint32_t i = 0; i < length; i++) {
            const uint32_t count = mine[i];
            mine[i] = position;
            position += count;
        }
    }

    __device__ void write_tile(const uint32_t (&cells)[BATCH]) {
        uint16_t *keys = reinterpret_cast<uint16_t *>(shared_words(counting_.offset));
        const uint32_t key_mask = (1U << partitions_.group_bits) - 1;
        __syncthreads();
        turn_counts_into_cursors();
        __syncthreads();
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            keys[atomicAdd(cursor(held_[i]), 1)] = uint16_t(held_[i] & key_mask);
            keys[atomicAdd(cursor(cells[i]), 1)] = uint16_t(cells[i] & key_mask);
        }
        __syncthreads();

        // A group's last cursor has now reached its end.
        const uint32_t group = threadIdx.x;
        uint32_t begin = 0, length = 0;
        unsigned long long before = 0;
        if (group < partitions_.groups) {
            begin = group ? cursors_[(group << counting_.copy_bits) - 1] : 0;
            length = cursors_[((group + 1) << counting_.copy_bits) - 1] - begin;
        }
        if (length)
            before = atomicAdd(partitions_.totals + group, 1ULL << 32 | length);
        uint4 *out = reinterpret_cast<uint4 *>(partitions_.keys + size_t(tile_) * TILE);
#pragma unroll
        for (uint32_t i = 0; i < TILE / 8; i += THREADS)
            out[i + threadIdx.x] = reinterpret_cast<const uint4 *>(keys)[i + threadIdx.x];
        __syncthreads();
        set_words(cursors_, THREADS * cursors_per_thread(counting_), 0);
        __syncthreads();
        if (length)
            partitions_.segments[group * partitions_.tiles + uint32_t(before >> 32)] = {
                tile_ * TILE + begin, length};
        tile_++;
    }

    const Counting &counting_;
    const Partitions &partitions_;
    uint32_t *cursors_;
    uint32_t tile_;
    uint32_t held_[BATCH] = {};
    bool holding_ = false;
};

} // namespace bty
