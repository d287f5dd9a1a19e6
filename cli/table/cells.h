/* The cells of a table's text, and the numbers in them. */
#ifndef CLI_TABLE_CELLS_H
#define CLI_TABLE_CELLS_H

#include "options.h"

typedef struct span {
    const char *begin, *end;
} span;

/* Separators other than themselves: none at all, and any run of spaces and tabs. */
enum { ONE_COLUMN = 0, BLANKS = ' ' };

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
/* The rest of the line, which is not passed. */
span peek_line(const cursor *text);
/* Whether the line holds only blanks and separators. */
bool is_blank_row(const cursor *text);
bool is_comment(const options *given, const cursor *text);

/* `mark` is the decimal mark. */
bool read_number(span cell, char mark, number *value);
/* Such as 1,234 or 1.234, where the mark might only group the digits. */
bool could_be_grouped(span cell, char mark);
bool is_missing(const options *given, span cell);

/* For "%.*s" in a message. */
int quoted_length(span text);

#endif
