/* Copies a matrix of elements from one pair of strides to another. */
#ifndef BTY_ARRAY_CPU_MATRIX_H
#define BTY_ARRAY_CPU_MATRIX_H

#include "base/types.h"

/* The strides are in bytes. */
typedef struct bty_matrix {
    char *data;
    int64_t row_stride, column_stride;
} bty_matrix;

/* It is quick where each has contiguous rows or contiguous columns. The two do not overlap. */
void bty_copy_matrix(int size, int64_t rows, int64_t columns, bty_matrix from, bty_matrix to);

#endif
