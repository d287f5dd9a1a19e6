/* merge and show. */
#include "commands/commands.h"
#include "output/result.h"
#include "output/saved.h"

#include <stdlib.h>

typedef struct merge_settings {
    text_list files;
    const char *name; /* of a histogram in each */
    result_settings result;
} merge_settings;

static bty_histogram_info describe(bty_context *context, const saved_file *saved) {
    return describe_histogram(context, saved->histogram);
}

/* Channels that one file names and the other only numbers are the same channels. */
static void name_channels(bty_labels *labels, const bty_labels *named) {
    const int last = labels->category_axes - 1;
    if (last < 0 || named->category_axes != labels->category_axes)
        return;
    bty_category_axis *own = &labels->categories[last];
    const bty_category_axis *other = &named->categories[last];
    bool numbered = bty_is_text(own->name, "channel") && bty_is_text(other->name, "channel") &&
                    own->labels.length == other->labels.length &&
                    bty_item(other->labels, 0).kind == BTY_NODE_TEXT;
    for (int64_t i = 0; numbered && i < own->labels.length; i++)
        numbered = bty_compare_nodes(own->labels.items[i], bty_integer_node(i)) == 0;
    if (numbered)
        *own = *other;
}

/* Gives both histograms the slices of their sum. */
static void add_labels(bty_context *context, saved_file *total, saved_file *other) {
    bty_labels own = total->labels;
    bty_labels theirs = other->labels;
    name_channels(&own, &theirs);
    name_channels(&theirs, &own);
    bty_labels ours = own;
    if (!bty_merge_labels(&total->document, &ours, &theirs))
        fail("cannot merge %s and %s: %s", total->name, other->name, total->document.error);
    move_categories(context, total, &own, &ours);
    move_categories(context, other, &theirs, &ours);
    /* Channels that were only numbered stay so. */
    for (int i = 0; i < ours.category_axes; i++)
        if (ours.categories[i].labels.length == own.categories[i].labels.length)
            ours.categories[i] = total->labels.categories[i];
    total->labels = ours;
    for (int i = 0; i < BTY_MAX_AXES; i++)
        if (ours.names[i].kind == BTY_NODE_TEXT && theirs.names[i].kind == BTY_NODE_TEXT &&
            bty_compare_nodes(ours.names[i], theirs.names[i]) != 0)
            note("merging '%s' of %s with '%s' of %s", ours.names[i].text, total->name,
                 theirs.names[i].text, other->name);
}

/* Even axes need only the same ends, as each program rounds the edges between in its own way. */
static bool has_like_edges(bty_context *context, const bty_axis *a, const bty_axis *b) {
    if (a->bins != b->bins)
        return false;
    bty_document scratch = {0};
    const double *ours = bty_portable_edges(context, &scratch, a);
    const double *theirs = bty_portable_edges(context, &scratch, b);
    if (!ours || !theirs)
        fail("%s", scratch.error);
    const bool both_even = a->kind == BTY_AXIS_EVEN && b->kind == BTY_AXIS_EVEN;
    bool same = true;
    for (int64_t i = 0; i <= a->bins; i += both_even ? a->bins : 1)
        same = same && ours[i] == theirs[i];
    bty_document_release(&scratch);
    return same;
}

/* UHI does not say whether the last bin is closed, so a foreign histogram takes the total's rule.
 * Returns false if more than that differs. */
static bool add_foreign(bty_context *context, const saved_file *total, const saved_file *other) {
    const bty_histogram_info ours = describe(context, total);
    const bty_histogram_info theirs = describe(context, other);
    bool alike = ours.axis_count == theirs.axis_count && ours.weighting == theirs.weighting &&
                 ours.squares == theirs.squares && !ours.statistics && !theirs.statistics;
    const int64_t cells = cells_read(&ours, BTY_READ_FLOW);
    for (int i = 0; alike && i < ours.axis_count; i++)
        alike = has_like_edges(context, &ours.axes[i], &theirs.axes[i]);
    const bty_quantity last = ours.squares ? BTY_SQUARES : ours.weighting ? BTY_SUMS : BTY_COUNTS;
    for (bty_quantity each = BTY_COUNTS; alike && each <= last; each++) {
        const bty_type type = each == BTY_COUNTS ? BTY_I64 : BTY_F64;
        const bty_array bins =
            bty_vector(read_quantity(context, other->histogram, each, BTY_READ_FLOW, type), type,
                       BTY_HOST, cells);
        check(context, bty_histogram_add(context, total->histogram, each, BTY_READ_FLOW, &bins));
        free(bins.data);
    }
    return alike;
}

