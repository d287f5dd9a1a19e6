/* What the text of each type of option means. */
#include "app/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

number number_option(const char *name, const char *begin, const char *end) {
    begin += strspn(begin, " ");
    while (end > begin && end[-1] == ' ')
        end--;
    number value;
    if (begin >= end || scan_number(begin, end, &value) != end || isnan(value.real))
        misuse("%s: '%.*s' is not a number", name, (int)(end > begin ? end - begin : 0), begin);
    if (!value.is_integer && value.real == floor(value.real) && fabs(value.real) < 0x1p63)
        value = (number){true, (int64_t)value.real, value.real};
    return value;
}

int64_t count_option(const char *name, const char *text, int64_t least, int64_t most,
                     int64_t absent) {
    if (!text)
        return absent;
    const bool power = strncmp(text, "2^", 2) == 0;
    number value = number_option(name, power ? text + 2 : text, text + strlen(text));
    if (power) {
        value.is_integer = value.is_integer && value.integer >= 0 && value.integer < 64;
        value.integer = value.is_integer ? (i128)1 << value.integer : 0;
    }
    if (!value.is_integer || value.integer < least || value.integer > most)
        misuse("%s is %s; it must be a whole number from %" PRId64 " to %" PRId64, name, text,
               least, most);
    return (int64_t)value.integer;
}

int choice_option(const char *name, const char *text, const char *const *choices) {
    char list[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0)
            return i;
        const size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    misuse("%s is '%s'; it must be one of %s", name, text, list);
}

void range_option(const char *text, number *lo, number *hi) {
    const char *colon = strchr(text, ':');
    if (!colon)
        misuse("--range is '%s'; write it as LO:HI", text);
    *lo = number_option("--range", text, colon);
    *hi = number_option("--range", colon + 1, text + strlen(text));
    if (is_less(*hi, *lo) || isinf(lo->real) || isinf(hi->real))
        misuse("--range is %s; LO and HI must be finite, and LO must not exceed HI", text);
}

void parse_flag(const option *self, const char *text, void *field) {
    (void)self;
    *(bool *)field = text != NULL;
}

void parse_text(const option *self, const char *text, void *field) {
    (void)self;
    *(const char **)field = text;
}

void parse_count(const option *self, const char *text, void *field) {
    *(int64_t *)field = count_option(self->name, text, self->least, self->most, self->absent);
}

void parse_choice(const option *self, const char *text, void *field) {
    *(int *)field = text ? choice_option(self->name, text, self->choices) : (int)self->absent;
}

static void append(text_list *list, const char *text) {
    if ((list->count & (list->count - 1)) == 0)
        list->items = reallocate(list->items, 2 * (size_t)list->count, sizeof *list->items);
    list->items[list->count++] = text;
}

void parse_list(const option *self, const char *text, void *field) {
    if (text && self->most && ((text_list *)field)->count == self->most)
        misuse("%s can be given at most %" PRId64 " times", self->name, self->most);
    if (text)
        append(field, text);
}

void parse_for_column(const option *self, const char *text, void *field) {
    column_values *all = field;
    all->option = self->name;
    if (!text)
        return;
    const char *end = self->value ? strrchr(text, '=') : *text ? strchr(text, 0) : NULL;
    const char *column = end ? copy_text(text, (size_t)(end - text)) : NULL;
    bool repeated = !column && all->common;
    for (int i = 0; column && i < all->columns.count; i++)
        repeated = repeated || strcmp(all->columns.items[i], column) == 0;
    if (repeated && self->value)
        misuse("%s is given twice", self->name);
    if (column) {
        append(&all->columns, column);
        append(&all->values, self->value ? end + 1 : end);
    } else {
        all->common = text;
    }
}

void parse_type(const option *self, const char *text, void *field) {
    static const char *const numpy_names[] = {"bool",     "uint8",   "int8",   "uint16", "int16",
                                              "uint32",   "int32",   "uint64", "int64",  "float16",
                                              "bfloat16", "float32", "float64"};
    const char *names[COUNT_OF(numpy_names) + 1] = {NULL};
    for (size_t i = 0; text && i < COUNT_OF(numpy_names); i++) {
        names[i] = bty_type_name((bty_type)(BTY_BOOL + i));
        text = strcasecmp(text, numpy_names[i]) == 0 ? names[i] : text;
    }
    if (text)
        *(bty_type *)field = (bty_type)(BTY_BOOL + choice_option(self->name, text, names));
}

