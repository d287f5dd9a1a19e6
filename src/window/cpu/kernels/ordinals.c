/* Ranks in large windows of any type.
 *
 * Each key of the tile has been replaced by its ordinal, which is its place among the tile's sorted
 * keys. Ordinals are distinct, so a window is a set with one bit for each. The window snakes
 * through the tile, and each step flips the bits of the face that leaves and of the face that
 * enters. It also keeps count of its ordinals below one word of the set, the pivot. The wanted rank
 * is then seldom more than a few words away.
 *
 * Some signals make the rank jump far at every step. Where a face is so small that this would
 * matter, groups of words have their counts too, and the pivot passes a group at a time. */
#include "device/cpu/kernel.h"
#include "window/cpu/kernels.h"

#ifdef __BMI2__
#include <immintrin.h>
#endif

/* Groups are counted if the set has this many words for each element of a face. */
enum { MIN_WORDS_FOR_GROUPS = 32 };
enum { RUN = 8 };

typedef struct window_set {
    uint64_t *words;
    int32_t *groups;
    int group_bits; /* the logarithm of a group's words */
    int64_t pivot, below;
    uint32_t numbers; /* the tile's */
    int64_t omitted;
} window_set;

/* These are constants in each copy of the loops. */
typedef struct variant {
    bool has_groups, omits;
} variant;

BTY_INLINE void flip(variant kind, window_set *set, uint32_t ordinal, int change) {
    set->words[ordinal / 64] ^= UINT64_C(1) << ordinal % 64;
    set->below += (int64_t)(ordinal / 64 < set->pivot) * change;
    if (kind.has_groups)
        set->groups[ordinal / 64 >> set->group_bits] += change;
    if (kind.omits)
        set->omitted += (int64_t)(ordinal >= set->numbers) * change;
}

BTY_INLINE int find_set_bit(uint64_t word, int64_t index) {
#ifdef __BMI2__
    return __builtin_ctzll(_pdep_u64(UINT64_C(1) << index, word));
#else
    for (; index > 0; index--)
        word &= word - 1;
    return __builtin_ctzll(word);
#endif
}

BTY_INLINE int64_t ordinal_of_rank(variant kind, window_set *set, int64_t rank) {
    const int64_t group = INT64_C(1) << set->group_bits;
    while (set->below > rank) {
        const bool passes_group = kind.has_groups && (set->pivot & (group - 1)) == 0;
        set->pivot -= passes_group ? group : 1;
        set->below -= passes_group ? set->groups[set->pivot >> set->group_bits]
                                   : __builtin_popcountll(set->words[set->pivot]);
    }
    for (;;) {
        if (kind.has_groups && (set->pivot & (group - 1)) == 0)
            for (; set->below + set->groups[set->pivot >> set->group_bits] <= rank;
                 set->pivot += group)
                set->below += set->groups[set->pivot >> set->group_bits];
        const uint64_t word = set->words[set->pivot];
        if (set->below + __builtin_popcountll(word) > rank)
            return 64 * set->pivot + find_set_bit(word, rank - set->below);
        set->below += __builtin_popcountll(word);
        set->pivot++;
    }
}

/* One of the three dimensions, with the face that lies across it. */
typedef struct direction {
    int64_t windows, size, pitch;
    int64_t face_rows, face_columns, row_pitch, column_pitch;
} direction;

static direction direction_of(const bty_tile *tile, int dim) {
    const int outer = dim == BTY_PLANES ? BTY_ROWS : BTY_PLANES;
    const int inner = dim == BTY_COLUMNS ? BTY_ROWS : BTY_COLUMNS;
    return (direction){tile->windows[dim],  tile->sizes[dim],   tile->pitches[dim],
                       tile->sizes[outer],  tile->sizes[inner], tile->pitches[outer],
                       tile->pitches[inner]};
}

/* Along a row, vectors do the counting. */
BTY_INLINE void swap_runs(window_set *set, const uint32_t *leaving, const uint32_t *entering) {
    const uint32_t pivot = (uint32_t)set->pivot * 64;
    int32_t gain = 0;
#pragma GCC unroll 1
    for (int i = 0; i < RUN; i++)
        gain += (entering[i] < pivot) - (leaving[i] < pivot);
    set->below += gain;
    UNROLLED for (int i = 0; i < RUN; i++) {
        const uint32_t old = leaving[i], new = entering[i];
        set->words[old / 64] ^= UINT64_C(1) << old % 64;
        set->words[new / 64] ^= UINT64_C(1) << new % 64;
    }
}

