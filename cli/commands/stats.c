#include "commands/commands.h"
#include "commands/partial.h"
#include "output/figures.h"
#include "pipeline/statistics/grouped.h"
#include "pipeline/statistics/slices.h"
#include "pipeline/statistics/streamed.h"

#include <stdlib.h>

typedef struct stats_settings {
    read_settings input;
    output_settings output;
    statistics_settings asked;
} stats_settings;

/* The rows are found a run at a time, and not in order. */
typedef struct job {
    bty_context *context;
    output_settings output;
    FILE *stream;
    figure_table table;
    char **runs;
    int64_t run_count;
    value_sets sets;      /* a run is one of these, */
    grouped_table groups; /* or one part of one of these columns */
    int column;
} job;

static void visit_set(void *set, const value_consumer *taker, void *state) {
    visit_values(set, taker, state);
}

static void describe_set(void *state, int index) {
    job *self = state;
    value_set *set = &self->sets.sets[index];
    settle_type(self->context, set);
    series_figures *all =
        stream_figures(self->context, self->table.asked,
                       &(value_stream){set->name, set->type, set->series, visit_set, set});
    release_held_samples(set);
    size_t length = 0;
    FILE *rows = open_text_stream(&self->runs[index], &length);
    for (int i = 0; i < set->series; i++) {
        write_figure_row(rows, &self->table, series_in(set, i), all[i].present,
                         all[i].missing + (uint64_t)set->dropped[i], &all[i].found, 0);
        free_figures(&all[i].found);
    }
    close_text_stream(rows);
    free(all);
}

static void describe_slices(void *state, int index) {
    job *self = state;
    value_set *set = &self->sets.sets[index];
    const slice_statistics all = find_slice_statistics(self->context, self->table.asked, set);
    const int channels = set->first.channels;
    size_t length = 0;
    FILE *rows = open_text_stream(&self->runs[index], &length);
    for (int64_t i = 0; i < all.series; i++)
        write_figure_row(rows, &self->table,
                         series_of(&set->first, i / channels, (int)(i % channels)), all.counts[i],
                         (uint64_t)all.length - all.counts[i], &all.found, i);
    close_text_stream(rows);
    free_figures(&all.found);
    free(all.counts);
}

static void describe_part(void *state, int64_t index, const int64_t *missing,
                          const figures *found) {
    job *self = state;
    const grouped_table *table = &self->groups;
    series which = {.name = heading_of_column(table->from, self->column)};
    size_t length = 0;
    FILE *rows = open_text_stream(&self->runs[self->column * table->part_count + index], &length);
    for (int64_t group = table->first_groups[index], line = 0;
         group < table->first_groups[index + 1]; group++) {
        const int64_t present = table->sizes[group] - missing[group];
        if (table->groups.keys && group + KEYS_FETCHED_AHEAD < table->groups.count)
            __builtin_prefetch(
                table->groups.keys[(group + KEYS_FETCHED_AHEAD) * table->groups.cells].begin);
        which.keys = table->groups.keys ? table->groups.keys + group * table->groups.cells : NULL;
        write_figure_row(rows, &self->table, which, (uint64_t)present, (uint64_t)missing[group],
                         found, line);
        line += present > 0;
    }
    close_text_stream(rows);
}

static void write_runs(job *self, bool spread) {
    divert_partial_result(&self->output, &self->stream);
    write_figure_header(self->stream, &self->table);
    FILE *rows = begin_rows(spread, self->stream);
    for (int64_t i = 0; i < self->run_count; i++) {
        fputs(self->runs[i] ? self->runs[i] : "", rows);
        check_output(rows);
        free(self->runs[i]);
    }
    end_rows(rows, self->stream);
    close_output(self->stream);
    free(self->runs);
}

static void describe_groups(job *self, const column_choice *choice) {
    self->groups = load_groups(self->context, choice);
    self->table.naming = naming_of_groups(choice);
    self->table.naming.name_heading = self->groups.columns > 1 ? "column" : NULL;
    self->run_count = self->groups.columns * self->groups.part_count;
    self->runs = allocate((size_t)self->run_count, sizeof *self->runs);
    for (self->column = 0; self->column < self->groups.columns; self->column++)
        find_group_figures(self->context, self->table.asked, &self->groups, self->column,
                           describe_part, self);
    write_runs(self, false);
    free_grouped_table(&self->groups);
    free(choice->inputs.sources);
}

