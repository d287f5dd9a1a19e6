// How a block walks its patches: as 16-byte vectors where rows are contiguous, and otherwise as
// batch.cuh does.
//
// A trip is one turn of the block's loop, in which each thread loads a few vectors or samples. All
// threads of a block make the same number of trips, so a visitor may use barriers and warp votes.
#pragma once

#include "array/tiling.h"
#include "device/cuda/device.cuh"

namespace bty {

// Division by a number known before the launch.
struct Divisor {
    uint32_t value, reciprocal;

    static Divisor of(int64_t value) {
        return {uint32_t(value), UINT32_MAX / uint32_t(value)};
    }
    __device__ uint32_t divide(uint32_t dividend, uint32_t &remainder) const {
        const uint32_t quotient = __umulhi(dividend, reciprocal);
        remainder = dividend - quotient * value;
        const bool short_by_one = remainder >= value;
        remainder -= short_by_one ? value : 0;
        return quotient + short_by_one;
    }
};

// A block's part of a patch: every trip from `start` on, `step` places apart. Blocks that share a
// patch take turns, so together they read memory in order.
struct Share {
    bty_patch patch;
    uint32_t start, step;
};

// In a trip, each thread takes `per_thread` places and each warp a stretch of consecutive ones.
__device__ inline uint32_t first_place(uint32_t per_thread) {
    return threadIdx.x / WARP * WARP * per_thread + threadIdx.x % WARP;
}

// Makes the compiler form this address once, and add constant offsets to it for free. Otherwise it
// keeps a separate base for each offset, at five instructions a load.
template <class Element>
__device__ Element *as_base(Element *address) {
    asm("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

// Asks for 128 bytes to be brought into the L2 cache.
__device__ inline void prefetch_line(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

struct Patches {
    bty_tiling tiling;
    Divisor width; // of a patch, in columns
    Divisor parts; // of a patch
    uint32_t trip; // the places that a block takes at a time
    uint32_t workers, parts_each, extra_parts;

    // Uses at most `max_workers` blocks, or teams of blocks.
    void cut(const bty_layout &layout, int64_t max_slices, int max_workers, int trip_places,
             bool take_turns = true) {
        bty_tiling_init(&tiling, &layout,
                        {max_slices, take_turns ? 1 : max_workers, trip_places, trip_places});
        width = Divisor::of(tiling.patch_columns);
        trip = uint32_t(trip_places);
        const int64_t max_parts = take_turns ? trips() : 1;
        parts = Divisor::of(bty_min(bty_parts_per_patch(tiling.patches, max_workers), max_parts));
        const int64_t all_parts = tiling.patches * parts.value;
        workers = uint32_t(bty_min(max_workers, all_parts));
        parts_each = uint32_t(all_parts / workers);
        extra_parts = uint32_t(all_parts % workers);
    }

    // In a whole patch.
    int64_t trips() const {
        return bty_divide_up(tiling.patch_rows * tiling.patch_columns, trip);
    }

    // Of one worker.
    int64_t max_trips() const {
        return bty_divide_up(trips(), parts.value) * (parts_each + (extra_parts > 0));
    }

    // Each worker has a range of neighbours, which tend to share their slices.
    __device__ uint32_t first_part(uint32_t worker) const {
        return worker * parts_each + min(worker, extra_parts);
    }
    __device__ Share share_at(uint32_t index) const {
        uint32_t part;
        const uint32_t patch = parts.divide(index, part);
        return {bty_patch_at(&tiling, patch), part * trip, parts.value * trip};
    }
    template <class Visit>
    __device__ void for_each(uint32_t worker, Visit visit) const {
        const uint32_t first = first_part(worker);
        for (uint32_t index = first; index < first + parts_each + (worker < extra_parts); index++)
            visit(share_at(index));
    }

    // Places in a patch are numbered along its rows, as if it had the full width.
    __device__ uint32_t places(const bty_patch &patch) const {
        return (patch.rows - 1) * width.value + patch.columns;
    }
    __device__ bool locate(const bty_patch &patch, uint32_t place, uint32_t &row,
                           uint32_t &column) const {
        row = width.divide(place, column);
        return row < patch.rows && column < patch.columns;
    }
};

// An operand whose rows are contiguous, perhaps with channels interleaved in them. Its tiling has a
// column for each aligned vector that a row can touch.
struct VectorRows {
    bty_operand operand;
    int32_t length; // of a row, in elements
    Divisor channels;
    int64_t channel_step; // in slices
};

// Fills in `rows` and the layout to be tiled, or returns false if the layout is not of this kind.
bool find_vector_rows(const bty_layout &layout, VectorRows &rows, bty_layout &vectors);

struct Vector {
    uint4 bits;
    uint32_t valid; // bit i is set if element i belongs to the row
    uint32_t row;   // within the patch
    int32_t first;  // the index of element 0 in the row; negative at a ragged start

    template <int Size>
    __device__ auto element(int i) const {
        const uint32_t words[4] = {bits.x, bits.y, bits.z, bits.w};
        if constexpr (Size == 8)
            return uint64_t(words[2 * i + 1]) << 32 | words[2 * i];
        else if constexpr (Size == 4)
            return words[i];
        else if constexpr (Size == 2)
            return i % 2 ? words[i / 2] >> 16 : words[i / 2] & 0xffff;
        else
            return __byte_perm(words[i / 4], 0, 0x4440 + i % 4);
    }
};

// Reads only the valid elements: the rest may belong to another allocation.
template <int Size>
__device__ __noinline__ uint4 load_ragged(const char *address, uint32_t valid) {
    uint64_t low = 0, high = 0;
    for (; valid; valid &= valid - 1) {
        const int offset = (__ffs(int(valid)) - 1) * Size;
        const uint64_t element = bty_load_bits(address + offset, Size) << (offset % 8 * 8);
        low |= offset < 8 ? element : 0;
        high |= offset < 8 ? 0 : element;
    }
    return make_uint4(uint32_t(low), uint32_t(low >> 32), uint32_t(high), uint32_t(high >> 32));
}

// Reads a block's share of vectors. With `ReadOnce`, the data is the first to leave the caches.
template <int Size, bool ReadOnce>
class VectorWalk {
  public:
    __device__ VectorWalk(const Patches &patches, const VectorRows &rows, const Share &share)
        : patches_(patches), rows_(rows), share_(share), start_(share.start),
          origin_(bty_patch_row(&patches.tiling, &share.patch, &rows.operand)) {}

    template <class Visit>
    __device__ void run(Visit visit) {
        while (start_ < patches_.places(share_.patch)) {
            if (is_plain())
                take_plain_trips(visit);
            else
                take_other_trip(visit);
        }
    }

  private:
    static constexpr int N = 16 / Size;
    static constexpr uint32_t WHOLE = (1U << N) - 1;

    __device__ static uint4 load(const uint4 *address) {
        return ReadOnce ? __ldcs(address) : __ldcg(address);
    }
    __device__ int32_t first_element(const char *row, uint32_t column) const {
        return int32_t((uint32_t(share_.patch.column) + column) * N -
                       uint32_t(uintptr_t(row)) % 16 / Size);
    }
    // The column after the first row's last whole vector.
    __device__ uint32_t plain_end() const {
        const int32_t left = rows_.length - first_element(origin_, 0);
        return min(share_.patch.columns, uint32_t(max(left, 0)) / N);
    }
    __device__ bool is_plain() const {
        return start_ + patches_.trip <= plain_end() && first_element(origin_, start_) >= 0;
    }

    // Each vector is replaced by the next trip's once it is taken, so that loads are in flight
    // however long a visit waits.
    template <class Visit>
    __device__ void take_plain_trips(Visit &visit) {
        int32_t first = first_element(origin_, start_ + first_place(VECTORS_IN_FLIGHT));
        const auto *address = reinterpret_cast<const uint4 *>(origin_ + int64_t(first) * Size);
        uint4 loaded[VECTORS_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < VECTORS_IN_FLIGHT; k++)
            loaded[k] = load(address + k * WARP);
        // Counting down keeps the loop to few registers.
        int32_t left = int32_t(plain_end() - patches_.trip - start_);
        for (; left >= 0; first += int32_t(share_.step * N)) {
            left -= int32_t(share_.step);
            address += share_.step;
#pragma unroll
            for (int k = 0; k < VECTORS_IN_FLIGHT; k++) {
                visit(Vector{loaded[k], WHOLE, 0, first + k * WARP * N}, true, k == 0);
                if (left >= 0)
                    loaded[k] = load(address + k * WARP);
            }
        }
        start_ = plain_end() - patches_.trip - uint32_t(left);
    }

    template <class Visit>
    __device__ void take_other_trip(Visit &visit) {
        Vector vectors[VECTORS_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < VECTORS_IN_FLIGHT; k++)
            load_any(start_ + first_place(VECTORS_IN_FLIGHT) + k * WARP, vectors[k]);
        start_ += share_.step;
        // One copy of the visit keeps kernels small, and registers cannot be indexed.
#pragma unroll 1
        for (int k = 0; k < VECTORS_IN_FLIGHT; k++) {
            visit(vectors[0], false, k == 0);
#pragma unroll
            for (int later = 1; later < VECTORS_IN_FLIGHT; later++)
                vectors[later - 1] = vectors[later];
        }
    }

    __device__ void load_any(uint32_t place, Vector &vector) const {
        uint32_t column;
        const bool inside = patches_.locate(share_.patch, place, vector.row, column);
        const char *row = origin_ + vector.row * rows_.operand.strides[patches_.tiling.outer_dims];
        vector.first = first_element(row, column);
        const int past_end = min(max(vector.first + N - rows_.length, 0), N);
        vector.valid = inside ? WHOLE >> past_end & WHOLE << max(-vector.first, 0) : 0;
        const char *address = row + int64_t(vector.first) * Size;
        vector.bits = {};
        if (vector.valid == WHOLE)
            vector.bits = load(reinterpret_cast<const uint4 *>(address));
        else if (vector.valid)
            vector.bits = load_ragged<Size>(address, vector.valid);
    }

    const Patches &patches_;
    const VectorRows &rows_;
    const Share &share_;
    uint32_t start_; // of the next trip
    const char *origin_;
};

// Calls visit(vector, plain, leads). `plain` means that every vector of this trip is whole and in
// the patch's first row, and `leads` that this is the trip's first.
template <int Size, bool ReadOnce = true, class Visit>
__device__ void walk_vectors(const Patches &patches, const VectorRows &rows, const Share &share,
                             Visit visit) {
    VectorWalk<Size, ReadOnce>(patches, rows, share).run(visit);
}

} // namespace bty
