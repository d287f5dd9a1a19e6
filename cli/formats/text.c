/* One number per line, in UTF-8. Blank rows and # comments are passed over, as are titles and a
 * header above the first number. Every other line is a sample, a missing value or an error. */
#include "formats/reader.h"

#include <inttypes.h>
#include <strings.h>

enum { CHUNK_ROWS = 1 << 18, MOST_LINE_BYTES = 1 << 20, MOST_HEADINGS = 100, QUOTED_CHARS = 60 };

typedef struct span {
    const char *begin, *end;
} span;

typedef struct parser {
    int64_t line; /* of the next one to be taken, from 1 */
    bool begun;   /* a sample has been seen */
    int headings;
    char heading[QUOTED_CHARS + 1]; /* the last */

    /* The chunk so far. It ends early where no one type can hold its values exactly. */
    bty_type type;
    int64_t rows;
    bool any_real, any_negative, any_large;
    union {
        int64_t integer;
        double real;
    } values[CHUNK_ROWS];
} parser;

static bool recognises(const char *head, size_t length) {
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)head[i] < ' ' && (head[i] < '\t' || head[i] > '\r') && head[i] != '\033')
            return starts_with(head, length, "\xff\xfe") || starts_with(head, length, "\xfe\xff");
    return true;
}

static void open_text(reader *self) {
    parser *state = self->state = allocate(1, sizeof *state);
    state->line = 1;
    pick_columns(self, (column_list){1, 1, NULL, 0});
    size_t length = 0;
    const char *head = source_peek(self->in, 3, &length);
    if (starts_with(head, length, "\xff\xfe") || starts_with(head, length, "\xfe\xff"))
        fail("%s looks like UTF-16: save it as UTF-8, or if it is raw binary, give --dtype",
             self->in->name);
    if (starts_with(head, length, "\xef\xbb\xbf"))
        source_skip(self->in, 3);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static span trimmed(span text) {
    while (text.begin < text.end && is_blank(*text.begin))
        text.begin++;
    while (text.begin < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Spreadsheets leave separators for the empty columns beside a used one. */
static span without_empty_columns(span text) {
    while (text.begin < text.end &&
           (is_blank(text.end[-1]) || text.end[-1] == ',' || text.end[-1] == ';'))
        text.end--;
    return trimmed(text);
}

static bool equals(span text, const char *word,
                   int (*compare)(const char *, const char *, size_t)) {
    const size_t length = (size_t)(text.end - text.begin);
    return strlen(word) == length && compare(text.begin, word, length) == 0;
}

static bool is_missing(const options *given, span text) {
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (equals(text, words[i], strncasecmp))
            return true;
    for (int i = 0; i < given->na_count; i++)
        if (equals(text, given->na[i], strncmp))
            return true;
    return false;
}

static int quoted_length(span text) {
    return text.end - text.begin < QUOTED_CHARS ? (int)(text.end - text.begin) : QUOTED_CHARS;
}

static _Noreturn void reject(const reader *self, span text) {
    const parser *state = self->state;
    const char *advice = "correct it, or count such values as missing with --na";
    for (const char *at = text.begin; at < text.end; at++)
        if (*at == ',' || *at == ';' || is_blank(*at))
            advice =
                "each line must hold one number, with a decimal point and no grouping of digits";
    fail("%s, line %" PRId64 ": '%.*s' is not a number; %s", self->in->name, state->line,
         quoted_length(text), text.begin, advice);
}

/* A line with no letter, or that starts as a number does, is bad data and not a heading. */
static bool could_be_heading(span text) {
    bool letters = false;
    for (const char *at = text.begin; at < text.end; at++)
        letters = letters || ((*at | ' ') >= 'a' && (*at | ' ') <= 'z') || (*at & 0x80);
    number value;
    const char *rest = scan_number(text.begin, text.end, &value);
    const bool sentence = rest && text.end - rest > 3 && rest[0] == ' ';
    const bool numeric = text.begin[0] >= '+' && text.begin[0] <= '9';
    return letters && (!numeric || sentence);
}

/* Returns false for a line that holds no sample. A missing value is NaN. */
static bool parse_line(reader *self, span line, number *value) {
    parser *state = self->state;
    span text = without_empty_columns(line);
    if (text.begin == text.end)
        return false;
    if (text.end - text.begin >= 2 && text.begin[0] == '"' && text.end[-1] == '"')
        text = trimmed((span){text.begin + 1, text.end - 1});
    const bool is_number = scan_number(text.begin, text.end, value) == text.end;
    if ((!is_number || self->given->na_count > 0) && is_missing(self->given, text)) {
        *value = (number){false, 0, NAN};
        return true;
    }
    if (is_number || text.begin[0] == '#')
        return is_number;
    if (state->begun || !could_be_heading(text) || ++state->headings > MOST_HEADINGS)
        reject(self, text);
    snprintf(state->heading, sizeof state->heading, "%.*s", quoted_length(text), text.begin);
    return false;
}

/* Returns false if the value must wait for the next chunk. */
static bool append(parser *state, number value) {
    const bool large = value.is_integer && fabs(value.real) >= 0x1p53;
    const bool negative = value.is_integer && value.integer < 0;
    bty_type type = value.is_integer ? state->type : BTY_F64;
    if (value.is_integer && value.integer > INT64_MAX && type == BTY_I64)
        type = BTY_U64;
    if ((type == BTY_F64 && (large || state->any_large)) ||
        (type == BTY_U64 && (negative || state->any_negative)))
        return false;
    for (int64_t i = 0; type == BTY_F64 && state->type != BTY_F64 && i < state->rows; i++)
        state->values[i].real = (double)state->values[i].integer;
    if (type == BTY_F64)
        state->values[state->rows++].real = value.real;
    else
        state->values[state->rows++].integer = (int64_t)(uint64_t)value.integer;
    state->type = type;
    state->any_real |= !value.is_integer && !isnan(value.real);
    state->any_negative |= negative;
    state->any_large |= large;
    return true;
}

/* Finds the next line and the bytes that it takes up with its ending: LF, CRLF or CR. */
static bool peek_line(reader *self, span *line, size_t *bytes) {
    size_t available = 0;
    const char *begin = source_peek(self->in, MOST_LINE_BYTES + 2, &available);
    const char *limit = begin + (available > MOST_LINE_BYTES ? MOST_LINE_BYTES : available);
    const char *end = begin;
    while (end < limit && *end != '\n' && *end != '\r')
        end++;
    if (end == begin + MOST_LINE_BYTES)
        fail("%s, line %" PRId64 ": the line is over a megabyte long", self->in->name,
             ((parser *)self->state)->line);
    *line = (span){begin, end};
    *bytes = (size_t)(end - begin);
    *bytes += *bytes + 1 < available && end[0] == '\r' && end[1] == '\n' ? 2 : *bytes < available;
    return available > 0;
}

static void mention_headings(const reader *self) {
    const parser *state = self->state;
    if (state->headings > 0 && !(self->flags & READ_QUIETLY))
        note("%s: skipped %d heading line%s '%s'", self->in->name, state->headings,
             state->headings > 1 ? "s, ending with" : ",", state->heading);
}

static bool next_rows(reader *self, chunk *out) {
    parser *state = self->state;
    state->type = BTY_I64;
    state->rows = 0;
    state->any_real = state->any_negative = state->any_large = false;
    span line;
    size_t bytes = 0;
    for (; state->rows < CHUNK_ROWS && peek_line(self, &line, &bytes); state->line++) {
        number value;
        if (parse_line(self, line, &value)) {
            if (!state->begun)
                mention_headings(self);
            state->begun = true;
            if (!append(state, value))
                break;
        }
        source_skip(self->in, bytes);
    }
    if (!state->begun && state->headings > 1)
        fail("%s has no line that is one number; the last is '%s'", self->in->name, state->heading);
    if (!state->begun)
        mention_headings(self);
    out->rows = state->rows;
    for (int i = 0; i < self->field_count; i++)
        out->fields[i] =
            (field){state->values, state->type, sizeof *state->values, !state->any_real};
    return state->rows > 0;
}

const format text_format = {"text", NULL, recognises, open_text, next_rows, NULL};
