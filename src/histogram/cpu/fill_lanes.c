/* Lanes are a thread's quick, exact sums, which histogram/cpu/kernels.h describes. They span few
 * binades, so this file centres them on the numbers that have been arriving, sends those that do
 * not fit to the general sums, and empties the lanes into those before they can overflow. */
#include "histogram/cpu/fill.h"

/* A part is at most 2^42 of its grid, so a lane can take BTY_MAX_LANE_SAMPLES pairs of them. */
enum { PART_BITS = 43, SPAN_BITS = PART_BITS * (BTY_LANES - 1) - 1 };
/* Between these, every rounder is a normal double. */
enum { MIN_GRID = -1074, MAX_GRID = 1010 - SPAN_BITS };
/* The exponents of the values that fit moment lanes, and how many of those lie below their mean. */
enum { MOMENT_BINADES = 2 * PART_BITS - 53, MOMENT_BINADES_BELOW = 20, MAX_MOMENT_EXPONENT = 400 };

int bty_mean_exponent(const double *numbers, int count) {
    int exponents = 0;
    int voters = 0;
    for (int i = 0; i < count; i++) {
        const int field = (int)(bty_f64_bits(numbers[i]) >> 52 & 0x7ff);
        const bool votes = field > 0 && field < 0x7ff;
        exponents += votes ? field - 1023 : 0;
        voters += votes;
    }
    return voters ? exponents / voters : 0;
}

static int grid_of(const bty_lanes *lanes, int lane) {
    return lanes->finest_grid + PART_BITS * (BTY_LANES - 1 - lane);
}

/* Places the grids for numbers like these, which have so many significant bits. */
static void centre_lanes(bty_lanes *lanes, const double *numbers, int count, int precision) {
    const int grid = bty_mean_exponent(numbers, count) - (SPAN_BITS + precision) / 2;
    lanes->finest_grid = (int)bty_min(bty_max(grid, MIN_GRID), MAX_GRID);
    lanes->most = ldexp(1, lanes->finest_grid + SPAN_BITS);
    for (int lane = 1; lane < BTY_LANES; lane++)
        lanes->rounders[lane] = ldexp(0x1.8p52, grid_of(lanes, lane));
}

static void centre_moments(bty_moment_lanes *lanes, const double *values, int count,
                           bty_magnitudes ordinary) {
    const int mean = bty_mean_exponent(values, count);
    const int least = (int)bty_min(bty_max(mean, -MAX_MOMENT_EXPONENT), MAX_MOMENT_EXPONENT) -
                      MOMENT_BINADES_BELOW;
    lanes->range = (bty_magnitudes){fmax(ldexp(1, least), ordinary.least),
                                    fmin(ldexp(1, least + MOMENT_BINADES), ordinary.most)};
    for (int lane = 1; lane < BTY_END_SQUARE_LANE; lane++) {
        lanes->grids[lane] = lane < BTY_FIRST_SQUARE_LANE
                                 ? least - 52 + PART_BITS * (BTY_FIRST_SQUARE_LANE - 1 - lane)
                                 : 2 * (least - 52) + PART_BITS * (BTY_END_SQUARE_LANE - 1 - lane);
        lanes->rounders[lane] = ldexp(0x1.8p52, lanes->grids[lane]);
    }
}

void bty_add_parts(const bty_column *column, int64_t row, uint64_t total, uint64_t rounders,
                   double rounder, int grid) {
    bty_add_shifted(bty_row_at(column, row), column->shape.limbs,
                    (int64_t)(total - rounders * bty_f64_bits(rounder)),
                    grid + BTY_UNIT_BIT - 32 * column->shape.origin);
}

/* Adds up and zeroes the copies of a row. */
static void collect(uint64_t *words, int lanes, uint32_t copies, size_t stride, uint64_t *totals) {
    memset(totals, 0, (size_t)lanes * sizeof *totals);
    for (uint32_t copy = 0; copy < copies; copy++, words += stride * (size_t)lanes) {
        for (int lane = 0; lane < lanes; lane++) {
            totals[lane] += words[lane];
            words[lane] = 0;
        }
    }
}

static void empty_row(bty_fill_worker *worker, int piece, uint32_t row) {
    const bty_lanes *lanes = &worker->lanes[piece];
    const bty_column *column = &worker->columns[worker->team->plan.pieces[piece].accumulator];
    uint64_t totals[BTY_LANES];
    collect(lanes->rows[row], BTY_LANES, lanes->copies, lanes->copy_stride, totals);
    worker->counters.wide[row] += piece == 0 ? (uint32_t)totals[0] : 0;
    for (int lane = 1; totals[0] > 0 && lane < BTY_LANES; lane++)
        bty_add_parts(column, row, totals[lane], totals[0], lanes->rounders[lane],
                      grid_of(lanes, lane));
}

