#include "commands/hist.h"
#include "output/saved.h"

#include <stdlib.h>

enum { DEFAULT_BINS = 100 };

/* The options of one axis as typed, or NULL if not given. */
typedef struct axis_options {
    const char *bins, *width, *edges, *range, *log, *wrap;
} axis_options;

typedef struct request {
    input_summary *inputs;
    int index;
    const axis_options *given;
    int64_t bins; /* or 0 */
    number width; /* or 0 */
    number lo, hi;
} request;

/* Whole numbers stay integers, so that edges past 2^53 are exact. */
static bty_axis listed_axis(const char *list) {
    size_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    if (count < 2)
        misuse("--edges needs at least two edges, with commas between them");
    int64_t *integers = allocate(count, sizeof *integers);
    double *reals = allocate(count, sizeof *reals);
    bool fit_i64 = true;
    bool fit_u64 = true;
    for (size_t i = 0; i < count; i++) {
        const char *end = list + strcspn(list, ",");
        const number edge = number_option("--edges", list, end);
        integers[i] = (int64_t)(uint64_t)edge.integer;
        reals[i] = edge.real;
        fit_i64 = fit_i64 && edge.is_integer && edge.integer <= INT64_MAX;
        fit_u64 = fit_u64 && edge.is_integer && edge.integer >= 0;
        list = end + 1;
    }
    bty_axis axis = bty_edges_axis((int64_t)count - 1, reals);
    if (fit_i64 || fit_u64) {
        axis.edges = integers;
        axis.edge_type = fit_i64 ? BTY_I64 : BTY_U64;
    }
    free(fit_i64 || fit_u64 ? (void *)reals : integers);
    return axis;
}

static int64_t checked_bins(const request *ask, double bins) {
    if (bins > (double)BTY_MAX_BINS)
        misuse("--range %s would take %.3g bins; give --bins, or a larger --width",
               ask->given->range, bins);
    return (int64_t)bins;
}

static bty_axis integer_axis(int64_t bins, i128 first, i128 width) {
    bty_axis axis = bty_integer_axis(bins, (int64_t)(uint64_t)first, (uint64_t)width);
    axis.flags = first > INT64_MAX ? BTY_AXIS_UNSIGNED : 0;
    return axis;
}

static bool is_whole(const request *ask) {
    return ask->lo.is_integer && ask->hi.is_integer && ask->width.is_integer;
}

static bty_axis periodic_axis(const request *ask) {
    if (ask->given->log || !is_whole(ask) || !(ask->bins || ask->given->range))
        misuse("--wrap needs --bins or --range, in whole numbers, and cannot go with --log");
    i128 width = ask->width.integer ? ask->width.integer : 1;
    int64_t bins = ask->bins;
    if (ask->given->range) {
        const i128 period = ask->hi.integer - ask->lo.integer + 1;
        width = bins ? period / bins : width;
        if (period % (bins ? bins : width) != 0)
            misuse("--wrap: the integers of --range %s do not divide into equal bins",
                   ask->given->range);
        const i128 whole_bins = period / width;
        bins = checked_bins(ask, (double)whole_bins);
    }
    bty_axis axis = integer_axis(bins, ask->lo.integer, width);
    axis.flags |= BTY_AXIS_PERIODIC;
    return axis;
}

static double to_15_digits(double value) {
    char text[NUMBER_CHARS];
    snprintf(text, sizeof text, "%.15g", value);
    return strtod(text, NULL);
}

/* The last bin is as wide as the rest, even if that takes it past the range. */
static bty_axis axis_of_width(const request *ask) {
    const double lo = ask->lo.real;
    const double width = ask->width.real;
    const double exact = (ask->hi.real - lo) / width;
    const double noise = 1e-15 * (fabs(lo) + fabs(ask->hi.real)) / width;
    const int64_t bins = checked_bins(ask, fmax(ceil(exact - noise), 1));
    const bool divides = fabs(exact - (double)bins) <= noise;
    return bty_even_axis(bins, lo,
                         divides ? ask->hi.real : to_15_digits(lo + (double)bins * width));
}

static bty_axis fit(const request *ask, bty_type type, const void *extremes, int64_t count) {
    bty_fit_options wanted = BTY_INIT(wanted);
    wanted.bins = ask->bins;
    wanted.width = ask->width.real;
    wanted.logarithmic = ask->given->log != NULL;
    const bty_array values = bty_vector(extremes, type, BTY_HOST, count);
    bty_axis axis;
    bty_context *context = ask->inputs->context;
    check(context, bty_axis_fit(context, &values, &wanted, &axis));
    return axis;
}

static bty_axis axis_in_range(const request *ask) {
    const double ends[] = {ask->lo.real, ask->hi.real};
    if (ask->given->log)
        return bty_log_axis(ask->bins ? ask->bins : DEFAULT_BINS, ends[0], ends[1]);
    if (ask->bins)
        return bty_even_axis(ask->bins, ends[0], ends[1]);
    if (is_whole(ask) && !summarise_field(ask->inputs, ask->index, SUMMARY_TEXT)->real) {
        const i128 width = ask->width.integer ? ask->width.integer : 1;
        const i128 bins = (ask->hi.integer - ask->lo.integer) / width + 1;
        return integer_axis(checked_bins(ask, (double)bins), ask->lo.integer, width);
    }
    if (ask->given->width)
        return axis_of_width(ask);
    const bty_axis round = fit(ask, BTY_F64, ends, 2);
    const bool same_ends = round.lo == ends[0] && round.hi == ends[1];
    return same_ends ? round : bty_even_axis(DEFAULT_BINS, ends[0], ends[1]);
}

