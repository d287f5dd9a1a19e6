/* Writes distinct values with their counts. */
#ifndef CLI_OUTPUT_TALLIES_H
#define CLI_OUTPUT_TALLIES_H

#include "pipeline/counts/tally.h"

void write_tallies_table(FILE *stream, const tally_list *tallies, char separator, int threads);
/* As records. The tallies are of numbers, and of one set. */
void write_tallies_npy(FILE *stream, const tally_list *tallies, int threads);
void plot_tallies(FILE *stream, const tally_list *tallies);

#endif
