#include "histogram/accumulators/accumulator.h"

/* The exported state has them in this order, so new ones go last. */
static const bty_accumulator *const table[] = {&bty_count_accumulator, &bty_sum_accumulator,
                                               &bty_square_accumulator};

_Static_assert(BTY_COUNT_OF(table) <= BTY_MAX_ACCUMULATORS, "a cell has room for all of them");

bty_accumulators bty_accumulators_for(const bty_histogram_options *options) {
    bty_accumulators chosen = {0};
    for (size_t i = 0; i < BTY_COUNT_OF(table); i++)
        if (table[i]->is_wanted(options))
            chosen.list[chosen.count++] = table[i];
    return chosen;
}