static void empty_moment_row(bty_fill_worker *worker, uint32_t row) {
    const bty_moment_lanes *lanes = &worker->moment_lanes;
    uint64_t totals[BTY_MOMENT_LANES];
    collect(lanes->rows[row], BTY_MOMENT_LANES, lanes->copies, lanes->copy_stride, totals);
    worker->counters.wide[row] += (uint32_t)totals[0];
    for (int lane = 1; totals[0] > 0 && lane < BTY_END_SQUARE_LANE; lane++) {
        const bool is_shared = lane > BTY_FIRST_SQUARE_LANE && lane < BTY_END_SQUARE_LANE - 1;
        bty_add_parts(
            &worker->columns[lane < BTY_FIRST_SQUARE_LANE ? BTY_OF_VALUES : BTY_OF_SQUARED_VALUES],
            row, totals[lane], totals[0] << is_shared, lanes->rounders[lane], lanes->grids[lane]);
    }
}

void bty_flush_lanes(bty_fill_worker *worker) {
    const bty_fill_plan *plan = &worker->team->plan;
    for (uint32_t row = 0; worker->in_lanes > 0 && row < plan->rows; row++) {
        if (plan->has_moment_lanes)
            empty_moment_row(worker, row);
        for (int piece = 0; !plan->has_moment_lanes && piece < plan->piece_count; piece++)
            empty_row(worker, piece, row);
    }
    worker->in_lanes = worker->strays = 0;
}

static void add_strays(bty_fill_worker *worker, bty_piece piece, const uint32_t *rows,
                       const double *pieces, const int *strays, int count) {
    uint32_t their_rows[BTY_BATCH];
    _Alignas(64) double theirs[BTY_BATCH];
    for (int i = 0; i < count; i++) {
        their_rows[i] = rows[strays[i]];
        theirs[i] = pieces[strays[i]];
    }
    worker->team->plan.kernels->add_doubles(theirs, their_rows, count,
                                            &worker->columns[piece.accumulator]);
    worker->strays += count;
}

static void add_moments(bty_fill_worker *worker, const uint32_t *rows, const bty_factors *factors) {
    const bty_fill_plan *plan = &worker->team->plan;
    bty_moment_lanes *lanes = &worker->moment_lanes;
    const double *values = factors->reals[BTY_VALUE];
    if (worker->in_lanes == 0)
        centre_moments(lanes, values, factors->count, plan->job->terms->ordinary[BTY_VALUE]);
    if (factors->likely && worker->in_lanes > 0) {
        plan->kernels->add_moments(lanes, values, rows, factors->count);
        return;
    }
    _Alignas(64) double buffer[BTY_BATCH];
    int strays[BTY_BATCH];
    int stray_count = 0;
    BTY_ASSUME(factors->count > 0);
    for (int i = 0; i < factors->count; i++) {
        const bool fits = bty_is_ordinary(lanes->range, values[i]);
        buffer[i] = fits ? values[i] : 0;
        strays[stray_count] = i;
        stray_count += !fits;
    }
    plan->kernels->add_moments(lanes, buffer, rows, factors->count);
    for (int i = 0; stray_count > 0 && i < plan->piece_count; i++)
        add_strays(worker, plan->pieces[i], rows,
                   bty_find_pieces(plan, factors, plan->pieces[i], buffer), strays, stray_count);
}

static void add_pieces(bty_fill_worker *worker, int index, const uint32_t *rows,
                       const bty_factors *factors) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_fill_terms *terms = plan->job->terms;
    const bty_term *term = &terms->of[plan->pieces[index].accumulator];
    _Alignas(64) double buffer[BTY_BATCH];
    int strays[BTY_BATCH];
    const double *pieces = bty_find_pieces(plan, factors, plan->pieces[index], buffer);
    const bool is_short = term->degree == 1 && terms->types[term->factors[0]] != BTY_F64;
    if (worker->in_lanes == 0)
        centre_lanes(&worker->lanes[index], pieces, factors->count, is_short ? 24 : 53);
    const int stray_count =
        plan->kernels->add_to_lanes(&worker->lanes[index], pieces, rows, factors->count, strays);
    if (stray_count > 0)
        add_strays(worker, plan->pieces[index], rows, pieces, strays, stray_count);
}

void bty_count_through_lanes(bty_fill_worker *worker, const uint32_t *rows,
                             const bty_factors *factors) {
    const bty_fill_plan *plan = &worker->team->plan;
    /* Moving the grids takes a flush, so it waits until strays have cost more than that. */
    if (worker->in_lanes + factors->count > BTY_MAX_LANE_SAMPLES ||
        worker->strays > 8 * (int64_t)plan->rows)
        bty_flush_lanes(worker);
    if (plan->has_moment_lanes)
        add_moments(worker, rows, factors);
    for (int i = 0; !plan->has_moment_lanes && i < plan->piece_count; i++)
        add_pieces(worker, i, rows, factors);
    worker->in_lanes += factors->count;
}
