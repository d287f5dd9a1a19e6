/* .npy versions 1 to 3: a Python dictionary as text, then a plain array. */
#include "input/formats/npy.h"

#include "input/formats/plain.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_HEADER_BYTES = 1 << 20 };
#define MAX_ELEMENTS (INT64_C(1) << 56)

const char *npy_type_code(bty_type type) {
    static const char *const codes[] = {NULL, "b1", "u1", "i1", "u2", "i2", "u4",
                                        "i4", "u8", "i8", "f2", NULL, "f4", "f8"};
    return codes[type];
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
    if (length > MAX_HEADER_BYTES)
        damaged(self, "it claims to be over a megabyte long");
    const char *text = source_peek(self->in, start + length, &available) + start;
    if (available < start + length)
        damaged(self, "it is cut short");
    source_skip(self->in, start + length);
    return copy_text(text, length);
}

/* A record's field may have a key's name, but no colon follows that. */
static char *value_of(const reader *self, char *header, const char *key) {
    for (char *at = header; (at = strstr(at, key));) {
        at += strlen(key);
        at += strspn(at, "'\" ");
        if (*at == ':')
            return at + 1 + strspn(at + 1, " \t\n");
    }
    fail("%s: the .npy header is damaged: it has no %s", self->in->name, key);
}

/* A type code in quotes, such as '<f8'. */
typedef struct element {
    const char *code; /* without the byte order */
    bty_type type;    /* 0 if it cannot be counted */
    bool swapped;
    size_t bytes, offset;
} element;

static element read_element(const reader *self, const char *text) {
    if (text[0] != '\'' && text[0] != '"')
        fail("%s: its .npy header has a type that is nested or damaged", self->in->name);
    element found = {.code = text + 1 + strspn(text + 1, "<>|="),
                     .swapped = text[1] == (host_is_little_endian() ? '>' : '<')};
    if (found.code[0] == 'O')
        fail("%s holds pickled objects, which are never read", self->in->name);
    const size_t length = strcspn(found.code, "'\"");
    for (bty_type type = BTY_BOOL; type <= BTY_F64; type++)
        if (npy_type_code(type) && length == 2 && strncmp(found.code, npy_type_code(type), 2) == 0)
            found.type = type;
    const unsigned long size = length > 1 ? strtoul(found.code + 1, NULL, 10) : 0;
    if (size > INT32_MAX)
        damaged(self, "a type is impossibly large");
    found.bytes = size * (found.code[0] == 'U' ? 4 : 1);
    return found;
}

static void use_element(reader *self, int index, element stored) {
    plain_array *array = self->state;
    const size_t length = strcspn(stored.code, "'\"");
    if (!stored.type)
        fail("%s holds %s (type %.*s), which cannot be counted", self->in->name,
             stored.code[0] == 'c' ? "complex numbers"
                                   : "something other than integers or floats of up to 64 bits",
             length < 20 ? (int)length : 20, stored.code);
    self->stored_type = array->types[index] = self->picks[index].type = stored.type;
    array->offsets[index] = stored.offset;
    array->swapped[index] = stored.swapped;
}

/* Reads "('name', 'type')", and ends the name in place. Returns what follows. */
static char *read_record_field(const reader *self, char *text, const char **name, element *stored) {
    char *name_end =
        text[0] == '(' && (text[1] == '\'' || text[1] == '"') ? strchr(text + 2, text[1]) : NULL;
    if (!name_end)
        damaged(self, "a field of its records has no plain name");
    *name = text + 2;
    *name_end = 0;
    text = name_end + 1 + strspn(name_end + 1, ", ");
    *stored = read_element(self, text);
    text += strcspn(text, ",)");
    if (*text != ')')
        fail("%s: the field '%s' is itself an array; save it as one", self->in->name, *name);
    return text + 1;
}

static void read_records(reader *self, char *text) {
    plain_array *array = self->state;
    const size_t max_fields = strlen(text) / 5 + 1;
    const char **names = allocate(max_fields, sizeof *names);
    element *elements = allocate(max_fields, sizeof *elements);
    column_list columns = {0, 1, names, 0};
    for (text++; *(text += strspn(text, ", ")) != ']';) {
        element *stored = &elements[columns.count];
        text = read_record_field(self, text, &names[columns.count], stored);
        stored->offset = array->row_bytes;
        array->row_bytes += stored->bytes;
        columns.count += names[columns.count][0] != 0; /* padding has no name */
    }
    char list[LIST_CHARS];
    if (!picks_columns(self))
        fail("%s holds records; choose a field with -c: %s", self->in->name,
             list_columns(columns, list));
    pick_columns(self, columns);
    for (int i = 0; i < self->field_count; i++)
        use_element(self, i, elements[self->picks[i].column]);
    free(names);
    free(elements);
}

/* To -c, the last of several dimensions is the columns. */
static void read_elements(reader *self, const char *text) {
    plain_array *array = self->state;
    element stored = read_element(self, text);
    const int64_t columns = picks_columns(self) && self->ndim > 1 ? self->shape[--self->ndim] : 1;
    pick_columns(self, (column_list){columns < INT32_MAX ? (int)columns : INT32_MAX, 0, NULL, 0});
    array->rows_left /= columns;
    const size_t column_bytes = stored.bytes * (self->column_major ? (size_t)array->rows_left : 1);
    array->row_bytes = stored.bytes * (self->column_major ? 1 : (size_t)columns);
    array->trailing_bytes = self->column_major ? column_bytes * (size_t)(columns - 1) : 0;
    for (int i = 0; i < self->field_count; i++) {
        stored.offset = column_bytes * (size_t)self->picks[i].column;
        use_element(self, i, stored);
    }
}

/* Returns the number of elements. */
static int64_t read_shape(reader *self, const char *text) {
    if (*text++ != '(')
        damaged(self, "its shape is not a tuple");
    int64_t bound = 1; /* as if no dimension were empty */
    bool empty = false;
    while (*(text += strspn(text, " ,L")) != ')') {
        char *end = NULL;
        const int64_t length = strtoll(text, &end, 10);
        if (end == text || length < 0 || length > MAX_ELEMENTS / bound ||
            self->ndim == MAX_FILE_DIMS)
            damaged(self, "its shape is impossible");
        self->shape[self->ndim++] = length;
        bound *= length ? length : 1;
        empty = empty || length == 0;
        text = end;
    }
    return empty ? 0 : bound;
}

static void open_npy(reader *self) {
    plain_array *array = self->state = allocate(1, sizeof *array);
    char *header = take_header(self);
    array->rows_left = read_shape(self, value_of(self, header, "shape"));
    self->column_major = *value_of(self, header, "fortran_order") == 'T' && self->ndim > 1;
    char *descr = value_of(self, header, "descr");
    if (*descr == '[')
        read_records(self, descr);
    else
        read_elements(self, descr);
    free(header);
}

const format npy_format = {".npy",           NULL, recognises, open_npy, next_of_plain_array,
                           close_plain_array};
