/* A histogram as TSV, CSV or .npy. */
#include "formats/npy.h"
#include "output/bins.h"
#include "output/file.h"

/* A name stays one cell of text: a spreadsheet must not take it for a formula. */
static void put_name(FILE *stream, const char *name, char separator) {
    const bool quoted = separator == ',' && strpbrk(name, ",\"");
    fputs(quoted ? "\"" : "", stream);
    fputs(separator == ',' && name[0] && strchr("=+-@", name[0]) ? "'" : "", stream);
    for (; *name; name++) {
        fputs(quoted && *name == '"' ? "\"" : "", stream);
        put_printable((const char[]){*name, 0}, stream);
    }
    fprintf(stream, "%s%c", quoted ? "\"" : "", separator);
}

static void put_cell(FILE *stream, char separator, const char *text) {
    putc(separator, stream);
    fputs(text, stream);
}

static void write_header(FILE *stream, const bins_view *view, char separator) {
    if (view->has_files)
        put_name(stream, "file", separator);
    if (view->has_channels)
        put_name(stream, "channel", separator);
    fprintf(stream, "lo%chi%ccount", separator, separator);
    if (view->sums)
        fprintf(stream, "%csumw%cerror", separator, separator);
    if (view->heights)
        put_cell(stream, separator, height_name(view));
    putc('\n', stream);
}

void write_bins_table(FILE *stream, const bins_view *view, char separator) {
    write_header(stream, view, separator);
    char text[NUMBER_CHARS];
    const int64_t bins = view->axis->bins;
    for (int64_t i = 0; i < view->series_count * bins; i++) {
        if (view->has_files)
            put_name(stream, view->series[i / bins].file, separator);
        if (view->has_channels)
            fprintf(stream, "%d%c", view->series[i / bins].channel, separator);
        fputs(format_edge(view, i % bins, text), stream);
        put_cell(stream, separator, format_edge(view, i % bins + 1, text));
        put_cell(stream, separator, format_integer(view->counts[i], text));
        if (view->sums) {
            put_cell(stream, separator, format_real(view->sums[i], text));
            put_cell(stream, separator, format_real(view->errors[i], text));
        }
        if (view->heights)
            put_cell(stream, separator, format_real(view->heights[i], text));
        putc('\n', stream);
        check_output(stream);
    }
}

void write_bins_npy(FILE *stream, const bins_view *view) {
    const double *reals = view->heights ? view->heights : view->sums;
    const int64_t shape[] = {view->series_count, view->axis->bins};
    const int ndim = view->has_files || view->has_channels ? 2 : 1;
    write_npy_header(stream, reals ? BTY_F64 : BTY_I64, ndim, shape + 2 - ndim);
    fwrite(reals ? (const void *)reals : view->counts, 8, (size_t)(shape[0] * shape[1]), stream);
}