/* Integer weights become float ones. So do foreign counts, which may have been whole sums. */
static void match_float_weights(bty_context *context, saved_file *saved, const saved_file *other) {
    const bty_histogram_info info = describe(context, saved);
    const bty_histogram_info model = describe(context, other);
    if (model.weighting != BTY_FLOAT_WEIGHTS || info.weighting == BTY_FLOAT_WEIGHTS ||
        info.squares != model.squares || (info.weighting == BTY_UNWEIGHTED && !saved->foreign))
        return;
    const bty_histogram_options how = {sizeof how, info.slices, BTY_FLOAT_WEIGHTS, info.squares,
                                       info.statistics};
    bty_histogram *floats = NULL;
    check(context, bty_histogram_create(context, info.axes, info.axis_count, &how, &floats));
    check(context, bty_histogram_merge(context, floats, saved->histogram));
    bty_histogram_destroy(context, saved->histogram);
    saved->histogram = floats;
}

static void add_saved(bty_context *context, saved_file *total, saved_file other) {
    if (total->foreign && !other.foreign) {
        const saved_file first = *total;
        *total = other;
        other = first;
    }
    add_labels(context, total, &other);
    match_float_weights(context, total, &other);
    match_float_weights(context, &other, total);
    if (!describe(context, total).weighting != !describe(context, &other).weighting)
        fail("cannot merge %s and %s: one has weights, and the other has no weights", total->name,
             other.name);
    if (!(other.foreign && add_foreign(context, total, &other)) &&
        bty_histogram_merge(context, total->histogram, other.histogram) != BTY_OK)
        fail("cannot merge %s and %s: %s. 'hist --like' gives a histogram the bins of another",
             total->name, other.name, bty_context_error(context));
    release_saved(context, &other);
}

static saved_file read_file(bty_context *context, const merge_settings *given, int index) {
    source in = source_for(given->files.count ? given->files.items[index] : "-");
    return read_saved(context, &in, given->name);
}

/* A profile shows its means unless something else is asked for. */
static void settle_statistics(result_settings *result, uint64_t kept) {
    bins_style *style = &result->style;
    for (int i = 0; i < style->statistic_count; i++)
        if (!(kept >> style->statistics[i] & 1))
            fail("the histogram does not keep each bin's %s; save it with 'hist --stat %s:COL'",
                 statistic_names[style->statistics[i]], statistic_names[style->statistics[i]]);
    if (style->statistic_count > 0 || style->cumulative || style->density ||
        result->percentiles.count > 0)
        return;
    const bty_statistic usual[] = {BTY_MEAN, BTY_SUM, BTY_MAX, BTY_MIN};
    for (size_t i = 0; style->statistic_count == 0 && i < COUNT_OF(usual); i++)
        if (kept >> usual[i] & 1)
            style->statistics[style->statistic_count++] = usual[i];
}

static void merge(const void *settings) {
    const merge_settings *given = settings;
    result_settings result = given->result;
    if (choose_statistics(&result))
        misuse("a saved profile is of one column, so --stat names none here");
    choose_result_form(&result, 1);
    bty_context *context = open_context(&(device_settings){0});
    FILE *stream = open_output(&result.output);
    saved_file total = read_file(context, given, 0);
    for (int i = 1; i < given->files.count; i++)
        add_saved(context, &total, read_file(context, given, i));
    const bty_histogram_info info = describe(context, &total);
    settle_statistics(&result, info.statistics);
    const result_form form = choose_result_form(&result, info.axis_count);
    if (form != AS_JSON)
        order_groups(context, &total);
    bins_view view = view_of_saved(&total);
    char *title = name_files(given->files);
    view.title = title;
    write_result(context, &result, stream, form, total.histogram, view);
    free(title);
    release_saved(context, &total);
    bty_context_destroy(context);
}

static void show(const void *settings) {
    const int count = ((const merge_settings *)settings)->files.count;
    if (count > 1)
        misuse("show takes one file, not %d; 'bintally merge' adds several up", count);
    merge(settings);
}

static const option options[] = {
    {"", NULL, NULL, SETS(merge_settings, files)},
    {"-c", "NAME", "this histogram of a file that holds several", SETS(merge_settings, name)},
    {"-p", "A,B,...", "list estimates of these percentiles, with the bins that hold them",
     SETS(merge_settings, result.percentiles)},
    {"--stat", "S,...", "show these statistics of a profile: mean, std, var, sum, min or max",
     SETS(merge_settings, result.statistics), .words = "mean, std, var, sum, min or max"},
    GROUP(merge_settings, result, result_options),
    {0}};

const command merge_command = {
    "merge",
    "SAVED.json... [options]",
    "add saved histograms up",
    "The result is that of one run over all the data, to the last bit. The histograms must have\n"
    "the same bins: give 'hist' the same options for each, or --like.\n",
    "bintally merge monday.json tuesday.json -o week.json\n",
    options,
    sizeof(merge_settings),
    merge};

const command show_command = {
    "show",
    "[SAVED.json] [options]",
    "plot or list a saved histogram",
    "Reads UHI JSON, from 'hist -o x.json' or from Python's hist and boost-histogram.\n",
    "bintally show week.json --log-counts\n"
    "bintally show week.json --error-bars -o week.svg\n",
    options,
    sizeof(merge_settings),
    show};
