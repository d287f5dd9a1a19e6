#include "histogram/accumulators/accumulator.h"

/* The exported state has them in this order, so new ones go last. */
static const bty_accumulator *const table[] = {&bty_count_accumulator, &bty_sum_accumulator,
                                               &bty_square_accumulator};

_Static_assert(BTY_COUNT_OF(table) <= BTY_MAX_ACCUMULATORS, "a cell has room for all of them");

bty_accumulators bty_accumulators_for(const bty_histogram_options *options) {
    bty_accumulators all = {.count = 1, .fused = 1, .chosen = 1, .list = {table[0]}};
    for (size_t i = 1; i < BTY_COUNT_OF(table); i++) {
        if (bty_load_bits((const char *)options + table[i]->option, 4) == 0)
            continue;
        all.list[all.count++] = table[i];
        all.fused += table[i]->term != BTY_NO_TERM;
        all.chosen |= 1U << i;
    }
    return all;
}

bool bty_ask_for_accumulators(uint32_t chosen, bty_histogram_options *options) {
    for (size_t i = 1; i < BTY_COUNT_OF(table); i++)
        if (chosen >> i & 1)
            bty_store_bits((char *)options + table[i]->option, 4, 1);
    return chosen >> BTY_COUNT_OF(table) == 0;
}

const bty_accumulator *bty_accumulator_giving(bty_quantity quantity) {
    for (size_t i = 0; (unsigned)quantity < BTY_MAX_QUANTITIES && i < BTY_COUNT_OF(table); i++)
        if (table[i]->quantities[quantity])
            return table[i];
    return NULL;
}
