/* Percentiles of a histogram. The bin that holds each is certain; its place in that is a guess. */
#include "output/bins.h"

#include <stdlib.h>

/* `totals` are cumulative, from the cell below the axis to that above. */
static void put_estimate(FILE *stream, const shown_axis *shown, const long double *totals,
                         const percentile_list *asked, int index, char separator) {
    const bty_fraction share = asked->fractions[index];
    const int64_t bins = shown->axis->bins;
    const long double wanted = totals[bins + 1] * share.numerator / share.denominator /
                               powl(10, asked->scales[index].fives);
    int64_t cell = 0;
    while (cell <= bins && (totals[cell] < wanted || totals[cell] == 0))
        cell++;
    const bool any = totals[bins + 1] > 0;
    double estimate = NAN;
    if (any && cell > 0 && cell <= bins) {
        const double onwards =
            (double)((wanted - totals[cell - 1]) / (totals[cell] - totals[cell - 1]));
        const double lo = shown->edges[cell - 1];
        const double hi = shown->edges[cell];
        estimate = shown->axis->kind == BTY_AXIS_LOG ? lo * pow(hi / lo, onwards)
                                                     : lo * (1 - onwards) + hi * onwards;
        if (shown->axis->kind == BTY_AXIS_INTEGER)
            estimate = fmin(floor(estimate), hi - 1);
    }
    char text[NUMBER_CHARS];
    fputs(format_real(strtod(asked->names[index], NULL), text), stream);
    put_cell(stream, separator, format_real(estimate, text));
    put_cell(stream, separator,
             !any       ? "nan"
             : cell > 0 ? format_edge(shown, cell - 1, text)
                        : "-inf");
    put_cell(stream, separator,
             !any           ? "nan"
             : cell <= bins ? format_edge(shown, cell, text)
                            : "inf");
    putc('\n', stream);
}

void write_estimates(bty_context *context, FILE *stream, bty_histogram *histogram,
                     const bins_view *view, const percentile_list *asked, char separator) {
    const int64_t cells = view->cells + 2;
    void *amounts =
        read_quantity(context, histogram, view->sums ? BTY_SUMS : BTY_COUNTS,
                      BTY_READ_FLOW | BTY_READ_CUMULATIVE, view->sums ? BTY_F64 : BTY_I64);
    long double *totals = allocate((size_t)cells, sizeof *totals);
    put_series_header(stream, &view->naming, separator);
    fprintf(stream, "percentile%cestimate%clo%chi\n", separator, separator, separator);
    for (int64_t i = 0; i < view->series_count; i++) {
        for (int64_t cell = 0; cell < cells; cell++) {
            totals[cell] = view->sums ? ((double *)amounts)[i * cells + cell]
                                      : (long double)((int64_t *)amounts)[i * cells + cell];
            if (!(totals[cell] >= (cell ? totals[cell - 1] : 0)) || isinf(totals[cell]))
                fail("a bin's sum of weights is negative or not finite, so there are no "
                     "percentiles");
        }
        for (int k = 0; k < asked->count; k++) {
            put_series_keys(stream, &view->naming, view->series[i], separator);
            put_estimate(stream, view->axes, totals, asked, k, separator);
        }
    }
    free(totals);
    free(amounts);
}
