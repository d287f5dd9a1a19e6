/* A first pass finds the extremes and the exact sum. Each further pass counts the samples into the
 * buckets of a selection, which narrows the range that each percentile can be in. */
#include "pipeline/statistics.h"

#include "pipeline/ranks.h"

#include <stdlib.h>

typedef struct job {
    bty_context *context;
    const statistics_settings *asked;
    value_set *from;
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
    const bty_array found = bty_vector((uint64_t[2]){0}, samples->type, BTY_HOST, 2);
    check(self->context, bty_minmax(self->context, samples, 0, &found));
    take_extremes(self->context, so_far, found.type, found.data);
}

static void merge_first_pass(void *state, int index) {
    const job *self = state;
    statistics *so_far = &self->series[index];
    ranks.sum_histograms(&so_far->sum, true);
    statistics *all = ranks.gather(so_far, sizeof *so_far);
    for (int rank = 0; rank < ranks.count; rank++)
        if (all[rank].any)
            take_extremes(self->context, so_far, self->from->type, all[rank].extremes);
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
    so_far->totals.size = sizeof so_far->totals;
    check(self->context, bty_histogram_totals(self->context, so_far->sum, 0, &so_far->totals));
    so_far->done = !so_far->any;
    if (so_far->done)
        return;
    const bty_array range = bty_vector(so_far->extremes, self->from->type, BTY_HOST, 2);
    const bty_quantile_options how = {sizeof how, (bty_quantile_method)self->asked->method,
                                      .range = &range, .scales = wanted->scales};
    check(self->context, bty_selection_create(self->context, range.type, wanted->fractions,
                                              wanted->count, &how, &so_far->selection));
    if (self->asked->otsu)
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

statistics *find_statistics(bty_context *context, const statistics_settings *asked,
                            value_set *from) {
    static const value_consumer first = {add_first_pass, merge_first_pass, finish_first_pass};
    static const value_consumer later = {add_later_pass, merge_later_pass, finish_later_pass};
    job self = {context, asked, from, .series = allocate((size_t)from->series, sizeof(statistics))};
    const bty_axis everything = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    const bty_histogram_options weighted = {sizeof weighted, .weighting = BTY_FLOAT_WEIGHTS};
    for (statistics *each = self.series; each < self.series + from->series; each++)
        check(context, bty_histogram_create(context, &everything, 1, &weighted, &each->sum));
    visit_values(from, &first, &self);
    while (!self.done) {
        self.pass++;
        self.done = true;
        visit_values(from, &later, &self);
    }
    release_held_samples(from);
    return self.series;
}

void free_statistics(bty_context *context, statistics *all, int count) {
    for (const statistics *each = all; each < all + count; each++) {
        bty_histogram_destroy(context, each->sum);
        bty_histogram_destroy(context, each->otsu);
        free_distinct(&each->integers);
        bty_selection_destroy(each->selection);
    }
    free(all);
}
