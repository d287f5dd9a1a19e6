/* A histogram as TSV, CSV or .npy. */
#include "input/formats/npy.h"
#include "output/bins.h"
#include "output/file.h"
#include "output/rows.h"

static void write_header(FILE *stream, const bins_view *view, char separator) {
    put_series_header(stream, &view->naming, separator);
    char text[NUMBER_CHARS];
    const bool joint = view->axis_count > 1;
    for (int i = 0; i < view->axis_count; i++) {
        put_name(stream, joint ? axis_name(view, i, text) : "", joint ? "_lo" : "lo", separator);
        put_name(stream, joint ? axis_name(view, i, text) : "", joint ? "_hi" : "hi", separator);
    }
    fputs(view->uncounted ? "sumw" : "count", stream);
    if (view->sums && !view->uncounted)
        put_cell(stream, separator, "sumw");
    if (view->errors)
        put_cell(stream, separator, "error");
    if (view->heights)
        put_cell(stream, separator, height_name(view));
    for (int i = 0; i < view->style.statistic_count; i++)
        put_cell(stream, separator, statistic_names[view->style.statistics[i]]);
    putc('\n', stream);
}

static void put_keys(FILE *stream, const bins_view *view, int64_t index, char separator) {
    put_series_keys(stream, &view->naming, view->series[index / view->cells], separator);
    char text[NUMBER_CHARS];
    int64_t bins[BTY_MAX_AXES];
    locate_cell(view, index, bins);
    for (int i = 0; i < view->axis_count; i++) {
        put_key(stream, format_edge(&view->axes[i], bins[i], text), separator);
        put_key(stream, format_edge(&view->axes[i], bins[i] + 1, text), separator);
    }
}

typedef struct bins_table {
    const bins_view *view;
    char separator;
} bins_table;

static void write_cells(FILE *stream, const void *table, int64_t begin, int64_t end) {
    const bins_view *view = ((const bins_table *)table)->view;
    const char separator = ((const bins_table *)table)->separator;
    char text[NUMBER_CHARS];
    for (int64_t i = begin; i < end; i++) {
        put_keys(stream, view, i, separator);
        if (!view->uncounted) {
            fputs(format_integer(view->counts[i], text), stream);
            fwrite(&separator, 1, view->sums != NULL, stream);
        }
        if (view->sums)
            fputs(format_element(view->sum_type, view->sums, i, text), stream);
        if (view->errors)
            put_cell(stream, separator, format_real(view->errors[i], text));
        if (view->heights)
            put_cell(stream, separator, format_real(view->heights[i], text));
        for (int k = 0; k < view->style.statistic_count; k++)
            put_cell(stream, separator, format_real(view->figures[k][i], text));
        putc('\n', stream);
    }
}

void write_bins_table(FILE *stream, const bins_view *view, char separator) {
    write_header(stream, view, separator);
    write_rows(stream, write_cells, &(bins_table){view, separator},
               view->series_count * view->cells, view->threads > 0 ? view->threads : 1);
}

void write_bins_npy(FILE *stream, const bins_view *view) {
    const double *reals = view->figures[0] ? view->figures[0] : view->heights;
    const void *values = reals ? reals : view->sums;
    const bool has_keys = view->naming.name_heading || view->naming.key_count > 0;
    const bty_type type = reals ? BTY_F64 : view->sums ? view->sum_type : BTY_I64;
    const int channels =
        view->series_count > 0 ? view->series[view->series_count - 1].channel + 1 : 1;
    int64_t shape[BTY_MAX_AXES + 2];
    int ndim = 0;
    if (has_labels(&view->naming))
        shape[ndim++] = view->series_count / (has_keys ? 1 : channels);
    if (view->naming.has_channels && !has_keys)
        shape[ndim++] = channels;
    for (int i = 0; i < view->axis_count; i++)
        shape[ndim++] = view->axes[i].axis->bins;
    write_npy_header(stream, type, ndim, shape);
    fwrite(values ? values : view->counts, 8, (size_t)(view->series_count * view->cells), stream);
}
