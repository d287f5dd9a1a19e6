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

char *escaped_text(span text) {
    char *escaped = NULL;
    size_t length = 0;
    FILE *stream = open_text_stream(&escaped, &length);
    put_escaped(stream, text.begin, text.end, false);
    close_text_stream(stream);
    return escaped;
}

void put_verbatim(FILE *stream, span text, bool on_terminal) {
    if (!on_terminal) {
        fwrite(text.begin, 1, span_length(text), stream);
        return;
    }
    while (text.begin < text.end) {
        const char *begin = text.begin;
        const int32_t code = take_character(&text.begin, text.end);
        if (is_printable(code) || code == '\t' || code == '\n' ||
            (code == '\r' && text.begin < text.end && *text.begin == '\n'))
            fwrite(begin, 1, (size_t)(text.begin - begin), stream);
        else
            put_escaped(stream, begin, text.begin, false);
    }
}

/* Apostrophes before a formula get one more too, so that the first can always be taken off
 * again. */
static bool could_be_formula(span text, const char *suffix) {
    const char *first = text.begin;
    while (first < text.end && *first == '\'')
        first++;
    if (first == text.end || !*first || !strchr("=+-@", *first))
        return false;
    number value;
    return *suffix || scan_number(text.begin, text.end, &value) != text.end ||
           !isfinite(value.real);
}

static bool is_plain_ascii(span text) {
    for (const char *at = text.begin; at < text.end; at++)
        if (*at < ' ' || *at > '~' || *at == '\\' || *at == '"')
            return false;
    return true;
}

static void put_text_and_suffix(FILE *stream, span text, const char *suffix, char separator) {
    const size_t length = span_length(text);
    const bool quoted = separator == ','
                            ? memchr(text.begin, ',', length) || memchr(text.begin, '"', length)
                            : length > 0 && *text.begin == '"';
    if (quoted)
        putc('"', stream);
    if (could_be_formula(text, suffix))
        putc('\'', stream);
    if (is_plain_ascii(text))
        fwrite(text.begin, 1, length, stream);
    else
        put_escaped(stream, text.begin, text.end, quoted);
    if (*suffix)
        fputs(suffix, stream);
    if (quoted)
        putc('"', stream);
    putc(separator, stream);
}

void put_name(FILE *stream, const char *name, const char *suffix, char separator) {
    put_text_and_suffix(stream, span_of(name), suffix, separator);
}

void put_text(FILE *stream, span text, char separator) {
    put_text_and_suffix(stream, text, "", separator);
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
    if (naming->name_heading)
        put_name(stream, naming->name_heading, "", separator);
    for (int i = 0; i < naming->key_count; i++)
        put_name(stream, naming->key_names[i], "", separator);
    if (naming->slice_name)
        put_name(stream, naming->slice_name, "", separator);
    if (naming->has_channels)
        put_name(stream, "channel", "", separator);
}

void put_series_keys(FILE *stream, const series_naming *naming, series which, char separator) {
    char text[NUMBER_CHARS];
    if (naming->name_heading)
        put_name(stream, which.name, "", separator);
    for (int i = 0; i < naming->key_count; i++)
        put_text(stream, which.keys[i], separator);
    if (naming->slice_name)
        put_key(stream, format_integer(which.slice, text), separator);
    if (naming->has_channels)
        put_key(stream, format_integer(which.channel, text), separator);
}

char *series_label(const series_naming *naming, series which) {
    char *label = NULL;
    size_t length = 0;
    FILE *text = open_text_stream(&label, &length);
    const char *comma = naming->name_heading ? ", " : "";
    fputs(naming->name_heading ? which.name : "", text);
    for (int i = 0; i < naming->key_count; i++, comma = ", ") {
        const span key = which.keys[i];
        fprintf(text, "%s%s", comma, key.begin == key.end ? "(empty)" : "");
        put_escaped(text, key.begin, key.end, false);
    }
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
