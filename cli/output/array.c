#include "output/array.h"

#include "formats/npy.h"
#include "output/file.h"

array_form choose_array_form(const options *given, bool is_image) {
    const char *const names[] = {"npy", "raw", "bin", "txt", "tsv", "csv", is_image ? "png" : NULL,
                                 NULL};
    const array_form forms[] = {ARRAY_NPY,  ARRAY_RAW,  ARRAY_RAW, ARRAY_TEXT,
                                ARRAY_TEXT, ARRAY_TEXT, ARRAY_PNG};
    const int named = output_format(given, names);
    if (named >= 0)
        return forms[named];
    return given->output && strcmp(given->output, "-") != 0 ? ARRAY_RAW : ARRAY_TEXT;
}

void write_array_header(FILE *stream, array_form form, const bty_array *array) {
    if (form == ARRAY_NPY)
        write_npy_header(stream, array->type, array->ndim, array->shape);
}

void write_samples(FILE *stream, array_form form, bty_type type, const void *samples,
                   int64_t count) {
    if (form != ARRAY_TEXT && count > 0)
        fwrite(samples, bty_type_size(type), (size_t)count, stream);
    char lines[1 << 16];
    for (int64_t i = 0; form == ARRAY_TEXT && i < count;) {
        size_t used = 0;
        for (; i < count && used + NUMBER_CHARS < sizeof lines; i++) {
            used += strlen(format_element(type, samples, i, lines + used));
            lines[used++] = '\n';
        }
        fwrite(lines, 1, used, stream);
        check_output(stream);
    }
    check_output(stream);
}

void write_array(FILE *stream, array_form form, const bty_array *array) {
    if (form == ARRAY_PNG) {
        write_png(stream, array);
        return;
    }
    write_array_header(stream, form, array);
    write_samples(stream, form, array->type, array->data, length_of(array));
}
