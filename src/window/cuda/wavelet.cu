// Ranks in long and thin windows, by a wavelet matrix (Claude, Navarro and Ordóñez, 2015) of the
// ordinals of all of a batch's tiles, end to end. A window is one range of those.
//
// The matrix has a level for each bit of an ordinal, from the top down. A level keeps that bit of
// every ordinal, and then moves those with a zero ahead of those with a one, without changing their
// order. So the zeros of a range become one range of the next level, and its ones another. The
// number of zeros says which of the two has the wanted rank, and that is one bit of the result.
//
// Where NaN is left out, it has a further bit on top, whose level counts the NaNs of each window.
#include "device/cuda/warp.cuh"
#include "scan/job.h"
#include "window/cuda/window.cuh"

#include <utility>

namespace bty {
namespace {

struct Level {
    uint32_t *bits;
    uint64_t *ones_before; // each word of bits

    __device__ uint32_t count_ones(uint32_t end) const {
        return uint32_t(ones_before[end / 32]) + __popc(bits[end / 32] & ((1U << end % 32) - 1));
    }
};

struct WaveletPlan {
    WindowTiles tiles;
    SortedTiles sorted;
    uint32_t length, words; // of a level. There is a word for the place after the last
    int ordinal_bits, levels;
    Level all; // level 0, which is that of the lowest bit. The others follow it

