/* The order of sorts and quantiles: an element's bits become an unsigned key of the same width.
 * Unlike those of reduce/job.h, these keys make all zeros equal, and all NaNs. */
#ifndef BTY_BASE_ORDER_H
#define BTY_BASE_ORDER_H

#include "base/types.h"

typedef struct bty_order {
    bty_type type;
    bool plain;    /* the key is bits ^ flip, as for all integers but bool */
    uint64_t flip; /* applied last; it also reverses the order */
    uint64_t sign; /* the sign bit of a float */
    uint64_t most; /* the magnitude that stands for all greater ones: true, or NaN */
} bty_order;

BTY_INLINE uint64_t bty_all_bits(int size) {
    return size < 8 ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
}

BTY_INLINE bty_order bty_order_for(bty_type type, bool descending) {
    const uint64_t all = bty_all_bits(bty_size_of(type));
    const uint64_t top = all - all / 2;
    const bty_order order = {type, !bty_is_float(type) && type != BTY_BOOL,
                             (bty_is_signed(type) ? top : 0) ^ (descending ? all : 0),
                             bty_is_float(type) ? top : 0,
                             bty_is_float(type) ? bty_infinity_bits(type) + 1 : 1};
    return order;
}

/* A negative float becomes sign - magnitude. Any other, and every NaN, becomes sign + magnitude.
 * There are two widths, so that narrow keys take narrow arithmetic. `plain` is the order's, passed
 * apart so that a caller can make it a constant. */
BTY_INLINE uint32_t bty_key32(bool plain, const bty_order *order, uint32_t bits) {
    const uint32_t sign = (uint32_t)order->sign;
    const uint32_t most = (uint32_t)order->most;
    const uint32_t magnitude = (bits & ~sign) < most ? bits & ~sign : most;
    const uint32_t key = bits - sign < most ? sign - magnitude : sign + magnitude;
    return (plain ? bits : sign ? key : magnitude) ^ (uint32_t)order->flip;
}

BTY_INLINE uint64_t bty_key64(bool plain, const bty_order *order, uint64_t bits) {
    const uint64_t magnitude =
        (bits & ~order->sign) < order->most ? bits & ~order->sign : order->most;
    const uint64_t key =
        bits - order->sign < order->most ? order->sign - magnitude : order->sign + magnitude;
    return (plain ? bits : key) ^ order->flip;
}

BTY_INLINE uint64_t bty_key_of(const bty_order *order, uint64_t bits) {
    return bty_size_of(order->type) == 8 ? bty_key64(order->plain, order, bits)
                                         : bty_key32(order->plain, order, (uint32_t)bits);
}

/* Of a float type. */
BTY_INLINE uint64_t bty_nan_key(const bty_order *order) {
    return (order->sign + order->most) ^ order->flip;
}

/* An element with this key: +0 of the zeros, and the usual quiet NaN. */
BTY_INLINE uint64_t bty_element_of(const bty_order *order, uint64_t key) {
    const uint64_t rising = key ^ order->flip;
    const uint64_t infinity = order->most - 1;
    if (order->sign == 0)
        return rising;
    if (key == bty_nan_key(order))
        return infinity | infinity >> 1;
    return rising >= order->sign ? rising - order->sign : order->sign | (order->sign - rising);
}

#endif
