/* Stores exact sums. Those of a block have the digits that any of them needs, in two's complement.
 * So the bytes depend on the sums alone, and a stray widens only its own block. */
#include "histogram/state/exported.h"

enum { MAX_LIMBS = BTY_SUM_ROOM / 2 + 1 };

typedef struct block {
    uint64_t present;  /* the rows whose sums are finite and not zero */
    int first, count;  /* of their digits */
    uint64_t flags[2]; /* the rows that have each bit of the flags */
    const unsigned char *digits;
} block;

/* Where a digit of a row lies, in units of 32 bits. */
BTY_INLINE int half_of_limb(int digit) {
    return digit ^ (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static size_t digit_bytes(const block *own) {
    return 4 * (size_t)(own->count * __builtin_popcountll(own->present));
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* The last two are the shape's, passed apart so that a caller can make them constants. */
BTY_INLINE block survey_rows(const bty_column *column, int rows, int limbs, bool has_flags) {
    block found = {0};
    uint64_t ones[MAX_LIMBS], significant[MAX_LIMBS];
    for (int limb = 0; limb < limbs; limb++)
        ones[limb] = significant[limb] = 0;
    for (int i = rows; i-- > 0;) {
        const int64_t *row = column->words + i * (limbs + has_flags);
        const uint64_t flags = has_flags ? (uint64_t)row[limbs] : 0;
        const uint64_t kept = flags ? 0 : UINT64_MAX;
        uint64_t any = 0;
        for (int limb = 0; limb < limbs; limb++) {
            any |= (uint64_t)row[limb] & kept;
            ones[limb] |= (uint64_t)row[limb] & kept;
            significant[limb] |= (uint64_t)(row[limb] ^ row[limbs - 1] >> 63) & kept;
        }
        found.present = 2 * found.present + (any != 0);
        found.flags[0] = 2 * found.flags[0] + (flags & 1);
        found.flags[1] = 2 * found.flags[1] + (flags >> 1);
    }
    int bottom = 0;
    int top = 0;
    for (int limb = 0; limb < limbs; limb++) {
        const int other = limbs - 1 - limb;
        bottom = ones[other] ? 64 * other + __builtin_ctzll(ones[other]) : bottom;
        top = significant[limb] ? 64 * limb + bty_bit_length(significant[limb]) : top;
    }
    found.first = column->shape.origin + bottom / 32;
    found.count = found.present ? (int)bty_max(top / 32 - bottom / 32, 0) + 1 : 0;
    return found;
}

BTY_INLINE void put_rows(bty_writer *out, const bty_column *column, int rows, int limbs,
                         bool may_have_flags) {
    const block own = survey_rows(column, rows, limbs, may_have_flags);
    const bool has_flags = own.flags[0] | own.flags[1];
    bty_put(out, (uint64_t)own.count, 1);
    bty_put(out, own.count ? (uint64_t)(own.first - BTY_FIRST_SUM_DIGIT) : 0, 1);
    bty_put(out, has_flags, 1);
    bty_put(out, own.present, 8);
    for (int bit = 0; has_flags && bit < 2; bit++)
        bty_put(out, own.flags[bit], 8);
    unsigned char *at = bty_claim(out, digit_bytes(&own));
    const int skipped = own.first - column->shape.origin;
    for (uint64_t left = own.present; at && left; left &= left - 1) {
        const int64_t *row = bty_row_at(column, __builtin_ctzll(left));
        for (int i = skipped; i < skipped + own.count; i++, at += 4)
            bty_store_little(at, ((const bty_bits32 *)row)[half_of_limb(i)], 4);
    }
}

static void put_block(bty_writer *out, const bty_column *column, int rows) {
    const bty_row_shape shape = column->shape;
    if (shape.limbs == 2 && shape.words == 2)
        put_rows(out, column, rows, 2, false);
    else if (shape.limbs == 3 && shape.words == 3)
        put_rows(out, column, rows, 3, false);
    else
        put_rows(out, column, rows, shape.limbs, bty_has_flags(shape));
}

/* The sums are first copied to rows that have every limb. */
static void put_block_with_strays(bty_writer *out, const bty_column *column, int64_t first,
                                  int rows) {
    int64_t words[BTY_BLOCK_ROWS * (MAX_LIMBS + 1)] = {0};
    const bty_column wide = {words,
                             bty_row_shape_of(BTY_HOST, BTY_FIRST_SUM_DIGIT, MAX_LIMBS, true), true,
                             .top = INT32_MAX};
    uint32_t room[BTY_SUM_ROOM];
    for (int i = 0; i < rows; i++)
        bty_add_number(&wide, i, i, bty_load_sum(column, first + i, room));
    put_block(out, &wide, rows);
}

void bty_export_sums(bty_writer *out, const bty_column *column, int64_t rows) {
    bty_sort_strays(column);
    const int64_t strays = bty_count_strays(column);
    for (int64_t first = 0, next = 0; first < rows; first += BTY_BLOCK_ROWS) {
        const int count = (int)bty_min(rows - first, BTY_BLOCK_ROWS);
        const bty_column own = bty_rows_from(*column, first);
        const int64_t earlier = next;
        while (next < strays && bty_strays_of(column)[next].row < first + count)
            next++;
        if (next > earlier)
            put_block_with_strays(out, column, first, count);
        else
            put_block(out, &own, count);
    }
}

/* ---- Reading --------------------------------------------------------------------------------- */

static block take_block(bty_reader *in, int64_t rows_left) {
    block own = {0};
    own.count = (int)bty_take(in, 1);
    own.first = (int)bty_take(in, 1) + BTY_FIRST_SUM_DIGIT;
    const bool has_flags = bty_take(in, 1);
    own.present = bty_take_rows(in, rows_left);
    for (int bit = 0; has_flags && bit < 2; bit++)
        own.flags[bit] = bty_take_rows(in, rows_left);
    own.digits = bty_take_bytes(in, digit_bytes(&own));
    return own;
}

static uint32_t flags_at(const block *own, int row) {
    return (uint32_t)((own->flags[0] >> row & 1) | (own->flags[1] >> row & 1) << 1);
}

/* Writes a stored sum as limbs, and returns their number. */
static int load_limbs(const unsigned char *digits, int count, int64_t *limbs) {
    int written = 0;
    for (; count > 1; count -= 2, digits += 8)
        limbs[written++] = (int64_t)bty_load_little(digits, 8);
    if (count > 0)
        limbs[written++] = (int32_t)bty_load_little(digits, 4);
    return written;
}

/* Valid blocks, as numbers. */
typedef struct cursor {
    bty_reader start, in;
    int64_t rows;
    block own;
} cursor;

static bty_big stored_number(void *source, int64_t index, int64_t *row, uint32_t *room) {
    cursor *at = source;
    const int place = (int)(index % BTY_BLOCK_ROWS);
    *row = index;
    at->in = index == 0 ? at->start : at->in;
    at->own = place == 0 ? take_block(&at->in, at->rows - index) : at->own;
    if (!(at->own.present >> place & 1))
        return bty_big_non_finite(flags_at(&at->own, place));
    int64_t limbs[MAX_LIMBS];
    BTY_ASSUME(at->own.count > 0);
    const int count = load_limbs(at->own.digits, at->own.count, limbs);
    at->own.digits += 4 * at->own.count;
    const bty_column column = {limbs,
                               .shape = bty_row_shape_of(BTY_HOST, at->own.first, count, false)};
    return bty_load_sum(&column, 0, room);
}

/* The same into rows that take all their digits. */
static void copy_blocks(bty_reader in, const bty_column *column, int64_t rows) {
    const bty_row_shape shape = column->shape;
    for (int64_t first = 0; first < rows; first += BTY_BLOCK_ROWS) {
        block own = take_block(&in, rows - first);
        BTY_ASSUME(own.digits); /* as the blocks have been surveyed */
        const int skipped = own.first - shape.origin, end = 2 * shape.limbs - skipped;
        for (uint64_t left = own.present; left; left &= left - 1, own.digits += 4 * own.count) {
            bty_bits32 *row = (bty_bits32 *)bty_row_at(column, first + __builtin_ctzll(left));
            int32_t digit = 0;
            for (int i = 0; i < end; i++) {
                digit =
                    i < own.count ? (int32_t)bty_load_little(own.digits + 4 * i, 4) : digit >> 31;
                row[half_of_limb(skipped + i)] = (uint32_t)digit;
            }
        }
        for (uint64_t left = own.flags[0] | own.flags[1]; left; left &= left - 1)
            bty_row_at(column, first + __builtin_ctzll(left))[shape.limbs] =
                flags_at(&own, __builtin_ctzll(left));
    }
}

static bty_status survey_blocks(bty_reader *in, int64_t rows, bty_demand *demand) {
    for (int64_t first = 0; first < rows; first += BTY_BLOCK_ROWS) {
        const block own = take_block(in, rows - first);
        if (in->overrun || own.first + own.count > BTY_END_SUM_DIGIT - 6 ||
            !own.present != !own.count || own.present & (own.flags[0] | own.flags[1]))
            return bty_invalid(in, in->overrun ? "it is too short for its sums"
                                               : "its sums are out of range");
        demand->non_finite |= (own.flags[0] | own.flags[1]) != 0;
        if (!own.present)
            continue;
        /* The last digits show how many of their bits are in use. */
        uint32_t leading = 0;
        for (size_t at = 4 * (size_t)own.count; at <= digit_bytes(&own);
             at += 4 * (size_t)own.count) {
            const int32_t digit = (int32_t)bty_load_little(own.digits + at - 4, 4);
            leading |= (uint32_t)(digit ^ digit >> 31);
        }
        bty_include_digits(demand, own.first,
                           32 * (own.first + own.count - 1) + bty_bit_length(leading) + 1);
        demand->terms += __builtin_popcountll(own.present);
    }
    return BTY_OK;
}

/* ---- Version 1 ------------------------------------------------------------------------------- */

/* All sums have the same digits. Each is a byte of flags, and then its magnitude. */
enum { VERSION_1_NEGATIVE = 4 };

static bty_big version_1_number(void *source, int64_t index, int64_t *row, uint32_t *room) {
    const block *all = source;
    const unsigned char *at = all->digits + index * (1 + 4 * all->count);
    *row = index;
    for (int i = 0; i < all->count; i++)
        room[i] = (uint32_t)bty_load_little(at + 1 + 4 * i, 4);
    return *at & BTY_SUM_NAN ? bty_big_non_finite(*at)
                             : bty_big_of(room, all->first, all->count, *at == VERSION_1_NEGATIVE);
}

static bty_status survey_version_1(bty_reader *in, int64_t rows, block *all, bty_demand *demand) {
    const uint64_t first = bty_take(in, 4);
    const uint64_t count = bty_take(in, 4);
    if (first + count >= BTY_DIGITS)
        return bty_invalid(in, "its sums are out of range");
    *all = (block){.first = (int)first, .count = (int)count};
    all->digits = bty_take_bytes(in, (size_t)rows * (1 + 4 * count));
    if (!all->digits)
        return bty_invalid(in, "it is too short for its sums");
    *demand = (bty_demand){count > 0, .origin = all->first};
    for (int64_t row = 0; row < rows; row++) {
        const unsigned char state = all->digits[row * (1 + 4 * all->count)];
        if (state > VERSION_1_NEGATIVE)
            return bty_invalid(in, "it holds a sum that no weights could give");
        demand->non_finite |= (state & BTY_SUM_NAN) != 0;
    }
    return BTY_OK;
}

bty_status bty_import_sums(bty_reader *in, bty_histogram *histogram, int accumulator) {
    const bty_column *column = &histogram->storages[BTY_HOST].columns[accumulator];
    const int64_t rows = bty_total_cells(histogram);
    cursor blocks = {*in, .rows = rows};
    bty_demand demand = {0};
    BTY_TRY(in->version == 1 ? survey_version_1(in, rows, &blocks.own, &demand)
                             : survey_blocks(in, rows, &demand));
    if (histogram->weighting == BTY_INTEGER_WEIGHTS && accumulator < BTY_OF_VALUES &&
        (demand.non_finite || (demand.has_digits && demand.origin < BTY_UNIT_DIGIT)))
        return bty_invalid(in, "it holds a sum that no weights could give");
    if (in->version > 1 && !bty_would_be_wide(histogram, BTY_HOST, accumulator, demand)) {
        BTY_TRY(bty_reserve_sums(in->context, histogram, BTY_HOST, accumulator, demand));
        copy_blocks(blocks.start, column, rows);
        return BTY_OK;
    }
    const bty_numbers numbers = in->version == 1
                                    ? (bty_numbers){rows, version_1_number, &blocks.own}
                                    : (bty_numbers){rows, stored_number, &blocks};
    BTY_TRY(bty_reserve_for_numbers(in->context, histogram, accumulator, &numbers));
    bty_add_numbers(column, &numbers);
    return BTY_OK;
}
