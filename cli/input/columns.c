/* Finds the columns that -c, --weight, --stat and --by name. */
#include "input/reader.h"

#include <stdlib.h>
#include <strings.h>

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

static int find_name(const char *file, column_list columns, const char *wanted,
                     int (*compare)(const char *, const char *)) {
    int found = NO_COLUMN;
    for (int i = 0; columns.names && i < columns.count; i++) {
        if (compare(columns.names[i], wanted) != 0)
            continue;
        if (found != NO_COLUMN)
            fail("%s: '%s' could be column %d or %d; give its number", file, wanted,
                 found + columns.first_number, i + columns.first_number);
        found = i;
    }
    return found;
}

static int numbered_column(column_list columns, const char *wanted) {
    char *end = NULL;
    const long place = strtol(wanted, &end, 10);
    const bool fits = end > wanted && *end == 0 && place >= columns.first_number &&
                      place - columns.first_number < columns.count;
    return fits ? (int)place - columns.first_number : NO_COLUMN;
}

int find_column(const char *file, column_list columns, const char *wanted) {
    int found = find_name(file, columns, wanted, strcmp);
    if (found == NO_COLUMN)
        found = find_name(file, columns, wanted, compare_loosely);
    return found == NO_COLUMN ? numbered_column(columns, wanted) : found;
}

/* A name goes before a number, which the user may not expect. */
static int find_and_mention(const reader *self, column_list columns, const char *wanted) {
    const int found = find_column(self->in->name, columns, wanted);
    const int numbered = numbered_column(columns, wanted);
    if (numbered != NO_COLUMN && found != numbered && !(self->flags & READ_QUIETLY))
        note("%s: '%s' is taken as the name of column %d", self->in->name, wanted,
             found + columns.first_number);
    return found;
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

static void add_field(reader *self, column_list columns, const char *wanted, int column) {
    if (column != NO_COLUMN) {
        self->picks[self->field_count++] = (column_pick){column, columns.type, false};
        return;
    }
    if (self->format == &text_format && columns.count == 1 && !wanted[strspn(wanted, "0123456789")])
        fail("%s has no column '%s', as no separator gives its rows one number of cells; "
             "give --sep, or pipe the column in with cut",
             self->in->name, wanted);
    char text[LIST_CHARS];
    const char *advice =
        !columns.names ? " and no header. --sep and --header say how a table is laid out"
        : are_utf8(columns)
            ? ""
            : ". These names are not UTF-8; give the file's --encoding, such as latin1";
    fail("%s has no column '%s'; it has %s%s", self->in->name, wanted, list_columns(columns, text),
         self->format == &text_format ? advice : "");
}

void pick_other_columns(reader *self, column_list columns) {
    const read_settings *given = self->given;
    if (self->flags & READ_COMPANION)
        return;
    if (given->profiled)
        add_field(self, columns, given->profiled, find_and_mention(self, columns, given->profiled));
    for (int i = 0; i < given->by.count; i++)
        add_field(self, columns, given->by.items[i],
                  find_and_mention(self, columns, given->by.items[i]));
}

/* Most files have a surveyed column where the first had it, which saves a search of every name. */
static int find_surveyed(const reader *self, column_list columns, int index) {
    const char *wanted = self->given->columns.items[index];
    const int place = self->given->places[index];
    const int column = abs(place) - 1;
    if (place < 0)
        return column < columns.count ? column : NO_COLUMN;
    if (columns.names && column < columns.count && strcmp(columns.names[column], wanted) == 0)
        return column;
    return find_column(self->in->name, columns, wanted);
}

void pick_columns(reader *self, column_list columns) {
    const read_settings *given = self->given;
    self->stored_type = columns.type;
    self->field_count = 0;
    self->channels = picks_columns(self) ? 1 : columns.count;
    if (!picks_columns(self) && names_columns(self) && self->format != &text_format)
        misuse("%s is no table, so --by and --stat need -c to choose its samples", self->in->name);
    if (!picks_columns(self)) {
        add_field(self, columns, "", 0);
        self->channel_names = columns.names;
        return;
    }
    for (int i = 0; i < given->columns.count; i++)
        add_field(self, columns, given->columns.items[i],
                  given->places ? find_surveyed(self, columns, i)
                                : find_and_mention(self, columns, given->columns.items[i]));
    const int weights = given->weight ? find_and_mention(self, columns, given->weight) : NO_COLUMN;
    self->has_weights = weights != NO_COLUMN;
    if (self->has_weights)
        add_field(self, columns, given->weight, weights);
    pick_other_columns(self, columns);
}
