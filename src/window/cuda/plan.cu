// Chooses the method and the tiles of a rank filter. See window.cuh.
#include "window/cuda/window.cuh"

#include <utility>

namespace bty {
namespace {

KeyCoding coding_for(bty_type type) {
    const uint64_t all = bty_all_bits(bty_size_of(type)), top = all - all / 2;
    if (!bty_is_float(type)) {
        const uint64_t flip = bty_is_signed(type) ? top : 0, greatest = type == BTY_BOOL ? 1 : all;
        return {0, flip, 0, 0, greatest, greatest ^ flip};
    }
    const uint64_t infinity = bty_infinity_bits(type), bias = all / 2 - infinity;
    return {top, top, all / 2, bias, top + infinity - bias + 1, bty_nan_bits(type)};
}

// The job's dimension for each side of the window, or -1.
struct Sides {
    int dims[SIDES] = {-1, -1, -1};
    int spanned = 0;
};

// The spanned dimensions become the last sides, in their own order.
Sides find_sides(const bty_window_job &job) {
    Sides sides;
    for (int dim = job.ndim - 1; dim >= 0; dim--)
        if (job.dims[dim].size > 1)
            sides.dims[SIDES - ++sides.spanned] = dim;
    return sides;
}

// Tiles have up to so many windows along each side.
WindowTiles cut_tiles(const bty_window_job &job, const Sides &sides,
                      const int64_t (&windows)[SIDES]) {
    WindowTiles tiles = {};
    tiles.image = job.image;
    tiles.out = job.out;
    tiles.size = bty_size_of(job.type);
    tiles.ndim = job.ndim;
    tiles.mode = job.mode;
    tiles.coding = coding_for(job.type);
    tiles.constant = job.constant;
    tiles.omits_nan = job.omits_nan;
    tiles.volume = job.volume;
    tiles.rank = bty_rank_among(job.volume, job.at);
    tiles.at = job.at;
    for (int dim = 0; dim < job.ndim; dim++)
        tiles.cuts[dim] = {job.dims[dim].length, 1, job.dims[dim].stride, job.dims[dim].out_stride,
                           -1};
    for (int side = 0; side < SIDES; side++) {
        const int dim = sides.dims[side];
        tiles.sides[side] = dim < 0 ? bty_window_dim{1, 1, 0, 0, 0} : job.dims[dim];
        tiles.windows[side] = bty_min(windows[side], tiles.sides[side].length);
        if (dim < 0)
            continue;
        WindowTiles::Cut &cut = tiles.cuts[dim];
        cut.windows = tiles.windows[side];
        cut.tiles = bty_divide_up(cut.tiles, cut.windows);
        cut.side = side;
    }
    tiles.count = 1;
    for (int dim = 0; dim < job.ndim; dim++)
        tiles.count *= tiles.cuts[dim].tiles;
    return tiles;
}

// The longest side goes first, so that a window is one range of its tile.
WindowTiles cut_for_wavelet(const bty_window_job &job, Sides sides) {
    for (int &dim : sides.dims)
        if (dim >= 0 && (sides.dims[0] < 0 || job.dims[dim].size > job.dims[sides.dims[0]].size))
            std::swap(dim, sides.dims[0]);
    const bty_window_dim &along = job.dims[sides.dims[0]];
    const int64_t most =
        along.size * bty_min(bty_max(SORTED_KEYS_AT_ONCE / job.volume, 1), WAVELET_TILE_SIZES);
    const int64_t even = bty_divide_up(along.length, bty_divide_up(along.length, most));
    return cut_tiles(job, sides, {even, 1, 1});
}

double keys_per_tile(const WindowTiles &tiles) {
    return double(tiles.extent(0)) * double(tiles.extent(1)) * double(tiles.extent(2));
}

} // namespace

bty_status rank_filter(bty_work *work, const bty_window_job *job) {
    bty_context *context = work->context;
    const UseGpu use(context->gpu);
    const Sides sides = find_sides(*job);
    const WindowTiles single = cut_tiles(*job, sides, {1, 1, 1});
    const int64_t width = single.sides[2].size;
    if (sides.spanned == 2 && single.sides[1].size == width && single.rank == job->volume / 2 &&
        !job->omits_nan)
        if (const int windows = median_windows(int(width), single.size))
            return filter_medians(context, cut_tiles(*job, sides, {1, windows, 1}));
    const bool has_quick_bit_sets =
        sides.spanned > 1 && job->volume > MIN_BIT_SET_VOLUME && single.count > MIN_BIT_SET_WINDOWS;
    if (job->volume <= MAX_NETWORK_VOLUME && !has_quick_bit_sets)
        return filter_by_network(context, single);

    const int64_t side = bit_set_windows(sides.spanned);
    const WindowTiles boxes = cut_tiles(*job, sides, {side, side, side});
    const WindowTiles ranges = cut_for_wavelet(*job, sides);
    const bool has_bit_sets = sides.spanned > 1 && keys_per_tile(boxes) <= MAX_BIT_SET_KEYS &&
                              keys_per_tile(boxes) * double(boxes.count) <
                                  WAVELET_KEY_COST * keys_per_tile(ranges) * double(ranges.count);
    return has_bit_sets ? filter_sorted_tiles(work, boxes, filter_by_bit_sets,
                                              context->cuda->multiprocessors)
                        : filter_sorted_tiles(work, ranges, filter_by_wavelet, 1);
}

} // namespace bty

const bty_window_backend bty_cuda_window_backend = {bty::rank_filter};