static void describe_sets(job *self, input_list inputs) {
    const bool sliced = inputs.given->per.kind == PER_DIMS;
    self->sets = open_value_sets(self->context, inputs,
                                 sliced ? VALUES_STACKED | VALUES_KEEP_MISSING : VALUES_REREAD);
    self->table.naming = self->sets.naming;
    self->run_count = self->sets.inputs.count;
    self->runs = allocate((size_t)self->run_count, sizeof *self->runs);
    for_each_input(&self->sets.inputs, sliced ? describe_slices : describe_set, self);
    write_runs(self, are_spread(&self->sets));
    close_value_sets(&self->sets);
}

static void run(const void *settings) {
    const stats_settings *given = settings;
    const read_settings *input = &given->input;
    const int form = output_format(&given->output, (const char *const[]){"tsv", "csv", NULL});
    const bool takes_apart = input->per.kind > PER_FILE;
    if (takes_apart && input->columns.count > 1)
        misuse("--per %s takes one column", input->per.text);
    if (input->per.kind != PER_DIMS)
        allow_partial_result(input, &given->output, form < 0);
    job self = {open_context(&input->device), given->output, open_output(&given->output),
                .table = {&given->asked, .separator = form == 1 ? ',' : '\t'}};
    column_choice choice;
    choose_columns(list_inputs(input), CHOOSE_ANY_ORDER | (takes_apart ? 0 : CHOOSE_ALL_NUMBERS),
                   &choice);
    if (choice.settings.keys || choice.settings.columns.count > 1)
        describe_groups(&self, &choice);
    else
        describe_sets(&self, choice.inputs);
    release_choice(&choice);
    bty_context_destroy(self.context);
}

static const option options[] = {
    {"-p", "A,B,...", "percentiles, as exact decimals", SETS(stats_settings, asked.percentiles),
     .fallback = "50,90,99"},
    {"--method", "M", "linear, lower, higher, nearest, midpoint or inverted_cdf",
     SETS(stats_settings, asked.method), .fallback = "linear",
     .choices = (const char *const[]){"linear", "lower", "higher", "nearest", "midpoint",
                                      "inverted_cdf", NULL}},
    {"--otsu", NULL, "add Otsu's threshold: the foreground is above it",
     SETS(stats_settings, asked.otsu)},
    {"--classes", "N", "with --otsu, the N - 1 thresholds between N classes",
     SETS(stats_settings, asked.classes), .least = 2, .most = BTY_MAX_CLASSES},
    {"--sum", NULL, "add the exact sum", SETS(stats_settings, asked.sum)},
    {"--std", NULL, "add the standard deviation", SETS(stats_settings, asked.deviation)},
    {"--ddof", "N", "--std divides by n - N; 0 by default, and 1 for a sample's",
     SETS(stats_settings, asked.ddof), .most = INT32_MAX},
    GROUP(stats_settings, input, group_options),
    {"--per", "file|page|DIM", "take each file, page, or index of a dimension apart",
     SETS(stats_settings, input.per), .words = "file or page"},
    OUTPUT_OPTIONS(stats_settings, "a .tsv or .csv file", "tsv or csv"),
    GROUP(stats_settings, input, input_options),
    {0}};

const command stats_command = {
    "stats",
    "[FILE...] [options]",
    "give the extremes, the exact mean and exact percentiles",
    "Writes a row for each channel and group. Without -c, a table gets one for each column of\n"
    "numbers. n counts the values that are not missing. Input of any size takes bounded memory.\n",
    "cut -f3 requests.log | bintally stats -p 50,99,99.9\n"
    "bintally stats requests.csv -c ms --by host --sum --std\n"
    "bintally stats cells.tif --otsu\n",
    options,
    sizeof(stats_settings),
    run};
