/* Tells from a table's first rows how the numbers of a column are written. */
#ifndef CLI_INPUT_TABLE_LAYOUT_STYLE_H
#define CLI_INPUT_TABLE_LAYOUT_STYLE_H

#include "input/table/layout/header.h"

/* Sets *unit_line to the line on which the unit, if there is one, is first seen. */
number_style style_of(const study *table, int column, int64_t *unit_line);

#endif
