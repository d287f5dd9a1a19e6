#include "app/launch.h"
#include "commands/commands.h"
#include "commands/partial.h"
#include "output/tallies.h"
#include "pipeline/groups/texts.h"

#include <inttypes.h>
#include <stdlib.h>

enum { AS_TSV, AS_CSV, AS_NPY, AS_PLOT };

typedef struct count_settings {
    read_settings input;
    output_settings output;
    int64_t top; /* or 0 */
} count_settings;

static int choose_form(const output_settings *output) {
    const int form =
        output_format(output, (const char *const[]){"tsv", "csv", "npy", "plot", NULL});
    if (form >= 0)
        return form;
    return !output->path && is_terminal(STDOUT_FILENO) ? AS_PLOT : AS_TSV;
}

static void write_tallies(bty_context *context, const count_settings *given, FILE *stream,
                          const tally_list *tallies) {
    output_settings output = given->output;
    divert_partial_result(&output, &stream);
    const int form = choose_form(&output);
    const int threads = thread_allowance(&given->input.device);
    if (given->top > 0)
        keep_commonest(context, tallies, given->top);
    if (form == AS_PLOT)
        plot_tallies(stream, tallies);
    else if (form == AS_NPY)
        write_tallies_npy(stream, tallies, threads);
    else
        write_tallies_table(stream, tallies, form == AS_CSV ? ',' : '\t', threads);
    close_output(stream);
    if (!launch.silent)
        note("%" PRId64 " samples: %" PRId64 " counted, %" PRId64 " missing",
             tallies->present + tallies->missing, tallies->present, tallies->missing);
    free_tallies(tallies);
}

static void run(const void *settings) {
    const count_settings *given = settings;
    const int form = choose_form(&given->output);
    if (form == AS_NPY && given->input.per.kind == PER_FILE)
        misuse(".npy cannot hold the names of --per file; write .tsv or .csv");
    check_one_column(&given->input);
    allow_partial_result(&given->input, &given->output, form == AS_PLOT);
    bty_context *context = open_context(&given->input.device);
    FILE *stream = open_output(&given->output);
    column_choice choice;
    choose_columns(list_inputs(&given->input), CHOOSE_ANY_ORDER | CHOOSE_TEXT, &choice);
    if (choice.settings.keys) {
        if (form == AS_NPY)
            misuse(".npy cannot hold text, or the keys of --by; write .tsv or .csv");
        counted_keys counted = count_keys(context, &choice);
        const tally_list tallies = tally_keys(&choice, &counted);
        write_tallies(context, given, stream, &tallies);
        free_groups(&counted.groups);
        free(choice.inputs.sources);
    } else {
        const value_sets from = open_value_sets(context, choice.inputs, VALUES_AS_READ);
        const tally_list tallies = count_distinct(context, &from);
        write_tallies(context, given, stream, &tallies);
        close_value_sets(&from);
    }
    release_choice(&choice);
    bty_context_destroy(context);
}

static const option options[] = {
    {"--top", "N", "only the N most common values, the commonest first", SETS(count_settings, top),
     .least = 1, .most = INT64_MAX},
    GROUP(count_settings, input, group_options),
    GROUP(count_settings, input, text_options),
    {"--per", "file|page", "count each file, or each page, apart", SETS(count_settings, input.per),
     .choices = (const char *const[]){"file", "page", NULL}},
    OUTPUT_OPTIONS(count_settings, "a .tsv, .csv or .npy file", "tsv, csv, npy or plot"),
    GROUP(count_settings, input, input_options),
    {0}};

const command count_command = {
    "count",
    "[FILE...] [options]",
    "list each distinct value with its count",
    "Like sort | uniq -c, with memory for the distinct values alone. Draws bars on a terminal,\n"
    "and writes TSV to a pipe. Each channel is counted apart. Input with no numbers is taken as\n"
    "lines, and text is listed in byte order.\n",
    "cut -d' ' -f9 access.log | bintally count\n"
    "bintally count requests.csv -c path --by host --top 10\n"
    "bintally count labels.npy --top 10\n",
    options,
    sizeof(count_settings),
    run};