void parse_stored_type(const option *self, const char *text, void *field) {
    if (!text)
        return;
    stored_type *out = field;
    const char *ending = strlen(text) > 2 ? strchr(text, 0) - 2 : "";
    out->big_endian = strcasecmp(ending, "be") == 0;
    const bool ordered = out->big_endian || strcasecmp(ending, "le") == 0;
    char name[NUMBER_CHARS];
    snprintf(name, sizeof name, "%.*s", (int)strlen(text) - (ordered ? 2 : 0), text);
    parse_type(self, name, &out->type);
}

/* Adds the percentage at `text` to the list. Returns where it ends, or NULL if there is none. */
static const char *scan_percentile(const char *text, percentile_list *list) {
    text += strspn(text, " ");
    const size_t whole = strspn(text, "0123456789");
    const bool point = text[whole] == '.';
    const size_t decimals = point ? strspn(text + whole + 1, "0123456789") : 0;
    bty_fraction share = {0, 1};
    uint32_t places = (uint32_t)decimals + 2;
    for (size_t i = 0; i < whole + point + decimals; i++) {
        if (share.numerator > (UINT64_MAX - 9) / 10)
            return NULL;
        if (i != whole)
            share.numerator = 10 * share.numerator + (uint64_t)(text[i] - '0');
    }
    for (; places > 0 && share.denominator <= UINT64_MAX / 10; places--)
        share.denominator *= 10;
    if (whole + decimals == 0 || share.numerator > share.denominator)
        return NULL;
    /* The name has no leading zeros but the one before a point. */
    const size_t zeros = strspn(text, "0");
    const size_t length = whole - zeros + (decimals ? decimals + 1 : 0);
    char *name = allocate(length + 2, 1);
    snprintf(name, length + 2, "%s%.*s", zeros == whole ? "0" : "", (int)length, text + zeros);
    list->names[list->count] = name;
    list->scales[list->count] = (bty_fraction_scale){places, places};
    list->fractions[list->count++] = share;
    text += whole + point + decimals;
    return text + strspn(text, "% ");
}

void parse_percentiles(const option *self, const char *text, void *field) {
    if (!text)
        return;
    const size_t room = strlen(text) / 2 + 1;
    percentile_list *list = field;
    *list = (percentile_list){text, 0, allocate(room, sizeof *list->fractions),
                              allocate(room, sizeof *list->scales), allocate(room, sizeof(char *))};
    for (const char *at = text;; at++) {
        at = scan_percentile(at, list);
        if (!at || (*at && *at != ','))
            misuse("%s is '%s'; it must list percentages from 0 to 100, such as 50,99.9, with up "
                   "to 19 significant digits",
                   self->name, text);
        if (!*at)
            return;
    }
}

void free_percentiles(const percentile_list *list) {
    for (int i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    free(list->fractions);
    free(list->scales);
}

void parse_device(const option *self, const char *text, void *field) {
    static const char *const devices[] = {"auto", "cpu", "cuda", "cuda:N", NULL};
    device_choice *out = field;
    if (text && strncasecmp(text, "cuda:", 5) == 0)
        *out = (device_choice){true, true, BTY_DEVICE_CUDA,
                               (int)count_option("the GPU of --device", text + 5, 0, 999, 0)};
    else if (text)
        *out = (device_choice){true, .kind = (bty_device)choice_option(self->name, text, devices)};
}

void parse_grouping(const option *self, const char *text, void *field) {
    if (text && self->choices)
        choice_option(self->name, text, self->choices);
    *(grouping *)field = (grouping){!text                           ? PER_NOTHING
                                    : strcasecmp(text, "file") == 0 ? PER_FILE
                                    : strcasecmp(text, "page") == 0 ? PER_PAGE
                                                                    : PER_DIMS,
                                    text};
}
