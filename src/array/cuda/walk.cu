#include "array/cuda/walk.cuh"

namespace bty {

bool find_vector_rows(const bty_layout &layout, VectorRows &rows, bty_layout &vectors) {
    const bty_operand &operand = layout.operands[0];
    const int size = bty_size_of(operand.type);
    int last = layout.ndim - 1;
    if (layout.operand_count > 1 || operand.strides[last] != size)
        return false;
    bty_layout_select(&layout, 0, &vectors);
    int64_t length = layout.shape[last];
    rows.channels = Divisor::of(1);
    rows.channel_step = layout.slice_steps[last];
    if (rows.channel_step != 0) {
        if (layout.slice_steps[last - 1] != 0 || operand.strides[last - 1] != length * size)
            return false;
        rows.channels = Divisor::of(length);
        length *= layout.shape[last - 1];
        // The pixels and their channels become the columns. In two dimensions, that leaves one row.
        if (layout.ndim > 2)
            last = --vectors.ndim - 1;
        else
            vectors.shape[0] = 1;
        vectors.slice_steps[last] = 0;
    }
    if (length * size < MIN_VECTOR_ROW_BYTES)
        return false;

    bool rows_start_alike = true;
    for (int dim = 0; dim < last; dim++)
        rows_start_alike &= vectors.shape[dim] == 1 || operand.strides[dim] % 16 == 0;
    const int64_t lead_in = rows_start_alike ? int64_t(uintptr_t(operand.data) % 16) : 16 - size;
    vectors.shape[last] = bty_divide_up(lead_in + length * size, 16);
    rows.operand = operand;
    rows.length = int32_t(length);
    return true;
}

} // namespace bty
