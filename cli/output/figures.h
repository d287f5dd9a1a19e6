/* The table of `stats`. */
#ifndef CLI_OUTPUT_FIGURES_H
#define CLI_OUTPUT_FIGURES_H

#include "output/cells.h"
#include "pipeline/statistics/figures.h"

typedef struct figure_table {
    const statistics_settings *asked;
    series_naming naming;
    char separator;
} figure_table;

void write_figure_header(FILE *stream, const figure_table *table);
/* If any values are present, their figures are those of series `index` of `found`. */
void write_figure_row(FILE *stream, const figure_table *table, series which, uint64_t present,
                      uint64_t missing, const figures *found, int64_t index);

#endif
