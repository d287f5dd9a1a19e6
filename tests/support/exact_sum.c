#include "exact_sum.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_EXPONENT = -1200, BYTES = 300 };

static double round_digits(int64_t *digits) {
    bool negative = false;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i + 1 < BYTES; i++) {
            const int64_t low = (digits[i] % 256 + 256) % 256;
            digits[i + 1] += (digits[i] - low) / 256;
            digits[i] = low;
        }
        if (digits[BYTES - 1] >= 0)
            break;
        negative = true;
        for (int i = 0; i < BYTES; i++)
            digits[i] = -digits[i];
    }
    char text[2 * BYTES + 16] = "0x";
    char *next = text + 2;
    for (int i = BYTES - 1; i >= 0; i--) {
        *next++ = "0123456789abcdef"[digits[i] / 16];
        *next++ = "0123456789abcdef"[digits[i] % 16];
    }
    (void)snprintf(next, 14, "p%d", LEAST_EXPONENT);
    return negative ? -strtod(text, NULL) : strtod(text, NULL);
}

double exact_sum(const long double *values, size_t count) {
    int64_t digits[BYTES] = {0};
    double non_finite = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) {
            non_finite += (double)values[i];
            continue;
        }
        int exponent = 0;
        const uint64_t mantissa = (uint64_t)ldexpl(frexpl(fabsl(values[i]), &exponent), 64);
        const int position = exponent - 64 - LEAST_EXPONENT;
        for (int byte = 0; byte < 8; byte++) {
            const int64_t amount = (int64_t)(mantissa >> 8 * byte & 0xff) << position % 8;
            digits[position / 8 + byte] += values[i] < 0 ? -amount : amount;
        }
    }
    return non_finite != 0 || count == 0 ? non_finite : round_digits(digits);
}

double exact_square(long double value) {
    const double rounded = (double)value;
    if (rounded == value || isnan(value))
        return rounded * rounded;
    __extension__ const unsigned __int128 magnitude = (uint64_t)fabsl(value);
    return (double)(magnitude * magnitude);
}
