// Sorting networks on the registers of a thread, or of a team of them.
#pragma once

#include "device/cuda/warp.cuh"

namespace bty {

// A 64-bit key, and the index that breaks its ties.
struct alignas(16) IndexedKey {
    unsigned long long key;
    uint32_t index;

    __device__ bool operator<(IndexedKey other) const {
        return key < other.key || (key == other.key && index < other.index);
    }
};

template <class Word>
__device__ void exchange(Word &low, Word &high) {
    const Word a = low, b = high;
    if constexpr (sizeof(Word) == 4) {
        low = min(a, b);
        high = max(a, b);
    } else {
        const bool swaps = b < a;
        low = swaps ? b : a;
        high = swaps ? a : b;
    }
}

// One stage of Batcher's merge exchange, and those after it. Every word whose index has `Value` in
// `Bit` meets the word `Distance` after it.
template <int Top, int Bit, int Reach, int Value, int Distance, class Word, int N>
__device__ __forceinline__ void run_stages(Word (&words)[N]) {
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i + Distance < N && (i & Bit) == Value)
            exchange(words[i], words[(i + Distance) % N]);
    if constexpr (Reach > Bit)
        run_stages<Top, Bit, Reach / 2, Bit, Reach - Bit>(words);
    else if constexpr (Bit > 1)
        run_stages<Top, Bit / 2, Top, 0, Bit / 2>(words);
}

// The greatest power of two below a number.
__host__ __device__ constexpr int power_below(int number) {
    return number <= 2 ? 1 : 2 * power_below((number + 1) / 2);
}

template <class Word, int N>
__device__ __forceinline__ void sort_registers(Word (&words)[N]) {
    constexpr int TOP = power_below(N);
    run_stages<TOP, TOP, TOP, 0, TOP>(words);
}

// The last stages of a bitonic merge, for N a power of two.
template <class Word, int N>
__device__ __forceinline__ void merge_registers(Word (&words)[N]) {
#pragma unroll
    for (int distance = N / 2; distance > 0; distance /= 2)
#pragma unroll
        for (int i = 0; i < N; i++)
            if (!(i & distance))
                exchange(words[i], words[i | distance]);
}

template <class Word>
__device__ Word from_lane(Word own, int mask) {
    if constexpr (sizeof(Word) == 16)
        return {__shfl_xor_sync(ALL_LANES, own.key, mask),
                __shfl_xor_sync(ALL_LANES, own.index, mask)};
    else
        return __shfl_xor_sync(ALL_LANES, own, mask);
}

// The words of the lane whose number differs by `mask`, by shuffles.
struct LaneExchange {
    template <bool Reversed, class Word, int N>
    __device__ void fetch(const Word (&words)[N], int mask, Word (&others)[N]) const {
#pragma unroll
        for (int k = 0; k < N; k++)
            others[k] = from_lane(words[Reversed ? N - 1 - k : k], mask);
    }
};

// Each pair keeps its lesser word in the lower thread.
template <class Word, int N>
__device__ __forceinline__ void keep_side(Word (&words)[N], const Word (&others)[N], bool upper) {
#pragma unroll
    for (int k = 0; k < N; k++) {
        if constexpr (sizeof(Word) == 4)
            words[k] = upper ? max(words[k], others[k]) : min(words[k], others[k]);
        else
            words[k] = (others[k] < words[k]) != upper ? others[k] : words[k];
    }
}

// Sorts the words of a team of neighbouring threads, a power of two of them, so that each has the
// next N. Each thread sorts its own, and bitonic merges then join those of 2, 4, 8 ... threads. A
// merge starts by meeting the other run's words in reverse.
template <class Word, int N, class Exchange>
__device__ __forceinline__ void sort_team(Word (&words)[N], int team, const Exchange &exchange) {
    sort_registers(words);
    for (int threads = 2; threads <= team; threads *= 2) {
        Word others[N];
        exchange.template fetch<true>(words, threads - 1, others);
        keep_side(words, others, threadIdx.x & threads / 2);
        for (int distance = threads / 4; distance > 0; distance /= 2) {
            exchange.template fetch<false>(words, distance, others);
            keep_side(words, others, threadIdx.x & distance);
        }
        merge_registers(words);
    }
}

} // namespace bty
