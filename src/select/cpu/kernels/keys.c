#include "sort/cpu/kernels/keys.h"

#include "select/cpu/kernels.h"

enum { INTERVALS_AT_ONCE = 4 };

/* Tries a few intervals on each key while it is in a register. */
BTY_INLINE void try_some(bool plain, int intervals, const bty_selection_pass *pass, uint32_t first,
                         const void *elements, int count, uint32_t *restrict cells) {
    const bty_order order = pass->order;
    const uint32_t shift = pass->shift;
    sort_key starts[INTERVALS_AT_ONCE];
    sort_key reaches[INTERVALS_AT_ONCE];
    uint32_t first_cells[INTERVALS_AT_ONCE];
    for (int k = 0; k < intervals; k++) {
        const uint32_t interval = (uint32_t)bty_min(first + (uint32_t)k, pass->intervals - 1);
        const sort_key reach = (sort_key)bty_pass_reach(pass);
        starts[k] = (sort_key)pass->starts[interval];
        /* Short of wrapping round to the keys below the start. */
        reaches[k] = reach < (sort_key)~starts[k] ? reach : (sort_key)~starts[k];
        first_cells[k] = interval << pass->digit_bits;
    }
    for (int i = 0; i < count; i++) {
        const sort_key key = key_at(plain, order, elements, i);
        sort_key offset = 0;
        sort_key cell = cells[i];
        for (int k = 0; k < intervals; k++) {
            const bool inside = (sort_key)(key - starts[k]) <= reaches[k];
            offset = inside ? key - starts[k] : offset;
            cell = inside ? first_cells[k] : cell;
        }
        cells[i] = (uint32_t)(cell + (offset >> shift));
    }
}

BTY_INLINE void try_intervals(bool plain, const bty_selection_pass *pass, const void *elements,
                              int count, uint32_t *restrict cells) {
    const uint32_t none = bty_pass_cells(pass);
    for (int i = 0; i < count; i++)
        cells[i] = none;
    for (uint32_t first = 0; first < pass->intervals; first += INTERVALS_AT_ONCE) {
        if (pass->intervals - first <= 2)
            try_some(plain, 2, pass, first, elements, count, cells);
        else
            try_some(plain, INTERVALS_AT_ONCE, pass, first, elements, count, cells);
    }
}

static void find_cells(const bty_selection_pass *pass, const void *elements, int count,
                       uint32_t *cells) {
    const bool few = pass->intervals <= BTY_MAX_TRIED_INTERVALS;
    for (int done = 0; few && done < count; done += BTY_BATCH) {
        const char *block = (const char *)elements + (int64_t)done * SIZE;
        prefetch_ahead(block, (size_t)BTY_BATCH * SIZE);
        const int batch = (int)bty_min(count - done, BTY_BATCH);
        if (pass->order.plain)
            try_intervals(true, pass, block, batch, cells + done);
        else
            try_intervals(false, pass, block, batch, cells + done);
    }
    for (int i = 0; !few && i < count; i++)
        cells[i] = bty_pass_cell(pass, key_at(pass->order.plain, pass->order, elements, i));
}

const bty_select_kernels KERNEL(BTY_JOIN(select_kernels, BTY_KEY_BYTES)) = {find_cells};
