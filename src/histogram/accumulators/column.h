/* A column is one accumulator's numbers in one memory space, with a row for every cell. A row of
 * zeros holds no samples.
 *
 * A row of an exact sum has only the limbs that the column's terms need, from its `origin` up:
 *
 *   host  Limbs of 64 bits make one integer in two's complement. That is the densest form, and it
 *         is ready to be added, rounded and stored.
 *   GPU   A limb is a signed word that stands for one digit of 32 bits. Atomics then need no
 *         carries, which are propagated only now and then. The last limb takes all above it.
 *
 * Both forms count modulo their width, so only the total has to fit. Once a term has not been
 * finite, each row ends with a word of the flags of base/sums.h.
 *
 * Digits that few cells use are kept apart, as strays. So one tiny weight does not widen every
 * row. A cell's sum is its row plus its strays. */
#ifndef BTY_HISTOGRAM_ACCUMULATORS_COLUMN_H
#define BTY_HISTOGRAM_ACCUMULATORS_COLUMN_H

#include "base/big.h"

/* These hold any sum of 2^63 products of three doubles. */
enum { BTY_FIRST_SUM_DIGIT = -70, BTY_END_SUM_DIGIT = 140 };
enum { BTY_SUM_DIGITS = BTY_END_SUM_DIGIT - BTY_FIRST_SUM_DIGIT };
/* Room for any sum that has been loaded, with its carries. */
enum { BTY_SUM_ROOM = BTY_SUM_DIGITS + 4 };

typedef struct bty_row_shape {
    int32_t words;       /* the limbs, and any flags */
    int32_t limbs;       /* at least 1 */
    int32_t limb_digits; /* 2 on the host, and 1 on the GPU */
    int32_t origin;      /* the digit where the first limb starts */
} bty_row_shape;

BTY_INLINE bty_row_shape bty_row_shape_of(bty_space space, int origin, int limbs, bool has_flags) {
    const bty_row_shape shape = {limbs + has_flags, limbs, space == BTY_HOST ? 2 : 1, origin};
    return shape;
}

BTY_INLINE bool bty_has_flags(bty_row_shape shape) {
    return shape.words > shape.limbs;
}

typedef struct bty_stray {
    uint32_t row;
    int32_t digit;
    int64_t amount;
} bty_stray;

/* Kernels append to it. The strays follow it in memory. */
typedef struct bty_spill {
    unsigned long long count;
    unsigned long long sorted; /* how many there were when they were last put in order */
} bty_spill;

typedef struct bty_column {
    int64_t *words; /* null until needed */
    bty_row_shape shape;
    /* The rest is for sums. */
    bool in_use;  /* if not, the rows are zero and their shape means nothing */
    int32_t top;  /* no term in the rows has a bit at this position or above */
    double bound; /* the magnitudes of all those terms add up to less than 2^bound */
    bty_spill *spill;
    int64_t spill_room;
    int64_t spill_limit; /* past this many strays, the limbs are chosen afresh */
} bty_column;

BTY_INLINE int64_t *bty_row_at(const bty_column *column, int64_t row) {
    return column->words + row * column->shape.words;
}

BTY_INLINE bty_column bty_rows_from(bty_column column, int64_t row) {
    column.words = bty_row_at(&column, row);
    return column;
}

BTY_INLINE bty_stray *bty_strays_of(const bty_column *column) {
    return (bty_stray *)(column->spill + 1);
}

/* Only an array that changed during a fill can have tried to append more than there is room for. */
BTY_INLINE int64_t bty_count_strays(const bty_column *column) {
    return column->spill ? bty_min((int64_t)column->spill->count, column->spill_room) : 0;
}

/* Any thread may call this. */
BTY_INLINE void bty_append_stray(const bty_column *column, bty_stray stray) {
    if (!column->spill)
        return;
#ifdef __CUDA_ARCH__
    const unsigned long long index = atomicAdd(&column->spill->count, 1);
#else
    const unsigned long long index = __atomic_fetch_add(&column->spill->count, 1, __ATOMIC_RELAXED);
#endif
    if ((int64_t)index < column->spill_room)
        bty_strays_of(column)[index] = stray;
}

/* Whether a digit of a term belongs in the rows, and is no stray. */
BTY_INLINE bool bty_rows_take(const bty_column *column, int digit, uint32_t amount) {
    return column->in_use && digit >= column->shape.origin &&
           32 * digit + bty_bit_length(amount) <= column->top;
}

/* The 64 bits of a host row from digit number `index` up. It may lie beyond either end. */
BTY_INLINE uint64_t bty_bits_from(const int64_t *row, int limbs, int index) {
    const int limb = index >> 1;
    const uint64_t sign = (uint64_t)(row[limbs - 1] >> 63);
    const uint64_t lower = limb < 0 ? 0 : limb < limbs ? (uint64_t)row[limb] : sign;
    const uint64_t upper = limb < -1 ? 0 : limb + 1 < limbs ? (uint64_t)row[limb + 1] : sign;
    return index & 1 ? lower >> 32 | upper << 32 : lower;
}

