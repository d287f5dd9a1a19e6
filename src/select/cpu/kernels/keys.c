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

/* Each step of the search is taken by all the keys together, so vectors can gather their starts. */
BTY_INLINE void search_intervals(bool plain, bty_selection_pass pass, bty_interval_directory index,
                                 const void *elements, int count, uint32_t *restrict cells) {
    const sort_key *starts = index.starts, least = starts[0];
    sort_key keys[BTY_BATCH];
    int32_t found[BTY_BATCH];
    for (int i = 0; i < count; i++) {
        keys[i] = key_at(plain, pass.order, elements, i);
        const sort_key bucket = (sort_key)(keys[i] - least) >> index.shift;
        found[i] = index.first_intervals[(int32_t)(bucket < index.last_bucket ? bucket
                                                                              : index.last_bucket)];
    }
    for (int32_t step = index.first_step; step > 0; step /= 2)
        for (int i = 0; i < count; i++)
            found[i] += starts[found[i] + step] <= keys[i] ? step : 0;
    const sort_key reach = (sort_key)bty_pass_reach(&pass);
    const int32_t last = (int32_t)pass.intervals - 1;
    for (int i = 0; i < count; i++) {
        const int32_t interval = found[i] < last ? found[i] : last;
        const sort_key start = starts[interval], offset = keys[i] - start;
        const uint32_t cell =
            (uint32_t)interval << pass.digit_bits | (uint32_t)(offset >> pass.shift);
        cells[i] = ((keys[i] >= start) & (offset <= reach)) ? cell : bty_pass_cells(&pass);
    }
}

BTY_INLINE void find_as(bool plain, const bty_selection_pass *pass,
                        const bty_interval_directory *directory, const void *elements, int count,
                        uint32_t *cells) {
    for (int done = 0; done < count; done += BTY_BATCH) {
        const char *block = (const char *)elements + (int64_t)done * SIZE;
        prefetch_ahead(block, (size_t)BTY_BATCH * SIZE);
        const int batch = (int)bty_min(count - done, BTY_BATCH);
        if (directory->first_intervals)
            search_intervals(plain, *pass, *directory, block, batch, cells + done);
        else
            try_intervals(plain, pass, block, batch, cells + done);
    }
}

static void find_cells(const bty_selection_pass *pass, const bty_interval_directory *directory,
                       const void *elements, int count, uint32_t *cells) {
    if (pass->order.plain)
        find_as(true, pass, directory, elements, count, cells);
    else
        find_as(false, pass, directory, elements, count, cells);
}

const bty_select_kernels KERNEL(BTY_JOIN(select_kernels, BTY_KEY_BYTES)) = {find_cells};