static bty_axis axis_for_data(const request *ask) {
    if (!ask->bins && !ask->given->width && !ask->given->log) {
        const bty_type type = summarise_field(ask->inputs, ask->index, SUMMARY_TYPES)->type;
        if (bty_type_size(type) == 1)
            return fit(ask, type, NULL, 0);
    }
    const field_summary found = *summarise_field(ask->inputs, ask->index, SUMMARY_EXTREMES);
    const int64_t count = found.any ? 2 : 0;
    const bool is_unsigned = found.most.integer > INT64_MAX;
    if (found.real || (is_unsigned && found.least.integer < 0))
        return fit(ask, BTY_F64, (const double[]){found.least.real, found.most.real}, count);
    const uint64_t ends[] = {(uint64_t)found.least.integer, (uint64_t)found.most.integer};
    return fit(ask, is_unsigned ? BTY_U64 : BTY_I64, ends, count);
}

static bty_axis choose_axis(input_summary *inputs, int index, const axis_options *given) {
    if (!!given->bins + !!given->width + !!given->edges > 1)
        misuse("give only one of --bins, --width and --edges");
    if (given->edges && (given->range || given->log || given->wrap))
        misuse("--edges cannot go with --range, --log or --wrap");
    if (given->width && given->log)
        misuse("--width cannot go with --log, whose bins differ in width");
    if (given->edges)
        return listed_axis(given->edges);

    const number zero = {.is_integer = true};
    request ask = {inputs, index, given, count_option("--bins", given->bins, 1, BTY_MAX_BINS, 0),
                   zero,   zero,  zero};
    if (given->width)
        ask.width = number_option("--width", given->width, given->width + strlen(given->width));
    if (given->width && (ask.width.real <= 0 || isinf(ask.width.real)))
        misuse("--width is %s; it must be finite and above 0", given->width);
    if (given->range)
        range_option(given->range, &ask.lo, &ask.hi);
    if (given->wrap)
        return periodic_axis(&ask);
    return given->range ? axis_in_range(&ask) : axis_for_data(&ask);
}

/* A column's own options go before the common ones, and its own edges need no others. */
static axis_options combine(axis_options own, axis_options common) {
    if (own.edges)
        return own;
    const axis_options *sizes = own.bins || own.width ? &own : &common;
    return (axis_options){sizes->bins,
                          sizes->width,
                          sizes->edges,
                          own.range ? own.range : common.range,
                          own.log ? own.log : common.log,
                          own.wrap ? own.wrap : common.wrap};
}

/* A null column stands for none in particular. */
static const char *value_for(const column_values *all, const char *column) {
    for (int i = 0; column && i < all->columns.count; i++)
        if (strcmp(all->columns.items[i], column) == 0)
            return all->values.items[i];
    return column ? NULL : all->common;
}

static axis_options options_for(const hist_settings *given, const char *column) {
    return (axis_options){value_for(&given->bins, column),  value_for(&given->width, column),
                          value_for(&given->edges, column), value_for(&given->range, column),
                          value_for(&given->log, column),   value_for(&given->wrap, column)};
}

static void check_scope(const hist_settings *given, const column_values *all) {
    const text_list known = given->input.columns;
    for (int i = 0; i < all->columns.count; i++) {
        bool found = false;
        for (int k = 0; k < known.count; k++)
            found = found || strcmp(known.items[k], all->columns.items[i]) == 0;
        if (!found)
            misuse("%s is given for '%s', which no -c names", all->option, all->columns.items[i]);
    }
    if (given->like && (all->common || all->columns.count > 0))
        misuse("--like gives the bins, so it cannot go with other options for them");
}

static void copy_axes(bty_context *context, const char *path, int count, bty_axis *axes) {
    source in = source_for(path);
    saved_file saved = read_saved(context, &in, NULL);
    const bty_histogram_info info = describe_histogram(context, saved.histogram);
    if (info.axis_count != count)
        misuse("%s has %d ax%cs; give -c once for each", path, info.axis_count,
               info.axis_count > 1 ? 'e' : 'i');
    for (int i = 0; i < count; i++) {
        axes[i] = info.axes[i];
        axes[i].edges = axes[i].kind == BTY_AXIS_EDGES
                            ? copy_text(axes[i].edges, 8 * ((size_t)axes[i].bins + 1))
                            : NULL;
    }
    release_saved(context, &saved);
}

int choose_axes(const hist_settings *given, input_summary *inputs, bty_axis *axes) {
    const column_values *const all[] = {&given->bins,  &given->width, &given->edges,
                                        &given->range, &given->log,   &given->wrap};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        check_scope(given, all[i]);
    const text_list columns = given->input.columns;
    const int count = columns.count ? columns.count : 1;
    if (given->like) {
        copy_axes(inputs->context, given->like, count, axes);
        return count;
    }
    axis_options chosen[BTY_MAX_AXES];
    for (int i = 0; i < count; i++) {
        chosen[i] = options_for(given, NULL);
        if (columns.count > 0)
            chosen[i] = combine(options_for(given, columns.items[i]), chosen[i]);
        inputs->flags[i] = BTY_ONLY_FINITE | (chosen[i].log ? BTY_ONLY_POSITIVE : 0);
    }
    for (int i = 0; i < count; i++)
        axes[i] = choose_axis(inputs, i, &chosen[i]);
    return count;
}