/* Adds to a host row another, whose origin is `offset` digits higher. */
BTY_INLINE void bty_add_limbs(int64_t *to, int to_limbs, const int64_t *from, int from_limbs,
                              int offset) {
    bty_u128 sum = 0;
    for (int limb = 0; limb < to_limbs; limb++, sum >>= 64) {
        sum += (bty_u128)(uint64_t)to[limb] + bty_bits_from(from, from_limbs, 2 * limb - offset);
        to[limb] = (int64_t)(uint64_t)sum;
    }
}

/* Adds amount * 2^shift units of its origin to a host row. Bits below the origin must be zero. */
BTY_INLINE void bty_add_shifted(int64_t *row, int limbs, int64_t amount, int shift) {
    bty_i128 rest =
        shift < 0 ? amount >> bty_min(-shift, 63) : (bty_i128)((bty_u128)amount << (shift & 63));
    for (int limb = shift < 0 ? 0 : shift / 64; limb < limbs && rest != 0; limb++, rest >>= 64) {
        rest += (uint64_t)row[limb];
        row[limb] = (int64_t)(uint64_t)rest;
    }
}

/* The strays of one row, from a spill that is in order. */
typedef struct bty_row_strays {
    const bty_stray *next, *end;
} bty_row_strays;

BTY_INLINE bty_row_strays bty_find_strays(const bty_column *column, int64_t row) {
    bty_row_strays found = {NULL, NULL};
    int64_t count = bty_count_strays(column);
    if (count == 0)
        return found;
    const bty_stray *end = bty_strays_of(column) + count;
    for (found.next = end - count; count > 0; count /= 2)
        found.next += found.next[count / 2].row < row ? count - count / 2 : 0;
    for (found.end = found.next; found.end < end && found.end->row == row;)
        found.end++;
    return found;
}

/* What a row of either form holds at one of its digits. */
BTY_INLINE int64_t bty_amount_at(const int64_t *row, bty_row_shape shape, int index) {
    if (index < 0 || index >= shape.limbs * shape.limb_digits)
        return 0;
    if (shape.limb_digits == 1)
        return row[index];
    const int64_t half = index & 1 ? row[index / 2] >> 32 : row[index / 2];
    return index + 1 == 2 * shape.limbs ? half : half & 0xffffffff;
}

/* The room that bty_load_sum() needs for a row without strays. */
BTY_INLINE int bty_room_for(bty_row_shape shape) {
    return shape.limbs * shape.limb_digits + 2;
}

/* A cell's sum. Any strays of the column are in order. */
BTY_INLINE bty_big bty_load_sum(const bty_column *column, int64_t cell, uint32_t *room) {
    bty_row_shape shape = column->shape;
    const int64_t *row = bty_row_at(column, cell);
    if (bty_has_flags(shape) && row[shape.limbs])
        return bty_big_non_finite((uint32_t)row[shape.limbs]);
    bty_row_strays strays = bty_find_strays(column, cell);
    /* Most limbs of a wide row are zero, or on the host only repeat its sign. */
    int lowest = 0, highest = shape.limbs - 1;
    while (highest > 0 && row[highest] == (shape.limb_digits == 2 ? row[highest - 1] >> 63 : 0))
        highest--;
    while (lowest < highest && row[lowest] == 0)
        lowest++;
    shape.origin += lowest * shape.limb_digits;
    shape.limbs = highest - lowest + 1;
    row += lowest;
    int first = shape.origin, end = first + bty_room_for(shape);
    if (strays.next != strays.end) {
        first = (int)bty_min(first, strays.next->digit);
        end = (int)bty_max(end, strays.end[-1].digit + 3);
    }
    const int count = end - first;
    int64_t carry = 0;
    BTY_ROLLED
    for (int i = 0, digit = first; i < count; i++, digit++) {
        const int64_t amount = bty_amount_at(row, shape, digit - shape.origin);
        carry += amount & 0xffffffff;
        for (; strays.next != strays.end && strays.next->digit == digit; strays.next++)
            carry += strays.next->amount;
        room[i] = (uint32_t)carry;
        carry = (carry >> 32) + (amount >> 32);
    }
    const bool negative = carry < 0;
    carry = 0;
    BTY_ROLLED
    for (int i = 0; negative && i < count; i++, carry >>= 32) {
        carry -= room[i];
        room[i] = (uint32_t)carry;
    }
    return bty_big_of(room, first, count, negative);
}

/* Adds a number to a row in host memory. `cell` is that row's number in the histogram, as a thread
 * may be adding to rows of its own. */
static inline void bty_add_number(const bty_column *column, int64_t row, int64_t cell,
                                  bty_big number) {
    const bty_row_shape shape = column->shape;
    int64_t *words = bty_row_at(column, row);
    if (number.non_finite && bty_has_flags(shape))
        words[shape.limbs] |= number.non_finite;
    for (int i = 0; i < number.count; i++) {
        const int64_t amount = number.negative ? -(int64_t)number.digits[i] : number.digits[i];
        const bty_stray part = {(uint32_t)cell, number.first + i, amount};
        if (bty_rows_take(column, part.digit, number.digits[i]))
            bty_add_shifted(words, shape.limbs, amount, 32 * (part.digit - shape.origin));
        else if (amount != 0)
            bty_append_stray(column, part);
    }
}

#endif
