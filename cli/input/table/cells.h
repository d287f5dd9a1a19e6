/* The rows and cells of a table's text. */
#ifndef CLI_INPUT_TABLE_CELLS_H
#define CLI_INPUT_TABLE_CELLS_H

#include "app/span.h"
#include "input/settings.h"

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

/* Without its outer padding. */
span trimmed(const cursor *text, span cell);
/* Takes a cell as RFC 4180 has it, without its quotes and outer blanks, and what ends it. */
cell_end take_cell(cursor *text, span *cell);
/* The same for a cell that is text. Blanks between quotes are kept, and so are commas at the end of
 * a lone column. Sets *quoted, in which case the quotes within the cell are doubled. */
cell_end take_text_cell(cursor *text, span *cell, bool *quoted);
/* Passes a row, and returns the number of its cells. */
int pass_row(cursor *text);
/* The rest of the line, which is not passed. */
span peek_line(const cursor *text);
/* Whether the line holds only blanks and separators, or is a rule drawn across an aligned table. */
bool is_blank_row(const cursor *text);
bool is_comment(const read_settings *given, const cursor *text);
/* Whether a comment starts with # and no blank, as a row of colours or channels would. */
bool may_be_row(const cursor *comment);
/* Whether --na names the text. */
bool is_listed_as_missing(const read_settings *given, span text);
bool is_missing(const read_settings *given, span cell);

/* For "%.*s" in a message. */
int quoted_length(span text);

#endif
