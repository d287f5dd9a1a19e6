#include "commands/commands.h"
#include "output/cells.h"
#include "pipeline/slice_statistics.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct stats_settings {
    read_settings input;
    output_settings output;
    statistics_settings asked;
} stats_settings;

typedef struct job {
    bty_context *context;
    const statistics_settings *asked;
    char separator;
    value_sets from;
    char **rows; /* of each set, as they are not finished in order */
} job;

/* The greatest integer of the lower class, or for floats the middle of its last bin. */
static char *format_otsu(bty_context *context, const statistics *found, bty_type type, char *text) {
    const number least = element_at(type, found->extremes, 0);
    const number most = element_at(type, found->extremes, 1);
    if (!is_less(least, most))
        return format_element(type, found->extremes, 0, text);
    int64_t bin = 0;
    if (least.is_integer) {
        const bty_array values = values_of(&found->integers);
        const bty_array counts = counts_of(&found->integers);
        check(context, bty_distinct_otsu(context, &values, &counts, &bin));
        /* A process whose rows are not written may have no values. */
        return format_element(type, bin < 0 ? found->extremes : values.data, bin < 0 ? 0 : bin,
                              text);
    }
    check(context, bty_histogram_otsu(context, found->otsu, 0, &bin));
    double edges[FLOAT_OTSU_BINS + 1];
    check(context, bty_axis_edges(context, &found->levels, edges));
    return format_real(edges[bin] / 2 + edges[bin + 1] / 2, text);
}

/* A percentile that is one of the values prints as that value, which no double may hold. */
static void put_percentile(const job *self, FILE *stream, bty_type type, const void *lower,
                           const void *upper, int64_t index, double percentile) {
    char text[NUMBER_CHARS];
    const bool between = is_less(element_at(type, lower, index), element_at(type, upper, index));
    put_cell(stream, self->separator,
             between ? format_element(BTY_F64, &percentile, 0, text)
                     : format_element(type, lower, index, text));
}

/* Starts a row, and if the series has no values, fills it with NaN. Returns whether it has any. */
static bool begin_row(const job *self, FILE *stream, series which, uint64_t present,
                      uint64_t missing) {
    put_series_keys(stream, &self->from.naming, which, self->separator);
    fprintf(stream, "%" PRIu64 "%c%" PRIu64, present, self->separator, missing);
    for (int i = 0; present == 0 && i < 3 + self->asked->percentiles.count + self->asked->otsu; i++)
        put_cell(stream, self->separator, "nan");
    return present > 0;
}

static void write_figures(const job *self, FILE *stream, bty_type type, const statistics *found) {
    const statistics_settings *asked = self->asked;
    bty_context *context = self->context;
    char text[NUMBER_CHARS];
    for (int i = 0; i < 2; i++)
        put_cell(stream, self->separator, format_element(type, found->extremes, i, text));
    double mean = 0;
    bty_array out = bty_vector(&mean, BTY_F64, BTY_HOST, 1);
    check(context, bty_histogram_read(context, found->sum, BTY_MEANS, 0, &out));
    put_cell(stream, self->separator, format_real(mean, text));
    const int count = asked->percentiles.count;
    out = bty_vector(allocate((size_t)count, sizeof(double)), BTY_F64, BTY_HOST, count);
    const bty_array ends =
        bty_vector(allocate((size_t)count, 2 * bty_type_size(type)), type, BTY_HOST, 2 * count);
    check(context, bty_selection_read(context, found->selection, &out));
    check(context, bty_selection_neighbours(context, found->selection, &ends));
    for (int i = 0; i < count; i++)
        put_percentile(self, stream, type, ends.data, (char *)ends.data + bty_type_size(type),
                       2 * i, ((double *)out.data)[i]);
    free(out.data);
    free(ends.data);
    if (asked->otsu)
        put_cell(stream, self->separator, format_otsu(context, found, type, text));
}

static void write_header(const job *self, FILE *stream) {
    const char *const names[] = {"missing", "min", "max", "mean"};
    put_series_header(stream, &self->from.naming, self->separator);
    fputs("n", stream);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_cell(stream, self->separator, names[i]);
    for (int i = 0; i < self->asked->percentiles.count; i++)
        fprintf(stream, "%cp%s", self->separator, self->asked->percentiles.names[i]);
    if (self->asked->otsu)
        put_cell(stream, self->separator, "otsu");
    putc('\n', stream);
}

