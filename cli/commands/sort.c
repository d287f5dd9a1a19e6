#include "app/launch.h"
#include "commands/commands.h"
#include "output/arrays/array.h"
#include "output/cells.h"
#include "pipeline/groups/texts.h"

#include <stdlib.h>

/* A table whose rows are to be written in another order. */
typedef struct row_list {
    const source *in;
    size_t first;         /* the offset at which the rows begin */
    const uint64_t *ends; /* of each row */
    int64_t count;
} row_list;

static void put_stretch(FILE *stream, bool on_terminal, const row_list *rows, size_t begin,
                        size_t end) {
    put_verbatim(stream, (span){rows->in->buffer + begin, rows->in->buffer + end}, on_terminal);
    check_output(stream);
}

/* Comments and blank rows move with the row below them. A last row that has no line ending is
 * given that of the first. */
static void write_in_order(FILE *stream, const row_list *rows, const int64_t *order) {
    const bool terminal = is_terminal(fileno(stream));
    const char *text = rows->in->buffer;
    const uint64_t *ends = rows->ends;
    put_stretch(stream, terminal, rows, 0, rows->first);
    for (int64_t i = 0; i < rows->count; i++) {
        const size_t end = ends[order[i]];
        put_stretch(stream, terminal, rows, order[i] ? ends[order[i] - 1] : rows->first, end);
        if (rows->count > 1 && text[end - 1] != '\n' && text[end - 1] != '\r')
            put_stretch(stream, terminal, rows,
                        ends[0] - (starts_with(text + ends[0] - 2, 2, "\r\n") ? 2 : 1), ends[0]);
    }
    put_stretch(stream, terminal, rows, rows->count ? ends[rows->count - 1] : rows->first,
                rows->in->end);
}

typedef struct job {
    bty_context *context;
    const sort_settings *given;
    const array_form *form;
    FILE *stream;
    bool is_text_form;
} job;

/* Writes the keys' order, or the rows in it if there are any. */
static void write_order(const job *self, const bty_array *keys, const row_list *rows) {
    const int64_t count = length_of(keys);
    const bty_array order =
        bty_vector(allocate((size_t)count, sizeof(int64_t)), BTY_I64, BTY_HOST, count);
    const bty_sort_options how = {sizeof how, .descending = self->given->reverse};
    check(self->context, bty_argsort(self->context, keys, &how, &order));
    if (rows)
        write_in_order(self->stream, rows, order.data);
    else
        write_array(self->stream, self->form, &order, (heritage){0});
    free(order.data);
}

static void write_sorted(const job *self, const bty_array *keys, bool in_place) {
    bty_array out = bty_vector(keys->data, keys->type, BTY_HOST, length_of(keys));
    if (!in_place)
        out.data = allocate((size_t)out.shape[0], bty_type_size(out.type));
    const bty_sort_options how = {sizeof how, .descending = self->given->reverse};
    check(self->context, bty_sort(self->context, keys, &how, &out));
    write_array(self->stream, self->form, &out, (heritage){0});
    if (!in_place)
        free(out.data);
}

static void sort_numbers(const job *self, input_list inputs) {
    const bool wants_rows =
        inputs.given->columns.count > 0 && !self->given->argsort && self->is_text_form;
    const value_sets from = open_value_sets(self->context, inputs,
                                            VALUES_KEEP_MISSING | (wants_rows ? VALUES_ROWS : 0));
    value_set *input = from.sets;
    if (input->first.channels > 1)
        fail("%s has %d channels; choose one with -c", input->name, input->first.channels);
    const bty_array keys = load_values(input);
    const row_list rows = {inputs.sources, input->first.first_row, input->row_ends,
                           input->row_count};
    if (wants_rows && input->first.format == &text_format)
        write_order(self, &keys, &rows);
    else if (self->given->argsort)
        write_order(self, &keys, NULL);
    else
        write_sorted(self, &keys, !input->first.column_major);
    close_value_sets(&from);
}

static void sort_by_text(const job *self, const column_choice *choice) {
    const bool wants_rows = !self->given->argsort;
    const ranked_rows all = rank_rows(self->context, choice, wants_rows);
    const bty_array keys = bty_vector(all.ranks, BTY_U32, BTY_HOST, all.count);
    const row_list rows = {choice->inputs.sources, all.first_row, all.row_ends, all.count};
    write_order(self, &keys, wants_rows ? &rows : NULL);
    free(all.ranks);
    free(all.row_ends);
    close_input(choice->inputs.sources);
}

/* Equal texts cannot be told apart, so each is kept once, and written as often as it came. */
static void sort_texts(const job *self, const column_choice *choice) {
    const counted_keys all = count_keys(self->context, choice);
    const bool terminal = is_terminal(fileno(self->stream));
    for (int64_t i = 0; i < all.groups.count; i++) {
        const int64_t group = self->given->reverse ? all.groups.count - 1 - i : i;
        for (int64_t copy = 0; copy < all.counts[group]; copy++) {
            put_verbatim(self->stream, all.groups.keys[group], terminal);
            putc('\n', self->stream);
            check_output(self->stream);
        }
    }
    free_groups(&all.groups);
    free(all.counts);
}

static void run(const void *settings) {
    const sort_settings *given = settings;
    if (given->input.files.count > 1)
        misuse("sort takes one file, not %d", given->input.files.count);
    check_one_column(&given->input);
    const array_form *form = choose_array_form(&given->output, given->input.raw.type, false);
    const job self = {open_context(&given->input.device), given, form, open_output(&given->output),
                      form == &tsv_form || form == &csv_form};
    column_choice choice;
    choose_columns(list_inputs(&given->input), CHOOSE_TEXT, &choice);
    if (!choice.settings.keys) {
        sort_numbers(&self, choice.inputs);
    } else {
        if (!self.is_text_form && !given->argsort)
            misuse("%s holds text, so only its order can be written as an array; give --argsort",
                   choice.inputs.sources->name);
        (given->argsort || given->input.columns.count > 0 ? sort_by_text : sort_texts)(&self,
                                                                                       &choice);
        free(choice.inputs.sources);
    }
    close_output(self.stream);
    release_choice(&choice);
    bty_context_destroy(self.context);
}

static const option options[] = {
    {"--argsort", NULL, "write each value's position, from 0, in its place",
     SETS(sort_settings, argsort)},
    {"--reverse", NULL, "greatest first; equal values still keep their order (or --descending)",
     SETS(sort_settings, reverse), .synonym = "--descending"},
    GROUP(sort_settings, input, text_options),
    OUTPUT_OPTIONS(sort_settings, "a .txt, .npy or .raw file, or a table's rows to a .csv",
                   "txt, npy or raw"),
    GROUP(sort_settings, input, input_options),
    {0}};

const command sort_command = {
    "sort",
    "[FILE] [options]",
    "put values in order",
    "A stable sort of all the values, taken in C order. Missing values are the greatest.\n"
    "With -c on a table, whole rows are sorted, and their text is unchanged. Input with no\n"
    "numbers is taken as lines, and text is put in byte order.\n",
    "cut -f3 requests.log | bintally sort --reverse | head\n"
    "bintally sort events.csv -c mass -o sorted.csv\n"
    "bintally sort ids.npy --argsort -o order.npy\n",
    options,
    sizeof(sort_settings),
    run};
