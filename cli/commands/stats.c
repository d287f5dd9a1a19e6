/* A first pass finds the extremes and the exact sum. Further ones narrow the quantiles. */
#include "commands/commands.h"
#include "output/cells.h"
#include "output/file.h"
#include "pipeline/distinct.h"
#include "pipeline/inputs.h"
#include "pipeline/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

/* As in scikit-image. */
enum { FLOAT_OTSU_BINS = 256 };

typedef struct request {
    bty_context *context;
    percentile_list percentiles;
    bty_quantile_method method;
    bool otsu;
} request;

typedef struct summary {
    bty_histogram *sum; /* one bin, with the samples as their own weights */
    bty_totals totals;
    uint64_t extremes[2]; /* holds two elements */
    bool any;
    bty_selection *selection;
    int done;
    /* Otsu's threshold comes from a histogram of floats, or from the distinct integers. */
    bty_axis levels;
    bty_histogram *otsu;
    distinct_values integers;
} summary;

typedef struct job {
    const request *asked;
    value_set *from;
    summary *series;
    int pass;
} job;

/* `pair` is two elements, as bty_minmax() writes them. */
static void take_extremes(bty_context *context, summary *so_far, bty_type type, const void *pair) {
    if (is_less(element_at(type, pair, 1), element_at(type, pair, 0)))
        return;
    const size_t bytes = 2 * bty_type_size(type);
    char *both = (char *)(uint64_t[4]){0};
    memcpy(both, pair, bytes);
    memcpy(both + bytes, so_far->any ? so_far->extremes : pair, bytes);
    const bty_array candidates = bty_vector(both, type, BTY_HOST, 4);
    const bty_array extremes = bty_vector(so_far->extremes, type, BTY_HOST, 2);
    check(context, bty_minmax(context, &candidates, 0, &extremes));
    so_far->any = true;
}

static void take_first_pass(void *visitor, int series, const bty_array *samples) {
    const job *self = visitor;
    bty_context *context = self->asked->context;
    summary *so_far = &self->series[series];
    const bty_fill_options weighted = {sizeof weighted, .weights = samples};
    check(context, bty_histogram_fill(context, so_far->sum, samples, &weighted));
    const bty_array found = bty_vector((uint64_t[2]){0}, samples->type, BTY_HOST, 2);
    check(context, bty_minmax(context, samples, 0, &found));
    take_extremes(context, so_far, found.type, found.data);
}

static void merge_first_pass(const job *self, summary *so_far) {
    ranks.sum_histograms(&so_far->sum, true);
    summary *all = ranks.gather(so_far, sizeof *so_far);
    for (int rank = 0; rank < ranks.count; rank++)
        if (all[rank].any)
            take_extremes(self->asked->context, so_far, self->from->type, all[rank].extremes);
    free(all);
}

static void merge_later_pass(const job *self, summary *so_far) {
    bty_context *context = self->asked->context;
    if (so_far->otsu && self->pass == 1)
        ranks.sum_histograms(&so_far->otsu, true);
    if (so_far->done)
        return;
    bty_array counts;
    check(context, bty_selection_counts(context, so_far->selection, &counts));
    sum_over_ranks(counts.data, counts.shape[0]);
}

static void take_later_pass(void *visitor, int series, const bty_array *samples) {
    const job *self = visitor;
    bty_context *context = self->asked->context;
    summary *so_far = &self->series[series];
    if (!so_far->done)
        check(context, bty_selection_count(context, so_far->selection, samples));
    if (so_far->otsu && self->pass == 1)
        check(context, bty_histogram_fill(context, so_far->otsu, samples, NULL));
    if (so_far->integers.type && self->pass == 1)
        add_distinct(context, &so_far->integers, samples);
}

static void plan_otsu(const job *self, summary *so_far, const bty_array *range) {
    bty_context *context = self->asked->context;
    const number least = element_at(range->type, range->data, 0);
    const number most = element_at(range->type, range->data, 1);
    if (isinf(least.real) || isinf(most.real))
        fail("%s holds an infinity, so it has no Otsu threshold", self->from->inputs->name);
    if (least.is_integer) {
        so_far->integers.type = range->type;
        return;
    }
    const bty_fit_options fit = {sizeof fit, .bins = FLOAT_OTSU_BINS};
    check(context, bty_axis_fit(context, range, &fit, &so_far->levels));
    check(context, bty_histogram_create(context, &so_far->levels, 1, NULL, &so_far->otsu));
}

