// Counts 16-bit patterns in the packed counters of packed.cuh. Memory brings a sample for every few
// instructions, so it takes them two at a time, and does nothing about skew. Cleared guards wait in
// a list, because applying the binner there would cost the loop its registers.
#pragma once

#include "histogram/cuda/counters/packed.cuh"
#include "histogram/cuda/counters/patterns.cuh"

namespace bty {

class PackedPatternCounter {
    static constexpr uint32_t WORDS = 1 << 15; // a pattern's top bit picks the half
    static_assert(8 * RESIDENT_THREADS < GUARD, "a counter could overflow");

  public:
    // The counters, the length of the list, and the list.
    static int64_t shared_bytes(int64_t max_samples) {
        return 4 * (WORDS + 1 + max_samples / GUARD);
    }

    __device__ explicit PackedPatternCounter(const VectorPlan &plan)
        : plan_(plan), first_word_(uint32_t(__cvta_generic_to_shared(shared_words(0)))) {
        set_words(shared_words(0), WORDS + 1, 0);
    }

    __device__ void add(const Vector &vector) {
        const uint32_t pairs[] = {vector.bits.x, vector.bits.y, vector.bits.z, vector.bits.w};
        uint32_t seen = 0;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const uint32_t address =
                __dp2a_lo(words_of(pairs[i / 2]), i % 2 ? 4U << 8 : 4U, first_word_);
            const uint32_t amount = 1 - 0xffff * top_bit_mask(pairs[i / 2], i % 2);
            seen |= shared_add(address, vector.valid >> i & 1 ? amount : 0);
        }
        if (seen & GUARDS)
            list_guards(vector.bits);
    }

    __device__ void flush() {
        flush_patterns(plan_, first_slice, [](uint32_t pattern) {
            auto *halves = reinterpret_cast<uint16_t *>(shared_words(0) + words_of(pattern));
            const uint32_t count = halves[pattern / WORDS];
            halves[pattern / WORDS] = 0;
            return count;
        });
        for (uint32_t i = threadIdx.x; i < *listed(); i += blockDim.x)
            add_to(slice_counts(plan_, first_slice) + pattern_slot(plan_, listed()[1 + i]), GUARD);
        __syncthreads();
        set_words(listed(), 1, 0);
        __syncthreads();
    }

    int64_t first_slice;

  private:
    // For both patterns of a pair. High bits are folded into those that pick the bank, since
    // samples are often multiples of a power of two.
    __device__ static uint32_t words_of(uint32_t pair) {
        return (pair ^ ((pair >> 5 ^ pair >> 10) & 0x001f001f)) & 0x7fff7fff;
    }

    // All ones if that pattern of the pair has its top bit set. __byte_perm() cannot spread a sign.
    __device__ static uint32_t top_bit_mask(uint32_t pair, int which) {
        uint32_t mask;
        asm("prmt.b32 %0, %1, 0, %2;" : "=r"(mask) : "r"(pair), "r"(which ? 0xbbbb : 0x9999));
        return mask;
    }

    __device__ static uint32_t *listed() {
        return shared_words(4 * WORDS);
    }

    __device__ static void list_guards(uint4 rest) {
#pragma unroll 1
        for (int i = 0; i < 8; i++) {
            const uint32_t pattern = rest.x % WORDS;
            uint32_t guards = clear_guards(shared_words(0) + words_of(pattern));
            for (; guards; guards &= guards - 1)
                listed()[1 + atomicAdd(listed(), 1)] = guards & GUARD ? pattern : pattern + WORDS;
            rest = {__funnelshift_r(rest.x, rest.y, 16), __funnelshift_r(rest.y, rest.z, 16),
                    __funnelshift_r(rest.z, rest.w, 16), rest.w >> 16};
        }
    }

    const VectorPlan &plan_;
    uint32_t first_word_;
};

} // namespace bty
