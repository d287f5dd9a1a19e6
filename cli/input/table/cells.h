/* The rows and cells of a table's text. */
#ifndef CLI_INPUT_TABLE_CELLS_H
#define CLI_INPUT_TABLE_CELLS_H

#include "input/settings.h"

typedef struct span {
    const char *begin, *end;
} span;

static inline size_t span_length(span text) {
    return (size_t)(text.end - text.begin);
}

static inline span span_of(const char *text) {
    return (span){text, text + strlen(text)};
}

static inline bool is_same_text(span a, span b) {
    return span_length(a) == span_length(b) && memcmp(a.begin, b.begin, span_length(a)) == 0;
}

/* Separators that are not one character. BLANKS is any run of spaces and tabs. WIDE_BLANKS is the
 * same, except that a single space belongs to its cell, as in a table that is aligned for the
 * eye. */
enum { ONE_COLUMN = 0, WIDE_BLANKS = 1, BLANKS = ' ' };

static inline bool is_blanks(char separator) {
    return separator == BLANKS || separator == WIDE_BLANKS;
}

/* A place in text that ends with a whole line. */
typedef struct cursor {
    const char *at, *end;
    char separator;
    int64_t line; /* counts the line endings that are passed: LF, CRLF or CR */
} cursor;

typedef enum cell_end {
    BEFORE_CELL,
    AT_LINE_END,
    IN_OPEN_QUOTE,
    /* Quotes held a line ending and text follows them, so they were probably not meant to. */
    AFTER_STRAY_QUOTE
} cell_end;

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static inline bool is_padding(const cursor *text, char c) {
    return c == ' ' || (c == '\t' && text->separator != '\t');
}

/* Passes the line ending that the cursor is at, unless it is at the end. */
static inline void pass_line_end(cursor *text) {
    if (text->at < text->end && *text->at++ == '\r' && text->at < text->end && *text->at == '\n')
        text->at++;
    text->line++;
}

/* Takes a cell as RFC 4180 has it, without its quotes and outer blanks, and what ends it. */
cell_end take_cell(cursor *text, span *cell);
/* Passes a row, and returns the number of its cells. */
int pass_row(cursor *text);
/* The rest of the line, which is not passed. */
span peek_line(const cursor *text);
/* Whether the line holds only blanks and separators, or is a rule drawn across an aligned table. */
bool is_blank_row(const cursor *text);
bool is_comment(const read_settings *given, const cursor *text);
bool is_missing(const read_settings *given, span cell);

/* For "%.*s" in a message. */
int quoted_length(span text);

#endif
