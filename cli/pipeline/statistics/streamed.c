/* A first pass finds the extremes and the exact sum. Each further pass counts the samples into the
 * buckets of a selection, which narrows the range that each percentile can be in. */
#include "pipeline/statistics/streamed.h"

#include "input/elements.h"
#include "pipeline/counts/distinct.h"
#include "pipeline/ranks.h"

#include <stdlib.h>

/* As in scikit-image. */
enum { FLOAT_OTSU_BINS = 256 };
enum { MAX_SERIES_THAT_KEEP = 8 };

typedef struct statistics {
    bty_histogram *sum;     /* one bin, with the samples as their own weights */
    bty_histogram *squares; /* one bin, with the samples as their own values; or NULL */
    i128 integer_sum;
    bool any;             /* some samples are not missing, and so the rest is set */
    uint64_t extremes[2]; /* holds two elements */
    bty_selection *selection;
    int done;
    /* Otsu's threshold comes from a histogram of floats, or from the distinct integers. */
    bty_axis levels;
    bty_histogram *otsu;
    distinct_values integers;
} statistics;

typedef struct job {
    bty_context *context;
    const statistics_settings *asked;
    const value_stream *from;
    statistics *series;
    int pass;
    bool done;
} job;

/* `pair` is two elements, as bty_minmax() writes them. */
static void take_extremes(bty_context *context, statistics *so_far, bty_type type,
                          const void *pair) {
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

static void add_first_pass(void *state, int index, const bty_array *samples) {
    const job *self = state;
    statistics *so_far = &self->series[index];
    const bty_fill_options weighted = {sizeof weighted, .weights = samples};
    check(self->context, bty_histogram_fill(self->context, so_far->sum, samples, &weighted));
    const bty_fill_options valued = {sizeof valued, .values = samples};
    if (so_far->squares)
        check(self->context, bty_histogram_fill(self->context, so_far->squares, samples, &valued));
    if (self->asked->sum && !is_float_type(samples->type))
        add_integer_sums(self->context, &(line_set){*samples, .count = 1}, &so_far->integer_sum);
    const bty_array found = bty_vector((uint64_t[2]){0}, samples->type, BTY_HOST, 2);
    check(self->context, bty_minmax(self->context, samples, 0, &found));
    take_extremes(self->context, so_far, found.type, found.data);
}

static void merge_first_pass(void *state, int index) {
    const job *self = state;
    statistics *so_far = &self->series[index];
    ranks.sum_histograms(&so_far->sum, true);
    if (so_far->squares)
        ranks.sum_histograms(&so_far->squares, true);
    statistics *all = ranks.gather(so_far, sizeof *so_far);
    so_far->integer_sum = 0;
    for (int rank = 0; rank < ranks.count; rank++) {
        so_far->integer_sum += all[rank].integer_sum;
        if (all[rank].any)
            take_extremes(self->context, so_far, self->from->type, all[rank].extremes);
    }
    free(all);
}

static void plan_otsu(const job *self, statistics *so_far, const bty_array *range) {
    bty_context *context = self->context;
    const number least = element_at(range->type, range->data, 0);
    const number most = element_at(range->type, range->data, 1);
    if (isinf(least.real) || isinf(most.real))
        fail("%s holds an infinity, so it has no Otsu threshold", self->from->name);
    if (least.is_integer) {
        so_far->integers.type = range->type;
        return;
    }
    const bty_fit_options fit = {sizeof fit, .bins = FLOAT_OTSU_BINS};
    check(context, bty_axis_fit(context, range, &fit, &so_far->levels));
    check(context, bty_histogram_create(context, &so_far->levels, 1, NULL, &so_far->otsu));
}

static void finish_first_pass(void *state, int index) {
    const job *self = state;
    statistics *so_far = &self->series[index];
    const percentile_list *wanted = &self->asked->percentiles;
    so_far->done = !so_far->any;
    if (so_far->done)
        return;
    const bty_array range = bty_vector(so_far->extremes, self->from->type, BTY_HOST, 2);
    const bty_quantile_options how = {sizeof how, (bty_quantile_method)self->asked->method,
                                      .range = &range, .scales = wanted->scales};
    check(self->context, bty_selection_create(self->context, range.type, wanted->fractions,
                                              wanted->count, &how, &so_far->selection));
    /* Asking for the counts stops it from keeping values, which for many series would add up. */
    if (self->from->series > MAX_SERIES_THAT_KEEP)
        check(self->context,
              bty_selection_counts(self->context, so_far->selection, &(bty_array){0}));
    if (thresholds_of(self->asked) > 0)
        plan_otsu(self, so_far, &range);
}

static void add_later_pass(void *state, int index, const bty_array *samples) {
    const job *self = state;
    statistics *so_far = &self->series[index];
    if (!so_far->done)
        check(self->context, bty_selection_count(self->context, so_far->selection, samples));
    if (so_far->otsu && self->pass == 1)
        check(self->context, bty_histogram_fill(self->context, so_far->otsu, samples, NULL));
    if (so_far->integers.type && self->pass == 1)
        add_distinct(self->context, &so_far->integers, samples);
}

static void merge_later_pass(void *state, int index) {
    const job *self = state;
    statistics *so_far = &self->series[index];
    if (so_far->otsu && self->pass == 1)
        ranks.sum_histograms(&so_far->otsu, true);
    if (so_far->integers.type && self->pass == 1)
        merge_distinct(self->context, &so_far->integers);
    if (so_far->done)
        return;
    bty_array counts;
    check(self->context, bty_selection_counts(self->context, so_far->selection, &counts));
    sum_over_ranks(counts.data, counts.shape[0]);
}

static void finish_later_pass(void *state, int index) {
    job *self = state;
    statistics *so_far = &self->series[index];
    if (so_far->integers.type && self->pass == 1)
        finish_distinct(self->context, &so_far->integers);
    if (!so_far->done)
        check(self->context, bty_selection_narrow(self->context, so_far->selection, &so_far->done));
    self->done = self->done && so_far->done;
}

/* The greatest integer of each class but the last, or for floats the middle of its last bin. */
static void *read_otsu(bty_context *context, const statistics *from, bty_type type, int count) {
    void *thresholds = allocate((size_t)count, sizeof(uint64_t));
    int64_t bins[BTY_MAX_CLASSES - 1];
    if (is_float_type(type)) {
        double edges[FLOAT_OTSU_BINS + 1];
        uint64_t found[FLOAT_OTSU_BINS];
        const bty_array counts = bty_vector(found, BTY_U64, BTY_HOST, from->levels.bins);
        check(context, bty_histogram_read(context, from->otsu, BTY_COUNTS, 0, &counts));
        check(context, bty_distinct_multi_otsu(context, NULL, &counts, count + 1, bins));
        check(context, bty_axis_edges(context, &from->levels, edges));
        for (int i = 0; i < count && bins[i] >= 0; i++)
            ((double *)thresholds)[i] = edges[bins[i]] / 2 + edges[bins[i] + 1] / 2;
        return thresholds;
    }
    const bty_array values = values_of(&from->integers);
    const bty_array counts = counts_of(&from->integers);
    const size_t size = bty_type_size(type);
    check(context, bty_distinct_multi_otsu(context, &values, &counts, count + 1, bins));
    /* A process whose rows are not written may have no values. */
    for (int i = 0; i < count && bins[i] >= 0; i++)
        memcpy((char *)thresholds + (size_t)i * size,
               from->integers.values + (size_t)bins[i] * size, size);
    return thresholds;
}

static bty_array new_reals(int64_t count) {
    return bty_vector(allocate((size_t)count, sizeof(double)), BTY_F64, BTY_HOST, count);
}

static double *read_bin(bty_context *context, bty_histogram *histogram, bty_quantity quantity) {
    const bty_array out = new_reals(1);
    check(context, bty_histogram_read(context, histogram, quantity, 0, &out));
    return out.data;
}

static void read_percentiles(const job *self, const statistics *from, figures *to) {
    const size_t count = (size_t)self->asked->percentiles.count;
    const size_t size = bty_type_size(to->type);
    const bty_array out = new_reals((int64_t)count);
    char *pairs = allocate(2 * count, size);
    const bty_array ends = bty_vector(pairs, to->type, BTY_HOST, 2 * (int64_t)count);
    check(self->context, bty_selection_read(self->context, from->selection, &out));
    check(self->context, bty_selection_neighbours(self->context, from->selection, &ends));
    to->percentiles = out.data;
    to->lower = allocate(count, size);
    to->upper = allocate(count, size);
    copy_elements(to->lower, size, pairs, 2 * size, size, count);
    copy_elements(to->upper, size, pairs + size, 2 * size, size, count);
    free(pairs);
}

static figures read_figures(const job *self, const statistics *from) {
    bty_context *context = self->context;
    figures out = {self->from->type, 1, allocate(1, sizeof from->extremes),
                   .means = read_bin(context, from->sum, BTY_MEANS)};
    memcpy(out.extremes, from->extremes, sizeof from->extremes);
    read_percentiles(self, from, &out);
    if (thresholds_of(self->asked) > 0)
        out.otsu = read_otsu(context, from, out.type, thresholds_of(self->asked));
    if (self->asked->sum && is_float_type(out.type)) {
        out.real_sums = read_bin(context, from->sum, BTY_SUMS);
    } else if (self->asked->sum) {
        out.integer_sums = allocate(1, sizeof *out.integer_sums);
        *out.integer_sums = from->integer_sum;
    }
    if (from->squares) {
        const bty_array deviation = new_reals(1);
        const bty_statistic_options how = {sizeof how, .ddof = (uint32_t)self->asked->ddof};
        check(context,
              bty_histogram_statistic(context, from->squares, BTY_DEVIATION, &how, &deviation));
        out.deviations = deviation.data;
    }
    return out;
}

/* Frees what the series has. */
static series_figures end_series(const job *self, const statistics *from) {
    bty_totals totals = BTY_INIT(totals);
    check(self->context, bty_histogram_totals(self->context, from->sum, 0, &totals));
    const series_figures out = {totals.in_range, totals.missing,
                                from->any ? read_figures(self, from) : (figures){0}};
    bty_histogram_destroy(self->context, from->sum);
    bty_histogram_destroy(self->context, from->squares);
    bty_histogram_destroy(self->context, from->otsu);
    free_distinct(&from->integers);
    bty_selection_destroy(from->selection);
    return out;
}

series_figures *stream_figures(bty_context *context, const statistics_settings *asked,
                               const value_stream *from) {
    static const value_consumer first = {add_first_pass, merge_first_pass, finish_first_pass};
    static const value_consumer later = {add_later_pass, merge_later_pass, finish_later_pass};
    job self = {context, asked, from, .series = allocate((size_t)from->series, sizeof(statistics))};
    const bty_axis everything = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    const bty_histogram_options weighted = {sizeof weighted, .weighting = BTY_FLOAT_WEIGHTS};
    const bty_histogram_options valued = {sizeof valued, .statistics = 1U << BTY_DEVIATION};
    for (statistics *each = self.series; each < self.series + from->series; each++) {
        check(context, bty_histogram_create(context, &everything, 1, &weighted, &each->sum));
        if (asked->deviation)
            check(context, bty_histogram_create(context, &everything, 1, &valued, &each->squares));
    }
    from->visit(from->source, &first, &self);
    while (!self.done) {
        self.pass++;
        self.done = true;
        from->visit(from->source, &later, &self);
    }
    series_figures *all = allocate((size_t)from->series, sizeof *all);
    for (int i = 0; i < from->series; i++)
        all[i] = end_series(&self, &self.series[i]);
    free(self.series);
    return all;
}
