#include "array/cpu/matrix.h"

#include "device/cpu/kernel.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static bty_matrix transposed(bty_matrix matrix) {
    return (bty_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

BTY_INLINE char *element_at(bty_matrix matrix, int64_t row, int64_t column) {
    return matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

#ifdef __SSE2__
BTY_INLINE void interleave(int size, __m128i a, __m128i b, __m128i *first, __m128i *second) {
    switch (size) {
    case 1: *first = _mm_unpacklo_epi8(a, b), *second = _mm_unpackhi_epi8(a, b); break;
    case 2: *first = _mm_unpacklo_epi16(a, b), *second = _mm_unpackhi_epi16(a, b); break;
    case 4: *first = _mm_unpacklo_epi32(a, b), *second = _mm_unpackhi_epi32(a, b); break;
    default: *first = _mm_unpacklo_epi64(a, b), *second = _mm_unpackhi_epi64(a, b); break;
    }
}

/* Transposes a square whose sides are 16 bytes. Interleaving its upper rows with its lower ones
 * rotates the bits of each element's position by one, and half a turn swaps row and column. */
BTY_INLINE void transpose_square(int size, const char *from, int64_t from_stride, char *to,
                                 int64_t to_stride) {
    const int side = 16 / size;
    __m128i rows[16], next[16];
    UNROLLED for (int i = 0; i < side; i++) rows[i] =
        _mm_loadu_si128((const __m128i *)(from + i * from_stride));
    UNROLLED for (int turned = 1; turned < side; turned *= 2) {
        UNROLLED for (int i = 0; i < side; i += 2)
            interleave(size, rows[i / 2], rows[(i + side) / 2], &next[i], &next[i + 1]);
        UNROLLED for (int i = 0; i < side; i++) rows[i] = next[i];
    }
    UNROLLED for (int i = 0; i < side; i++)
        _mm_storeu_si128((__m128i *)(to + i * to_stride), rows[i]);
}
#endif

BTY_INLINE void copy_as(int size, int64_t rows, int64_t columns, bty_matrix from, bty_matrix to) {
#ifdef __SSE2__
    /* The last squares overlap the ones before them. */
    const int side = 16 / size;
    if (from.column_stride == size && to.row_stride == size && bty_min(rows, columns) >= side) {
        for (int64_t row = 0; row < rows; row += side) {
            const int64_t top = bty_min(row, rows - side);
            for (int64_t column = 0; column < columns; column += side) {
                const int64_t left = bty_min(column, columns - side);
                transpose_square(size, element_at(from, top, left), from.row_stride,
                                 element_at(to, top, left), to.column_stride);
            }
        }
        return;
    }
#endif
    if (columns < bty_min(rows, 16)) {
        for (int64_t first = 0; first < rows; first += 256)
            for (int64_t column = 0; column < columns; column++)
#pragma GCC unroll 4
                for (int64_t row = first; row < bty_min(first + 256, rows); row++)
                    memcpy(element_at(to, row, column), element_at(from, row, column),
                           (size_t)size);
        return;
    }
    for (int64_t row = 0; row < rows; row++)
#pragma GCC unroll 4
        for (int64_t column = 0; column < columns; column++)
            memcpy(element_at(to, row, column), element_at(from, row, column), (size_t)size);
}

void bty_copy_matrix(int size, int64_t rows, int64_t columns, bty_matrix from, bty_matrix to) {
    if (from.row_stride == size && from.column_stride != size && rows > 1) {
        bty_copy_matrix(size, columns, rows, transposed(from), transposed(to));
    } else if (from.column_stride == size && to.column_stride == size && columns * size >= 32) {
        for (int64_t row = 0; row < rows; row++)
            memcpy(element_at(to, row, 0), element_at(from, row, 0), (size_t)(columns * size));
    } else {
        switch (size) {
        case 1: copy_as(1, rows, columns, from, to); break;
        case 2: copy_as(2, rows, columns, from, to); break;
        case 4: copy_as(4, rows, columns, from, to); break;
        default: copy_as(8, rows, columns, from, to); break;
        }
    }
}
