// Counts 16-bit patterns, and applies the rule when flushing. All 65,536 counters do not fit in one
// block's shared memory, so two blocks see every sample and each counts the patterns on its side.
#pragma once

#include "cuda/counters/common.cuh"
#include "cuda/slots.cuh"

namespace bty {

class HalvesCounter {
    // Multiplying by this odd number permutes the patterns. The top bit of the result is the side,
    // which any data thus shares out evenly, and the others number the counter.
    static constexpr uint32_t SHUFFLE = 40503;
    static constexpr uint32_t THEIRS = 1U << 31;
    // A little over 2^16, which leaves gaps between counters as spread() does.
    static constexpr uint32_t STRETCH = spread(1 << 16);

  public:
    static constexpr int SHARED_BYTES = 4 * (STRETCH / 2 + 1);

    __device__ HalvesCounter(const Counting &counting, const bty_rule &rule, bty_type type,
                             uint32_t side)
        : counting_(counting), rule_(rule), type_(type), side_(side * THEIRS),
          array_(shared_words(0), 1) {
        set_words(shared_words(0), SHARED_BYTES / 4, 0);
    }

    __device__ void add(const Vector &vector, bool plain) {
        const uint32_t pairs[] = {vector.bits.x, vector.bits.y, vector.bits.z, vector.bits.w};
        uint32_t shuffled[8];
#pragma unroll
        for (int i = 0; i < 8; i++)
            shuffled[i] = shuffle(i % 2 ? pairs[i / 2] & 0xffff0000 : pairs[i / 2] << 16);
        if (!plain && vector.valid != 0xff) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                shuffled[i] = vector.valid >> i & 1 ? shuffled[i] : THEIRS;
        }
#pragma unroll
        for (const uint32_t each : shuffled)
            shared_increment(array_[word_of(each)]);
    }

    __device__ void flush() {
        __syncthreads();
        for (uint32_t pattern = threadIdx.x; pattern < 1 << 16; pattern += blockDim.x) {
            const uint32_t shuffled = shuffle(pattern << 16);
            uint32_t count = 0;
            if (shuffled < THEIRS) {
                count = shared_words(0)[word_of(shuffled)];
                shared_words(0)[word_of(shuffled)] = 0;
            }
            if (!__any_sync(ALL_LANES, count))
                continue;
            // Where neighbouring patterns all share a bin, one atomic does for them.
            const uint32_t slot = slot_of(pattern);
            if (__all_sync(ALL_LANES, slot == __shfl_sync(ALL_LANES, slot, 0))) {
                count = __reduce_add_sync(ALL_LANES, count);
                count = threadIdx.x % WARP ? 0 : count;
            }
            if (count)
                add_to(counting_.tally.counts + first_slice * counting_.cells + slot, count);
        }
        __syncthreads();
    }

    int64_t first_slice;

  private:
    // Both take 16 bits at the top of a word. The other side's patterns all go to one spare word.
    __device__ uint32_t shuffle(uint32_t pattern) const {
        return pattern * SHUFFLE + side_;
    }
    __device__ static uint32_t word_of(uint32_t shuffled) {
        return __umulhi(min(shuffled, THEIRS), STRETCH);
    }

    __device__ uint32_t slot_of(uint32_t pattern) const {
        const uint32_t bits = bty_widen(type_, pattern);
        return bty_is_float(type_) ? F32::slot_of(&rule_, rule_.lookup, bty_f32_from_bits(bits))
                                   : I32::slot_of(&rule_, rule_.lookup, int32_t(bits));
    }

    const Counting &counting_;
    const bty_rule &rule_;
    bty_type type_;
    uint32_t side_;
    SharedArray array_;
};

} // namespace bty
