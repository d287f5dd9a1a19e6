#include "output/result.h"

#include "app/launch.h"
#include "output/saved.h"

#include <inttypes.h>

const option result_options[] = {
    {"--cumulative", NULL, "add running totals", SETS(result_settings, style.cumulative)},
    {"--density", NULL, "add densities; with --cumulative, the CDF",
     SETS(result_settings, style.density)},
    {"--log-counts", NULL, "plot heights on a log scale", SETS(result_settings, style.log_counts)},
    {"--error-bars", NULL, "plot one standard deviation of each height",
     SETS(result_settings, style.error_bars)},
    OUTPUT_OPTIONS(result_settings, "a .tsv, .csv, .npy, .svg or .json (UHI) file",
                   "tsv, csv, npy, svg, json or plot"),
    {0}};

result_form choose_result_form(const result_settings *given, int axis_count) {
    const int named = output_format(
        &given->output, (const char *const[]){"tsv", "csv", "npy", "json", "svg", "plot", NULL});
    const bool drawn = given->style.log_counts || given->style.error_bars;
    const bool on_terminal = !given->output.path && is_terminal(STDOUT_FILENO) && axis_count <= 2 &&
                             !given->percentiles.count;
    const result_form form = named >= 0             ? (result_form)named
                             : on_terminal || drawn ? AS_PLOT
                                                    : AS_TSV;
    if (form >= AS_SVG && axis_count > 2)
        misuse("a plot has one or two axes, not %d", axis_count);
    if (given->style.cumulative && axis_count > 1)
        misuse("--cumulative needs one axis, not %d", axis_count);
    if (form == AS_JSON && (given->style.cumulative || given->style.density))
        misuse(
            "a saved histogram holds counts; give --cumulative and --density to 'bintally show'");
    if (given->percentiles.count &&
        (form > AS_CSV || axis_count > 1 || given->style.cumulative || given->style.density))
        misuse("-p writes a table for one axis, and cannot go with --cumulative or --density");
    if (drawn && form < AS_SVG)
        misuse("--log-counts and --error-bars are for plots and .svg");
    if (given->style.error_bars && (given->style.cumulative || axis_count > 1))
        misuse("--error-bars cannot go with --cumulative or two axes");
    return form;
}

static void write_account(bty_context *context, const result_settings *given,
                          bty_histogram *histogram) {
    bty_totals totals = BTY_INIT(totals);
    check(context, bty_histogram_totals(context, histogram, BTY_ALL_SLICES, &totals));
    char masked[48] = "";
    if (given->masked || totals.masked > 0)
        snprintf(masked, sizeof masked, ", %" PRIu64 " masked", totals.masked);
    note("%" PRIu64 " samples: %" PRIu64 " in range, %" PRIu64 " below, %" PRIu64 " above, %" PRIu64
         " missing%s",
         totals.total, totals.in_range, totals.below, totals.above, totals.missing, masked);
}

static void show_bins(bty_context *context, const result_settings *given, FILE *stream,
                      result_form form, bty_histogram *histogram, bins_view *view) {
    if (form >= AS_SVG && view->series_count == 0)
        fail("the histogram has no categories, so there is nothing to plot");
    if (describe_histogram(context, histogram).statistics)
        note("these are the samples in each bin; Python's bintally.Histogram.load() gives the "
             "statistics of their values");
    read_bins(context, histogram, view);
    if (given->percentiles.count)
        write_estimates(context, stream, histogram, view, &given->percentiles,
                        form == AS_CSV ? ',' : '\t');
    else if (form == AS_TSV || form == AS_CSV)
        write_bins_table(stream, view, form == AS_CSV ? ',' : '\t');
    else
        (form == AS_PLOT ? plot_bins : form == AS_SVG ? draw_svg : write_bins_npy)(stream, view);
    release_bins(view);
}

void write_result(bty_context *context, const result_settings *given, FILE *stream,
                  result_form form, bty_histogram *histogram, bins_view labels) {
    labels.style = given->style;
    if (form == AS_JSON)
        write_saved(context, stream, histogram, &labels);
    else
        show_bins(context, given, stream, form, histogram, &labels);
    close_output(stream);
    if (!labels.uncounted)
        write_account(context, given, histogram);
}
