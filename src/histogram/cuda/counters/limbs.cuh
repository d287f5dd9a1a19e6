// Atomic additions to the sums of a GPU's storage, whose form accumulators/column.h describes.
#pragma once

#include "histogram/cuda/counters/common.cuh"

namespace bty {

// Nothing is below the origin, unless an array has changed during the fill.
__device__ inline void add_to_limb(const bty_column &column, int64_t cell, int digit,
                                   int64_t amount) {
    const int index = digit - column.shape.origin, last = column.shape.limbs - 1;
    if (index >= 0 && index <= last + 1)
        add_to(reinterpret_cast<uint64_t *>(bty_row_at(&column, cell) + min(index, last)),
               uint64_t(amount) << (index > last ? 32 : 0));
}

__device__ inline void add_flags(const bty_column &column, int64_t cell, uint32_t non_finite) {
    if (non_finite && bty_has_flags(column.shape))
        atomicOr(reinterpret_cast<unsigned long long *>(bty_row_at(&column, cell)) +
                     column.shape.limbs,
                 non_finite);
}

} // namespace bty
