// Any rank of any window of a few elements: a thread sorts them all in its registers.
#include "sort/cuda/network.cuh"
#include "window/cuda/window.cuh"

namespace bty {
namespace {

struct NetworkPlan {
    WindowTiles tiles;
    // Of each element from the window's first, along the sides and in bytes. Those past the volume
    // are zero.
    uint32_t distances[MAX_NETWORK_VOLUME][SIDES];
    int64_t offsets[MAX_NETWORK_VOLUME];
    int ranks[MAX_NETWORK_VOLUME + 1]; // by the window's NaNs
};

__device__ __noinline__ uint64_t element_near_border(const NetworkPlan &plan, Corner corner,
                                                     int i) {
    return plan.tiles.element_at(corner, plan.distances[i]);
}

template <class Element, class Word, int N>
__device__ __forceinline__ void load_inside(const NetworkPlan &plan, const char *first,
                                            Word (&words)[N]) {
#pragma unroll
    for (int i = 0; i < N; i++)
        words[i] = __ldg(reinterpret_cast<const Element *>(first + plan.offsets[i]));
}

template <class Word, int N>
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
    if (!is_inside) {
#pragma unroll
        for (int i = 0; i < N; i++)
            words[i] = Word(i < plan.tiles.volume ? element_near_border(plan, corner, i) : 0);
    } else if (sizeof(Word) == 8 || plan.tiles.size == 4) {
        load_inside<Word>(plan, first, words);
    } else if (plan.tiles.size == 2) {
        load_inside<uint16_t>(plan, first, words);
    } else {
        load_inside<uint8_t>(plan, first, words);
    }
}

template <class Word, int N>
__global__ void __launch_bounds__(MIN_THREADS)
    sort_windows(const __grid_constant__ NetworkPlan plan) {
    const WindowTiles &tiles = plan.tiles;
    if (grid_index() >= tiles.count)
        return;
    const Corner corner = tiles.corner_of(grid_index());
    Word keys[N];
    load_window(plan, corner, keys);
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
    for (int64_t i = 0; i < tiles.volume; i++) {
        int64_t rest = i;
        for (int side = SIDES; side-- > 0; rest /= tiles.sides[side].size) {
            plan.distances[i][side] = uint32_t(rest % tiles.sides[side].size);
            plan.offsets[i] += plan.distances[i][side] * tiles.sides[side].stride;
        }
        plan.ranks[i] = int(tiles.rank_without(i));
    }
    const auto kernel =
        tiles.size == 8 ? kernel_for<WordFor<8>>(tiles.volume) : kernel_for<uint32_t>(tiles.volume);
    return queue(context, kernel, {int(bty_divide_up(tiles.count, MIN_THREADS)), MIN_THREADS, 0},
                 plan, "sorting windows");
}

} // namespace bty
