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
    .choose_categories = KERNEL(choose_categories),
    .round_factors = KERNEL(round_factors),
    .are_ordinary = KERNEL(are_ordinary),
    .find_pieces = KERNEL(find_pieces),
    .add_doubles = KERNEL(add_doubles),
    .add_extremes = KERNEL(add_extremes),
    .add_moments = KERNEL(add_moments),
    .add_variations = KERNEL(add_variations),
    .round_rows = KERNEL(round_rows),
    .add_to_lanes = KERNEL(add_to_lanes),
};
