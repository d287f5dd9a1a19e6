#include "commands/commands.h"
#include "output/file.h"
#include "output/tallies.h"
#include "pipeline/inputs.h"
#include "pipeline/ranks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { AS_TSV, AS_CSV, AS_NPY, AS_PLOT };

typedef struct counting {
    bty_context *context;
    tally *tallies;
} counting;

static void count_batch(void *visitor, int series, const bty_array *samples) {
    const counting *self = visitor;
    add_distinct(self->context, &self->tallies[series].found, samples);
}

static void keep_max_common(bty_context *context, distinct_values *self, int64_t top) {
    const bty_array counts = counts_of(self);
    const bty_array values = values_of(self);
    const bty_sort_options how = {sizeof how, .descending = 1, .values = &values,
                                  .sorted_values = &values};
    check(context, bty_sort(context, &counts, &how, &counts));
    self->length = top < self->length ? top : self->length;
}

typedef struct account {
    int64_t present, missing;
} account;

/* NaN, which is last, leaves the tally. */
static void settle(distinct_values *self, account *total) {
    if (self->length > 0 && isnan(element_at(self->type, self->values, self->length - 1).real))
        total->missing += self->counts[--self->length];
    for (int64_t i = 0; i < self->length; i++)
        total->present += self->counts[i];
}

typedef struct job {
    bty_context *context;
    value_set *sets;
    tally *tallies;
    int started; /* the tallies that sets have taken */
    account total;
} job;

static void count_set(void *visitor, int index) {
    job *all = visitor;
    value_set *from = &all->sets[index];
    counting self = {all->context, all->tallies + all->started};
    all->started += from->series;
    for (int i = 0; i < from->series; i++)
        self.tallies[i] = (tally){from, i, {.type = from->type}};
    visit_values(from, count_batch, &self);
    for (int i = 0; i < from->series; i++) {
        all->total.missing += from->dropped[i];
        finish_distinct(all->context, &self.tallies[i].found, is_shared(from->inputs));
        settle(&self.tallies[i].found, &all->total);
    }
}

static int choose_form(const options *given) {
    const int form = output_format(given, (const char *const[]){"tsv", "csv", "npy", "plot", NULL});
    check_per_file_or_page(given);
    if (form == AS_NPY && per_file(given))
        misuse(".npy cannot hold the names of --per file; write .tsv or .csv");
    if (form >= 0)
        return form;
    return !given->output && is_terminal(STDOUT_FILENO) ? AS_PLOT : AS_TSV;
}

static void run(options *given) {
    const int form = choose_form(given);
    const int64_t top = count_option("--top", given->top, 1, INT64_MAX, 0);
    bty_context *context = open_context(given);
    FILE *stream = open_output(given->output);
    int set_count = 0;
    value_set *sets = open_value_sets(context, given, 0, &set_count);
    int count = 0;
    for (int i = 0; i < set_count; i++)
        count += sets[i].series;
    tally *tallies = allocate((size_t)count, sizeof *tallies);
    job all = {context, sets, .tallies = tallies};
    visit_inputs(given, sets->inputs, set_count, false, count_set, &all);
    account total = all.total;
    sum_over_ranks(&total.present, 1);
    sum_over_ranks(&total.missing, 1);
    for (int i = 0; top > 0 && i < count; i++)
        keep_max_common(context, &tallies[i].found, top);

    const series_table table =
        series_table_for(stream, form == AS_CSV ? ',' : '\t', sets, set_count);
    (form == AS_PLOT  ? plot_tallies
     : form == AS_NPY ? write_tallies_npy
                      : write_tallies_table)(&table, tallies, count);
    if (per_file(given))
        collect_output(stream);
    close_output(stream);
    if (is_first_rank())
        note("%" PRId64 " samples: %" PRId64 " counted, %" PRId64 " missing",
             total.present + total.missing, total.present, total.missing);
    for (int i = 0; i < count; i++)
        free_distinct(&tallies[i].found);
    free(tallies);
    close_value_sets(sets, set_count);
    bty_context_destroy(context);
}

const command count_command = {
    "count", "list each distinct value with its count", INPUT_OPTIONS "--top --per ",
    "usage: bintally count [FILE...] [options]\n"
    "\n"
    "Like sort -n | uniq -c, with memory for the distinct values alone. Draws bars on a terminal,\n"
    "and writes TSV to a pipe. Each channel is counted apart.\n"
    "\n"
    "  --top N           only the N most common values, the commonest first\n"
    "  --per file|page   count each file, or each page, apart\n"
    "  -o OUT            write to a .tsv, .csv or .npy file\n"
    "  --format F        tsv, csv, npy or plot\n" INPUT_HELP "\n"
    "examples:\n"
    "  cut -d' ' -f9 access.log | bintally count\n"
    "  bintally count labels.npy --top 10\n",
    run};
