#include "output/cells.h"

#include "pipeline/ranks.h"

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

/* Apostrophes before a formula get one more too, so that the first can always be taken off again.
 */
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

series_table series_table_for(FILE *stream, char separator, const value_set *sets, int count) {
    int64_t with_channels = 0;
    for (int i = 0; i < count; i++)
        with_channels += sets[i].first.channels > 1;
    sum_over_ranks(&with_channels, 1);
    return (series_table){stream, separator, per_file(sets->given), per_page(sets->given),
                          with_channels > 0};
}

void begin_header(const series_table *table) {
    if (table->has_files)
        put_key(table->stream, "file", table->separator);
    if (table->has_pages)
        put_key(table->stream, "page", table->separator);
    if (table->has_channels)
        put_key(table->stream, "channel", table->separator);
}

void begin_row(const series_table *table, const value_set *from, int series) {
    char text[NUMBER_CHARS];
    if (table->has_files)
        put_name(table->stream, from->inputs->name, "", table->separator);
    if (table->has_pages)
        put_key(table->stream, format_integer(series / from->first.channels, text),
                table->separator);
    if (table->has_channels)
        put_key(table->stream, format_integer(series % from->first.channels, text),
                table->separator);
}
