/* Combines slots, masks and slices into cells. */
#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

void KERNEL(extend_cells)(uint32_t *restrict cells, const uint32_t *restrict slots, int count,
                          uint32_t bins, uint32_t missing) {
    for (int i = 0; i < count; i++)
        cells[i] = bty_extend_cell(cells[i], missing, slots[i], bins);
}

void KERNEL(place_cells)(uint32_t *restrict cells, const uint8_t *restrict mask, int count,
                         uint32_t cells_per_slice, uint32_t first, uint32_t step) {
    for (int i = 0; i < count; i++, first += step) {
        const uint32_t cell = cells[i];
        cells[i] = first + (mask && !mask[i] ? bty_masked_cell(cells_per_slice) : cell);
    }
}

void KERNEL(choose_categories)(uint32_t *restrict cells, bty_type type,
                               const void *restrict categories, int count, uint32_t category_cells,
                               uint32_t category_count) {
    for (int i = 0; bty_size_of(type) == 4 && i < count; i++)
        cells[i] = bty_cell_in_category(cells[i], ((const bty_bits32 *)categories)[i],
                                        category_cells, category_count);
    for (int i = 0; bty_size_of(type) == 8 && i < count; i++)
        cells[i] = bty_cell_in_category(cells[i], ((const bty_bits64 *)categories)[i],
                                        category_cells, category_count);
}
