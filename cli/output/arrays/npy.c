/* The header of a .npy file, in version 1. */
#include "input/formats/npy.h"
#include "input/reader.h"

#include <inttypes.h>

static int describe_type(char *text, bty_type type) {
    if (!npy_type_code(type))
        misuse(".npy has no name for %s; choose another format", bty_type_name(type));
    return sprintf(text, "'%c%s'", host_is_little_endian() ? '<' : '>', npy_type_code(type));
}

static void write_header(FILE *stream, const char *descr, int ndim, const int64_t *shape) {
    char text[1024];
    int used = sprintf(text, "{'descr': %s, 'fortran_order': False, 'shape': (", descr);
    for (int dim = 0; dim < ndim; dim++)
        used += sprintf(text + used, "%" PRId64 ", ", shape[dim]);
    used += sprintf(text + used, ")}");
    const int preamble = 10;
    const int length = (preamble + used + 64) / 64 * 64 - preamble;
    fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1, text);
}

void write_npy_header(FILE *stream, bty_type type, int ndim, const int64_t *shape) {
    char descr[8];
    describe_type(descr, type);
    write_header(stream, descr, ndim, shape);
}

void write_npy_record_header(FILE *stream, const char *const *names, const bty_type *types,
                             int fields, int64_t length) {
    char descr[256] = "[";
    int used = 1;
    for (int i = 0; i < fields; i++) {
        used += sprintf(descr + used, "('%s', ", names[i]);
        used += describe_type(descr + used, types[i]);
        used += sprintf(descr + used, i + 1 < fields ? "), " : ")]");
    }
    write_header(stream, descr, 1, &length);
}
