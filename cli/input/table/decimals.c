/* A cell is loaded so that its last character is the last of a vector. The characters before its
 * mark are taken from one place earlier, which closes the gap, and multiply-adds then turn the
 * digits into groups of eight.
 *
 * Those groups make an integer, which is held exactly as the sum of two doubles. Its quotient by a
 * power of ten is a first guess and a small correction. The sum of the two is correctly rounded
 * unless the correction's own error could change it, and that is tested by making it a little
 * larger and a little smaller. */
#include "input/table/decimals.h"

#ifndef __x86_64__
bool can_read_decimals(void) {
    return false;
}

int64_t read_decimals(const column_step *column, const char *origin, int64_t first, int64_t end) {
    (void)column, (void)origin, (void)end;
    return first;
}
#else
#include <float.h>
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,lzcnt")))
#define INLINE static inline __attribute__((always_inline)) WITH_AVX2

/* Of this many digits, those before the last eight make a double exactly. */
enum { LANES = 4, WIDTH = 32, MAX_DIGITS = 23 };

bool can_read_decimals(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
}

INLINE __m256i load(const void *at) {
    return _mm256_loadu_si256(at);
}

/* All ones in the last `count` bytes. */
INLINE __m256i last_bytes(uint64_t count) {
    static const int64_t zeros_then_ones[] = {0, 0, 0, 0, -1, -1, -1, -1, -1};
    return load((const char *)zeros_then_ones + count);
}

typedef struct decimal {
    __m256i fours;  /* its digits, in groups */
    double divisor; /* has its sign */
} decimal;

/* Adds to `strays` if a character is no digit, and sets *unfit if their number is wrong. An integer
 * is left to the caller if it is long, as it may be no double, or is -0, which is 0. */
INLINE decimal load_decimal(span cell, char mark, __m256i *strays, bool *unfit) {
    static const double tens[2][WIDTH + 1] = {
        {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
         1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, [WIDTH] = 1},
        {-1e0,  -1e1,  -1e2,  -1e3,  -1e4,  -1e5,  -1e6,  -1e7,
         -1e8,  -1e9,  -1e10, -1e11, -1e12, -1e13, -1e14, -1e15,
         -1e16, -1e17, -1e18, -1e19, -1e20, -1e21, -1e22, [WIDTH] = -1}};
    const bool negative = *cell.begin == '-';
    const uint64_t length = span_length(cell) - negative;
    const __m256i text = load(cell.end - WIDTH);
    const uint64_t marks = (uint32_t)_mm256_movemask_epi8(
        _mm256_and_si256(_mm256_cmpeq_epi8(text, _mm256_set1_epi8(mark)), last_bytes(length)));
    const uint64_t decimals = _lzcnt_u32((uint32_t)marks);
    const uint64_t count = length - (marks != 0);
    *unfit |= count - 1 >= (marks ? MAX_DIGITS : DBL_DIG);
    *unfit |= (negative & !marks) && cell.begin[1] == '0';
    const __m256i closed =
        _mm256_blendv_epi8(load(cell.end - WIDTH - 1), text, last_bytes(decimals));
    const __m256i ones =
        _mm256_and_si256(_mm256_xor_si256(closed, _mm256_set1_epi8('0')), last_bytes(count));
    *strays = _mm256_or_si256(*strays, _mm256_subs_epu8(ones, _mm256_set1_epi8(9)));
    const __m256i twos = _mm256_maddubs_epi16(ones, _mm256_set1_epi16(1 << 8 | 10));
    return (decimal){_mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100)),
                     tens[negative][decimals]};
}

INLINE __m256 eights_of(decimal a, decimal b) {
    return _mm256_castsi256_ps(_mm256_madd_epi16(_mm256_packus_epi32(a.fours, b.fours),
                                                 _mm256_set1_epi32(1 << 16 | 10000)));
}

/* Returns false if a rounding is too close to call. Too many decimals have a divisor of 0, whose
 * NaN fails the same test. */
INLINE bool divide(const decimal all[LANES], __m256d *quotients) {
    const __m256 front = eights_of(all[0], all[1]), back = eights_of(all[2], all[3]);
    const __m256i even =
        _mm256_castps_si256(_mm256_shuffle_ps(front, back, _MM_SHUFFLE(2, 0, 2, 0)));
    const __m256i odd =
        _mm256_castps_si256(_mm256_shuffle_ps(front, back, _MM_SHUFFLE(3, 1, 3, 1)));
    const __m256d scale = _mm256_set1_pd(1e8);
    const __m256d upper = _mm256_fmadd_pd(_mm256_cvtepi32_pd(_mm256_castsi256_si128(odd)), scale,
                                          _mm256_cvtepi32_pd(_mm256_extracti128_si256(even, 1)));
    const __m256d lower = _mm256_cvtepi32_pd(_mm256_extracti128_si256(odd, 1));
    const __m256d head = _mm256_fmadd_pd(upper, scale, lower);
    const __m256d tail = _mm256_add_pd(_mm256_fmsub_pd(upper, scale, head), lower);

    const __m256d sign = _mm256_set1_pd(-0.0);
    const __m256d divisors =
        _mm256_setr_pd(all[0].divisor, all[1].divisor, all[2].divisor, all[3].divisor);
    const __m256d tens = _mm256_andnot_pd(sign, divisors);
    const __m256d inverses = _mm256_div_pd(_mm256_set1_pd(1), tens);
    const __m256d guess = _mm256_mul_pd(head, inverses);
    const __m256d correction =
        _mm256_mul_pd(_mm256_add_pd(_mm256_fnmadd_pd(guess, tens, head), tail), inverses);
    const __m256d more = _mm256_fmadd_pd(correction, _mm256_set1_pd(1 + 0x1p-40), guess);
    const __m256d less = _mm256_fmadd_pd(correction, _mm256_set1_pd(1 - 0x1p-40), guess);
    *quotients = _mm256_or_pd(more, _mm256_and_pd(sign, divisors));
    return _mm256_movemask_pd(_mm256_cmp_pd(more, less, _CMP_NEQ_UQ)) == 0;
}

WITH_AVX2 int64_t read_decimals(const column_step *column, const char *origin, int64_t first,
                                int64_t end) {
    table_value *values = column->values;
    const char mark = column->mark;
    int64_t row = first;
    for (; end - row >= LANES; row += LANES) {
        decimal all[LANES];
        __m256i strays = _mm256_setzero_si256();
        bool unfit = false;
#pragma GCC unroll 4
        for (int lane = 0; lane < LANES; lane++)
            all[lane] =
                load_decimal(noted_cell(origin, values[row + lane].integer), mark, &strays, &unfit);
        __m256d quotients;
        if (!divide(all, &quotients) || unfit || !_mm256_testz_si256(strays, strays))
            break;
        _mm256_storeu_pd(&values[row].real, quotients);
    }
    memset(column->kinds + first, REAL, (size_t)(row - first));
    return row;
}
#endif
