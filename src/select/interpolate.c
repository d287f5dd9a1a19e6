/* The numbers here are those of base/sums.h, whose least digit lies 14 bits below the least double.
 * (b - a) * part is rounded down to that digit, and made odd if anything was lost. Rounding it to a
 * double after a is added then gives what rounding the exact value would. */
#include "select/interpolate.h"

#include "base/sums.h"

/* A numerator adds up to four digits to a product. */
enum { PRODUCT_DIGITS = BTY_DIGITS + 4 };

static bty_addend addend_of(bty_type type, uint64_t bits) {
    const uint64_t widened = bty_size_of(type) < 4 ? bty_widen(type, (uint32_t)bits) : bits;
    return bty_split_weight(bty_widened_type(type), widened);
}

static void add_multiple(int64_t *digits, bty_addend addend, bty_u128 times, int sign) {
    sign = addend.negative ? -sign : sign;
    for (digits += addend.digit; times > 0; times >>= 32, digits++) {
        for (int part = 0; part < BTY_PARTS; part++) {
            const uint64_t product = (uint64_t)addend.parts[part] * (uint32_t)times;
            digits[part] += sign * (int64_t)(uint32_t)product;
            digits[part + 1] += sign * (int64_t)(product >> 32);
        }
    }
}

/* Divides carried digits, rounding down. Notes any remainder, and returns false once they are 0. */
static bool divide(int64_t *digits, uint64_t divisor, bool *inexact) {
    uint64_t remainder = 0;
    bool any = false;
    for (int i = PRODUCT_DIGITS; i-- > 0;) {
        const bty_u128 dividend = (bty_u128)remainder << 32 | (uint64_t)digits[i];
        digits[i] = dividend ? (int64_t)(dividend / divisor) : 0;
        remainder = (uint64_t)dividend - (uint64_t)digits[i] * divisor;
        any |= digits[i] != 0;
    }
    *inexact |= remainder != 0;
    return any;
}

static void divide_by_power(int64_t *digits, uint64_t base, uint32_t exponent, bool *inexact) {
    for (bool any = true; any && exponent > 0;) {
        uint64_t divisor = 1;
        for (; exponent > 0 && divisor <= UINT64_MAX / base; exponent--)
            divisor *= base;
        any = divide(digits, divisor, inexact);
    }
}

uint64_t bty_interpolate(bty_type type, uint64_t a, uint64_t b, bty_proportion part) {
    const bty_addend low = addend_of(type, a);
    const bty_addend high = addend_of(type, b);
    int64_t row[1 + PRODUCT_DIGITS] = {low.non_finite | (part.numerator ? high.non_finite : 0)};
    int64_t *digits = row + 1;
    if (part.numerator > 0 && row[0] == 0) {
        bool inexact = false;
        add_multiple(digits, high, part.numerator, 1);
        add_multiple(digits, low, part.numerator, -1);
        bty_carry_digits(digits, PRODUCT_DIGITS);
        (void)divide(digits, part.denominator, &inexact);
        divide_by_power(digits, 2, part.scale.twos, &inexact);
        divide_by_power(digits, 5, part.scale.fives, &inexact);
        digits[0] |= inexact;
    }
    add_multiple(digits, low, 1, 1);
    return bty_row_to_f64(row, (bty_window){0, BTY_DIGITS}, 1);
}
