#include "commands/commands.h"
#include "output/arrays/array.h"
#include "output/file.h"
#include "pipeline/values.h"

#include <stdlib.h>

static void put_span(FILE *stream, const char *text, size_t begin, size_t end) {
    fwrite(text + begin, 1, end - begin, stream);
    check_output(stream);
}

/* Comments and blank rows move with the row below them. A last row that has no line ending is
 * given that of the first. */
static void write_rows(FILE *stream, const value_set *table, const int64_t *order) {
    const char *text = table->inputs->buffer;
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
    put_span(stream, text, rows ? ends[rows - 1] : table->first.first_row, table->inputs->end);
}

static void run(options *given) {
    if (given->file_count > 1)
        misuse("sort takes one file, not %d", given->file_count);
    const array_form *form = choose_array_form(given, false);
    const bool wants_rows =
        given->column_count > 0 && !given->argsort && (form == &tsv_form || form == &csv_form);
    bty_context *context = open_context(given);
    FILE *stream = open_output(given->output);
    int count = 0;
    value_set *input = open_value_sets(
        context, given, VALUES_KEEP_MISSING | (wants_rows ? VALUES_ROWS : 0), &count);
    if (input->first.channels > 1)
        fail("%s has %d channels; choose one with -c", input->inputs->name, input->first.channels);
    const bool by_rows = wants_rows && input->first.format == &text_format;
    const bool indices = given->argsort || by_rows;
    const bty_array keys = load_values(input);
    const bool in_place = !indices && !input->first.column_major;
    bty_array out =
        bty_vector(keys.data, indices ? BTY_I64 : keys.type, BTY_HOST, length_of(&keys));
    if (!in_place)
        out.data = allocate((size_t)out.shape[0], bty_type_size(out.type));
    const bty_sort_options how = {sizeof how, .descending = given->reverse != NULL};
    check(context, (indices ? bty_argsort : bty_sort)(context, &keys, &how, &out));
    if (by_rows)
        write_rows(stream, input, out.data);
    else
        write_array(stream, form, &out, (heritage){0});
    close_output(stream);
    if (!in_place)
        free(out.data);
    close_value_sets(input, count);
    bty_context_destroy(context);
}

const command sort_command = {
    "sort", "put values in order", INPUT_OPTIONS "--argsort --reverse ",
    "usage: bintally sort [FILE] [options]\n"
    "\n"
    "A stable sort of all the values, taken in C order. Missing values are the greatest.\n"
    "With -c on a table, whole rows are sorted, and their text is unchanged.\n"
    "\n"
    "  --argsort         write each value's position, from 0, in its place\n"
    "  --reverse         greatest first; equal values still keep their order (or --descending)\n"
    "  -o OUT            write to a .txt, .npy or .raw file, or a table's rows to a .csv\n"
    "  --format F        txt, npy or raw, whatever the name\n" INPUT_HELP "\n"
    "examples:\n"
    "  cut -f3 requests.log | bintally sort --reverse | head\n"
    "  bintally sort events.csv -c mass -o sorted.csv\n"
    "  bintally sort ids.npy --argsort -o order.npy\n",
    run};
