/* The commands whose results are spread over the ranks. */
#ifndef CLI_MPI_COMMANDS_H
#define CLI_MPI_COMMANDS_H

#include "commands/commands.h"
#include "commands/taps.h"

/* These take one file that can be divided. */
void sort_on_ranks(const sort_settings *given);
void filter_on_ranks(const filter_settings *given, bool convolves);

extern const command bench_on_ranks;

#endif
