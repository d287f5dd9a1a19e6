/* Shares out the lines of a call among the threads, in bundles that fit the cache.
 *
 * Short lines are worked on side by side, each in a lane of a vector, so that a step for one line
 * is a step for all and needs no shuffles. A block is as many of them as fill 64 bytes, and has a
 * row for each place along the lines. Ragged lines wait until a block of about their length is
 * full, and are padded to its longest. Longer lines are worked on one by one. The longest are left
 * to the caller, who has all threads work on each in turn. */
#ifndef BTY_ARRAY_CPU_BUNDLES_H
#define BTY_ARRAY_CPU_BUNDLES_H

#include "array/work.h"

enum { BTY_ROW_BYTES = 64, BTY_MAX_TILES = 6 };

typedef struct bty_bundle {
    const bty_line_set *set;
    int count;
    int lanes;             /* in a block, or 0 if the lines are to be worked on one by one */
    int64_t length;        /* of the longest */
    const bty_line *lines; /* if they are ragged; otherwise they follow `first` on the grid */
    int64_t first;
    int64_t first_number, number_step; /* of regular lines */
    /* The thread's own memory. Each tile holds the bundle's padded elements, at the size asked for.
     */
    char *tiles[BTY_MAX_TILES];
    char *extra, *kept; /* the second starts as zeros */
    char *staging;      /* one more tile, for the functions below */
} bty_bundle;

static inline bty_line bty_bundle_line(const bty_bundle *bundle, int index) {
    return bundle->lines ? bundle->lines[index]
                         : (bty_line){bundle->first + index, 0, bundle->length};
}

static inline int64_t bty_bundle_number(const bty_bundle *bundle, int index) {
    return bundle->lines ? bundle->lines[index].index
                         : bundle->first_number + index * bundle->number_step;
}

typedef struct bty_bundling {
    int64_t max_in_lanes; /* longer lines go one by one */
    int64_t max_alone;    /* longer lines are left to the caller, as may be others from 2^16 on */
    bool streams;         /* `visit` goes through a line in pieces, so tiles need not hold it */
    int tiles, tile_size; /* how many, and for elements of how many bytes */
    int64_t extra_bytes, kept_bytes;
    int cost; /* of an element, in samples counted */
    void (*visit)(void *state, const bty_bundle *bundle);
    bty_status (*visit_long)(void *state, bty_line line); /* if null, no line is left */
    void *state;
} bty_bundling;

/* May reorder the dimensions of the set's grid `across`. */
bty_status bty_for_each_bundle(bty_work *work, bty_line_set *set, const bty_bundling *how);

/* Copies an array's part of a bundle into blocks, one after another. Rows past the end of a line
 * get `padding`, and lanes past the last line anything. A mask that the call lacks is all ones. */
void bty_load_lanes(const bty_bundle *bundle, bty_line_role role, uint64_t padding, char *tile);
void bty_store_lanes(const bty_bundle *bundle, bty_line_role role, const char *tile);

/* The lines of a bundle, each of them contiguous. */
typedef struct bty_rows {
    char *data;
    int64_t pitch;
} bty_rows;

/* These take bundles without lanes, of which a ragged one has a single line. The first tells where
 * the lines lie if they are contiguous, and otherwise gives them room in the tile. */
bty_rows bty_place_rows(const bty_bundle *bundle, bty_line_role role, char *tile);
bty_rows bty_load_rows(const bty_bundle *bundle, bty_line_role role, char *tile);
void bty_store_rows(const bty_bundle *bundle, bty_line_role role, bty_rows rows);

/* The places from `begin` on of some neighbouring lines, with a row for each place: where they lie
 * if they can be, and otherwise in `room`. With `dense`, the rows must have nothing between them.
 * The first of these copies nothing, and the last takes rows that are dense. */
bty_rows bty_find_places(const bty_line_set *set, bty_line_role role, bty_line first, int lines,
                         int64_t begin, bool dense, char *room);
bty_rows bty_load_places(const bty_line_set *set, bty_line_role role, bty_line first, int lines,
                         int64_t begin, int64_t count, bool dense, char *room);
void bty_store_places(const bty_line_set *set, bty_line_role role, bty_line first, int lines,
                      int64_t begin, int64_t count, const char *room);

#endif
