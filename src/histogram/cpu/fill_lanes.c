/* Lanes are a thread's quick, exact sums, which histogram/cpu/kernels.h describes. They span only
 * 128 bits, so this file centres them on the weights that have been arriving, sends the weights
 * that do not fit to the general sums, and empties the lanes into those before they can
 * overflow. */
#include "histogram/cpu/fill.h"

#include <math.h>

/* A part is at most 2^42 of its grid, so 2^20 of them fit a lane. */
enum { PART_BITS = 43, SPAN_BITS = PART_BITS * (BTY_LANES - 1) - 1, MAX_SAMPLES = 1 << 20 };
/* Between these, every rounder is a normal double. */
enum { MIN_GRID = -1074, MAX_GRID = 1010 - SPAN_BITS };

/* `sum` is the index of an accumulator. */
static bool adds_squares(const bty_fill_plan *plan, int sum) {
    return plan->job->accumulators->list[sum]->term == BTY_TERM_SQUARE;
}

static int grid_of(const bty_lanes *lanes, int lane) {
    return lanes->finest_grid + PART_BITS * (BTY_LANES - 1 - lane);
}

/* Centres on the mean exponent, which a few outliers hardly move. */
static void centre(bty_lanes *lanes, const double *weights, int count, bty_type type,
                   bool squares) {
    int exponents = 0;
    int voters = 0;
    for (int i = 0; i < count; i++) {
        const int field = (int)(bty_f64_bits(weights[i]) >> 52 & 0x7ff);
        const bool votes = field > 0 && field < 0x7ff;
        exponents += votes ? field - 1023 : 0;
        voters += votes;
    }
    const int precision = type == BTY_F32 && !squares ? 24 : 53;
    const int grid = (voters ? exponents / voters : 0) - (SPAN_BITS + precision) / 2;
    const bool integers = !bty_is_float(type) && !squares;
    lanes->finest_grid = integers ? 0 : (int)bty_min(bty_max(grid, MIN_GRID), MAX_GRID);
    /* Larger integers were rounded on their way to f64. */
    lanes->most = integers ? 0x1p53 - 1 : ldexp(1, lanes->finest_grid + SPAN_BITS);
    for (int lane = 1; lane < BTY_LANES; lane++)
        lanes->rounders[lane] = ldexp(0x1.8p52, grid_of(lanes, lane));
}

/* Only digits that the weights touch, or carry into, can be non-zero, and the window has those. */
static void add_part(bty_sums sums, uint32_t row, uint64_t part, int grid) {
    const uint32_t negative = (uint32_t)(part >> 63);
    const bty_addend addend =
        bty_split(negative ? 0 - part : part, (uint32_t)(grid + 32 * BTY_UNIT_DIGIT), negative);
    bty_add_to_row(sums, row, &addend);
}

static void empty_row(bty_fill_worker *worker, int sum, uint32_t row) {
    const bty_lanes *lanes = &worker->lanes[sum];
    uint64_t totals[BTY_LANES] = {0};
    for (uint32_t copy = 0; copy < lanes->copies; copy++) {
        uint64_t *words = lanes->rows[copy * lanes->copy_stride + row];
        for (int lane = 0; lane < BTY_LANES; lane++) {
            totals[lane] += words[lane];
            words[lane] = 0;
        }
    }
    worker->counters.wide[row] += sum == 1 ? (uint32_t)totals[0] : 0;
    for (int lane = 1; totals[0] > 0 && lane < BTY_LANES; lane++)
        add_part(bty_sums_of(worker->columns[sum]), row,
                 totals[lane] - totals[0] * bty_f64_bits(lanes->rounders[lane]),
                 grid_of(lanes, lane));
}

void bty_flush_lanes(bty_fill_worker *worker) {
    const bty_fill_plan *plan = &worker->team->plan;
    for (int sum = 1; worker->in_lanes > 0 && sum < plan->job->accumulators->fused; sum++)
        for (uint32_t row = 0; row < plan->rows; row++)
            empty_row(worker, sum, row);
    worker->in_lanes = worker->strays = 0;
}

static void add_strays(bty_fill_worker *worker, int sum, const uint32_t *rows, const char *weights,
                       const int *strays, int count) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_type type = bty_weight_type(plan->job);
    const int size = bty_size_of(type);
    uint32_t their_rows[BTY_BATCH];
    _Alignas(64) char their_weights[BTY_BATCH * 8];
    for (int i = 0; i < count; i++) {
        their_rows[i] = rows[strays[i]];
        bty_store_bits(their_weights + i * size, size,
                       bty_load_bits(weights + strays[i] * size, size));
    }
    plan->kernels->add_weights(type, their_weights, adds_squares(plan, sum), their_rows, count,
                               bty_sums_of(worker->columns[sum]));
    worker->strays += count;
}

void bty_count_through_lanes(bty_fill_worker *worker, const uint32_t *rows, const void *weights,
                             int count) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_type type = bty_weight_type(plan->job);
    /* Moving the grids takes a flush, so it waits until strays have cost more than that. */
    if (worker->in_lanes + count > MAX_SAMPLES || worker->strays > 8 * (int64_t)plan->rows)
        bty_flush_lanes(worker);
    for (int sum = 1; sum < plan->job->accumulators->fused; sum++) {
        _Alignas(64) double converted[BTY_BATCH];
        int strays[BTY_BATCH];
        const double *reals = type == BTY_F64 && !adds_squares(plan, sum) ? weights : converted;
        if (reals == converted)
            plan->kernels->weights_to_f64(type, weights, adds_squares(plan, sum), count, converted);
        if (worker->in_lanes == 0)
            centre(&worker->lanes[sum], reals, count, type, adds_squares(plan, sum));
        const int stray_count =
            plan->kernels->add_to_lanes(&worker->lanes[sum], reals, rows, count, strays);
        if (stray_count > 0)
            add_strays(worker, sum, rows, weights, strays, stray_count);
    }
    worker->in_lanes += count;
}
