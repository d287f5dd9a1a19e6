/* Sorts short lines side by side, a lane each. */
#include "base/rounding.h"
#include "sort/cpu/kernels.h"
#include "sort/cpu/kernels/lane_network.h"

/* Whether any float is -0, or a NaN other than the usual one. Those share their keys with others.
 */
BTY_INLINE bool has_twins(bty_type type, const element *block, int64_t count) {
    const signed_element infinity = (signed_element)bty_infinity_bits(type);
    const element nan = (element)bty_nan_bits(type);
    element found = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool is_nan = (signed_element)(block[i] & ~TOP_BIT) > infinity;
        found |= (block[i] == TOP_BIT) | (is_nan & (block[i] != nan)) ? (element)1 : (element)0;
    }
    return found;
}

static bool sort_lanes(const bty_order *order, void *memory, int64_t length, void *scratch) {
    element *restrict block = memory, *restrict keys = scratch;
    const int64_t count = length * LANES;
    const element flip = order->sign || bty_is_signed(order->type) ? 0 : TOP_BIT;
    const element negate = order->sign ? (element)~TOP_BIT : 0;
    const element reverse = order->flip & 1 ? (element)-1 : 0;
    if (order->sign && has_twins(order->type, block, count))
        return false;
    for (int64_t i = 0; order->type == BTY_BOOL && i < count; i++)
        block[i] = block[i] != 0;
    for (int64_t i = 0; i < count; i++)
        keys[i] = signed_key(block[i], flip, negate) ^ reverse;
    run_network(false, (sorted_rows){(key_vector *)keys, NULL}, length);
    for (int64_t i = 0; i < count; i++)
        block[i] = signed_key(keys[i] ^ reverse, flip, negate);
    return true;
}

/* The rows have their top bits flipped meanwhile, so that bytes can number 256 of them. */
static void order_lanes(const bty_order *given, const void *memory, int64_t length, void *found,
                        void *spare) {
    const bty_order order = *given;
    const element *block = memory;
    element *restrict keys = spare, *restrict rows = found;
    for (int64_t i = 0; i < length * LANES; i++)
        keys[i] =
            (element)(BTY_KEY_BYTES == 8 ? bty_key64(order.plain, &order, block[i])
                                         : bty_key32(order.plain, &order, (uint32_t)block[i])) ^
            TOP_BIT;
    for (int64_t row = 0; row < length; row++)
        for (int lane = 0; lane < LANES; lane++)
            rows[row * LANES + lane] = (element)row ^ TOP_BIT;
    run_network(true, (sorted_rows){(key_vector *)keys, (key_vector *)rows}, length);
    for (int64_t i = 0; i < length * LANES; i++)
        rows[i] ^= TOP_BIT;
}

BTY_INLINE void permute_as(int size, const element *rows, int64_t length, const char *from,
                           char *restrict to) {
    for (int64_t i = 0; !from && i < length * LANES; i++)
        bty_store_bits(to + i * size, size, rows[i]);
    for (int64_t first = 0; from && first < length * LANES; first += LANES)
#pragma GCC unroll 8
        for (int64_t lane = 0; lane < LANES; lane++)
            bty_store_bits(
                to + (first + lane) * size, size,
                bty_load_bits(from + ((int64_t)rows[first + lane] * LANES + lane) * size, size));
}

static void permute_lanes(const void *rows, int64_t length, int size, const void *from, void *to) {
    switch (size) {
    case 1: permute_as(1, rows, length, from, to); break;
    case 2: permute_as(2, rows, length, from, to); break;
    case 4: permute_as(4, rows, length, from, to); break;
    default: permute_as(8, rows, length, from, to); break;
    }
}

const bty_line_sort_kernels SIZED_KERNEL(line_sort_kernels) = {
    BTY_KEY_BYTES == 2 ? 2 * BTY_MAX_SORTED_IN_LANES : BTY_MAX_SORTED_IN_LANES,
    BTY_KEY_BYTES == 1 ? 256 : BTY_MAX_RANKED_IN_LANES, sort_lanes, order_lanes, permute_lanes};
