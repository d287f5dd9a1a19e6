/* Finds the columns that -c and --weight name. */
#include "input/reader.h"

#include <stdlib.h>
#include <strings.h>

enum { ABSENT = -1 };

static const char *without_spaces(const char *text, size_t *length) {
    text += strspn(text, " ");
    for (*length = strlen(text); *length > 0 && text[*length - 1] == ' ';)
        --*length;
    return text;
}

static int compare_loosely(const char *a, const char *b) {
    size_t a_length = 0;
    size_t b_length = 0;
    a = without_spaces(a, &a_length);
    b = without_spaces(b, &b_length);
    return a_length != b_length || strncasecmp(a, b, a_length) != 0;
}

bool is_named(const char *name, const char *wanted) {
    return compare_loosely(name, wanted) == 0;
}

static int find_name(const reader *self, column_list columns, const char *wanted,
                     int (*compare)(const char *, const char *)) {
    int found = ABSENT;
    for (int i = 0; columns.names && i < columns.count; i++) {
        if (compare(columns.names[i], wanted) != 0)
            continue;
        if (found != ABSENT)
            fail("%s: '%s' could be column %d or %d; give its number", self->in->name, wanted,
                 found + columns.first_number, i + columns.first_number);
        found = i;
    }
    return found;
}

static int find_column(const reader *self, column_list columns, const char *wanted) {
    int found = find_name(self, columns, wanted, strcmp);
    if (found == ABSENT)
        found = find_name(self, columns, wanted, compare_loosely);
    char *end = NULL;
    const long numbered = strtol(wanted, &end, 10);
    if (end == wanted || *end != 0 || numbered < columns.first_number ||
        numbered - columns.first_number >= columns.count)
        return found;
    const int placed = (int)numbered - columns.first_number;
    if (found != ABSENT && found != placed && !(self->flags & READ_QUIETLY))
        note("%s: '%s' is taken as the name of column %d", self->in->name, wanted,
             found + columns.first_number);
    return found == ABSENT ? placed : found;
}

char *list_columns(column_list columns, char text[LIST_CHARS]) {
    size_t used = 0;
    text[0] = 0;
    for (int i = 0; columns.names && i < columns.count && used < LIST_CHARS; i++)
        used += (size_t)snprintf(text + used, LIST_CHARS - used, "%s, ", columns.names[i]);
    if (used < LIST_CHARS)
        snprintf(text + used, LIST_CHARS - used, "%s%d to %d", columns.names ? "or " : "",
                 columns.first_number, columns.first_number + columns.count - 1);
    return text;
}

static bool are_utf8(column_list columns) {
    for (int i = 0; i < columns.count; i++)
        if (!is_utf8(columns.names[i], strlen(columns.names[i])))
            return false;
    return true;
}

void pick_columns(reader *self, column_list columns) {
    const read_settings *given = self->given;
    for (int i = 0; i < MAX_FIELDS; i++)
        self->types[i] = columns.type;
    self->stored_type = columns.type;
    self->field_count = picks_columns(self) ? given->columns.count : 1;
    self->channels = picks_columns(self) ? 1 : columns.count;
    if (!picks_columns(self)) {
        self->channel_names = columns.names;
        return;
    }
    for (int i = 0; i < given->columns.count; i++) {
        char text[LIST_CHARS];
        self->picks[i] = find_column(self, columns, given->columns.items[i]);
        if (self->picks[i] != ABSENT)
            continue;
        list_columns(columns, text);
        const char *advice =
            !columns.names ? " and no header. --sep and --header say how a table is laid out"
            : are_utf8(columns)
                ? ""
                : ". These names are not UTF-8; give the file's --encoding, such as latin1";
        fail("%s has no column '%s'; it has %s%s", self->in->name, given->columns.items[i], text,
             self->format == &text_format ? advice : "");
    }
    const int weights = given->weight ? find_column(self, columns, given->weight) : ABSENT;
    self->has_weights = weights != ABSENT;
    if (self->has_weights)
        self->picks[self->field_count++] = weights;
}
