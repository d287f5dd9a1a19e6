/* A selection's passes keep thousands of counts for each series, which is too much for a series per
 * row or column. So the samples are loaded, in a file if they are many, and taken as lines. */
#include "pipeline/slice_statistics.h"

#include <stdlib.h>

typedef struct slicing {
    bty_context *context;
    bty_array samples;
    uint32_t slice_dims;
    int64_t series;
} slicing;

static bty_array new_results(const slicing *self, bty_type type, int64_t each) {
    return bty_vector(allocate((size_t)(each * self->series), bty_type_size(type)), type, BTY_HOST,
                      each * self->series);
}

static void *reduced(const slicing *self, bty_statistic statistic, bty_type type, int64_t each) {
    const bty_array out = new_results(self, type, each);
    const bty_reduce_options how = {sizeof how, .slice_dims = self->slice_dims};
    check(self->context, bty_reduce(self->context, &self->samples, statistic, &how, &out));
    return out.data;
}

static void *selected(const slicing *self, const percentile_list *wanted,
                      bty_quantile_method method, bty_type type) {
    const bty_array out = new_results(self, type, wanted->count);
    const bty_quantile_options how = {sizeof how, method, .scales = wanted->scales,
                                      .slice_dims = self->slice_dims};
    check(self->context, bty_quantiles(self->context, &self->samples, wanted->fractions,
                                       wanted->count, &how, &out));
    return out.data;
}

static uint64_t *count_present(const slicing *self) {
    const bty_array out = new_results(self, BTY_U64, 1);
    const bty_axis everything = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    const bty_fill_options how = {sizeof how, .slice_dims = self->slice_dims};
    check(self->context, bty_count(self->context, &everything, 1, &self->samples, &how, 0, &out));
    return out.data;
}

slice_statistics find_slice_statistics(bty_context *context, const statistics_settings *asked,
                                       value_set *from) {
    slicing self = {context, .samples = load_stack(from)};
    const bty_type type = from->type;
    const int ndim = from->first.ndim;
    const int64_t asked_dim =
        count_option("--per", from->inputs.given->per.text, -ndim, ndim - 1, 0);
    const int64_t dim = (asked_dim < 0 ? asked_dim + ndim : asked_dim) + (from->inputs.count > 1);
    self.slice_dims = 1U << dim | (from->first.channels > 1 ? 1U << (self.samples.ndim - 1) : 0);
    self.series = self.samples.shape[dim] * from->first.channels;
    slice_statistics found = {.series = self.series};
    found.length = self.series > 0 ? length_of(&self.samples) / self.series : 0;
    if (found.length == 0) {
        found.counts = new_results(&self, BTY_U64, 1).data;
        return found;
    }
    found.counts = count_present(&self);
    found.means = reduced(&self, BTY_MEAN, BTY_F64, 1);
    found.extremes = reduced(&self, BTY_EXTREMES, type, 2);
    const bty_quantile_method method = (bty_quantile_method)asked->method;
    const bool blends = method == BTY_QUANTILE_LINEAR || method == BTY_QUANTILE_MIDPOINT;
    found.percentiles = selected(&self, &asked->percentiles, method, BTY_F64);
    found.lower = selected(&self, &asked->percentiles, blends ? BTY_QUANTILE_LOWER : method, type);
    found.upper = selected(&self, &asked->percentiles, blends ? BTY_QUANTILE_HIGHER : method, type);
    if (asked->otsu) {
        const bty_array out = new_results(&self, is_float_type(type) ? BTY_F64 : type, 1);
        const bty_reduce_options how = {sizeof how, .slice_dims = self.slice_dims};
        check(context, bty_otsu(context, &self.samples, &how, &out));
        found.otsu = out.data;
    }
    return found;
}

void free_slice_statistics(const slice_statistics *self) {
    void *const all[] = {self->counts, self->means, self->percentiles, self->extremes,
                         self->lower,  self->upper, self->otsu};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free(all[i]);
}
