// One pass of a stable radix sort: count each tile's digits, scan, and scatter. Elements keep their
// bits, and become keys only while a digit is taken.
#pragma once

#include "cuda/sweep.cuh"
#include "cuda/warp.cuh"

namespace bty {

constexpr int DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;

struct RadixPass {
    bty_order order;
    uint64_t least, span; // of the keys
    uint32_t shift;
    int value_size;
    int64_t length;
    bty_pairs from, to; // null from.values stand for 0, 1, 2 ...; null to.keys drops the keys

    // Tiles come in groups. A tile's keys of one digit go to the sum of its two offsets.
    int64_t groups;
    uint64_t *group_offsets; // [digit][group]
    uint32_t *tile_offsets;  // [tile][digit]

    int *stopped; // set, in GPU memory, when a key is outside the range
    int *fault;
};

// A thread's keys of a tile, a warp's width apart. A warp has a stretch of consecutive ones.
template <int KeySize, int N>
struct TileKeys {
    using Word = WordFor<KeySize>;
    Word bits[N];

    // Calls visit(k, key - least).
    template <class Visit>
    __device__ void for_each(const RadixPass &pass, Visit visit) const {
        const auto visit_all = [&](bool plain) {
#pragma unroll
            for (int k = 0; k < N; k++)
                visit(k, key_of(plain, pass.order, bits[k]) - Word(pass.least));
        };
        if (pass.order.plain)
            visit_all(true);
        else
            visit_all(false);
    }
};

// Loads a thread's elements, of which `left` lie before the end of the array.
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

// A block counts a group of tiles.
template <int KeySize, int Tile>
__global__ void __launch_bounds__(DIGITS) count_digits(const __grid_constant__ RadixPass pass) {
    constexpr int N = 16;
    static_assert(Tile % (WARP * N) == 0, "a warp keeps to one tile at a time");
    __shared__ uint32_t counts[RADIX_GROUP_TILES][DIGITS];
    for (auto &tile : counts)
        tile[threadIdx.x] = 0;
    __syncthreads();
    const int64_t begin = int64_t(blockIdx.x) * RADIX_GROUP_TILES * Tile;
    const int length = int(bty_min(pass.length - begin, RADIX_GROUP_TILES * Tile));
    WordFor<KeySize> most = 0;
    for (int at = int(first_place(N)); at < length; at += DIGITS * N) {
        TileKeys<KeySize, N> keys;
        load_striped<ElementOf<KeySize>>(pass.from.keys, begin + at, length - at, keys.bits);
        uint32_t *tile = counts[at / Tile];
        const auto count = [&](bool whole) {
            keys.for_each(pass, [&](int k, auto offset) {
                if (whole || k * WARP < length - at) {
                    most = max(most, offset);
                    atomicAdd(tile + digit_of(pass, offset), 1);
                }
            });
        };
        if (length - at > (N - 1) * WARP)
            count(true);
        else
            count(false);
    }
    if (most > pass.span) {
        *pass.stopped = 1;
        *pass.fault = BTY_FAULT_KEY;
    }
    __syncthreads();
    uint32_t total = 0;
    for (int tile = 0; tile < RADIX_GROUP_TILES; total += counts[tile++][threadIdx.x])
        pass.tile_offsets[(int64_t(blockIdx.x) * RADIX_GROUP_TILES + tile) * DIGITS + threadIdx.x] =
            total;
    pass.group_offsets[threadIdx.x * pass.groups + blockIdx.x] = total;
}

// The lanes that have this lane's digit. Eight votes are quicker than __match_any_sync().
__device__ inline unsigned lanes_alike(uint32_t digit) {
    unsigned alike = ALL_LANES;
#pragma unroll
    for (int bit = 0; bit < DIGIT_BITS; bit++) {
        unsigned same;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                     : "=r"(same)
                     : "r"(digit), "r"(1U << bit));
        alike &= same;
    }
    return alike;
}

// Sorts a tile by its digit in shared memory, so that the stores of each digit coalesce.
template <int KeySize, class Value, int Threads, int N>
class TileSorter {
    using Key = WordFor<KeySize>;
    static constexpr int WARPS = Threads / WARP, TILE = Threads * N;
    static_assert(Threads >= DIGITS && TILE <= 1 << 16);

  public:
    struct Shared {
        union {
            Key keys[TILE];
            Value values[TILE];
        };
        uint16_t counts[WARPS][DIGITS]; // then, where each warp's keys of a digit start
        int64_t shifts[DIGITS];         // from a place in the sorted tile to one in the output
        uint32_t warp_totals[DIGITS / WARP];
    };

    __device__ TileSorter(const RadixPass &pass, Shared &shared)
        : pass_(pass), shared_(shared), first_(int64_t(blockIdx.x) * TILE + first_place(N)),
          length_(int(bty_min(pass.length - int64_t(blockIdx.x) * TILE, TILE))) {}

