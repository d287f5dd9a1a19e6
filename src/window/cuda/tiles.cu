// Copies each tile's keys, with those that its windows reach beyond it, and sorts them as a line.
// The methods for large windows then work on ordinals, and so are the same for every type.
#include "window/cuda/window.cuh"

namespace bty {
namespace {

// A batch's tiles are the rows of a grid.
constexpr int64_t MAX_TILES_AT_ONCE = 65535;

struct GatherPlan {
    WindowTiles tiles;
    SortedTiles sorted;
};

__device__ uint64_t element_at(const WindowTiles &tiles, const Corner &corner,
                               const uint32_t (&distances)[SIDES]) {
    const char *address = corner.image;
    bool is_constant = false;
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        const int64_t index = tiles.index_at(corner, side, distances[side]);
        address += index * tiles.sides[side].stride;
        is_constant |= index < 0;
    }
    return is_constant ? tiles.constant : bty_load_bits(address, tiles.size);
}

__global__ void __launch_bounds__(LINE_THREADS)
    gather_tiles(const __grid_constant__ GatherPlan plan) {
    const WindowTiles &tiles = plan.tiles;
    const SortedTiles &sorted = plan.sorted;
    const Corner corner = tiles.corner_of(sorted.first + blockIdx.y);
    const uint32_t first = blockIdx.x * blockDim.x * LINE_LOADS + threadIdx.x;
    uint64_t elements[LINE_LOADS];
#pragma unroll
    for (uint32_t k = 0; k < LINE_LOADS; k++) {
        uint32_t distances[SIDES];
        sorted.locate(min(first + k * blockDim.x, sorted.length - 1), distances);
        elements[k] = element_at(tiles, corner, distances);
    }
    char *keys = sorted.keys + int64_t(blockIdx.y) * sorted.length * tiles.size;
#pragma unroll
    for (uint32_t k = 0; k < LINE_LOADS; k++)
        if (const int64_t place = first + k * blockDim.x; place < sorted.length)
            bty_store_bits(keys + place * tiles.size, tiles.size, tiles.coding.key_of(elements[k]));
}

bty_status sort_batch(bty_context *context, const WindowTiles &tiles, const SortedTiles &sorted) {
    const int threads =
        int(bty_min(bty_round_up(bty_divide_up(sorted.length, LINE_LOADS), WARP), LINE_THREADS));
    const dim3 blocks(unsigned(bty_divide_up(sorted.length, threads * LINE_LOADS)),
                      unsigned(sorted.count));
    BTY_TRY(check(context,
                  launch(context, gather_tiles, blocks, threads, 0, stream_of(context),
                         GatherPlan{tiles, sorted}),
                  "copying tiles"));
    const int64_t shape[] = {sorted.count, sorted.length};
    const bty_array keys =
        bty_dense(sorted.keys, bty_unsigned_type(tiles.size), BTY_CUDA, 2, shape);
    const bty_array order = bty_dense(sorted.order, BTY_U32, BTY_CUDA, 2, shape);
    bty_sort_options options = {};
    options.size = sizeof options;
    options.slice_dims = 1;
    return bty_argsort(context, &keys, &options, &order);
}

} // namespace

bty_status filter_sorted_tiles(bty_work *work, const WindowTiles &tiles, FilterSorted filter,
                               int busy) {
    SortedTiles sorted = {};
    sorted.length = uint32_t(tiles.extent(0) * tiles.extent(1) * tiles.extent(2));
    sorted.rows = Divisor::of(tiles.extent(1));
    sorted.columns = Divisor::of(tiles.extent(2));
    const int64_t keys =
        bty_min(bty_max(int64_t(busy) * sorted.length, SORTED_KEYS_AT_ONCE), MAX_TILE_KEYS_AT_ONCE);
    const int64_t most = bty_min(bty_max(keys / sorted.length, 1), MAX_TILES_AT_ONCE);
    const int64_t each = bty_divide_up(tiles.count, bty_divide_up(tiles.count, most));
    const char *purpose = "the tiles of a rank filter";
    BTY_TRY(bty_acquire(work, each * sorted.length * tiles.size, purpose, &sorted.keys));
    BTY_TRY(bty_acquire(work, each * sorted.length * 4, purpose, &sorted.order));
    for (; sorted.first < tiles.count; sorted.first += each) {
        sorted.count = bty_min(each, tiles.count - sorted.first);
        BTY_TRY(sort_batch(work->context, tiles, sorted));
        BTY_TRY(filter(work->context, tiles, sorted));
    }
    return BTY_OK;
}

} // namespace bty