static void plan_later_passes(const job *self, summary *so_far) {
    const request *asked = self->asked;
    so_far->totals.size = sizeof so_far->totals;
    check(asked->context, bty_histogram_totals(asked->context, so_far->sum, 0, &so_far->totals));
    so_far->done = !so_far->any;
    if (so_far->done)
        return;
    const bty_array range = bty_vector(so_far->extremes, self->from->type, BTY_HOST, 2);
    const bty_quantile_options how = {sizeof how, asked->method, .range = &range,
                                      .scales = asked->percentiles.scales};
    check(asked->context,
          bty_selection_create(asked->context, range.type, asked->percentiles.fractions,
                               asked->percentiles.count, &how, &so_far->selection));
    if (asked->otsu)
        plan_otsu(self, so_far, &range);
}

static void run_passes(job *self) {
    bty_context *context = self->asked->context;
    summary *end = self->series + self->from->series;
    const bty_axis everything = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    const bty_histogram_options weighted = {sizeof weighted, .weighting = BTY_FLOAT_WEIGHTS};
    for (summary *each = self->series; each < end; each++)
        check(context, bty_histogram_create(context, &everything, 1, &weighted, &each->sum));
    visit_values(self->from, take_first_pass, self);
    const bool shared = is_shared(self->from->inputs);
    for (summary *each = self->series; each < end; each++) {
        if (shared)
            merge_first_pass(self, each);
        plan_later_passes(self, each);
    }
    for (bool done = false; !done;) {
        self->pass++;
        visit_values(self->from, take_later_pass, self);
        done = true;
        for (summary *each = self->series; each < end; each++) {
            if (shared)
                merge_later_pass(self, each);
            if (each->integers.type && self->pass == 1)
                finish_distinct(context, &each->integers, shared);
            if (!each->done)
                check(context, bty_selection_narrow(context, each->selection, &each->done));
            done = done && each->done;
        }
    }
    if (shared)
        sum_over_ranks(self->from->dropped, self->from->series);
}

/* The greatest integer of the lower class, or for floats the middle of its last bin. */
static char *format_otsu(bty_context *context, const summary *found, bty_type type, char *text) {
    const number least = element_at(type, found->extremes, 0);
    const number most = element_at(type, found->extremes, 1);
    if (!is_less(least, most))
        return format_element(type, found->extremes, 0, text);
    int64_t bin = 0;
    if (least.is_integer) {
        const bty_array values = values_of(&found->integers);
        const bty_array counts = counts_of(&found->integers);
        check(context, bty_distinct_otsu(context, &values, &counts, &bin));
        /* A rank whose rows are not written may have no values. */
        return format_element(type, bin < 0 ? found->extremes : values.data, bin < 0 ? 0 : bin,
                              text);
    }
    check(context, bty_histogram_otsu(context, found->otsu, 0, &bin));
    double edges[FLOAT_OTSU_BINS + 1];
    check(context, bty_axis_edges(context, &found->levels, edges));
    return format_real(edges[bin] / 2 + edges[bin + 1] / 2, text);
}

static void write_figures(const job *self, const series_table *table, const summary *found) {
    const request *asked = self->asked;
    bty_context *context = asked->context;
    const bty_type type = self->from->type;
    char text[NUMBER_CHARS];
    for (int i = 0; i < 2; i++)
        put_cell(table->stream, table->separator, format_element(type, found->extremes, i, text));
    double mean = 0;
    bty_array out = bty_vector(&mean, BTY_F64, BTY_HOST, 1);
    check(context, bty_histogram_read(context, found->sum, BTY_MEANS, 0, &out));
    put_cell(table->stream, table->separator, format_real(mean, text));
    const int count = asked->percentiles.count;
    out = bty_vector(allocate((size_t)count, sizeof(double)), BTY_F64, BTY_HOST, count);
    const bty_array ends =
        bty_vector(allocate((size_t)count, 2 * bty_type_size(type)), type, BTY_HOST, 2 * count);
    check(context, bty_selection_read(context, found->selection, &out));
    check(context, bty_selection_neighbours(context, found->selection, &ends));
    /* A percentile that is one of the values prints as that value, which no double may hold. */
    for (int i = 0; i < count; i++) {
        const bool between =
            is_less(element_at(type, ends.data, 2 * i), element_at(type, ends.data, 2 * i + 1));
        put_cell(table->stream, table->separator,
                 between ? format_element(BTY_F64, out.data, i, text)
                         : format_element(type, ends.data, 2 * i, text));
    }
    free(out.data);
    free(ends.data);
    if (asked->otsu)
        put_cell(table->stream, table->separator, format_otsu(context, found, type, text));
}

