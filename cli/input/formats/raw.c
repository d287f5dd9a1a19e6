/* Raw binary: elements and nothing else. */
#include "input/formats/plain.h"

static bool recognises(const char *head, size_t length) {
    (void)head, (void)length;
    return true;
}

static void open_raw(reader *self) {
    plain_array *array = self->state = allocate(1, sizeof *array);
    const bty_type type = self->given->raw.type;
    pick_columns(self, (column_list){1, 0, NULL, type});
    *array = (plain_array){.rows_left = -1, .row_bytes = bty_type_size(type)};
    for (int i = 0; i < self->field_count; i++) {
        array->types[i] = type;
        array->swapped[i] = self->given->raw.big_endian == host_is_little_endian();
    }
}

const format raw_format = {
    "raw", NULL, recognises, open_raw, next_of_plain_array, close_plain_array};