static void describe_set(void *state, int index) {
    const job *self = state;
    value_set *set = &self->from.sets[index];
    statistics *all = find_statistics(self->context, self->asked, set);
    size_t length = 0;
    FILE *stream = open_text_stream(&self->rows[index], &length);
    for (int i = 0; i < set->series; i++) {
        if (begin_row(self, stream, series_in(set, i), all[i].totals.in_range,
                      all[i].totals.missing + (uint64_t)set->dropped[i]))
            write_figures(self, stream, set->type, &all[i]);
        putc('\n', stream);
    }
    close_text_stream(stream);
    free_statistics(self->context, all, set->series);
}

static void write_slice_figures(const job *self, FILE *stream, bty_type type,
                                const slice_statistics *all, int64_t index) {
    char text[NUMBER_CHARS];
    const int64_t ends[] = {index, all->series + index};
    for (int i = 0; i < 2; i++)
        put_cell(stream, self->separator, format_element(type, all->extremes, ends[i], text));
    put_cell(stream, self->separator, format_real(all->means[index], text));
    for (int64_t at = index; at < self->asked->percentiles.count * all->series; at += all->series)
        put_percentile(self, stream, type, all->lower, all->upper, at, all->percentiles[at]);
    const bool varies =
        is_less(element_at(type, all->extremes, ends[0]), element_at(type, all->extremes, ends[1]));
    if (all->otsu)
        put_cell(
            stream, self->separator,
            !varies ? format_element(type, all->extremes, index, text)
                    : format_element(is_float_type(type) ? BTY_F64 : type, all->otsu, index, text));
}

static void describe_slices(void *state, int index) {
    const job *self = state;
    value_set *set = &self->from.sets[index];
    const slice_statistics all = find_slice_statistics(self->context, self->asked, set);
    const int channels = set->first.channels;
    size_t length = 0;
    FILE *stream = open_text_stream(&self->rows[index], &length);
    for (int64_t i = 0; i < all.series; i++) {
        if (begin_row(self, stream, series_of(&set->first, i / channels, (int)(i % channels)),
                      all.counts[i], (uint64_t)all.length - all.counts[i]))
            write_slice_figures(self, stream, set->type, &all, i);
        putc('\n', stream);
    }
    close_text_stream(stream);
    free_slice_statistics(&all);
}

static void run(const void *settings) {
    const stats_settings *given = settings;
    const int form = output_format(&given->output, (const char *const[]){"tsv", "csv", NULL});
    job self = {open_context(&given->input.device), &given->asked,
                .separator = form == 1 ? ',' : '\t'};
    FILE *stream = open_output(&given->output);
    const bool sliced = given->input.per.kind == PER_DIMS;
    self.from = open_value_sets(self.context, &given->input,
                                sliced ? VALUES_STACKED | VALUES_KEEP_MISSING : VALUES_REREAD);
    self.rows = allocate((size_t)self.from.inputs.count, sizeof *self.rows);
    for_each_input(&self.from.inputs, sliced ? describe_slices : describe_set, &self);
    write_header(&self, stream);
    FILE *rows = begin_rows(&self.from, stream);
    for (int i = 0; i < self.from.inputs.count; i++) {
        fputs(self.rows[i], rows);
        free(self.rows[i]);
    }
    end_rows(rows, stream);
    close_output(stream);
    free(self.rows);
    close_value_sets(&self.from);
    bty_context_destroy(self.context);
}

static const option options[] = {
    {"-p", "A,B,...", "percentiles, as exact decimals", SETS(stats_settings, asked.percentiles),
     .fallback = "50,90,99"},
    {"--method", "M", "linear, lower, higher, nearest, midpoint or inverted_cdf",
     SETS(stats_settings, asked.method), .fallback = "linear",
     .choices = (const char *const[]){"linear", "lower", "higher", "nearest", "midpoint",
                                      "inverted_cdf", NULL}},
    {"--otsu", NULL, "add Otsu's threshold: the foreground is above it",
     SETS(stats_settings, asked.otsu)},
    {"--per", "file|page|DIM", "take each file, page, or index of a dimension apart",
     SETS(stats_settings, input.per)},
    OUTPUT_OPTIONS(stats_settings, "a .tsv or .csv file", "tsv or csv"),
    GROUP(stats_settings, input, input_options),
    {0}};

const command stats_command = {
    "stats",
    "[FILE...] [options]",
    "give the extremes, the exact mean and exact percentiles",
    "Writes a row for each channel. n counts the values that are not missing. Input of any size\n"
    "is read a few times over, and never held whole.\n",
    "cut -f3 requests.log | bintally stats -p 50,99,99.9\n"
    "bintally stats cells.tif --otsu\n",
    options,
    sizeof(stats_settings),
    run};
