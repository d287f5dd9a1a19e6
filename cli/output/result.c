#include "output/result.h"

#include "app/launch.h"
#include "output/saved.h"

#include <inttypes.h>
#include <stdlib.h>

const option result_options[] = {
    {"--cumulative", NULL, "add running totals", SETS(result_settings, style.cumulative)},
    {"--density", NULL, "add densities; with --cumulative, the CDF",
     SETS(result_settings, style.density)},
    {"--log-counts", NULL, "plot heights on a log scale", SETS(result_settings, style.log_counts)},
    {"--error-bars", NULL, "plot one standard deviation of each height",
     SETS(result_settings, style.error_bars)},
    {"--ddof", "N", "var and std divide by n - N; 0 by default, and 1 for a sample's",
     SETS(result_settings, style.ddof), .most = INT32_MAX},
    {"--title", "TEXT", "of a plot; an .svg otherwise gets one from its input",
     SETS(result_settings, title)},
    OUTPUT_OPTIONS(result_settings, "a .tsv, .csv, .npy, .svg or .json (UHI) file",
                   "tsv, csv, npy, svg, json or plot"),
    {0}};

static void add_statistic(bins_style *style, span name) {
    bty_statistic found = BTY_MIN;
    while (found < BTY_COUNT &&
           !(statistic_names[found] && is_same_text(name, span_of(statistic_names[found]))))
        found++;
    if (found == BTY_COUNT)
        misuse("--stat has '%.*s'; it takes mean, std, var, sum, min or max",
               (int)span_length(name), name.begin);
    for (int i = 0; i < style->statistic_count; i++)
        if (style->statistics[i] == found)
            misuse("--stat has %s twice", statistic_names[found]);
    style->statistics[style->statistic_count++] = found;
}

const char *choose_statistics(result_settings *given) {
    const char *column = NULL;
    for (int i = 0; i < given->statistics.count; i++) {
        const char *at = given->statistics.items[i];
        for (const char *end = NULL; !end || *end == ','; at = end + 1) {
            end = at + strcspn(at, ",:");
            add_statistic(&given->style, (span){at, end});
        }
        if (at[-1] == ':' && column && strcmp(column, at) != 0)
            misuse("--stat names '%s' and '%s', but a profile is of one column", column, at);
        column = at[-1] == ':' ? at : column;
    }
    return column;
}

char *name_files(text_list files) {
    const char *least = files.count > 0 ? files.items[0] : "-";
    for (int i = 1; i < files.count; i++)
        least = strcmp(files.items[i], least) < 0 ? files.items[i] : least;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_text_stream(&text, &length);
    fputs(strrchr(least, '/') ? strrchr(least, '/') + 1 : source_for(least).name, stream);
    if (files.count > 1)
        fprintf(stream, " and %d other file%s", files.count - 1, files.count > 2 ? "s" : "");
    close_text_stream(stream);
    return text;
}

static void check_profile(const result_settings *given, result_form form) {
    const bins_style *style = &given->style;
    if (style->cumulative || style->density || given->percentiles.count > 0)
        misuse("--stat cannot go with --cumulative, --density or -p");
    if (style->error_bars && style->statistics[0] != BTY_MEAN)
        misuse("with --stat, --error-bars are for the mean");
    if (form == AS_NPY && style->statistic_count > 1)
        misuse(".npy holds one statistic, not %d; write .tsv or .csv", style->statistic_count);
}

result_form choose_result_form(const result_settings *given, int axis_count) {
    const int named = output_format(
        &given->output, (const char *const[]){"tsv", "csv", "npy", "json", "svg", "plot", NULL});
    const bool drawn = given->style.log_counts || given->style.error_bars;
    const bool on_terminal = !given->output.path && is_terminal(STDOUT_FILENO) && axis_count <= 2 &&
                             !given->percentiles.count;
    const result_form form = named >= 0                             ? (result_form)named
                             : on_terminal || drawn || given->title ? AS_PLOT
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
    if (given->style.statistic_count > 0)
        check_profile(given, form);
    if (given->title && form < AS_SVG)
        misuse("--title is for plots and .svg");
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
        fail("the histogram has no categories or groups, so there is nothing to plot");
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
    labels.title = given->title || form != AS_SVG ? given->title : labels.title;
    if (form == AS_JSON)
        write_saved(context, stream, histogram, &labels);
    else
        show_bins(context, given, stream, form, histogram, &labels);
    close_output(stream);
    if (!labels.uncounted)
        write_account(context, given, histogram);
}
