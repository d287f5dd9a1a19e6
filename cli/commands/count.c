#include "app/launch.h"
#include "commands/commands.h"
#include "output/tallies.h"

#include <inttypes.h>

enum { AS_TSV, AS_CSV, AS_NPY, AS_PLOT };

typedef struct count_settings {
    read_settings input;
    output_settings output;
    int64_t top; /* or 0 */
} count_settings;

static void keep_commonest(bty_context *context, distinct_values *self, int64_t top) {
    const bty_array counts = counts_of(self);
    const bty_array values = values_of(self);
    const bty_sort_options how = {sizeof how, .descending = 1, .values = &values,
                                  .sorted_values = &values};
    check(context, bty_sort(context, &counts, &how, &counts));
    self->length = top < self->length ? top : self->length;
}

static int choose_form(const count_settings *given) {
    const int form =
        output_format(&given->output, (const char *const[]){"tsv", "csv", "npy", "plot", NULL});
    if (form == AS_NPY && given->input.per.kind == PER_FILE)
        misuse(".npy cannot hold the names of --per file; write .tsv or .csv");
    if (form >= 0)
        return form;
    return !given->output.path && is_terminal(STDOUT_FILENO) ? AS_PLOT : AS_TSV;
}

static void run(const void *settings) {
    const count_settings *given = settings;
    const int form = choose_form(given);
    bty_context *context = open_context(&given->input.device);
    FILE *stream = open_output(&given->output);
    const value_sets from = open_value_sets(context, &given->input, 0);
    const tally_list tallies = count_distinct(context, &from);
    for (int i = 0; given->top > 0 && i < tallies.count; i++)
        keep_commonest(context, &tallies.items[i].found, given->top);
    if (form == AS_PLOT || form == AS_NPY)
        (form == AS_PLOT ? plot_tallies : write_tallies_npy)(stream, &from, tallies);
    else
        write_tallies_table(stream, &from, tallies, form == AS_CSV ? ',' : '\t');
    close_output(stream);
    if (!launch.silent)
        note("%" PRId64 " samples: %" PRId64 " counted, %" PRId64 " missing",
             tallies.present + tallies.missing, tallies.present, tallies.missing);
    free_tallies(&tallies);
    close_value_sets(&from);
    bty_context_destroy(context);
}

static const option options[] = {
    {"--top", "N", "only the N most common values, the commonest first", SETS(count_settings, top),
     .least = 1, .most = INT64_MAX},
    {"--per", "file|page", "count each file, or each page, apart", SETS(count_settings, input.per),
     .choices = (const char *const[]){"file", "page", NULL}},
    OUTPUT_OPTIONS(count_settings, "a .tsv, .csv or .npy file", "tsv, csv, npy or plot"),
    GROUP(count_settings, input, input_options),
    {0}};

const command count_command = {
    "count",
    "[FILE...] [options]",
    "list each distinct value with its count",
    "Like sort -n | uniq -c, with memory for the distinct values alone. Draws bars on a terminal,\n"
    "and writes TSV to a pipe. Each channel is counted apart.\n",
    "cut -d' ' -f9 access.log | bintally count\n"
    "bintally count labels.npy --top 10\n",
    options,
    sizeof(count_settings),
    run};
