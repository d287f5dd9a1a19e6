#include "mpi/commands.h"
#include "mpi/slices.h"
#include "mpi/world.h"

#include <stdlib.h>

void sort_on_ranks(const sort_settings *given) {
    const array_form *form = choose_array_form(&given->output, given->input.raw.type, false);
    FILE *stream = open_output(&given->output);
    value_set input;
    const bty_array keys = read_slice(&given->input, false, &input);
    int64_t total = length_of(&keys);
    sum_over_ranks(&total, 1);
    bty_array out;
    check_world(
        bty_mpi_allocate(world, given->argsort ? BTY_I64 : keys.type, BTY_HOST, total, &out));
    const bty_sort_options how = {sizeof how, .descending = given->reverse};
    check_world((given->argsort ? bty_mpi_argsort : bty_mpi_sort)(world, &keys, &how, &out));
    write_slices(&given->output, stream, form, &out, NULL);
    bty_mpi_release(world, &out);
    close_slice(&input);
}

/* Only the first rank reads the taps, which may come from a pipe. */
static bty_filter *shared_filter(const filter_settings *given, const reader *signal,
                                 int64_t *count) {
    bty_filter *filter = NULL;
    if (is_first_rank()) {
        const filter_bank bank = taps_option(world_context, given);
        check_filters_suit(&bank, signal);
        filter = *bank.filters;
        *count = bank.taps;
        free(bank.filters);
    }
    sum_over_ranks(count, 1);
    const bty_array taps =
        bty_vector(allocate((size_t)*count, sizeof(double)), BTY_F64, BTY_HOST, *count);
    if (filter) {
        bty_filter_info info = BTY_INIT(info);
        check(world_context, bty_filter_describe(world_context, filter, &info));
        memcpy(taps.data, info.taps, (size_t)*count * sizeof(double));
    }
    check_world(bty_mpi_broadcast(world, &taps, 0));
    if (!filter)
        check(world_context, bty_filter_create(world_context, &taps, &filter));
    free(taps.data);
    return filter;
}

void filter_on_ranks(const filter_settings *given, bool convolves) {
    const array_form *form = choose_array_form(&given->output, given->input.raw.type, true);
    FILE *stream = open_output(&given->output);
    value_set input;
    const bty_array signal = read_slice(&given->input, true, &input);
    int64_t taps = 0;
    bty_filter *filter = shared_filter(given, &input.first, &taps);
    bty_filter_options how = filter_options(given, &input.first, taps, convolves);
    how.dim = axis_option(given, signal.ndim);
    const bty_type type = filtered_type(signal.type);
    const bty_array out = bty_dense(allocate((size_t)length_of(&signal), bty_type_size(type)), type,
                                    BTY_HOST, signal.ndim, signal.shape);
    /* Along any other dimension, each rank has its lines whole. */
    if (how.dim == 0)
        check_world(
            (convolves ? bty_mpi_convolve : bty_mpi_correlate)(world, &signal, filter, &how, &out));
    else
        check(world_context, (convolves ? bty_convolve : bty_correlate)(world_context, &signal,
                                                                        filter, &how, &out));
    write_slices(&given->output, stream, form, &out, &input.first);
    free(out.data);
    close_slice(&input);
    bty_filter_destroy(world_context, filter);
}