static void write_header(const request *asked, const series_table *table) {
    const char *const names[] = {"missing", "min", "max", "mean"};
    begin_header(table);
    fputs("n", table->stream);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_cell(table->stream, table->separator, names[i]);
    for (int i = 0; i < asked->percentiles.count; i++)
        fprintf(table->stream, "%cp%s", table->separator, asked->percentiles.names[i]);
    if (asked->otsu)
        put_cell(table->stream, table->separator, "otsu");
    putc('\n', table->stream);
}

typedef struct all_sets {
    const request *asked;
    value_set *sets;
    series_table table;
    char **rows; /* of each, as they are not finished in order */
} all_sets;

static void summarise(void *visitor, int index) {
    const all_sets *all = visitor;
    const request *asked = all->asked;
    value_set *from = &all->sets[index];
    job self = {asked, from, allocate((size_t)from->series, sizeof(summary)), 0};
    run_passes(&self);
    size_t length = 0;
    series_table own = all->table;
    const series_table *table = &own;
    own.stream = open_memstream(&all->rows[index], &length);
    if (!own.stream)
        fail("out of memory");
    for (int series = 0; series < from->series; series++) {
        const summary *found = &self.series[series];
        begin_row(table, from, series);
        fprintf(table->stream, "%" PRIu64 "%c%" PRIu64, found->totals.in_range, table->separator,
                found->totals.missing + (uint64_t)from->dropped[series]);
        if (found->any)
            write_figures(&self, table, found);
        for (int i = 0; !found->any && i < 3 + asked->percentiles.count + asked->otsu; i++)
            put_cell(table->stream, table->separator, "nan");
        putc('\n', table->stream);
        bty_histogram_destroy(asked->context, found->sum);
        bty_histogram_destroy(asked->context, found->otsu);
        free_distinct(&found->integers);
        bty_selection_destroy(found->selection);
    }
    if (fclose(own.stream) != 0)
        fail("out of memory");
    free(self.series);
    release_held_samples(from);
}

static void run(options *given) {
    static const char *const methods[] = {"linear",   "lower",        "higher", "nearest",
                                          "midpoint", "inverted_cdf", NULL};
    const bool as_csv = output_format(given, (const char *const[]){"tsv", "csv", NULL}) == 1;
    check_per_file_or_page(given);
    request asked = {.otsu = given->otsu != NULL};
    if (given->method)
        asked.method = (bty_quantile_method)choice_option("--method", given->method, methods);
    asked.percentiles =
        percentiles_option("-p", given->percentiles ? given->percentiles : "50,90,99");
    asked.context = open_context(given);
    FILE *stream = open_output(given->output);
    int count = 0;
    value_set *sets = open_value_sets(asked.context, given, VALUES_REREAD, &count);
    all_sets all = {&asked, sets, series_table_for(stream, as_csv ? ',' : '\t', sets, count),
                    allocate((size_t)count, sizeof(char *))};
    visit_inputs(given, sets->inputs, count, false, summarise, &all);
    if (is_first_rank())
        write_header(&asked, &all.table);
    for (int i = 0; i < count; i++) {
        fputs(all.rows[i], stream);
        free(all.rows[i]);
    }
    free(all.rows);
    if (per_file(given))
        collect_output(stream);
    close_output(stream);
    close_value_sets(sets, count);
    free_percentiles(&asked.percentiles);
    bty_context_destroy(asked.context);
}

const command stats_command = {
    "stats", "give the extremes, the exact mean and exact percentiles",
    INPUT_OPTIONS "-p --method --otsu --per ",
    "usage: bintally stats [FILE...] [options]\n"
    "\n"
    "Writes a row for each channel. n counts the values that are not missing. Input of any size\n"
    "is read a few times over, and never held whole.\n"
    "\n"
    "  -p A,B,...        percentiles, as exact decimals; 50,90,99 by default\n"
    "  --method M        linear (the default), lower, higher, nearest, midpoint or inverted_cdf\n"
    "  --otsu            add Otsu's threshold: the foreground is above it\n"
    "  --per file|page   take each file, or each page, apart\n"
    "  -o OUT            write to a .tsv or .csv file\n"
    "  --format F        tsv or csv\n" INPUT_HELP "\n"
    "examples:\n"
    "  cut -f3 requests.log | bintally stats -p 50,99,99.9\n"
    "  bintally stats cells.tif --otsu\n",
    run};
