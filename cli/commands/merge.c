/* merge and show. */
#include "commands/commands.h"
#include "inputs.h"
#include "output/file.h"
#include "output/result.h"
#include "saved/uhi.h"

#include <stdlib.h>

static bty_histogram_info describe(bty_context *context, const saved_histogram *saved) {
    return describe_histogram(context, saved->histogram);
}

static void check_series(const saved_histogram *a, const saved_histogram *b) {
    const bool as_many = a->labels.series_count == b->labels.series_count;
    for (int64_t i = 0; i < a->labels.series_count; i++) {
        series which[2] = {a->labels.series[i], b->labels.series[as_many ? i : 0]};
        if (!which[0].channel_name || !which[1].channel_name)
            which[0].channel_name = which[1].channel_name = NULL;
        char *ours = series_label(&a->labels, &which[0]);
        char *theirs = series_label(&b->labels, &which[1]);
        if (!as_many || strcmp(ours, theirs) != 0)
            fail("cannot merge %s and %s: their files, pages or channels differ: '%s' of %lld "
                 "against '%s' of %lld",
                 a->name, b->name, ours, (long long)a->labels.series_count, theirs,
                 (long long)b->labels.series_count);
        free(ours);
        free(theirs);
    }
}

/* Even axes need only the same ends, as each program rounds the edges between in its own way. */
static bool has_like_edges(bty_context *context, const bty_axis *a, const bty_axis *b) {
    if (a->bins != b->bins)
        return false;
    double *ours = portable_edges(context, a);
    double *theirs = portable_edges(context, b);
    const bool both_even = a->kind == BTY_AXIS_EVEN && b->kind == BTY_AXIS_EVEN;
    bool same = true;
    for (int64_t i = 0; i <= a->bins; i += both_even ? a->bins : 1)
        same = same && ours[i] == theirs[i];
    free(ours);
    free(theirs);
    return same;
}

/* UHI does not say whether the last bin is closed, so a foreign histogram takes the total's rule.
 * Returns false if more than that differs. */
static bool add_foreign(bty_context *context, const saved_histogram *total,
                        const saved_histogram *other) {
    const bty_histogram_info ours = describe(context, total);
    const bty_histogram_info theirs = describe(context, other);
    bool alike = ours.axis_count == theirs.axis_count && ours.weighting == theirs.weighting &&
                 ours.squares == theirs.squares;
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
static void match_float_weights(bty_context *context, saved_histogram *saved,
                                const saved_histogram *other) {
    const bty_histogram_info info = describe(context, saved);
    const bty_histogram_info model = describe(context, other);
    if (model.weighting != BTY_FLOAT_WEIGHTS || info.weighting == BTY_FLOAT_WEIGHTS ||
        info.squares != model.squares || (info.weighting == BTY_UNWEIGHTED && !saved->foreign))
        return;
    const bty_histogram_options how = {sizeof how, info.slices, BTY_FLOAT_WEIGHTS, info.squares};
    bty_histogram *floats = NULL;
    check(context, bty_histogram_create(context, info.axes, info.axis_count, &how, &floats));
    check(context, bty_histogram_merge(context, floats, saved->histogram));
    bty_histogram_destroy(context, saved->histogram);
    saved->histogram = floats;
}

static void add_saved(bty_context *context, saved_histogram *total, saved_histogram other) {
    if (total->foreign && !other.foreign) {
        const saved_histogram first = *total;
        *total = other;
        other = first;
    }
    check_series(total, &other);
    match_float_weights(context, total, &other);
    match_float_weights(context, &other, total);
    if (!describe(context, total).weighting != !describe(context, &other).weighting)
        fail("cannot merge %s and %s: one has weights, and the other has no weights", total->name,
             other.name);
    if (!(other.foreign && add_foreign(context, total, &other)) &&
        bty_histogram_merge(context, total->histogram, other.histogram) != BTY_OK)
        fail("cannot merge %s and %s: %s. 'hist --like' gives a histogram the bins of another",
             total->name, other.name, bty_context_error(context));
    for (int i = 0; i < BTY_MAX_AXES; i++) {
        const char *names[] = {total->labels.axis_names[i], other.labels.axis_names[i]};
        if (names[0] && names[1] && strcmp(names[0], names[1]) != 0)
            note("merging '%s' of %s with '%s' of %s", names[0], total->name, names[1], other.name);
    }
    total->labels.uncounted |= other.labels.uncounted;
    release_saved(context, &other);
}

static void merge(options *given) {
    if (given->column_count > 1)
        misuse("-c names one histogram, so it cannot be given %d times", given->column_count);
    choose_result_form(given, 1);
    bty_context *context = open_context(given);
    FILE *stream = open_output(given->output);
    source *inputs = list_inputs(given);
    saved_histogram total = read_uhi(context, inputs, given->columns[0]);
    for (int i = 1; i < given->file_count; i++)
        add_saved(context, &total, read_uhi(context, &inputs[i], given->columns[0]));
    const result_form form = choose_result_form(given, describe(context, &total).axis_count);
    write_result(context, given, stream, form, total.histogram, total.labels);
    release_saved(context, &total);
    free(inputs);
    bty_context_destroy(context);
}

static void show(options *given) {
    if (given->file_count > 1)
        misuse("show takes one file, not %d; 'bintally merge' adds several up", given->file_count);
    merge(given);
}

#define SAVED_OPTIONS RESULT_OPTIONS "-c -p -o --format "
#define SAVED_HELP                                                                                 \
    "\n  -c NAME           this histogram of a file that holds several\n"                          \
    "  -p A,B,...        list estimates of these percentiles, with the bins that hold "            \
    "them\n" RESULT_HELP "\n"

const command merge_command = {
    "merge", "add saved histograms up", SAVED_OPTIONS,
    "usage: bintally merge SAVED.json... [options]\n"
    "\n"
    "The result is that of one run over all the data, to the last bit. The histograms must have "
    "the\n"
    "same bins: give 'hist' the same options for each, or --like.\n" SAVED_HELP "example:\n"
    "  bintally merge monday.json tuesday.json -o week.json\n",
    merge};

const command show_command = {
    "show", "plot or list a saved histogram", SAVED_OPTIONS,
    "usage: bintally show [SAVED.json] [options]\n"
    "\n"
    "Reads UHI JSON, from 'hist -o x.json' or from Python's hist and boost-histogram.\n" SAVED_HELP
    "examples:\n"
    "  bintally show week.json --log-counts\n"
    "  bintally show week.json --error-bars -o week.svg\n",
    show};
