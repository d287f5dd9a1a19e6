#include "commands/commands.h"
#include "output/arrays/array.h"
#include "pipeline/values.h"

#include <stdlib.h>

static void put_span(FILE *stream, const char *text, size_t begin, size_t end) {
    fwrite(text + begin, 1, end - begin, stream);
    check_output(stream);
}

/* Comments and blank rows move with the row below them. A last row that has no line ending is
 * given that of the first. */
static void write_rows(FILE *stream, const value_set *table, const int64_t *order) {
    const char *text = table->inputs.sources->buffer;
    const size_t *ends = table->row_ends;
    const int64_t rows = table->row_count;
    put_span(stream, text, 0, table->first.first_row);
    for (int64_t i = 0; i < rows; i++) {
        const size_t end = ends[order[i]];
        put_span(stream, text, order[i] ? ends[order[i] - 1] : table->first.first_row, end);
        if (rows > 1 && text[end - 1] != '\n' && text[end - 1] != '\r')
            put_span(stream, text, ends[0] - (starts_with(text + ends[0] - 2, 2, "\r\n") ? 2 : 1),
                     ends[0]);
    }
    put_span(stream, text, rows ? ends[rows - 1] : table->first.first_row,
             table->inputs.sources->end);
}

static void run(const void *settings) {
    const sort_settings *given = settings;
    if (given->input.files.count > 1)
        misuse("sort takes one file, not %d", given->input.files.count);
    const array_form *form = choose_array_form(&given->output, given->input.raw.type, false);
    const bool wants_rows = given->input.columns.count > 0 && !given->argsort &&
                            (form == &tsv_form || form == &csv_form);
    bty_context *context = open_context(&given->input.device);
    FILE *stream = open_output(&given->output);
    const value_sets from = open_value_sets(context, &given->input,
                                            VALUES_KEEP_MISSING | (wants_rows ? VALUES_ROWS : 0));
    value_set *input = from.sets;
    if (input->first.channels > 1)
        fail("%s has %d channels; choose one with -c", input->name, input->first.channels);
    const bool by_rows = wants_rows && input->first.format == &text_format;
    const bool indices = given->argsort || by_rows;
    const bty_array keys = load_values(input);
    const bool in_place = !indices && !input->first.column_major;
    bty_array out =
        bty_vector(keys.data, indices ? BTY_I64 : keys.type, BTY_HOST, length_of(&keys));
    if (!in_place)
        out.data = allocate((size_t)out.shape[0], bty_type_size(out.type));
    const bty_sort_options how = {sizeof how, .descending = given->reverse};
    check(context, (indices ? bty_argsort : bty_sort)(context, &keys, &how, &out));
    if (by_rows)
        write_rows(stream, input, out.data);
    else
        write_array(stream, form, &out, (heritage){0});
    close_output(stream);
    if (!in_place)
        free(out.data);
    close_value_sets(&from);
    bty_context_destroy(context);
}

static const option options[] = {
    {"--argsort", NULL, "write each value's position, from 0, in its place",
     SETS(sort_settings, argsort)},
    {"--reverse", NULL, "greatest first; equal values still keep their order (or --descending)",
     SETS(sort_settings, reverse), .synonym = "--descending"},
    OUTPUT_OPTIONS(sort_settings, "a .txt, .npy or .raw file, or a table's rows to a .csv",
                   "txt, npy or raw"),
    GROUP(sort_settings, input, input_options),
    {0}};

const command sort_command = {
    "sort",
    "[FILE] [options]",
    "put values in order",
    "A stable sort of all the values, taken in C order. Missing values are the greatest.\n"
    "With -c on a table, whole rows are sorted, and their text is unchanged.\n",
    "cut -f3 requests.log | bintally sort --reverse | head\n"
    "bintally sort events.csv -c mass -o sorted.csv\n"
    "bintally sort ids.npy --argsort -o order.npy\n",
    options,
    sizeof(sort_settings),
    run};
