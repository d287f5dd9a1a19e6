/* What a back end is asked for quantiles: one pass of a selection. */
#ifndef BTY_SELECT_JOB_H
#define BTY_SELECT_JOB_H

#include "array/layout.h"
#include "base/order.h"
#include "device/backend.h"

BTY_BEGIN_C

/* Where the CPU copies the elements that a pass counts, in any order. */
typedef struct bty_candidates {
    char *elements;
    int64_t room, count; /* the count goes on past the room */
} bty_candidates;

/* A pass of a selection. From each start runs an interval of 2^digit_bits cells, each of 2^shift
 * keys. The starts rise, and a key belongs to the last interval that it reaches, if to any. */
typedef struct bty_selection_pass {
    bty_order order;
    const uint64_t *starts;
    uint32_t intervals, digit_bits, shift;
    bty_candidates *candidates; /* or null */
} bty_selection_pass;

/* More cells than this are slow on a GPU: they do not fit 48 KiB of shared memory. */
enum { BTY_PASS_CELLS = 12000 };

BTY_INLINE uint32_t bty_pass_cells(const bty_selection_pass *pass) {
    return pass->intervals << pass->digit_bits;
}

/* From an interval's first key to its last. */
BTY_INLINE uint64_t bty_pass_reach(const bty_selection_pass *pass) {
    const uint32_t bits = pass->digit_bits + pass->shift;
    return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

/* A key in no interval gets the cell after the last. */
BTY_INLINE uint32_t bty_pass_cell(const bty_selection_pass *pass, uint64_t key) {
    const int64_t reached = bty_count_up_to(pass->starts, pass->intervals, key);
    const uint64_t digit = (key - pass->starts[reached > 0 ? reached - 1 : 0]) >> pass->shift;
    const bool inside = reached > 0 && digit >> pass->digit_bits == 0;
    return inside ? (uint32_t)(reached - 1) << pass->digit_bits | (uint32_t)digit
                  : bty_pass_cells(pass);
}

typedef struct bty_select_backend {
    /* Adds to `counts`, which like the pass's starts are in host memory. */
    bty_status (*count_pass)(bty_context *context, const bty_layout *layout,
                             const bty_selection_pass *pass, uint64_t *counts);
} bty_select_backend;

BTY_DECLARE_BACKENDS(select);

BTY_END_C

#endif
