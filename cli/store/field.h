/* One column of some rows. */
#ifndef CLI_STORE_FIELD_H
#define CLI_STORE_FIELD_H

#include "bintally.h"

#include <stdbool.h>

/* The type of a field whose elements are spans. */
#define TEXT_TYPE ((bty_type)0)

/* Each row has one value for each channel, side by side. */
typedef struct field {
    const void *data;
    bty_type type;
    int64_t stride;     /* from row to row, in bytes */
    bool whole_numbers; /* a float type holds integers, only so that some can be missing */
} field;

static inline field dense_field(const void *data, bty_type type) {
    return (field){data, type, (int64_t)bty_type_size(type), false};
}

static inline const void *row_of(field values, int64_t row) {
    return (const char *)values.data + row * values.stride;
}

static inline bty_array vector_of(field values, int64_t rows) {
    bty_array vector = bty_vector(values.data, values.type, BTY_HOST, rows);
    vector.strides[0] = values.stride;
    return vector;
}

/* All the threads or one: OpenMP would end those that a smaller team leaves out. */
static inline int threads_for_rows(int threads, int64_t rows) {
    return rows < (1 << 15) ? 1 : threads;
}

/* Where one of `slices` equal runs of rows begins. */
static inline int64_t slice_start(int64_t rows, int slice, int slices) {
    return rows * slice / slices;
}

#endif
