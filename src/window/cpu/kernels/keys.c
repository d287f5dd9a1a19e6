/* Turns the elements of an image into signed keys, and back. -0 is less than +0, so equal keys have
 * equal bits. All NaNs get the key of the usual quiet one, which is greater than infinity's. */
#include "base/rounding.h"
#include "sort/cpu/kernels/key_vectors.h"
#include "window/cpu/kernels.h"

/* This is its own inverse. */
BTY_INLINE element flipped(bty_type type, element bits) {
    return signed_key(bits, bty_is_float(type) || bty_is_signed(type) ? 0 : TOP_BIT,
                      bty_is_float(type) ? (element)~TOP_BIT : 0);
}

BTY_INLINE element key_of(bty_type type, element bits) {
    if (bty_is_float(type) && (signed_element)(bits & (element)~TOP_BIT) >
                                  (signed_element)(element)bty_infinity_bits(type))
        return (element)bty_nan_bits(type);
    return flipped(type, type == BTY_BOOL && bits ? 1 : bits);
}

BTY_INLINE void move_one(bool loads, bty_type type, element *own, element *key) {
    if (loads)
        *key = key_of(type, *own);
    else
        *own = flipped(type, *key);
}

BTY_INLINE void move_run(bool loads, bty_type type, element *restrict own, element *restrict keys,
                         int64_t count) {
    for (int64_t i = 0; i < count; i++)
        move_one(loads, type, own + i, keys + i);
}

/* The last vector overlaps the one before it, so that no element is moved alone. */
BTY_INLINE void move_row(bool loads, bty_type type, element *own, element *keys, int64_t count) {
    if (count < LANES) {
        move_run(loads, type, own, keys, count);
        return;
    }
    for (int64_t done = 0; done < count - LANES; done += LANES)
        move_run(loads, type, own + done, keys + done, LANES);
    move_run(loads, type, own + count - LANES, keys + count - LANES, LANES);
}

BTY_INLINE void move_block(bool loads, bty_type type, bty_key_block block) {
    element *const keys = (element *)block.keys;
    if ((block.channels == 1 || block.channel_stride == BTY_KEY_BYTES) &&
        block.column_stride == block.channels * BTY_KEY_BYTES &&
        block.column_pitch == block.channels) {
        for (int64_t row = 0; row < block.rows; row++) {
            char *own = block.elements + row * block.row_stride;
            move_row(loads, type, (element *)own, keys + row * block.row_pitch,
                     block.columns * block.channels);
        }
        return;
    }
    for (int64_t row = 0; row < block.rows; row++) {
        for (int64_t channel = 0; channel < block.channels; channel++) {
            char *own = block.elements + row * block.row_stride + channel * block.channel_stride;
            element *first = keys + row * block.row_pitch + channel;
            for (int64_t column = 0; column < block.columns; column++)
                move_one(loads, type, (element *)(own + column * block.column_stride),
                         first + column * block.column_pitch);
        }
    }
}

static void load_keys(bty_type type, const bty_key_block *block) {
    WITH_TYPE(type, move_block(true, TYPE, *block));
}

static void store_keys(bty_type type, const bty_key_block *block) {
    WITH_TYPE(type, move_block(false, TYPE, *block));
}

static bool holds(const void *keys, int64_t count, uint64_t key) {
    element found = 0;
    for (int64_t i = 0; i < count; i++)
        found |= ((const element *)keys)[i] == (element)key;
    return found;
}

const bty_window_key_kernels SIZED_KERNEL(window_key_kernels) = {load_keys, store_keys, holds};
