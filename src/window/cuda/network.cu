// Any rank of any window of a few elements: a thread sorts them all in its registers.
#include "sort/cuda/network.cuh"
#include "window/cuda/window.cuh"

namespace bty {
namespace {

// The indices that a window has along each of its sides, in all.
constexpr int MAX_INDICES = MAX_NETWORK_VOLUME + SIDES - 1;

struct NetworkPlan {
    WindowTiles tiles;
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
__global__ void __launch_bounds__(MIN_THREADS)
    sort_windows(const __grid_constant__ NetworkPlan plan) {
    const WindowTiles &tiles = plan.tiles;
    if (grid_index() >= tiles.count)
        return;
    const Corner corner = tiles.corner_of(grid_index());
    Word keys[N];
    if (sizeof(Word) == 8 || tiles.size == 4)
        load_window<Word>(plan, corner, keys);
    else if (tiles.size == 2)
        load_window<uint16_t>(plan, corner, keys);
    else
        load_window<uint8_t>(plan, corner, keys);
#pragma unroll
    for (int i = 0; i < N; i++)
        keys[i] = i < int(tiles.volume) ? tiles.coding.key_of(keys[i]) : ~Word(0);
    int nans = 0;
    if (tiles.omits_nan) {
#pragma unroll
        for (const Word key : keys)
            nans += key == Word(tiles.nan_key);
    }
    sort_registers(keys);
    const int rank = plan.ranks[nans];
    Word chosen = keys[0];
#pragma unroll
    for (int i = 1; i < N; i++)
        chosen = i <= rank ? keys[i] : chosen;
    bty_store_bits(corner.out, sizeof(Word) == 8 ? 8 : tiles.size, tiles.coding.element_of(chosen));
}

template <class Word>
auto kernel_for(int64_t volume) {
    return volume <= 5    ? sort_windows<Word, 5>
           : volume <= 9  ? sort_windows<Word, 9>
           : volume <= 16 ? sort_windows<Word, 16>
                          : sort_windows<Word, MAX_NETWORK_VOLUME>;
}

} // namespace

bty_status filter_by_network(bty_context *context, const WindowTiles &tiles) {
    NetworkPlan plan = {};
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
