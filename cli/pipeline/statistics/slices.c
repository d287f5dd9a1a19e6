/* A selection's passes keep thousands of counts for each series, which is too much for a series per
 * row or column. So the samples are loaded, in a file if they are many, and taken as lines. */
#include "pipeline/statistics/slices.h"

slice_statistics find_slice_statistics(bty_context *context, const statistics_settings *asked,
                                       value_set *from) {
    line_set lines = {.samples = load_stack(from)};
    const int ndim = from->first.ndim;
    const int64_t asked_dim =
        count_option("--per", from->inputs.given->per.text, -ndim, ndim - 1, 0);
    const int64_t dim = (asked_dim < 0 ? asked_dim + ndim : asked_dim) + (from->inputs.count > 1);
    lines.slice_dims = 1U << dim | (from->first.channels > 1 ? 1U << (lines.samples.ndim - 1) : 0);
    lines.count = lines.samples.shape[dim] * from->first.channels;
    slice_statistics out = {lines.count,
                            lines.count > 0 ? length_of(&lines.samples) / lines.count : 0,
                            .counts = allocate((size_t)lines.count, sizeof *out.counts)};
    if (out.length == 0)
        return out;
    const bty_array counts = bty_vector(out.counts, BTY_U64, BTY_HOST, lines.count);
    const bty_axis everything = bty_edges_axis(1, (const double[]){-INFINITY, INFINITY});
    const bty_fill_options how = {sizeof how, .slice_dims = lines.slice_dims};
    check(context, bty_count(context, &everything, 1, &lines.samples, &how, 0, &counts));
    out.found = find_figures(context, asked, &lines);
    return out;
}
