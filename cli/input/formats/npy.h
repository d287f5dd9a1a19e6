/* NumPy's .npy: what its reader and its writer share. */
#ifndef CLI_INPUT_FORMATS_NPY_H
#define CLI_INPUT_FORMATS_NPY_H

#include "app/report.h"

#define NPY_MAGIC "\x93NUMPY"

/* Such as "u2", or NULL for bf16. */
const char *npy_type_code(bty_type type);

/* These fail for bf16, which .npy cannot name. */
void write_npy_header(FILE *stream, bty_type type, int ndim, const int64_t *shape);
/* For `length` records of a few fields with short, plain names. */
void write_npy_record_header(FILE *stream, const char *const *names, const bty_type *types,
                             int fields, int64_t length);

#endif
