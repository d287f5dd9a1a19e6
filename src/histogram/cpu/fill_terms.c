/* Turns a batch's weights and values into terms, and adds those that lanes do not. */
#include "histogram/cpu/fill.h"

static bool is_ordinary(const bty_fill_terms *terms, const bty_factors *factors, int index) {
    bool ordinary = true;
    for (int i = 0; i < BTY_FACTORS; i++)
        ordinary &=
            !factors->reals[i] || bty_is_ordinary(terms->ordinary[i], factors->sifted[i][index]);
    return ordinary;
}

/* The slow way, for a batch that has a NaN value or an unusual sample. */
static void sift(const bty_fill_job *job, bty_factors *factors, uint32_t *cells) {
    const bty_fill_terms *terms = job->terms;
    for (int i = 0; i < BTY_FACTORS; i++)
        if (factors->reals[i])
            factors->reals[i] = memcpy(factors->sifted[i], factors->reals[i],
                                       (size_t)factors->count * sizeof(double));
    double *values = factors->sifted[BTY_VALUE];
    const uint32_t missing = bty_missing_cell(job->category_cells);
    for (int i = 0; terms->skips_nan && i < factors->count; i++) {
        cells[i] = values[i] != values[i] ? missing : cells[i];
        values[i] = values[i] != values[i] ? 0 : values[i];
    }
    for (int i = 0; terms->sifts && i < factors->count; i++) {
        if (BTY_UNLIKELY(!is_ordinary(terms, factors, i))) {
            factors->sifted[BTY_WEIGHT][i] = values[i] = 0;
            factors->unusual[factors->unusual_count++] = i;
        }
    }
}

void bty_sift_factors(const bty_fill_plan *plan, bty_factors *factors, uint32_t *cells) {
    const bty_fill_terms *terms = plan->job->terms;
    bool are_plain = true;
    for (int i = 0; i < BTY_FACTORS; i++) {
        factors->reals[i] = factors->elements[i];
        if (!factors->elements[i])
            continue;
        if (terms->types[i] != BTY_F64) {
            plan->kernels->round_factors(terms->types[i], factors->elements[i], factors->count,
                                         factors->rounded[i]);
            factors->reals[i] = factors->rounded[i];
        }
        if (i == BTY_VALUE && factors->likely &&
            plan->kernels->are_ordinary(*factors->likely, factors->reals[i], factors->count))
            continue;
        factors->likely = NULL;
        if (terms->sifts || (i == BTY_VALUE && terms->skips_nan))
            are_plain &=
                plan->kernels->are_ordinary(terms->ordinary[i], factors->reals[i], factors->count);
    }
    factors->values = factors->reals[BTY_VALUE];
    factors->unusual_count = 0;
    if (!are_plain)
        sift(plan->job, factors, cells);
}

const double *bty_find_pieces(const bty_fill_plan *plan, const bty_factors *factors,
                              bty_piece piece, double *buffer) {
    const bty_term *term = &plan->job->terms->of[piece.accumulator];
    if (term->degree == 1)
        return factors->reals[term->factors[0]];
    plan->kernels->find_pieces(term, piece.number, factors->reals, factors->count, buffer);
    return buffer;
}

/* The storage's cell for a row that is not a cache's. */
static int64_t cell_of(const bty_fill_worker *worker, uint32_t row) {
    const bty_fill_plan *plan = &worker->team->plan;
    if (plan->method != BTY_FILL_PRIVATE)
        return row;
    const int64_t slice =
        worker->patch.first_slice + bty_slice_offset(&plan->tiling, row / plan->slice_rows);
    return slice * plan->job->cells + row % plan->slice_rows;
}

static void add_unusual(const bty_fill_job *job, const bty_column *columns,
                        const bty_factors *factors, int index, uint32_t row, int64_t cell) {
    const bty_fill_terms *terms = job->terms;
    uint64_t bits[BTY_FACTORS] = {0};
    for (int i = 0; i < BTY_FACTORS; i++) {
        const int size = bty_size_of(terms->types[i]);
        if (factors->elements[i] &&
            !(i == BTY_VALUE && terms->skips_nan && isnan(factors->values[index])))
            bits[i] = bty_load_bits((const char *)factors->elements[i] + index * size, size);
    }
    uint32_t room[BTY_TERM_ROOM];
    BTY_FOR_EACH (i, job->accumulators & BTY_SUM_ACCUMULATORS) {
        bty_add_number(&columns[i], row, cell,
                       bty_exact_term(&terms->of[i], terms->types, bits, room));
    }
}

void bty_add_to_columns(bty_fill_worker *worker, const uint32_t *rows, const uint32_t *cells,
                        const bty_factors *factors) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_fill_job *job = plan->job;
    const bty_column *columns =
        plan->method == BTY_FILL_DIRECT ? job->storage->columns : worker->columns;
    _Alignas(64) double buffer[BTY_BATCH];
    for (int i = 0; plan->lane_copies == 0 && i < plan->piece_count; i++)
        plan->kernels->add_doubles(bty_find_pieces(plan, factors, plan->pieces[i], buffer), rows,
                                   factors->count, &columns[plan->pieces[i].accumulator]);
    for (const int *at = factors->unusual; at < factors->unusual + factors->unusual_count; at++)
        add_unusual(job, columns, factors, *at, rows[*at], cell_of(worker, cells[*at]));
    BTY_FOR_EACH (i, job->accumulators & BTY_EXTREME_ACCUMULATORS) {
        plan->kernels->add_extremes(factors->values, rows, factors->count, i == BTY_OF_MINIMA,
                                    job->terms->skips_nan, (uint64_t *)columns[i].words);
    }
}