    __host__ __device__ Level level(int bit) const {
        return {all.bits + int64_t(bit) * words, all.ones_before + int64_t(bit) * words};
    }
};

struct OrdinalPlan {
    WaveletPlan matrix;
    Divisor tile_length;
    uint32_t *ordinals;
};

__global__ void write_ordinals(const __grid_constant__ OrdinalPlan plan) {
    const WindowTiles &tiles = plan.matrix.tiles;
    const SortedTiles &sorted = plan.matrix.sorted;
#pragma unroll 4
    for (int64_t i = grid_index(); i < plan.matrix.length; i += grid_size()) {
        uint32_t ordinal;
        const uint32_t tile = plan.tile_length.divide(uint32_t(i), ordinal);
        const bool is_omitted = tiles.omits_nan && sorted.key_at(tile, ordinal, tiles.size) ==
                                                       tiles.coding.greatest_key;
        plan.ordinals[i - ordinal + sorted.order[i]] = ordinal | uint32_t(is_omitted)
                                                                     << plan.matrix.ordinal_bits;
    }
}

// In the two kernels of a level, a warp takes 32 words of bits.
struct LevelPlan {
    Level level;
    uint32_t length, words;
    int bit;
    uint32_t *from, *to;
};

__device__ uint32_t first_word() {
    return uint32_t(grid_index()) / WARP * WARP;
}

// Leaves each word's own count of ones, for a scan to add up.
__global__ void take_bits(const LevelPlan plan) {
    uint32_t bits = 0;
#pragma unroll 16
    for (uint32_t word = 0; word < WARP; word++)
        if (const uint32_t place = (first_word() + word) * 32 + lane_number(); place < plan.length)
            bits |= (plan.from[place] >> plan.bit & 1) << word;
    bits = transpose_bits(bits);
    if (grid_index() < plan.words) {
        plan.level.bits[grid_index()] = bits;
        plan.level.ones_before[grid_index()] = __popc(bits);
    }
}

__global__ void move_zeros_ahead(const LevelPlan plan) {
    const uint32_t zeros = plan.length - plan.level.count_ones(plan.length);
    const uint32_t first = first_word() * 32 + lane_number();
    uint32_t ordinals[WARP];
#pragma unroll
    for (uint32_t word = 0; word < WARP; word++)
        ordinals[word] = first + 32 * word < plan.length ? plan.from[first + 32 * word] : 0;
    uint32_t ones = uint32_t(plan.level.ones_before[min(first_word(), plan.words - 1)]);
#pragma unroll
    for (uint32_t word = 0; word < WARP; word++) {
        const bool is_one = ordinals[word] >> plan.bit & 1;
        const uint32_t bits = __ballot_sync(ALL_LANES, is_one);
        const uint32_t place = first + 32 * word, before = ones + __popc(bits & lanes_before());
        if (place < plan.length)
            plan.to[is_one ? zeros + before : place - before] = ordinals[word];
        ones += __popc(bits);
    }
}

__global__ void descend(const __grid_constant__ WaveletPlan plan) {
    const WindowTiles &tiles = plan.tiles;
    const bty_window_dim &along = tiles.sides[0];
    const uint32_t tile = uint32_t(grid_index()) / uint32_t(tiles.windows[0]);
    const uint32_t window = uint32_t(grid_index()) % uint32_t(tiles.windows[0]);
    const Corner corner = tiles.corner_of(plan.sorted.first + tile);
    if (tile >= plan.sorted.count || window >= along.length - corner.index[0])
        return;
    const uint32_t face = plan.sorted.rows.value * plan.sorted.columns.value;
    uint32_t begin = tile * plan.sorted.length + window * face;
    uint32_t end = begin + uint32_t(tiles.volume), rank = uint32_t(tiles.rank), ordinal = 0;
    if (tiles.omits_nan) {
        const Level nans = plan.level(plan.ordinal_bits);
        rank = uint32_t(tiles.rank_without(nans.count_ones(end) - nans.count_ones(begin)));
    }
    for (int bit = plan.levels - 1; bit >= 0; bit--) {
        const Level level = plan.level(bit);
        const uint32_t all_zeros = plan.length - level.count_ones(plan.length);
        const uint32_t ones_to_begin = level.count_ones(begin), ones_to_end = level.count_ones(end);
        const uint32_t zeros = end - begin - (ones_to_end - ones_to_begin);
        const bool is_one = rank >= zeros;
        begin = is_one ? all_zeros + ones_to_begin : begin - ones_to_begin;
        end = is_one ? all_zeros + ones_to_end : end - ones_to_end;
        rank -= is_one ? zeros : 0;
        ordinal = 2 * ordinal + is_one;
    }
    const uint64_t key =
        plan.sorted.key_at(tile, ordinal & ((1U << plan.ordinal_bits) - 1), tiles.size);
    bty_store_bits(corner.out + window * along.out_stride, tiles.size,
                   tiles.coding.element_of(key));
}

Launch thread_for_each(int64_t items) {
    return {int(bty_divide_up(items, MIN_THREADS)), MIN_THREADS, 0};
}

} // namespace

bty_status filter_by_wavelet(bty_context *context, const WindowTiles &tiles,
                             const SortedTiles &sorted) {
    const char *doing = "ranking windows";
    const uint32_t length = uint32_t(sorted.count * sorted.length), words = length / 32 + 1;
    const int ordinal_bits = bty_bit_length(sorted.length - 1);
    const int levels = ordinal_bits + tiles.omits_nan;
    Scratch counts(context), bits(context), ordinals(context);
    BTY_TRY(counts.reserve(size_t(8) * levels * words));
    BTY_TRY(bits.reserve(size_t(4) * levels * words));
    BTY_TRY(ordinals.reserve(size_t(2) * 32 * 4 * words));
    const Level all = {reinterpret_cast<uint32_t *>(bits.data()),
                       reinterpret_cast<uint64_t *>(counts.data())};
    const WaveletPlan matrix = {tiles, sorted, length, words, ordinal_bits, levels, all};
    uint32_t *const halves = reinterpret_cast<uint32_t *>(ordinals.data());
    BTY_TRY(queue(context, write_ordinals, cover(context, length),
                  OrdinalPlan{matrix, Divisor::of(sorted.length), halves}, doing));
    LevelPlan plan = {{}, length, words, levels, halves, halves + 32 * words};
    while (plan.bit-- > 0) {
        plan.level = matrix.level(plan.bit);
        BTY_TRY(queue(context, take_bits, thread_for_each(words), plan, doing));
        uint64_t *sums = plan.level.ones_before;
        const bty_scan_job scan = {sums, BTY_U64, words, true, 0, 0, sums};
        BTY_TRY(bty_cuda_scan_backend.scan(context, &scan));
        if (plan.bit > 0)
            BTY_TRY(queue(context, move_zeros_ahead, thread_for_each(words), plan, doing));
        std::swap(plan.from, plan.to);
    }
    return queue(context, descend, thread_for_each(sorted.count * tiles.windows[0]), matrix, doing);
}

} // namespace bty
