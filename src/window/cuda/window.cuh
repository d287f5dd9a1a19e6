// A rank filter on the GPU. plan.cu picks one of four methods:
//
//   medians.cu   small squares: a thread merges sorted rows, which neighbouring windows share
//   network.cu   any other window of a few elements: a thread sorts it
//   bit_sets.cu  larger boxes: a block counts each window's members among a tile's sorted keys
//   wavelet.cu   long and thin windows: each is a range of a wavelet matrix
//
// The first two read the image where it lies. The others start from sorted tiles: see tiles.cu. A
// key's ordinal is its place among the sorted keys of its tile. A side is one of the three
// dimensions that a window can span, and a width is the window's size along one.
#pragma once

#include "array/cuda/sweep.cuh"
#include "filter/job.h"
#include "window/job.h"

namespace bty {

constexpr int SIDES = BTY_MAX_WINDOW_DIMS;
// The greatest volume that network.cu takes.
constexpr int MAX_NETWORK_VOLUME = 48;

// Turns elements into unsigned keys of their own width, and back. -0 is less than +0, so equal keys
// have equal bits. All NaNs get the key after infinity's, and all true bools that of 1.
struct KeyCoding {
    uint64_t sign, flip, negate;
    uint64_t bias; // makes the keys of negative NaNs wrap round to the top
    uint64_t greatest_key, greatest_element;

    // This leaves NaNs and true bools unequal. That changes no rank, once element_of() has been
    // applied to the result.
    template <class Word>
    __device__ Word loose_key_of(Word bits) const {
        return (bits ^ (bits & Word(sign) ? Word(flip ^ negate) : Word(flip))) - Word(bias);
    }
    template <class Word>
    __device__ Word key_of(Word bits) const {
        const Word loose = loose_key_of(bits);
        return loose < Word(greatest_key) ? loose : Word(greatest_key);
    }
    template <class Word>
    __device__ Word element_of(Word key) const {
        const Word bits = (key + Word(bias)) ^ Word(flip);
        return key >= Word(greatest_key) ? Word(greatest_element)
                                         : bits ^ Word(bits & Word(sign) ? negate : 0);
    }
};

// A tile's first window.
struct Corner {
    const char *image; // at index 0 of every side
    char *out;         // of this window
    int64_t index[SIDES];
};

// The job, cut into tiles of windows that are numbered in the C order of the image.
struct WindowTiles {
    // A dimension of the job. Its side is -1 if the window does not span it.
    struct Cut {
        int64_t tiles, windows, stride, out_stride;
        int side;
    };

    const char *image;
    char *out;
    int size, ndim;
    bty_filter_mode mode;
    KeyCoding coding;
    uint64_t constant; // an element
    bool omits_nan;
    int64_t volume, rank, count;
    bty_fraction at;
    bty_window_dim sides[SIDES]; // those that the window lacks have a length and a size of 1
    int64_t windows[SIDES];      // of a tile
    Cut cuts[BTY_MAX_DIMS];

    __host__ __device__ int64_t extent(int side) const {
        return windows[side] + sides[side].size - 1;
    }

    __device__ Corner corner_of(int64_t tile) const {
        Corner corner = {image, out, {}};
#pragma unroll 1
        for (int dim = ndim - 1; dim >= 0; dim--) {
            const Cut &cut = cuts[dim];
            const int64_t outer = dim > 0 ? tile / cut.tiles : 0;
            const int64_t index = (tile - outer * cut.tiles) * cut.windows;
            corner.image += cut.side < 0 ? index * cut.stride : 0;
            corner.out += index * cut.out_stride;
#pragma unroll
            for (int side = 0; side < SIDES; side++)
                corner.index[side] = side == cut.side ? index : corner.index[side];
            tile = outer;
        }
        return corner;
    }

    // The image's index of an element so far into a tile, or -1 for the constant.
    __device__ int64_t index_at(const Corner &corner, int side, int64_t distance) const {
        return bty_index_within(mode, sides[side].length,
                                corner.index[side] - sides[side].lead + distance);
    }

    // The rank to take in a window with so many NaNs. If it has nothing else, any rank gives one.
    __host__ __device__ int64_t rank_without(int64_t nans) const {
        return nans == 0 || !omits_nan ? rank
               : nans < volume         ? bty_rank_among(volume - nans, at)
                                       : 0;
    }
};

// A batch of tiles, each with all the keys of its windows in C order.
struct SortedTiles {
    int64_t first, count;
    uint32_t length; // of a tile
    Divisor rows, columns;
    char *keys;
    uint32_t *order; // for each ordinal, the key's place in its tile

    __device__ void locate(uint32_t place, uint32_t (&distances)[SIDES]) const {
        distances[0] = rows.divide(columns.divide(place, distances[2]), distances[1]);
    }
    __device__ uint64_t key_at(int64_t tile, uint32_t ordinal, int size) const {
        return bty_load_bits(keys + (tile * length + order[tile * length + ordinal]) * size, size);
    }
};

using FilterSorted = bty_status (*)(bty_context *context, const WindowTiles &tiles,
                                    const SortedTiles &sorted);
// Sorts all tiles, a batch at a time, and has each batch filtered. The filter needs `busy` tiles at
// once to fill the GPU.
bty_status filter_sorted_tiles(bty_work *work, const WindowTiles &tiles, FilterSorted filter,
                               int busy);

// The windows along side 1 in a tile, which is a thread's. Returns 0 if there is no such kernel.
int median_windows(int width, int size);
bty_status filter_medians(bty_context *context, const WindowTiles &tiles);

// A tile is one window.
bty_status filter_by_network(bty_context *context, WindowTiles tiles);

// The window spans the last two sides or all three, and a tile has up to this many along each.
__host__ __device__ constexpr int bit_set_windows(int spanned) {
    return spanned == 2 ? 64 : 16;
}
bty_status filter_by_bit_sets(bty_context *context, const WindowTiles &tiles,
                              const SortedTiles &sorted);

// A tile has one window along all sides but the first.
bty_status filter_by_wavelet(bty_context *context, const WindowTiles &tiles,
                             const SortedTiles &sorted);

} // namespace bty
