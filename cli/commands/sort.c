#include "commands/commands.h"
#include "output/array.h"
#include "output/file.h"
#include "pool.h"

#include <stdlib.h>

static void run(options *given) {
    if (given->file_count > 1)
        misuse("sort takes one file, not %d", given->file_count);
    const array_form form = choose_array_form(given, false);
    bty_context *context = open_context(given);
    FILE *stream = open_output(given->output);
    int count = 0;
    pool *input = open_pools(context, given, POOL_KEEP_MISSING, &count);
    if (input->first.channels > 1)
        fail("%s has %d channels; choose one with -c", input->inputs->name, input->first.channels);
    const bty_array keys = load_pool(input);
    const bool in_place = !given->argsort && !input->first.column_major;
    bty_array out =
        bty_vector(keys.data, given->argsort ? BTY_I64 : keys.type, BTY_HOST, length_of(&keys));
    if (!in_place)
        out.data = allocate((size_t)out.shape[0], bty_type_size(out.type));
    const bty_sort_options how = {sizeof how, .descending = given->reverse != NULL};
    check(context, (given->argsort ? bty_argsort : bty_sort)(context, &keys, &how, &out));
    write_array(stream, form, &out);
    close_output(stream);
    if (!in_place)
        free(out.data);
    close_pools(input, count);
    bty_context_destroy(context);
}

const command sort_command = {
    "sort", "put values in order", INPUT_OPTIONS "--argsort --reverse ",
    "usage: bintally sort [FILE] [options]\n"
    "\n"
    "A stable sort of all the values, taken in C order. Missing values are the greatest.\n"
    "\n"
    "  --argsort         write each value's position, from 0, in its place\n"
    "  --reverse         greatest first; equal values still keep their order\n"
    "  -o OUT            write to a .txt, .npy or .raw file\n"
    "  --format F        txt, npy or raw, whatever the name\n" INPUT_HELP "\n"
    "examples:\n"
    "  cut -f3 requests.log | bintally sort --reverse | head\n"
    "  bintally sort ids.npy --argsort -o order.npy\n",
    run};
