#include "histogram/cpu/read.h"

#include "array/cpu/shares.h"
#include "histogram/cpu/kernels.h"
#include "histogram/formulas.h"

/* The room for a product of any two sums. */
enum { ROOM = 2 * BTY_SUM_ROOM + BTY_RATIO_ROOM + 2 };
/* How many samples could be counted in the time that a cell takes. */
enum { SUM_COST = 8, RATIO_COST = 64 };

typedef struct reader {
    const bty_reading *reading;
    const bty_histogram_kernels *kernels;
    bty_fault_word fault;
} reader;

/* Writes `count` elements from `index` on, which are those of the cells from `cell` on. */
static bool read_stretch(const reader *self, int64_t cell, int64_t index, int64_t count) {
    const bty_reading *reading = self->reading;
    const bty_column *column = &reading->columns[BTY_READ_OF];
    if (reading->formula == BTY_AS_COUNT) {
        memcpy(reading->out + index, column->words + cell, (size_t)count * sizeof *reading->out);
        return true;
    }
    uint32_t workspace[BTY_VARIANCE_NUMBERS * ROOM];
    const bty_column rows = bty_rows_from(*column, cell);
    const bool is_rounded = reading->formula == BTY_AS_SUM && reading->out_type == BTY_F64 &&
                            self->kernels->round_rows(&rows, count, (double *)reading->out + index);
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
        if (!read_stretch(self, cell, index, count))
            bty_note_fault(&self->fault, BTY_FAULT_SUM, 0);
        index += count;
    }
}

bty_status bty_cpu_read(bty_context *context, const bty_reading *reading) {
    reader self = {reading, bty_histogram_kernels_for(context), BTY_NO_FAULT};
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
