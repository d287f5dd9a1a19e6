// Atomic additions to the sums of a GPU's storage, whose form accumulators/column.h describes.
#pragma once

#include "histogram/cuda/counters/common.cuh"

namespace bty {

// Where a pass may fill the limbs, it adds amounts of up to 56 bits. Each atomic then looks at the
// limb that it found, and whichever takes that past a multiple of 2^60 moves so much to the next
// limb. Moves do not change the lower bits, so however the threads interleave, no limb ends further
// than 2^60 from where it started.
constexpr int FULL_LIMB_BITS = 60;

// -1, 0 or 1. The multiples lie half way from zero, which a sum of both signs would often cross.
__device__ inline int64_t limb_overflow(uint64_t before, int64_t amount) {
    constexpr uint64_t FULL = uint64_t(1) << FULL_LIMB_BITS;
    return (int64_t((before + FULL / 2) % FULL) + amount) >> FULL_LIMB_BITS;
}

__device__ inline uint64_t fetch_and_add(int64_t *limb, int64_t amount) {
    return atomicAdd(reinterpret_cast<unsigned long long *>(limb), (unsigned long long)amount);
}

__device__ __noinline__ inline void move_overflow(int64_t *limb, const int64_t *last,
                                                  int64_t overflow) {
    for (; overflow != 0 && limb < last; limb++) {
        fetch_and_add(limb, -overflow * (int64_t(1) << FULL_LIMB_BITS));
        const int64_t moved = overflow * (int64_t(1) << (FULL_LIMB_BITS - 32));
        overflow = limb_overflow(fetch_and_add(limb + 1, moved), moved);
    }
}

// Nothing is below the origin, unless an array has changed during the fill.
__device__ inline void add_to_limb(const Pass &pass, int sum, int64_t cell, int digit,
                                   int64_t amount) {
    const bty_column &column = pass.columns[sum];
    const int index = digit - column.shape.origin, last = column.shape.limbs - 1;
    if (index < 0 || index > last + 1)
        return;
    int64_t *row = bty_row_at(&column, cell);
    if (index >= last || !pass.may_fill_limbs)
        add_to(reinterpret_cast<uint64_t *>(row + min(index, last)),
               uint64_t(amount) << (index > last ? 32 : 0));
    else if (const int64_t overflow = limb_overflow(fetch_and_add(row + index, amount), amount))
        move_overflow(row + index, row + last, overflow);
}

__device__ inline void add_flags(const bty_column &column, int64_t cell, uint32_t non_finite) {
    if (non_finite && bty_has_flags(column.shape))
        atomicOr(reinterpret_cast<unsigned long long *>(bty_row_at(&column, cell)) +
                     column.shape.limbs,
                 non_finite);
}

} // namespace bty
