/* NumPy's .npy: what its reader and its writer share. */
#ifndef CLI_FORMATS_NPY_H
#define CLI_FORMATS_NPY_H

#include "report.h"

#define NPY_MAGIC "\x93NUMPY"

/* Such as "u2", or NULL for bf16, which .npy cannot name. */
const char *npy_type_code(bty_type type);
void write_npy_header(FILE *stream, bty_type type, int ndim, const int64_t *shape);

#endif
