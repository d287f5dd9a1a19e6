/* The CPU's kernels for rank filters. They work on a tile of signed keys, which holds its windows
 * whole, so none of them knows the image's type, its layout or the mode. */
#ifndef BTY_WINDOW_CPU_KERNELS_H
#define BTY_WINDOW_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "window/job.h"
#include "window/network.h"

/* The dimensions of a tile. No window spans the channels. */
enum { BTY_PLANES, BTY_ROWS, BTY_COLUMNS, BTY_CHANNELS, BTY_TILE_DIMS };

/* A window's result lies as far into `results` as its first key does into `keys`. */
typedef struct bty_tile {
    char *keys, *results;
    int64_t windows[BTY_TILE_DIMS], sizes[BTY_TILE_DIMS];
    int64_t pitches[BTY_TILE_DIMS]; /* in keys */
} bty_tile;

/* Rows of an image, and where their keys lie. The keys of neighbouring channels are contiguous. */
typedef struct bty_key_block {
    char *elements, *keys;
    int64_t rows, columns, channels;
    int64_t row_stride, column_stride, channel_stride; /* of the elements, in bytes */
    int64_t row_pitch, column_pitch;                   /* in keys */
} bty_key_block;

/* The bytes of a network's register. Two vectors of AVX-512 hide the decoding of an instruction. */
enum { BTY_REGISTER_BYTES = 128 };

/* These are compiled once for each size of element. */
typedef struct bty_window_key_kernels {
    void (*load_keys)(bty_type type, const bty_key_block *block);
    void (*store_keys)(bty_type type, const bty_key_block *block);
    bool (*holds)(const void *keys, int64_t count, uint64_t key);
} bty_window_key_kernels;

/* The medians of 3 x 3, 5 x 5 or 7 x 7 keys. These networks take little longer than copying a tile
 * does. So they can write to the image itself, and meanwhile fetch the next tile's part of it. All
 * distances are in bytes. */
typedef struct bty_small_median {
    int side;
    const char *keys;
    int64_t pitch, step; /* between rows, and between a window's columns */
    int64_t rows, bytes; /* an even number, and at least BTY_ROW_BYTES */
    char *results;
    int64_t result_pitch;
    uint64_t flip, negate; /* as signed_key() takes them, or zero for results that stay keys */
    uintptr_t upcoming;    /* this need not be a valid address */
    int64_t upcoming_pitch;
} bty_small_median;

/* These too are compiled for each size. */
typedef struct bty_network_kernels {
    /* Runs a network on each lane of rows of so many bytes. Input i of a row lies `inputs[i]` bytes
     * into it. Whole registers are read and written, even past those bytes. */
    void (*run)(const bty_network *network, const int64_t *inputs, const char *keys, char *results,
                int64_t pitch, int64_t bytes, void *registers);
} bty_network_kernels;

typedef struct bty_median_kernels {
    void (*select)(const bty_small_median *job);
} bty_median_kernels;

BTY_DECLARE_SIZED_KERNELS(bty_window_key_kernels, bty_window_key_kernels);
BTY_DECLARE_SIZED_KERNELS(bty_network_kernels, bty_network_kernels);
BTY_DECLARE_SIZED_KERNELS(bty_median_kernels, bty_median_kernels);

/* The scratch of column histograms, for each column of keys: 17 vectors of 16 counters. */
enum { BTY_COLUMN_HISTOGRAM_BYTES = 17 * 16 * 2 };

typedef struct bty_column_kernels {
    /* The tile has one plane of windows and one channel. Its keys are bytes, and a window has fewer
     * than 2^16 of them. */
    void (*select)(const bty_tile *tile, int64_t rank, void *scratch);
} bty_column_kernels;

/* A tile of one channel whose keys, without gaps, have been replaced by their ordinals. */
typedef struct bty_ordinal_tile {
    const uint32_t *ordinals;
    const char *sorted_keys;
    int key_size;
    int64_t count;
    int64_t numbers; /* the ordinals from here on are left out of the windows */
    bty_fraction at;
} bty_ordinal_tile;

/* The scratch for a set of so many ordinals: a bit for each, and the counts of its groups. */
#define BTY_ORDINAL_SET_BYTES(count) ((count) / 4 + 64)

typedef struct bty_ordinal_kernels {
    void (*select)(const bty_tile *tile, const bty_ordinal_tile *ranked, void *scratch);
} bty_ordinal_kernels;

BTY_DECLARE_KERNELS(bty_column_kernels, bty_column_kernels);
BTY_DECLARE_KERNELS(bty_ordinal_kernels, bty_ordinal_kernels);

#endif
