// Counts 16-bit patterns by increments, which skew cannot slow. 65,536 whole words do not fit in
// one block's shared memory, so two blocks see every sample and each counts the patterns on its
// side.
#pragma once

#include "histogram/cuda/counters/patterns.cuh"

namespace bty {

class SplitCounter {
    // Multiplying by this odd number permutes the patterns. The top bit of the result is the side,
    // which any data thus shares out evenly, and the others number the counter.
    static constexpr uint32_t SHUFFLE = 40503;
    static constexpr uint32_t THEIRS = 1U << 31;
    // A little over 2^16, which leaves gaps between counters as spread() does.
    static constexpr uint32_t STRETCH = spread(1 << 16);

  public:
    static constexpr int SHARED_BYTES = 4 * (STRETCH / 2 + 1);

    __device__ SplitCounter(const VectorPlan &plan, uint32_t side)
        : plan_(plan), side_(side * THEIRS), array_(shared_words(0), 1) {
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
        flush_patterns(plan_, first_slice, [&](uint32_t pattern) {
            const uint32_t shuffled = shuffle(pattern << 16);
            if (shuffled >= THEIRS)
                return 0U;
            const uint32_t count = shared_words(0)[word_of(shuffled)];
            shared_words(0)[word_of(shuffled)] = 0;
            return count;
        });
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

    const VectorPlan &plan_;
    uint32_t side_;
    SharedArray array_;
};

} // namespace bty
