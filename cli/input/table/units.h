/* The units and currencies that people write beside numbers. */
#ifndef CLI_INPUT_TABLE_UNITS_H
#define CLI_INPUT_TABLE_UNITS_H

#include "input/table/cells.h"

enum { MAX_UNIT_BYTES = 16, CURRENCIES = 1 };

/* A bit for each kind of quantity that the unit can measure: `m` is both minutes and metres.
 * Returns 0 for a word that is not a known unit. */
unsigned quantities_of(span unit);

#endif
