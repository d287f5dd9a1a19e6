/* Columns of exact sums: making room in them, adding to them, and storing them. */
#ifndef BTY_HISTOGRAM_ACCUMULATORS_SUMS_H
#define BTY_HISTOGRAM_ACCUMULATORS_SUMS_H

#include "histogram/histogram.h"

/* ---- room.c ---------------------------------------------------------------------------------- */

/* What is about to be added to a column. A zeroed demand asks for nothing. */
typedef struct bty_demand {
    bool has_digits;
    int32_t origin; /* the least digit that the rows are to take */
    int32_t top;    /* the position above the greatest bit of such a term */
    double terms;   /* at most so many, or fewer greater ones that have been added up */
    bool non_finite;
    int64_t strays; /* at most so many other digits */
} bty_demand;

static inline void bty_include_digits(bty_demand *demand, int origin, int top) {
    demand->origin = demand->has_digits ? (int)bty_min(demand->origin, origin) : origin;
    demand->top = demand->has_digits ? (int)bty_max(demand->top, top) : top;
    demand->has_digits = true;
}

/* Up to this many rows may have every limb. */
enum { BTY_MAX_FEW_ROWS = 4096 };
/* Strays are slow, so at most about one row in this many has one. */
enum { BTY_ROWS_PER_STRAY = 64 };

/* Whether a column would have to grow so wide that it had better leave some digits as strays. */
bool bty_would_be_wide(const bty_histogram *histogram, bty_space space, int accumulator,
                       bty_demand demand);
/* Makes a column exist, with room for the demand. Its sums stay as they are, even on failure. */
bty_status bty_reserve_sums(bty_context *context, bty_histogram *histogram, bty_space space,
                            int accumulator, bty_demand demand);
/* What a column in host memory would ask of another. */
bty_demand bty_demand_of(const bty_column *column);
/* Of a column in host memory. bty_load_sum() needs this after any addition. */
void bty_sort_strays(const bty_column *column);
/* Replaces a host column with a copy in the work's memory, whose rows hold its strays too. */
bty_status bty_absorb_strays(bty_work *work, bty_column *column, int64_t rows);

/* Any numbers that are to be added to rows on the host. They are asked for in order, twice. */
typedef struct bty_numbers {
    int64_t count;
    /* Sets *row to the row that the number is for. `room` has BTY_SUM_ROOM digits. */
    bty_big (*at)(void *source, int64_t index, int64_t *row, uint32_t *room);
    void *source;
} bty_numbers;

bty_status bty_reserve_for_numbers(bty_context *context, bty_histogram *histogram, int accumulator,
                                   const bty_numbers *numbers);
void bty_add_numbers(const bty_column *column, const bty_numbers *numbers);
/* The sums that a merging adds. */
bty_numbers bty_numbers_of(const bty_merging *merging);

/* ---- sums.c ---------------------------------------------------------------------------------- */

/* Adds rows in the host's form, without their strays, to rows that have room for them. */
void bty_add_rows(const bty_column *to, const bty_column *from, bty_row_pairs pairs);

/* ---- state/sums.c ---------------------------------------------------------------------------- */

void bty_export_sums(struct bty_writer *out, const bty_column *column, int64_t rows);
bty_status bty_import_sums(struct bty_reader *in, bty_histogram *histogram, int accumulator);

#endif
