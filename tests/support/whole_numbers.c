#include "whole_numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BASE = 1 << 16 };

static void include(whole *number, int first, int end) {
    if (number->first == number->end)
        number->first = number->end = first;
    while (number->first > first)
        number->digits[--number->first] = 0;
    while (number->end < end)
        number->digits[number->end++] = 0;
}

void set_whole(whole *number, long double value) {
    number->first = number->end = 0;
    int exponent = 0;
    (void)frexpl(value, &exponent);
    int digit = (exponent + 16 * WHOLE_UNIT) / 16;
    for (long double rest = ldexpl(value, -16 * (digit - WHOLE_UNIT)); rest != 0; digit--) {
        include(number, digit, digit + 1);
        number->digits[digit] = (int64_t)rest;
        rest = (rest - (long double)number->digits[digit]) * BASE;
    }
}

/* Every digit ends up less than the base in magnitude, so the leading one has the number's sign. */
static void carry(whole *number) {
    for (int i = number->first; i < number->end; i++) {
        if (number->digits[i] / BASE == 0)
            continue;
        include(number, i, i + 2);
        number->digits[i + 1] += number->digits[i] / BASE;
        number->digits[i] %= BASE;
    }
}

void add_product(whole *sum, const whole *a, const whole *b, int64_t times) {
    if (a->first == a->end || b->first == b->end)
        return;
    include(sum, a->first + b->first - WHOLE_UNIT, a->end + b->end - WHOLE_UNIT);
    for (int i = a->first; i < a->end; i++)
        for (int j = b->first; a->digits[i] != 0 && j < b->end; j++)
            sum->digits[i + j - WHOLE_UNIT] += a->digits[i] * b->digits[j] * times;
    carry(sum);
}

int sign_of_whole(const whole *number) {
    for (int i = number->end; i-- > number->first;)
        if (number->digits[i] != 0)
            return number->digits[i] > 0 ? 1 : -1;
    return 0;
}

/* The sign of a / b, or of its root, less a bound. */
static int compare(const whole *a, const whole *b, bool root, long double bound) {
    static whole one, own, square, difference;
    if (root && bound < 0)
        return 1;
    set_whole(&one, 1);
    set_whole(&own, bound);
    set_whole(&square, 0);
    set_whole(&difference, 0);
    add_product(&square, &own, root ? &own : &one, 1);
    add_product(&difference, a, &one, 1);
    add_product(&difference, &square, b, -1);
    return sign_of_whole(&difference);
}

/* Infinity stands where the next double would be. */
static long double place_of(double value) {
    return isinf(value) ? copysignl(ldexpl(1, DBL_MAX_EXP), value) : value;
}

bool is_nearest(double got, const whole *a, const whole *b, bool root) {
    uint64_t bits = 0;
    memcpy(&bits, &got, sizeof bits);
    bool fits = !isnan(got);
    for (int side = -1; fits && side <= 1; side += 2) {
        const double neighbour = nextafter(got, side * (double)INFINITY);
        if (neighbour == got)
            continue;
        const int beyond = side * compare(a, b, root, (place_of(got) + place_of(neighbour)) / 2);
        fits = beyond < 0 || (beyond == 0 && bits % 2 == 0);
    }
    return fits;
}
