#include "device/cpu/kernel.h"
#include "sort/cpu/kernels.h"

const bty_sort_kernels KERNEL(sort_kernels) = {
    .keys = {[1] = &KERNEL(keys_1),
             [2] = &KERNEL(keys_2),
             [4] = &KERNEL(keys_4),
             [8] = &KERNEL(keys_8)},
    .sort_words = KERNEL(sort_words),
#ifdef __AVX2__
    .partition = KERNEL(partition),
    .deal = KERNEL(deal),
#endif
    .expand = KERNEL(expand),
};
