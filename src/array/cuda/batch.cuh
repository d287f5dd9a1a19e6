// Walks a block's share as batches of single elements, which works for any types and strides.
#pragma once

#include "array/cuda/walk.cuh"

namespace bty {

// A thread's BATCH places of one trip, a warp's width apart so that loads coalesce.
struct Batch {
    const Patches &patches;
    const bty_operand *operands;
    const Share &share;
    const char *lane_origin; // of the patch, in the operand that has this lane's number
    uint32_t start;
    bool plain; // every place of this trip is in the patch's first row

    __device__ bool locate(int k, uint32_t &row, uint32_t &column) const {
        return patches.locate(share.patch, start + first_place(BATCH) + k * WARP, row, column);
    }

    // Places outside the patch get its first element.
    template <class Element, class Bits>
    __device__ void load(int operand, Bits (&out)[BATCH]) const {
        const int64_t *strides = operands[operand].strides + patches.tiling.outer_dims;
        const char *origin = reinterpret_cast<const char *>(
            __shfl_sync(ALL_LANES, reinterpret_cast<unsigned long long>(lane_origin), operand));
        if (plain && strides[1] == sizeof(Element)) {
            const Element *trip = reinterpret_cast<const Element *>(origin) + start;
            const Element *mine = as_base(trip + first_place(BATCH));
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                out[k] = __ldcs(mine + k * WARP);
            // Operands are loaded one after another, so few loads are in flight. Asking for the
            // next trip's lines makes up for that.
            const uint32_t line = threadIdx.x * uint32_t(128 / sizeof(Element));
            if (line < patches.trip && start + share.step + line < share.patch.columns)
                prefetch_line(trip + share.step + line);
        } else {
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                uint32_t row, column;
                const int64_t offset =
                    locate(k, row, column) ? row * strides[0] + column * strides[1] : 0;
                out[k] = __ldg(reinterpret_cast<const Element *>(origin + offset));
            }
        }
    }

    // Elements of up to 32 bits, as those of their widened type.
    __device__ void load_widened(int operand, uint32_t (&out)[BATCH]) const {
        const bty_type type = operands[operand].type;
        if (type == BTY_F32 || type == BTY_I32 || type == BTY_U32)
            return load<uint32_t>(operand, out);
        if (type <= BTY_I8)
            load<uint8_t>(operand, out);
        else
            load<uint16_t>(operand, out);
        const auto widen_all = [&](bty_type constant) {
#pragma unroll
            for (uint32_t &bits : out)
                bits = bty_widen(constant, bits);
        };
        switch (type) {
        case BTY_BOOL: return widen_all(BTY_BOOL);
        case BTY_I8: return widen_all(BTY_I8);
        case BTY_I16: return widen_all(BTY_I16);
        case BTY_F16: return widen_all(BTY_F16);
        case BTY_BF16: return widen_all(BTY_BF16);
        default: return;
        }
    }
    __device__ void load_widened(int operand, uint64_t (&out)[BATCH]) const {
        load<unsigned long long>(operand, out);
    }
};

template <class Visit>
__device__ void walk_batches(const Patches &patches, const bty_operand *operands, int operand_count,
                             const Share &share, Visit visit) {
    static_assert(BTY_MAX_OPERANDS <= WARP, "each operand needs a lane");
    const bty_operand &mine = operands[min(int(threadIdx.x % WARP), operand_count - 1)];
    const char *origin = bty_patch_row(&patches.tiling, &share.patch, &mine) +
                         share.patch.column * mine.strides[patches.tiling.outer_dims + 1];
    for (uint32_t start = share.start; start < patches.places(share.patch); start += share.step)
        visit(Batch{patches, operands, share, origin, start,
                    start + patches.trip <= share.patch.columns});
}

} // namespace bty
