#include "device/cpu/kernel.h"

#define TEXT_OF_TOKEN(token) #token
#define TEXT_OF(macro) TEXT_OF_TOKEN(macro)

const bty_kernels KERNEL(kernels) = {
    .name = TEXT_OF(BTY_ISA_NAME),
    .classes = {&KERNEL(i32), &KERNEL(i64), &KERNEL(f32), &KERNEL(f64)},
    .keys = {[1] = &BTY_JOIN(KERNEL(keys), 1),
             [2] = &BTY_JOIN(KERNEL(keys), 2),
             [4] = &BTY_JOIN(KERNEL(keys), 4),
             [8] = &BTY_JOIN(KERNEL(keys), 8)},
    .filters = {&BTY_JOIN(KERNEL(filters), 4), &BTY_JOIN(KERNEL(filters), 8)},
    .gather = KERNEL(gather),
    .widen = KERNEL(widen),
    .count_bytes = KERNEL(count_bytes),
    .count_u16 = KERNEL(count_u16),
    .count_cells = KERNEL(count_cells),
#ifndef __AVX512F__
    .count_channel = KERNEL(count_channel),
#endif
    .extend_cells = KERNEL(extend_cells),
    .place_cells = KERNEL(place_cells),
    .add_weights = KERNEL(add_weights),
    .weights_to_f64 = KERNEL(weights_to_f64),
    .add_to_lanes = KERNEL(add_to_lanes),
    .find_margins = KERNEL(find_margins),
    .sort_words = KERNEL(sort_words),
#ifdef __AVX2__
    .partition = KERNEL(partition),
#endif
    .expand = KERNEL(expand),
    .add_up = KERNEL(add_up),
    .scan = KERNEL(scan),
    .look_up = KERNEL(look_up),
};
