// Any rank of any window of a few elements: a thread sorts them all in its registers.
#include "sort/cuda/network.cuh"
#include "window/cuda/window.cuh"

namespace bty {
namespace {

// The indices that a window has along each of its sides, in all.
constexpr int MAX_INDICES = MAX_NETWORK_VOLUME + SIDES - 1;

struct NetworkPlan {
    // A thread takes a few windows along the last side, which lie `spacing` apart. The tiles are
    // the first of each thread.
    WindowTiles tiles;
    int64_t spacing;
    // For each element: its bytes from the window's first, and which of the window's indices it
    // has. Past the volume, the first element stands in.
    int64_t offsets[MAX_NETWORK_VOLUME];
    uint32_t indices[MAX_NETWORK_VOLUME][SIDES];
    int ranks[MAX_NETWORK_VOLUME + 1]; // by the window's NaNs
};

// Each index is taken into the image once, and not for every element that has it.
template <class Element, class Word, int N>
__device__ __forceinline__ void load_near_border(const NetworkPlan &plan, const Corner &corner,
                                                 Word (&words)[N]) {
    constexpr int64_t OUTSIDE = INT64_MIN / 4; // a sum with up to three of these is far below zero
    const WindowTiles &tiles = plan.tiles;
    int64_t offsets[MAX_INDICES];
    int count = 0;
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
#pragma unroll 1
        for (int i = 0; i < int(tiles.sides[side].size); i++) {
            const int64_t index = tiles.index_at(corner, side, i);
            offsets[count++] = index < 0 ? OUTSIDE : index * tiles.sides[side].stride;
        }
    }
#pragma unroll
    for (int i = 0; i < N; i++) {
        const uint32_t *own = plan.indices[i];
        const int64_t offset = offsets[own[0]] + offsets[own[1]] + offsets[own[2]];
        words[i] = offset < OUTSIDE / 2
                       ? Word(tiles.constant)
                       : __ldg(reinterpret_cast<const Element *>(corner.image + offset));
    }
}

template <class Element, class Word, int N>
__device__ __forceinline__ void load_window(const NetworkPlan &plan, const Corner &corner,
                                            Word (&words)[N]) {
    const char *first = corner.image;
    bool is_inside = true;
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        const bty_window_dim &dim = plan.tiles.sides[side];
        const int64_t index = corner.index[side] - dim.lead;
        first += index * dim.stride;
        is_inside &= index >= 0 && index + dim.size <= dim.length;
    }
    if (!__all_sync(__activemask(), is_inside))
        return load_near_border<Element>(plan, corner, words);
#pragma unroll
    for (int i = 0; i < N; i++)
        words[i] = __ldg(reinterpret_cast<const Element *>(first + plan.offsets[i]));
}

template <class Word, int N>
__device__ __forceinline__ void sort_window(const NetworkPlan &plan, const Corner &corner) {
    const WindowTiles &tiles = plan.tiles;
    Word keys[N];
    if (sizeof(Word) == 8 || tiles.size == 4)
        load_window<Word>(plan, corner, keys);
    else if (tiles.size == 2)
        load_window<uint16_t>(plan, corner, keys);
    else
        load_window<uint8_t>(plan, corner, keys);
#pragma unroll
    for (int i = 0; i < N; i++)
        keys[i] = i < int(tiles.volume) ? tiles.coding.loose_key_of(keys[i]) : ~Word(0);
    int nans = 0;
    if (tiles.omits_nan) {
        nans = int(tiles.volume) - N; // the padding is counted too
#pragma unroll
        for (const Word key : keys)
            nans += key >= Word(tiles.coding.greatest_key);
    }
    sort_registers(keys);
    const int rank = plan.ranks[nans];
    Word chosen = keys[0];
#pragma unroll
    for (int i = 1; i < N; i++)
        chosen = i <= rank ? keys[i] : chosen;
    bty_store_bits(corner.out, sizeof(Word) == 8 ? 8 : tiles.size, tiles.coding.element_of(chosen));
}

template <class Word, int N>
__global__ void __launch_bounds__(MIN_THREADS)
    sort_windows(const __grid_constant__ NetworkPlan plan) {
    const WindowTiles &tiles = plan.tiles;
    const bty_window_dim &along = tiles.sides[2];
    if (grid_index() >= tiles.count)
        return;
    Corner corner = tiles.corner_of(grid_index());
    const char *line = corner.image + corner.index[0] * tiles.sides[0].stride +
                       corner.index[1] * tiles.sides[1].stride;
#pragma unroll 1
    for (; corner.index[2] < along.length; corner.index[2] += plan.spacing) {
        if (const int64_t next = corner.index[2] + plan.spacing; next < along.length)
            prefetch_line(line + next * along.stride);
        sort_window<Word, N>(plan, corner);
        corner.out += plan.spacing * along.out_stride;
    }
}

template <class Word>
auto kernel_for(int64_t volume) {
    return volume <= 5    ? sort_windows<Word, 5>
           : volume <= 9  ? sort_windows<Word, 9>
           : volume <= 16 ? sort_windows<Word, 16>
           : volume <= 32 ? sort_windows<Word, 32>
                          : sort_windows<Word, MAX_NETWORK_VOLUME>;
}

} // namespace

bty_status filter_by_network(bty_context *context, WindowTiles tiles) {
    NetworkPlan plan = {};
    const int64_t each =
        bty_min(bty_max(tiles.count / MIN_NETWORK_THREADS, 1), MAX_NETWORK_WINDOWS);
    // Whole warps of neighbours stay aligned.
    plan.spacing = bty_min(bty_round_up(bty_divide_up(tiles.sides[2].length, each), WARP),
                           tiles.sides[2].length);
    tiles.count = tiles.count / tiles.sides[2].length * plan.spacing;
    for (int dim = 0; dim < tiles.ndim; dim++)
        if (tiles.cuts[dim].side == 2)
            tiles.cuts[dim].tiles = plan.spacing;
    plan.tiles = tiles;
    const int64_t firsts[] = {0, tiles.sides[0].size, tiles.sides[0].size + tiles.sides[1].size};
    for (int64_t i = 0; i < MAX_NETWORK_VOLUME; i++) {
        int64_t rest = i < tiles.volume ? i : 0;
        for (int side = SIDES; side-- > 0; rest /= tiles.sides[side].size) {
            plan.indices[i][side] = uint32_t(firsts[side] + rest % tiles.sides[side].size);
            plan.offsets[i] += rest % tiles.sides[side].size * tiles.sides[side].stride;
        }
        plan.ranks[i] = int(tiles.rank_without(i));
    }
    const auto kernel =
        tiles.size == 8 ? kernel_for<WordFor<8>>(tiles.volume) : kernel_for<uint32_t>(tiles.volume);
    return queue(context, kernel, {int(bty_divide_up(tiles.count, MIN_THREADS)), MIN_THREADS, 0},
                 plan, "sorting windows");
}

} // namespace bty
