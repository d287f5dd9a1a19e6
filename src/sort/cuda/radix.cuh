// One pass of the radix sort, in which each block takes one tile of keys.
//
// Each warp loads a stretch of the tile and counts its digits. Adding up the warps' counts gives
// every warp the place in the sorted tile where its keys of each digit begin. The warps then rank
// their keys, 32 at a time: a vote finds the lanes that have the same digit, and those take
// consecutive places, which keeps the sort stable. The keys go to those places in shared memory.
// Once the block knows how many keys of each digit the earlier tiles have, it copies the tile out,
// and neighbouring threads store to neighbouring addresses.
//
// Elements keep their bits, and become keys only while a digit is taken.
#pragma once

#include "device/cuda/warp.cuh"
#include "sort/cuda/radix_chain.cuh"

namespace bty {

struct RadixPass {
    bty_order order;
    uint64_t least; // of the keys
    uint32_t number, shift;
    int load_size, store_size; // of the values
    int tile, ahead;           // keys in a block, and how many blocks ahead to prefetch
    int64_t length;
    bty_pairs from, to; // null from.values stand for 0, 1, 2 ...; null to.keys drops the keys

    const uint64_t *starts; // [pass][digit]; one scan made all, so pass p's are p * length too high
    uint64_t *links;        // of DigitChain
    const int *stopped;     // of TotalsJob
    int minus_one = -1;     // for lanes_agreeing()
};

// Calls visit(k, key - least) for each of a thread's elements.
template <class Word, int N, class Visit>
__device__ void visit_offsets(const RadixPass &pass, const Word (&elements)[N], Visit visit) {
    const auto visit_all = [&](bool plain) {
#pragma unroll
        for (int k = 0; k < N; k++)
            visit(k, key_of(plain, pass.order, elements[k]) - Word(pass.least));
    };
    if (pass.order.plain)
        visit_all(true);
    else
        visit_all(false);
}

// Loads a thread's elements, a warp's width apart. The array ends `left` after the first.
template <class Element, class Word, int N>
__device__ void load_striped(const char *array, int64_t first, int left, Word (&words)[N]) {
    const Element *from = as_base(reinterpret_cast<const Element *>(array) + first);
    if (left > (N - 1) * WARP) {
#pragma unroll
        for (int k = 0; k < N; k++)
            words[k] = __ldcs(from + k * WARP);
    } else {
#pragma unroll
        for (int k = 0; k < N; k++)
            words[k] = k * WARP < left ? __ldcs(from + k * WARP) : 0;
    }
}

template <class Word>
__device__ uint32_t digit_of(const RadixPass &pass, Word offset) {
    return uint32_t(offset >> pass.shift) % DIGITS;
}

// Returns the lanes whose digits agree with this lane's on one bit. A lane whose bit is clear needs
// the complement of the vote, and gets it as vote * -1 + -1, because the logic units are the busy
// ones and the multiplier is idle. The -1 is an argument, or the compiler would turn that back into
// logic.
__device__ inline unsigned lanes_agreeing(uint32_t digit, int bit, int minus_one) {
    unsigned lanes;
    asm volatile("{ .reg .pred set; .reg .b32 vote; and.b32 vote, %1, %2; setp.ne.u32 set, vote, 0;"
                 "vote.sync.ballot.b32 vote, set, 0xffffffff;"
                 "@!set mad.lo.s32 vote, vote, %3, %3; mov.b32 %0, vote; }"
                 : "=r"(lanes)
                 : "r"(digit), "r"(1U << bit), "r"(minus_one));
    return lanes;
}

// The lanes that have this lane's digit. Eight votes are quicker than __match_any_sync().
__device__ inline unsigned lanes_alike(uint32_t digit, int minus_one) {
    unsigned alike = ALL_LANES;
#pragma unroll
    for (int bit = 0; bit < DIGIT_BITS; bit += 2)
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" // the AND of all three
            : "+r"(alike)
            : "r"(lanes_agreeing(digit, bit, minus_one)),
              "r"(lanes_agreeing(digit, bit + 1, minus_one)));
    return alike;
}

// The start of a block's shared memory. Each warp's counts follow, then the keys and the values.
struct TileHeader {
    int64_t offsets[DIGITS]; // from a place in the sorted tile to one in the output
    uint32_t warp_totals[DIGITS / WARP];
};

template <int KeySize, int ValueSize, int N>
constexpr int tile_shared_bytes(int threads) {
    return int(sizeof(TileHeader)) + threads / WARP * DIGITS * 4 +
           threads * N * (int(sizeof(WordFor<KeySize>)) + ValueSize);
}

