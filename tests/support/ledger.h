/* A context whose allocators keep count, and run out when told to. */
#ifndef TESTS_LEDGER_H
#define TESTS_LEDGER_H

#include "harness.h"

typedef struct ledger {
    int64_t until_failure; /* allocations; negative for never */
    size_t live, peak;
} ledger;

/* A fixture for the same target. One may be open at a time. */
fixture open_with_ledger(const fixture *f, ledger *books);
/* Checks that all memory has come back. */
void close_with_ledger(fixture *own, const ledger *books);

#endif
