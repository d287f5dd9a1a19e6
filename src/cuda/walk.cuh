// How a block walks its patches: as 16-byte vectors where rows are contiguous, and otherwise as
// batches of single elements. All threads of a block make the same number of trips, so a visitor
// may use barriers and warp votes.
#pragma once

#include "core/tiling.h"
#include "cuda/device.cuh"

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

struct Patches {
    bty_tiling tiling;
    Divisor width; // of a patch, in columns

    // `trip` is the number of columns that a block takes at a time.
    void cut(const bty_layout &layout, int64_t most_slices, int blocks, int trip) {
        bty_tiling_init(&tiling, &layout, {most_slices, blocks, trip, trip});
        width = Divisor::of(tiling.patch_columns);
    }

    // Each block has a range of neighbours, which tend to share their slices.
    template <class Visit>
    __device__ void for_each(Visit visit) const {
        const uint32_t each = uint32_t(tiling.patches) / gridDim.x;
        const uint32_t extra = uint32_t(tiling.patches) % gridDim.x;
        const uint32_t first = blockIdx.x * each + min(blockIdx.x, extra);
        for (uint32_t index = first; index < first + each + (blockIdx.x < extra); index++)
            visit(bty_patch_at(&tiling, index));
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

// Calls visit(vector, plain, leads). `plain` means that every vector of this trip is whole and in
// the patch's first row, and `leads` that this is the trip's first.
template <int Size, class Visit>
__device__ void walk_vectors(const Patches &patches, const VectorRows &rows, const bty_patch &patch,
                             Visit visit) {
    constexpr int N = 16 / Size;
    constexpr uint32_t WHOLE = (1U << N) - 1;
    const char *origin = bty_patch_row(&patches.tiling, &patch, &rows.operand);
    const int64_t row_stride = rows.operand.strides[patches.tiling.outer_dims];
    const uint32_t places = patches.places(patch);
    const uint32_t trip = VECTORS_IN_FLIGHT * blockDim.x;
    const auto first_element = [&](const char *row, uint32_t column) {
        return int32_t((uint32_t(patch.column) + column) * N -
                       uint32_t(uintptr_t(row)) % 16 / Size);
    };

    for (uint32_t start = 0; start < places; start += trip) {
        const int32_t trip_first = first_element(origin, start);
        const bool plain = start + trip <= patch.columns && trip_first >= 0 &&
                           trip_first + int32_t(trip) * N <= rows.length;
        Vector vectors[VECTORS_IN_FLIGHT];
        if (plain) {
            const uint4 *address =
                reinterpret_cast<const uint4 *>(origin + int64_t(trip_first) * Size);
#pragma unroll
            for (int k = 0; k < VECTORS_IN_FLIGHT; k++) {
                const uint32_t place = k * blockDim.x + threadIdx.x;
                vectors[k] = {__ldcs(address + place), WHOLE, 0, trip_first + int32_t(place) * N};
            }
        } else {
#pragma unroll
            for (int k = 0; k < VECTORS_IN_FLIGHT; k++) {
                Vector &vector = vectors[k];
                uint32_t column;
                const bool inside =
                    patches.locate(patch, start + k * blockDim.x + threadIdx.x, vector.row, column);
                const char *row = origin + vector.row * row_stride;
                vector.first = first_element(row, column);
                const int past_end = min(max(vector.first + N - rows.length, 0), N);
                vector.valid = inside ? WHOLE >> past_end & WHOLE << max(-vector.first, 0) : 0;
                const char *address = row + int64_t(vector.first) * Size;
                vector.bits = {};
                if (vector.valid == WHOLE)
                    vector.bits = __ldcs(reinterpret_cast<const uint4 *>(address));
                else if (vector.valid)
                    vector.bits = load_ragged<Size>(address, vector.valid);
            }
        }
#pragma unroll
        for (int k = 0; k < VECTORS_IN_FLIGHT; k++)
            visit(vectors[k], plain, k == 0);
    }
}

// A thread's BATCH places of one trip, a block's width apart so that a warp's loads coalesce.
struct Batch {
    const Patches &patches;
    const bty_patch &patch;
    uint32_t start;

    // Whether every place of this trip is in the patch's first row.
    __device__ bool plain() const {
        return start + BATCH * blockDim.x <= patch.columns;
    }
    __device__ bool locate(int k, uint32_t &row, uint32_t &column) const {
        return patches.locate(patch, start + k * blockDim.x + threadIdx.x, row, column);
    }

    // Places outside the patch get its first element.
    template <class Element, class Bits>
    __device__ void load(const bty_operand &operand, Bits (&out)[BATCH]) const {
        const int64_t row_stride = operand.strides[patches.tiling.outer_dims];
        const int64_t stride = operand.strides[patches.tiling.outer_dims + 1];
        const char *origin =
            bty_patch_row(&patches.tiling, &patch, &operand) + patch.column * stride;
        if (plain()) {
            const char *address = origin + (start + threadIdx.x) * stride;
#pragma unroll
            for (int k = 0; k < BATCH; k++, address += blockDim.x * stride)
                out[k] = __ldg(reinterpret_cast<const Element *>(address));
            // Operands are loaded one after another, so few loads are in flight. Asking for the
            // next trip's lines makes up for that.
            const uint32_t ahead =
                BATCH * blockDim.x + threadIdx.x * uint32_t(128 / sizeof(Element));
            if (stride == sizeof(Element) && ahead < 2 * BATCH * blockDim.x &&
                start + ahead < patch.columns)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(origin + (start + ahead) * stride));
        } else {
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                uint32_t row, column;
                const int64_t offset =
                    locate(k, row, column) ? row * row_stride + column * stride : 0;
                out[k] = __ldg(reinterpret_cast<const Element *>(origin + offset));
            }
        }
    }

    // Elements of up to 32 bits, as those of their widened type.
    __device__ void load_widened(const bty_operand &operand, uint32_t (&out)[BATCH]) const {
        const int size = bty_size_of(operand.type);
        if (size == 4)
            return load<uint32_t>(operand, out);
        if (size == 2)
            load<uint16_t>(operand, out);
        else
            load<uint8_t>(operand, out);
        const auto widen_all = [&](bty_type type) {
#pragma unroll
            for (uint32_t &bits : out)
                bits = bty_widen(type, bits);
        };
        switch (operand.type) {
        case BTY_BOOL: return widen_all(BTY_BOOL);
        case BTY_I8: return widen_all(BTY_I8);
        case BTY_I16: return widen_all(BTY_I16);
        case BTY_F16: return widen_all(BTY_F16);
        case BTY_BF16: return widen_all(BTY_BF16);
        default: return;
        }
    }
    __device__ void load_widened(const bty_operand &operand, uint64_t (&out)[BATCH]) const {
        load<unsigned long long>(operand, out);
    }
};

template <class Visit>
__device__ void walk_batches(const Patches &patches, const bty_patch &patch, Visit visit) {
    for (uint32_t start = 0; start < patches.places(patch); start += BATCH * blockDim.x)
        visit(Batch{patches, patch, start});
}

} // namespace bty
