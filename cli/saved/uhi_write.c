/* Writes UHI JSON as it goes, so that a large histogram needs no tree in memory. */
#include "saved/uhi.h"

#include "output/file.h"
#include "saved/base64.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { KEYS = 3 }; /* the axes that tell series apart: file, slice and channel */

typedef struct shape {
    int ndim;
    int64_t lengths[KEYS + BTY_MAX_AXES];
    bool circular[KEYS + BTY_MAX_AXES]; /* UHI has no cell below such an axis */
} shape;

static void put_string(FILE *stream, const char *text) {
    putc('"', stream);
    for (char character[5]; *text;) {
        const char first = *take_printable(&text, character);
        fprintf(stream, "%s%s", first == '"' || first == '\\' ? "\\" : "", character);
    }
    putc('"', stream);
}

/* With a point or an exponent, so that readers take it as a float. */
static void put_real(FILE *stream, double value) {
    char text[NUMBER_CHARS];
    format_real(isfinite(value) ? value : 0, text);
    fprintf(stream, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void end_axis(FILE *stream, const char *name) {
    if (name) {
        fputs(", \"metadata\": {\"name\": ", stream);
        put_string(stream, name);
        putc('}', stream);
    }
    putc('}', stream);
}

double *portable_edges(bty_context *context, const bty_axis *axis) {
    double *edges = allocate((size_t)axis->bins + 1, sizeof *edges);
    check(context, bty_axis_edges(context, axis, edges));
    for (int64_t i = 0; i <= axis->bins; i++)
        edges[i] = fmin(fmax(edges[i], i ? nextafter(edges[i - 1], INFINITY) : -DBL_MAX), DBL_MAX);
    for (int64_t i = axis->bins; i-- > 0;)
        edges[i] = fmin(edges[i], nextafter(edges[i + 1], -INFINITY));
    return edges;
}

/* Whether Boost.Histogram's arithmetic, from the ends alone, gives every edge, and parts it from
 * the sample just below. */
static bool is_regular(const bty_axis *axis, const double *edges) {
    const double bins = (double)axis->bins;
    const double span = edges[axis->bins] - edges[0];
    for (int64_t i = 1; i <= axis->bins; i++) {
        const double share = (double)i / bins;
        const double below =
            axis->kind == BTY_AXIS_INTEGER ? edges[i] - 1 : nextafter(edges[i], -INFINITY);
        if ((1 - share) * edges[0] + share * (edges[0] + span) != edges[i] ||
            floor((edges[i] - edges[0]) / span * bins) != (double)i ||
            (below - edges[0]) / span * bins >= (double)i)
            return false;
    }
    return true;
}

static void put_axis(bty_context *context, FILE *stream, const bty_axis *axis, const char *name) {
    double *edges = portable_edges(context, axis);
    if (is_regular(axis, edges)) {
        fprintf(stream, "{\"type\": \"regular\", \"bins\": %" PRId64 ", \"lower\": ", axis->bins);
        put_real(stream, edges[0]);
        fputs(", \"upper\": ", stream);
        put_real(stream, edges[axis->bins]);
    } else {
        fputs("{\"type\": \"variable\", \"edges\": [", stream);
        for (int64_t i = 0; i <= axis->bins; i++) {
            put_real(stream, edges[i]);
            fputs(i < axis->bins ? ", " : "]", stream);
        }
    }
    fputs(axis->flags & BTY_AXIS_PERIODIC
              ? ", \"underflow\": false, \"overflow\": true, \"circular\": true"
              : ", \"underflow\": true, \"overflow\": true, \"circular\": false",
          stream);
    end_axis(stream, name);
    free(edges);
}

/* The series are files, then slices, then channels. Sets how many there are of each. */
static void count_keys(const bins_view *labels, int64_t counts[KEYS]) {
    const series *all = labels->series;
    const int64_t last = labels->series_count - 1;
    counts[2] = all[last].channel + 1;
    counts[1] = 1;
    while (counts[1] * counts[2] <= last && all[counts[1] * counts[2]].file == all->file)
        counts[1]++;
    counts[0] = labels->series_count / counts[2] / counts[1];
    for (int64_t i = 0; i <= last; i++)
        if (all[i].channel != i % counts[2])
            fail("%s and %s differ in channels, so they cannot be saved together", all[i].file,
                 all[last].file);
    for (int64_t i = 0; labels->file_key && i <= last; i += counts[1] * counts[2])
        for (int64_t earlier = 0; earlier < i; earlier += counts[1] * counts[2])
            if (strcmp(all[i].file, all[earlier].file) == 0)
                fail("%s is given twice, and a saved histogram needs a name for each", all[i].file);
}

static void put_categories(FILE *stream, const bins_view *labels, int key, int64_t count,
                           int64_t step) {
    const bool text =
        key == 0 ? !labels->files_are_numbers : key == 2 && labels->series->channel_name;
    fprintf(stream, "\n  {\"type\": \"category_%s\", \"flow\": false, \"categories\": [",
            text ? "str" : "int");
    for (int64_t i = 0; i < count; i++) {
        const series *which = &labels->series[i * step];
        if (text)
            put_string(stream, key == 0 ? which->file : which->channel_name);
        else if (key == 0)
            fputs(which->file, stream);
        else
            fprintf(stream, "%" PRId64, key == 1 ? which->slice : which->channel);
        fputs(i + 1 < count ? ", " : "]", stream);
    }
}

static void put_keys(FILE *stream, const bins_view *labels, shape *cells) {
    const char *const names[KEYS] = {labels->file_key, labels->slice_name,
                                     labels->has_channels ? "channel" : NULL};
    int64_t counts[KEYS];
    count_keys(labels, counts);
    const int64_t steps[KEYS] = {counts[1] * counts[2], counts[2], 1};
    for (int key = 0; key < KEYS; key++) {
        if (!names[key])
            continue;
        put_categories(stream, labels, key, counts[key], steps[key]);
        end_axis(stream, key == 0 && labels->file_key_is_ours ? NULL : names[key]);
        putc(',', stream);
        cells->lengths[cells->ndim++] = counts[key];
    }
}

/* The block at `index` among those of this dimension. */
static void put_cells(FILE *stream, const shape *cells, int dim, int64_t index, bty_type type,
                      const void *values) {
    char text[NUMBER_CHARS];
    if (dim == cells->ndim) {
        if (type == BTY_F64)
            put_real(stream, ((const double *)values)[index]);
        else
            fputs(format_element(type, values, index, text), stream);
        return;
    }
    const int64_t first = cells->circular[dim];
    for (int64_t i = first; i < cells->lengths[dim]; i++) {
        fputs(i == first ? "[" : dim + 1 < cells->ndim ? ",\n  " : ", ", stream);
        put_cells(stream, cells, dim + 1, index * cells->lengths[dim] + i, type, values);
    }
    putc(']', stream);
    check_output(stream);
}

static void put_quantity(bty_context *context, FILE *stream, bty_histogram *histogram,
                         const shape *cells, bty_quantity quantity) {
    const bty_type type = quantity == BTY_COUNTS ? BTY_I64 : BTY_F64;
    void *values = read_quantity(context, histogram, quantity, BTY_READ_FLOW, type);
    fprintf(stream, ",\n \"%s\": ", quantity == BTY_SQUARES ? "variances" : "values");
    put_cells(stream, cells, 0, 0, type, values);
    free(values);
}

static void put_state(bty_context *context, FILE *stream, bty_histogram *histogram) {
    size_t size = 0;
    check(context, bty_histogram_export(context, histogram, NULL, 0, &size));
    unsigned char *bytes = allocate(size, 1);
    check(context, bty_histogram_export(context, histogram, bytes, size, &size));
    put_base64(stream, bytes, size);
    free(bytes);
}

void write_uhi(bty_context *context, FILE *stream, bty_histogram *histogram,
               const bins_view *labels) {
    const bty_histogram_info info = describe_histogram(context, histogram);
    shape cells = {0};
    fputs("{\"histogram\": {\n \"uhi_schema\": 1,\n \"axes\": [", stream);
    put_keys(stream, labels, &cells);
    for (int i = 0; i < info.axis_count; i++) {
        fputs(i ? ",\n  " : "\n  ", stream);
        put_axis(context, stream, &info.axes[i], labels->axis_names[i]);
        cells.circular[cells.ndim] = (info.axes[i].flags & BTY_AXIS_PERIODIC) != 0;
        cells.lengths[cells.ndim++] = info.axes[i].bins + 2;
    }
    fprintf(stream, "],\n \"storage\": {\"type\": \"%s\"",
            info.squares     ? "weighted"
            : info.weighting ? "double"
                             : "int");
    put_quantity(context, stream, histogram, &cells, info.weighting ? BTY_SUMS : BTY_COUNTS);
    if (info.squares)
        put_quantity(context, stream, histogram, &cells, BTY_SQUARES);
    fprintf(stream,
            "},\n \"writer_info\": {\"bintally\": {\"version\": \"%s\", \"format\": %d, "
            "\"counted\": %s,\n  \"state\": \"",
            bty_version(), SAVED_FORMAT, labels->uncounted ? "false" : "true");
    put_state(context, stream, histogram);
    fputs("\"}}\n}}\n", stream);
}
