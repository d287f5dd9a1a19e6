/* The CPU's kernel for selections. Narrower elements than these are counted by their bit
 * patterns. */
#ifndef BTY_SELECT_CPU_KERNELS_H
#define BTY_SELECT_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "select/job.h"

typedef struct bty_select_kernels {
    /* cells[i] = bty_pass_cell(pass, key i) */
    void (*find_cells)(const bty_selection_pass *pass, const void *elements, int count,
                       uint32_t *cells);
} bty_select_kernels;

BTY_DECLARE_KERNELS(bty_select_kernels, bty_select_kernels_4);
BTY_DECLARE_KERNELS(bty_select_kernels, bty_select_kernels_8);

#endif
