#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

const bty_histogram_kernels KERNEL(histogram_kernels) = {
    .classes = {&KERNEL(i32), &KERNEL(i64), &KERNEL(f32), &KERNEL(f64)},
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
};