BTY_INLINE void swap_faces(variant kind, window_set *set, const direction *along,
                           const uint32_t *leaving, const uint32_t *entering) {
    const int64_t pitch = along->column_pitch;
    for (int64_t row = 0; row < along->face_rows; row++) {
        int64_t at = row * along->row_pitch, left = along->face_columns;
        for (; !kind.omits && pitch == 1 && left >= RUN; left -= RUN, at += RUN)
            swap_runs(set, leaving + at, entering + at);
        for (; left > 0; left--, at += pitch) {
            flip(kind, set, leaving[at], -1);
            flip(kind, set, entering[at], 1);
        }
    }
}

BTY_INLINE void fill_window(variant kind, window_set *set, const direction *along,
                            const uint32_t *ordinals) {
    for (int64_t face = 0; face < along->size; face++)
        for (int64_t row = 0; row < along->face_rows; row++)
            for (int64_t column = 0; column < along->face_columns; column++)
                flip(kind, set,
                     ordinals[face * along->pitch + row * along->row_pitch +
                              column * along->column_pitch],
                     1);
}

/* Moves the window whose first key is at `corner` one step, and returns its new corner. */
BTY_INLINE int64_t move(variant kind, window_set *set, const uint32_t *ordinals,
                        const direction *along, bool forwards, int64_t corner) {
    const uint32_t *near = ordinals + corner - (forwards ? 0 : along->pitch);
    const uint32_t *far = near + along->size * along->pitch;
    swap_faces(kind, set, along, forwards ? near : far, forwards ? far : near);
    return corner + (forwards ? along->pitch : -along->pitch);
}

/* The window goes along the first of the ways, and turns into the others. */
BTY_INLINE void snake(variant kind, window_set set, const direction *ways, bty_ordinal_tile ranked,
                      char *results) {
    const direction along = ways[0];
    const int size = ranked.key_size;
    const int64_t volume = along.size * along.face_rows * along.face_columns;
    fill_window(kind, &set, &along, ranked.ordinals);
    int64_t corner = 0, rank = bty_rank_among(volume, ranked.at), rank_is_for = 0;
    for (int64_t line = 0; line < ways[1].windows * ways[2].windows; line++) {
        if (line > 0)
            corner = move(kind, &set, ranked.ordinals, &ways[line % ways[1].windows ? 1 : 2],
                          line % ways[1].windows == 0 || line / ways[1].windows % 2 == 0, corner);
        for (int64_t left = along.windows;;) {
            if (kind.omits && set.omitted != rank_is_for) {
                rank = bty_rank_among(bty_max(volume - set.omitted, 1), ranked.at);
                rank_is_for = set.omitted;
            }
            const char *key = ranked.sorted_keys + ordinal_of_rank(kind, &set, rank) * size;
            bty_store_bits(results + corner * size, size, bty_load_bits(key, size));
            if (--left == 0)
                break;
            corner = move(kind, &set, ranked.ordinals, &along, line % 2 == 0, corner);
        }
    }
}

static void select_by_ordinals(const bty_tile *tile, const bty_ordinal_tile *ranked,
                               void *scratch) {
    /* The longest side has the smallest face. Of equals, the rows' face is contiguous. */
    direction ways[] = {direction_of(tile, BTY_ROWS), direction_of(tile, BTY_PLANES),
                        direction_of(tile, BTY_COLUMNS)};
    for (int i = 0; i < 3; i++) {
        for (int j = 2; j > i; j--) {
            if (bty_min(ways[j].size, ways[j].windows) >
                bty_min(ways[j - 1].size, ways[j - 1].windows)) {
                const direction longer = ways[j];
                ways[j] = ways[j - 1];
                ways[j - 1] = longer;
            }
        }
    }
    const int64_t words = bty_divide_up(ranked->count, 64);
    const window_set set = {scratch, (int32_t *)((uint64_t *)scratch + words),
                            bty_bit_length((uint64_t)words) / 2,
                            .numbers = (uint32_t)ranked->numbers};
    memset(scratch, 0, (size_t)BTY_ORDINAL_SET_BYTES(ranked->count));
    const bool has_groups = words > MIN_WORDS_FOR_GROUPS * ways[0].face_rows * ways[0].face_columns;
    const bool omits = ranked->numbers < ranked->count;
    if (has_groups)
        snake((variant){true, true}, set, ways, *ranked, tile->results);
    else if (omits)
        snake((variant){false, true}, set, ways, *ranked, tile->results);
    else
        snake((variant){false, false}, set, ways, *ranked, tile->results);
}

const bty_ordinal_kernels KERNEL(ordinal_kernels) = {select_by_ordinals};
