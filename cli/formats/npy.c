/* .npy versions 1 to 3: a Python dictionary as text, then a plain array. */
#include "formats/npy.h"

#include "formats/reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_HEADER_BYTES = 1 << 20 };

const char *npy_type_code(bty_type type) {
    static const char *const codes[] = {NULL, "b1", "u1", "i1", "u2", "i2", "u4",
                                        "i4", "u8", "i8", "f2", NULL, "f4", "f8"};
    return codes[type];
}

void write_npy_header(FILE *stream, bty_type type, int ndim, const int64_t *shape) {
    char text[256];
    int used = sprintf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                       host_is_little_endian() ? '<' : '>', npy_type_code(type));
    for (int dim = 0; dim < ndim; dim++)
        used += sprintf(text + used, "%" PRId64 ", ", shape[dim]);
    used += sprintf(text + used, ")}");
    const int preamble = 10;
    const int length = (preamble + used + 64) / 64 * 64 - preamble;
    fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1, text);
}

static bool recognises(const char *head, size_t length) {
    return starts_with(head, length, NPY_MAGIC);
}

static _Noreturn void damaged(const reader *self, const char *what) {
    fail("%s: the .npy header is damaged: %s", self->in->name, what);
}

/* The caller frees the text. */
static char *take_header(reader *self) {
    size_t available = 0;
    const unsigned char *bytes = (const unsigned char *)source_peek(self->in, 12, &available);
    if (available < 12)
        damaged(self, "it is cut short");
    if (bytes[6] < 1 || bytes[6] > 3)
        fail("%s is .npy version %d; versions 1 to 3 are known", self->in->name, bytes[6]);
    const size_t start = bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = start; i-- > 8;)
        length = length << 8 | bytes[i];
    if (length > MOST_HEADER_BYTES)
        damaged(self, "it claims to be over a megabyte long");
    const char *text = source_peek(self->in, start + length, &available) + start;
    if (available < start + length)
        damaged(self, "it is cut short");
    source_skip(self->in, start + length);
    return memcpy(allocate(length + 1, 1), text, length);
}

static const char *value_of(const reader *self, const char *header, const char *key) {
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    if (!colon)
        fail("%s: the .npy header is damaged: it has no %s", self->in->name, key);
    return colon + 1 + strspn(colon + 1, " \t\n");
}

static void read_type(reader *self, const char *text, plain_array *array) {
    if (text[0] == '[')
        fail("%s holds records; save the field to count as an array of its own", self->in->name);
    if (text[0] != '\'' && text[0] != '"')
        damaged(self, "its descr is not a type");
    const char *code = text + 1 + strspn(text + 1, "<>|=");
    const int length = (int)strcspn(code, "'\"");
    for (bty_type type = BTY_BOOL; type <= BTY_F64; type++)
        if (npy_type_code(type) && length == 2 && strncmp(code, npy_type_code(type), 2) == 0)
            self->type = type;
    if (!self->type)
        fail("%s holds %s (type %.*s), which cannot be counted", self->in->name,
             code[0] == 'O'   ? "pickled objects"
             : code[0] == 'c' ? "complex numbers"
                              : "something other than integers or floats of up to 64 bits",
             length < 20 ? length : 20, code);
    array->swapped = text[1] == (host_is_little_endian() ? '>' : '<');
}

/* Returns the number of dimensions longer than 1. */
static int read_shape(reader *self, const char *text, plain_array *array) {
    if (*text++ != '(')
        damaged(self, "its shape is not a tuple");
    int long_dims = 0;
    array->left = 1;
    while (*(text += strspn(text, " ,L")) != ')') {
        char *end = NULL;
        const int64_t length = strtoll(text, &end, 10);
        if (end == text || length < 0 || length == INT64_MAX ||
            __builtin_mul_overflow(array->left, length, &array->left))
            damaged(self, "its shape is impossible");
        const size_t used = strlen(self->shape);
        snprintf(self->shape + used, sizeof self->shape - used, "%s%" PRId64, used ? " x " : "",
                 length);
        long_dims += length > 1;
        text = end;
    }
    return long_dims;
}

static void open_npy(reader *self) {
    plain_array *array = self->state = allocate(1, sizeof *array);
    char *header = take_header(self);
    read_type(self, value_of(self, header, "descr"), array);
    const int long_dims = read_shape(self, value_of(self, header, "shape"), array);
    self->column_major = *value_of(self, header, "fortran_order") == 'T' && long_dims > 1;
    free(header);
}

const format npy_format = {".npy",           NULL, recognises, open_npy, next_of_plain_array,
                           close_plain_array};
