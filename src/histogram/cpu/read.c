#include "histogram/cpu/read.h"

#include "array/cpu/shares.h"
#include "histogram/formulas.h"

/* The room for a product of any two sums. */
enum { ROOM = 2 * BTY_SUM_ROOM + BTY_RATIO_ROOM + 2 };
/* How many samples could be counted in the time that a cell takes. */
enum { SUM_COST = 8, RATIO_COST = 64 };

typedef struct reader {
    const bty_reading *reading;
    bty_fault_word fault;
} reader;

/* The double nearest a row, whose limbs are worth these units. Two neighbouring limbs hold at least
 * 64 significant bits. Those are cut to 63, the last of which is set if any later one is, and then
 * a conversion rounds them correctly, whichever their sign. */
BTY_INLINE double nearest_double(const int64_t *row, int limbs, const double *units) {
    if (limbs == 1)
        return (double)row[0] * units[0];
    int64_t upper = row[limbs - 1];
    uint64_t lower = (uint64_t)row[limbs - 2], rest = 0;
    int64_t place = limbs - 2;
    for (int limb = limbs - 3; limb >= 0; limb--) {
        /* A mask, since a branch would follow the data. */
        const uint64_t moves = 0 - (uint64_t)(upper == (int64_t)lower >> 63);
        rest |= (uint64_t)row[limb] & ~moves;
        upper ^= (int64_t)(((uint64_t)upper ^ lower) & moves);
        lower ^= (lower ^ (uint64_t)row[limb]) & moves;
        place += (int64_t)moves;
    }
    const int shift = 64 - __builtin_clzll((uint64_t)(upper ^ upper >> 63) * 2 + 1);
    const uint64_t head = (uint64_t)upper << (64 - shift) | lower >> 1 >> (shift - 1);
    const uint64_t fits = 0 - (uint64_t)(upper == (int64_t)lower >> 63);
    const uint64_t odd = head | ((rest | lower << (64 - shift)) != 0);
    const int64_t scale = (int64_t)((uint64_t)shift & ~fits);
    return (double)(int64_t)(odd ^ ((odd ^ lower) & fits)) *
           bty_f64_from_bits(bty_f64_bits(units[place]) + ((uint64_t)scale << 52));
}

enum { MAX_QUICK_LIMBS = 4 };

BTY_INLINE void round_rows_of(int limbs, const bty_column *column, int64_t first, int64_t count,
                              double *out) {
    double units[MAX_QUICK_LIMBS];
    for (int limb = 0; limb < limbs; limb++)
        units[limb] = ldexp(1, 32 * column->shape.origin - BTY_UNIT_BIT + 64 * limb);
    const int64_t *row = bty_row_at(column, first);
    const int64_t words = column->shape.words;
    for (int64_t i = 0; i < count; i++, row += words)
        out[i] = nearest_double(row, limbs, units);
}

/* Rounds narrow rows to f64, without their flags and strays. Returns false, having done nothing,
 * for other rows and for those that reach beyond the normal doubles. */
static bool round_rows(const bty_column *column, int64_t first, int64_t count, double *out) {
    const int bottom = 32 * column->shape.origin - BTY_UNIT_BIT;
    if (bottom < -1022 || bottom + 64 * MAX_QUICK_LIMBS > 1023)
        return false;
    switch (column->shape.limbs) {
    case 1: round_rows_of(1, column, first, count, out); return true;
    case 2: round_rows_of(2, column, first, count, out); return true;
    case 3: round_rows_of(3, column, first, count, out); return true;
    case 4: round_rows_of(4, column, first, count, out); return true;
    default: return false;
    }
}

/* Writes `count` elements from `index` on, which are those of the cells from `cell` on. */
static bool read_stretch(const bty_reading *reading, int64_t cell, int64_t index, int64_t count) {
    const bty_column *column = &reading->columns[BTY_READ_OF];
    if (reading->formula == BTY_AS_COUNT) {
        memcpy(reading->out + index, column->words + cell, (size_t)count * sizeof *reading->out);
        return true;
    }
    uint32_t workspace[BTY_VARIANCE_NUMBERS * ROOM];
    const bool is_rounded = reading->formula == BTY_AS_SUM && reading->out_type == BTY_F64 &&
                            round_rows(column, cell, count, (double *)reading->out + index);
    if (is_rounded && !column->spill && !bty_has_flags(column->shape))
        return true;
    bool fits = true;
    for (int64_t i = 0; i < count; i++) {
        const bty_row_strays strays = bty_find_strays(column, cell + i);
        if (!bty_is_of_sums(reading->formula))
            bty_read_word(reading, cell + i, index + i);
        else if (!is_rounded || strays.next != strays.end ||
                 (bty_has_flags(column->shape) &&
                  bty_row_at(column, cell + i)[column->shape.limbs]))
            fits &= bty_read_sums(reading, cell + i, index + i, workspace, ROOM);
    }
    return fits;
}

static void read_share(void *shared, bty_share share) {
    reader *self = shared;
    const int64_t length = self->reading->line_length;
    int64_t line = share.begin / length;
    for (int64_t index = share.begin; index < share.end; line++) {
        const int64_t count = bty_min((line + 1) * length, share.end) - index;
        const int64_t cell =
            bty_first_cell_of(self->reading, (uint32_t)line) + index - line * length;
        if (!read_stretch(self->reading, cell, index, count))
            bty_note_fault(&self->fault, BTY_FAULT_SUM, 0);
        index += count;
    }
}

bty_status bty_cpu_read(bty_context *context, const bty_reading *reading) {
    reader self = {reading, BTY_NO_FAULT};
    const int64_t cost = !bty_is_of_sums(reading->formula) ? 1
                         : reading->formula == BTY_AS_SUM  ? SUM_COST
                                                           : RATIO_COST;
    bty_run_shares(bty_share_out(context, reading->lines * reading->line_length, cost), read_share,
                   &self);
    BTY_TRY(bty_check_interrupt(context));
    return bty_report(context, self.fault);
}

bty_status bty_cpu_accumulate(bty_context *context, const bty_reading *reading,
                              const bty_column *column) {
    (void)context;
    const bty_row_shape shape = column->shape;
    for (int64_t line = 0; line < reading->lines; line++) {
        int64_t *row = bty_row_at(column, bty_first_cell_of(reading, (uint32_t)line));
        for (int64_t i = 1; i < reading->line_length; i++, row += shape.words) {
            bty_add_limbs(row + shape.words, shape.limbs, row, shape.limbs, 0);
            if (bty_has_flags(shape))
                row[shape.words + shape.limbs] |= row[shape.limbs];
        }
    }
    return BTY_OK;
}
