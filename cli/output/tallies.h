/* Writes distinct values with their counts. */
#ifndef CLI_OUTPUT_TALLIES_H
#define CLI_OUTPUT_TALLIES_H

#include "pipeline/distinct.h"

void write_tallies_table(FILE *stream, const value_sets *from, tally_list tallies, char separator);
/* As records. The tallies are of one set. */
void write_tallies_npy(FILE *stream, const value_sets *from, tally_list tallies);
void plot_tallies(FILE *stream, const value_sets *from, tally_list tallies);

#endif