    __device__ void run() {
        load_striped<ElementOf<KeySize>>(pass_.from.keys, first_, left(), keys_.bits);
        const int64_t destination = threadIdx.x < DIGITS ? find_destination() : 0;
        if (*pass_.stopped)
            return;
        rank_within_warp();
        __syncthreads();
        find_starts(destination);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < N; k++) {
            places_[k] = (places_[k] >> DIGIT_BITS) + own_counts()[places_[k] % DIGITS];
            shared_.keys[places_[k]] = keys_.bits[k];
        }
        Value values[N];
        if (pass_.value_size > 0)
            load_values(values);
        __syncthreads();
        store_keys();
        if (pass_.value_size == 0)
            return;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < N; k++)
            shared_.values[places_[k] & 0xffff] = values[k];
        __syncthreads();
        with_value_type([&](auto type) {
            store_all<decltype(type)>(pass_.to.values,
                                      [&](int k) { return shared_.values[sorted(k)]; });
        });
    }

  private:
    __device__ int left() const {
        return length_ - int(first_place(N));
    }
    __device__ uint16_t *own_counts() const {
        return shared_.counts[threadIdx.x / WARP];
    }
    // The place in the sorted tile that this thread stores from.
    __device__ static int sorted(int k) {
        return k * Threads + int(threadIdx.x);
    }

    __device__ int64_t find_destination() const {
        return int64_t(
            pass_.group_offsets[threadIdx.x * pass_.groups + blockIdx.x / RADIX_GROUP_TILES] +
            pass_.tile_offsets[int64_t(blockIdx.x) * DIGITS + threadIdx.x]);
    }

    // Leaves rank << DIGIT_BITS | digit in each place. Places past the end come last of all.
    __device__ void rank_within_warp() {
        uint16_t *counts = own_counts();
        reinterpret_cast<uint4 *>(counts)[lane_number()] = {};
        keys_.for_each(pass_, [&](int k, Key offset) { places_[k] = digit_of(pass_, offset); });
        if (length_ < TILE) {
#pragma unroll
            for (int k = 0; k < N; k++)
                places_[k] = k * WARP < left() ? places_[k] : DIGITS - 1;
        }
        const unsigned before = lanes_before();
#pragma unroll
        for (uint32_t &place : places_) {
            const unsigned alike = lanes_alike(place);
            __syncwarp();
            const uint32_t rank = counts[place] + __popc(alike & before);
            __syncwarp();
            if (alike >> lane_number() == 1)
                counts[place] = uint16_t(rank + 1);
            place += rank << DIGIT_BITS;
        }
    }

    // A thread for each digit.
    __device__ void find_starts(int64_t destination) {
        const uint32_t digit = threadIdx.x;
        uint32_t total = 0, start = 0;
        if (digit < DIGITS) {
#pragma unroll
            for (int warp = 0; warp < WARPS; warp++)
                total += shared_.counts[warp][digit];
            start = warp_scan(total) - total;
            if (lane_number() == WARP - 1)
                shared_.warp_totals[digit / WARP] = start + total;
        }
        __syncthreads();
        if (digit >= DIGITS)
            return;
        start += __reduce_add_sync(
            ALL_LANES, lane_number() < digit / WARP ? shared_.warp_totals[lane_number()] : 0);
        shared_.shifts[digit] = destination - start;
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) {
            const uint32_t count = shared_.counts[warp][digit];
            shared_.counts[warp][digit] = uint16_t(start);
            start += count;
        }
    }

    template <class Call>
    __device__ void with_value_type(Call call) const {
        if (pass_.value_size == 8)
            call((unsigned long long)0);
        else if (pass_.value_size == 4)
            call(uint32_t());
        else if (pass_.value_size == 2)
            call(uint16_t());
        else
            call(uint8_t());
    }

    __device__ void load_values(Value (&values)[N]) const {
        if (pass_.from.values)
            return with_value_type([&](auto type) {
                load_striped<decltype(type)>(pass_.from.values, first_, left(), values);
            });
#pragma unroll
        for (int k = 0; k < N; k++)
            values[k] = Value(first_ + k * WARP);
    }

    // Keeps the digit of each sorted place in the top half of places_.
    __device__ void store_keys() {
#pragma unroll
        for (int k = 0; k < N; k++)
            keys_.bits[k] = shared_.keys[sorted(k)];
        keys_.for_each(pass_,
                       [&](int k, Key offset) { places_[k] |= digit_of(pass_, offset) << 16; });
        if (pass_.to.keys)
            store_all<ElementOf<KeySize>>(pass_.to.keys, [&](int k) { return keys_.bits[k]; });
    }

    template <class Element, class Get>
    __device__ void store_all(char *array, Get get) const {
        Element *to = as_base(reinterpret_cast<Element *>(array) + threadIdx.x);
        const auto store = [&](bool whole) {
#pragma unroll
            for (int k = 0; k < N; k++)
                if (whole || sorted(k) < length_)
                    to[shared_.shifts[places_[k] >> 16] + k * Threads] = Element(get(k));
        };
        if (length_ == TILE)
            store(true);
        else
            store(false);
    }

    const RadixPass &pass_;
    Shared &shared_;
    const int64_t first_;
    const int length_;
    TileKeys<KeySize, N> keys_;
    uint32_t places_[N];
};

template <int KeySize, class Value, int Threads, int N, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    scatter_tile(const __grid_constant__ RadixPass pass) {
    using Sorter = TileSorter<KeySize, Value, Threads, N>;
    __shared__ __align__(16) typename Sorter::Shared shared;
    Sorter(pass, shared).run();
}

} // namespace bty
