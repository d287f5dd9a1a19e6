/* The roots of unity of the CPU's transforms. filter/cpu/kernels.h describes the table. */
#include "filter/cpu/kernels.h"

#define PI 3.14159265358979323846264338327950288L

enum { DIGIT_BITS = 6, DIGITS = 5 };

typedef struct root {
    long double re, im;
} root;

/* A part's root is the product of those of its digits, which spares most sines. */
typedef struct digit_roots {
    root of[DIGITS][1 << DIGIT_BITS];
} digit_roots;

static root times(root a, root b) {
    return (root){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void find_digit_roots(int bits, digit_roots *roots) {
    for (int digit = 0; digit < DIGITS; digit++)
        roots->of[digit][0] = (root){1, 0};
    for (int bit = 0; bit < bits; bit++) {
        const long double angle = ldexpl(PI, -1 - bit);
        const root factor = {bit ? cosl(angle) : 0, -sinl(angle)};
        root *row = roots->of[bit / DIGIT_BITS];
        const int known = 1 << bit % DIGIT_BITS;
        for (int i = 0; i < known; i++)
            row[known + i] = times(row[i], factor);
    }
}

/* Writes root(part) to reals `at` and at + apart. */
static void put_root(const digit_roots *roots, int64_t part, bty_type type, void *table, int64_t at,
                     int64_t apart) {
    root value = roots->of[0][part % (1 << DIGIT_BITS)];
    for (int digit = 1; (part >>= DIGIT_BITS) > 0; digit++)
        value = times(value, roots->of[digit][part % (1 << DIGIT_BITS)]);
    if (type == BTY_F32) {
        ((float *)table)[at] = (float)value.re;
        ((float *)table)[at + apart] = (float)value.im;
    } else {
        ((double *)table)[at] = (double)value.re;
        ((double *)table)[at + apart] = (double)value.im;
    }
}

void bty_write_roots(const bty_filter_job *job, int lanes, void *roots) {
    const int64_t length = INT64_C(1) << job->fft_bits;
    digit_roots digits = {0};
    find_digit_roots(job->fft_bits, &digits);
    int64_t at = 0;
    for (int64_t group = 0; group < length / lanes / 4; group++) {
        for (int width = lanes; width > 1; width /= 4, at += 2 * lanes) {
            const int lanes_per_part = width > 4 ? width / 4 : 1;
            for (int lane = 0; lane < lanes; lane++)
                put_root(&digits, 2 * ((group * lanes + lane) / lanes_per_part), job->type, roots,
                         at + lane, lanes);
        }
    }
    for (int64_t part = 0; part < length / lanes / 2; part++)
        put_root(&digits, part, job->type, roots, length + 2 * part, 1);
}