// Sorts a tile by its digit in shared memory, so that the stores of each digit coalesce. Each warp
// counts its digits first, so an element's place is known as soon as it is ranked and no register
// has to hold the rank. ValueSize is 0, 4 or 8: narrower values are widened meanwhile.
template <int KeySize, int ValueSize, int N>
class TileSorter {
    using Key = WordFor<KeySize>;
    using Value = WordFor<ValueSize>;
    static constexpr uint32_t NO_DIGIT = UINT32_MAX;

  public:
    __device__ explicit TileSorter(const RadixPass &pass)
        : pass_(pass), header_(*reinterpret_cast<TileHeader *>(shared_memory)),
          counts_(reinterpret_cast<uint32_t (*)[DIGITS]>(&header_ + 1)),
          tile_keys_(reinterpret_cast<Key *>(counts_ + blockDim.x / WARP)),
          tile_values_(reinterpret_cast<Value *>(tile_keys_ + pass.tile)),
          left_(int(bty_min(pass.length - start(), pass.tile)) - int(first_place(N))) {}

    __device__ void run() {
        Key keys[N];
        Value values[N];
        load_striped<ElementOf<KeySize>>(pass_.from.keys, start() + first_place(N), left_, keys);
        if constexpr (ValueSize > 0)
            load_values(values);
        const int64_t destination = threadIdx.x < DIGITS ? digit_start() : 0;
        prefetch(pass_.from.keys, KeySize);
        if (ValueSize > 0 && pass_.from.values)
            prefetch(pass_.from.values, pass_.load_size);
        if (*pass_.stopped)
            return;
        uint32_t digits[N / 4] = {};
        count_within_warp(keys, digits);
        __syncthreads();
        const uint32_t total = find_starts(destination);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < N; k++) {
            const uint32_t place = take_place(byte_of(digits, k));
            tile_keys_[place] = keys[k];
            if constexpr (ValueSize > 0)
                tile_values_[place] = values[k];
        }
        // Only the threads that took a digit go on. They are told apart by `total`, because a test
        // of the thread's number would hold one of the 7 predicate registers through the ranking
        // above, which needs them all.
        if (total != NO_DIGIT)
            join_earlier_tiles(total);
        __syncthreads();
        store_tile();
    }

  private:
    __device__ int64_t start() const {
        return int64_t(blockIdx.x) * pass_.tile;
    }
    __device__ uint32_t *own_counts() const {
        return counts_[threadIdx.x / WARP];
    }
    __device__ static uint32_t byte_of(const uint32_t (&words)[N / 4], int k) {
        return __byte_perm(words[k / 4], 0, 0x4440 + k % 4);
    }

    // A block has its multiprocessor to itself, so memory would be idle while it ranks. It
    // therefore asks for a tile that a later block will need.
    __device__ void prefetch(const char *array, int size) const {
        const int64_t first = (start() + int64_t(pass_.ahead) * pass_.tile) * size;
        const int64_t end = bty_min(first + pass_.tile * size, pass_.length * size);
        for (int64_t at = first + threadIdx.x * 128; at < end; at += blockDim.x * 128)
            prefetch_line(array + at);
    }

    __device__ DigitChain chain() const {
        return {pass_.links, pass_.number};
    }
    __device__ int64_t digit_start() const {
        return int64_t(pass_.starts[pass_.number * DIGITS + threadIdx.x]) -
               pass_.number * pass_.length;
    }

    // Adds the earlier tiles' keys of this thread's digit to its destination. If the caller has
    // changed the keys since their digits were counted, that may lie beyond the output. Such keys
    // are written to the tile's own part of it instead.
    __device__ void join_earlier_tiles(uint32_t total) const {
        const int64_t earlier = int64_t(chain().join(total));
        const int64_t padding =
            threadIdx.x == DIGITS - 1 ? bty_max(start() + pass_.tile - pass_.length, 0) : 0;
        const bool fits = digit_start() + earlier + total - padding <= pass_.length;
        header_.offsets[threadIdx.x] = fits ? header_.offsets[threadIdx.x] + earlier : start();
    }

    // Counts this warp's digits, and keeps them packed four to a word. Places past the end of the
    // array get the greatest digit, so they are sorted last and never stored.
    __device__ void count_within_warp(const Key (&keys)[N], uint32_t (&digits)[N / 4]) const {
        uint4 *zeroed = reinterpret_cast<uint4 *>(own_counts()) + lane_number();
        zeroed[0] = zeroed[WARP] = {};
        visit_offsets(pass_, keys, [&](int k, Key offset) {
            digits[k / 4] = __byte_perm(digits[k / 4], uint32_t(offset >> pass_.shift),
                                        0x3210 + ((4 - k % 4) << k % 4 * 4));
        });
        if (left_ <= (N - 1) * WARP) {
#pragma unroll
            for (int k = 0; k < N; k++)
                digits[k / 4] |= k * WARP < left_ ? 0 : 0xffU << k % 4 * 8;
        }
        __syncwarp();
        const SharedArray counts(own_counts(), 1);
#pragma unroll
        for (int k = 0; k < N; k++)
            shared_increment(counts[byte_of(digits, k)]);
    }

    // Turns each count into where that warp's keys of that digit start. A thread takes a digit,
    // and returns the tile's count of it, or else NO_DIGIT.
    __device__ uint32_t find_starts(int64_t destination) const {
        const uint32_t digit = threadIdx.x, warps = blockDim.x / WARP;
        uint32_t total = 0, start = 0;
        if (digit < DIGITS) {
#pragma unroll 4
            for (uint32_t warp = 0; warp < warps; warp++)
                total += counts_[warp][digit];
            chain().publish_own(total);
            start = warp_scan(total) - total;
            if (lane_number() == WARP - 1)
                header_.warp_totals[digit / WARP] = start + total;
        }
        __syncthreads();
        if (digit >= DIGITS)
            return NO_DIGIT;
        start += __reduce_add_sync(
            ALL_LANES, lane_number() < digit / WARP ? header_.warp_totals[lane_number()] : 0);
        header_.offsets[digit] = destination - start;
#pragma unroll 4
        for (uint32_t warp = 0; warp < warps; warp++) {
            const uint32_t count = counts_[warp][digit];
            counts_[warp][digit] = start;
            start += count;
        }
        return total;
    }

    // The whole warp calls this together, and lanes with one digit get places in their own order.
    __device__ uint32_t take_place(uint32_t digit) const {
        const unsigned alike = lanes_alike(digit, pass_.minus_one);
        uint32_t &next = own_counts()[digit];
        __syncwarp();
        const uint32_t place = next + __popc(alike & lanes_before());
        __syncwarp();
        if (alike >> lane_number() == 1)
            next = place + 1;
        return place;
    }

    template <class Call>
    __device__ static void with_value_type(int size, Call call) {
        if (ValueSize == 8 || size == 8)
            call((unsigned long long)0);
        else if (size == 4)
            call(uint32_t());
        else if (size == 2)
            call(uint16_t());
        else
            call(uint8_t());
    }

    __device__ void load_values(Value (&values)[N]) const {
        const int64_t first = start() + first_place(N);
        if (pass_.from.values)
            return with_value_type(pass_.load_size, [&](auto type) {
                if constexpr (sizeof type <= ValueSize)
                    load_striped<decltype(type)>(pass_.from.values, first, left_, values);
            });
#pragma unroll
        for (int k = 0; k < N; k++)
            values[k] = Value(first + k * WARP);
    }

    __device__ void store_tile() const {
        const Key *keys_from = tile_keys_ + first_place(N);
        const Value *values_from = tile_values_ + first_place(N);
        Key keys[N];
        uint32_t digits[N];
#pragma unroll
        for (int k = 0; k < N; k++)
            keys[k] = keys_from[k * WARP];
        visit_offsets(pass_, keys, [&](int k, Key offset) { digits[k] = digit_of(pass_, offset); });
        if (pass_.to.keys)
            store_all<ElementOf<KeySize>>(pass_.to.keys, digits, [&](int k) { return keys[k]; });
        if constexpr (ValueSize > 0)
            with_value_type(pass_.store_size, [&](auto type) {
                store_all<decltype(type)>(pass_.to.values, digits,
                                          [&](int k) { return values_from[k * WARP]; });
            });
    }

    template <class Element, class Get>
    __device__ void store_all(char *array, const uint32_t (&digits)[N], Get get) const {
        Element *to = as_base(reinterpret_cast<Element *>(array) + first_place(N));
        const auto store = [&](bool whole) {
#pragma unroll
            for (int k = 0; k < N; k++)
                if (whole || k * WARP < left_)
                    to[header_.offsets[digits[k]] + k * WARP] = Element(get(k));
        };
        if (left_ > (N - 1) * WARP)
            store(true);
        else
            store(false);
    }

    const RadixPass &pass_;
    TileHeader &header_;
    uint32_t (*counts_)[DIGITS];
    Key *tile_keys_;
    Value *tile_values_;
    int left_; // of the tile, from this thread's first place
};

template <int KeySize, int ValueSize, int N>
__global__ void __launch_bounds__(RADIX_THREADS, N > RADIX_FEW_KEYS_PER_THREAD ? 1 : 2)
    scatter_tile(const __grid_constant__ RadixPass pass) {
    TileSorter<KeySize, ValueSize, N>(pass).run();
}

} // namespace bty
