#include "output/cells.h"

#include <inttypes.h>

/* What an escape starts with, after its backslash. */
static const char escape_letters[] = "tnrx\\";

static bool needs_escape(const char *text, const char *end) {
    return text < end && !is_printable(take_character(&text, end));
}

static void put_escaped(FILE *stream, const char *text, const char *end, bool quoted) {
    while (text < end) {
        const char *begin = text;
        const int32_t code = take_character(&text, end);
        if (code == '\t' || code == '\n' || code == '\r') {
            fprintf(stream, "\\%c", code == '\t' ? 't' : code == '\n' ? 'n' : 'r');
        } else if (!is_printable(code)) {
            for (; begin < text; begin++)
                fprintf(stream, "\\x%02x", (unsigned char)*begin);
        } else {
            const bool like_an_escape = code == '\\' && text < end &&
                                        (needs_escape(text, end) || strchr(escape_letters, *text));
            if (like_an_escape || (quoted && code == '"'))
                putc(*begin, stream);
            fwrite(begin, 1, (size_t)(text - begin), stream);
        }
    }
}

/* Apostrophes before a formula get one more too, so that the first can always be taken off
 * again. */
static bool could_be_formula(const char *name, const char *end, const char *suffix) {
    if (!*suffix && scan_number(name, end, &(number){0}) == end)
        return false;
    name += strspn(name, "'");
    return *name && strchr("=+-@", *name);
}

void put_name(FILE *stream, const char *name, const char *suffix, char separator) {
    const char *end = name + strlen(name);
    const bool quoted = separator == ',' ? strpbrk(name, ",\"") != NULL : *name == '"';
    fputs(quoted ? "\"" : "", stream);
    fputs(could_be_formula(name, end, suffix) ? "'" : "", stream);
    put_escaped(stream, name, end, quoted);
    fprintf(stream, "%s%s%c", suffix, quoted ? "\"" : "", separator);
}

void put_cell(FILE *stream, char separator, const char *text) {
    putc(separator, stream);
    fputs(text, stream);
}

void put_key(FILE *stream, const char *text, char separator) {
    fputs(text, stream);
    putc(separator, stream);
}

void put_series_header(FILE *stream, const series_naming *naming, char separator) {
    for (int i = 0; i < naming->key_count; i++)
        put_name(stream, naming->key_names[i], "", separator);
    if (naming->slice_name)
        put_name(stream, naming->slice_name, "", separator);
    if (naming->has_channels)
        put_name(stream, "channel", "", separator);
}

void put_series_keys(FILE *stream, const series_naming *naming, series which, char separator) {
    char text[NUMBER_CHARS];
    for (int i = 0; i < naming->key_count; i++)
        put_name(stream, which.keys[i], "", separator);
    if (naming->slice_name)
        put_key(stream, format_integer(which.slice, text), separator);
    if (naming->has_channels)
        put_key(stream, format_integer(which.channel, text), separator);
}

char *series_label(const series_naming *naming, series which) {
    char *label = NULL;
    size_t length = 0;
    FILE *text = open_text_stream(&label, &length);
    const char *comma = "";
    for (int i = 0; i < naming->key_count; i++, comma = ", ")
        fprintf(text, "%s%s", comma, which.keys[i]);
    if (naming->slice_name)
        fprintf(text, "%s%s %" PRId64, comma, naming->slice_name, which.slice);
    comma = naming->slice_name ? ", " : comma;
    if (naming->has_channels && which.channel_name)
        fprintf(text, "%s%s", comma, which.channel_name);
    else if (naming->has_channels)
        fprintf(text, "%schannel %d", comma, which.channel);
    close_text_stream(text);
    return label;
}
