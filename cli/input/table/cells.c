#include "input/table/cells.h"

#include "store/text_order.h"

enum { QUOTED_CHARS = 60 };

static void pass_padding(cursor *text) {
    while (text->at < text->end && is_padding(text, *text->at))
        text->at++;
}

span trimmed(const cursor *text, span cell) {
    while (cell.begin < cell.end && is_padding(text, *cell.begin))
        cell.begin++;
    while (cell.begin < cell.end && is_padding(text, cell.end[-1]))
        cell.end--;
    return cell;
}

/* From an opening quote to after the closing one. Returns false if there is none. */
static bool pass_quoted(cursor *text) {
    for (text->at++; text->at < text->end;) {
        if (ends_line(*text->at))
            pass_line_end(text);
        else if (*text->at++ == '"' && (text->at == text->end || *text->at != '"'))
            return true;
        else
            text->at += text->at[-1] == '"';
    }
    return false;
}

/* Whether a separator starts at `at`. */
static bool separates(const cursor *text, const char *at) {
    if (text->separator == WIDE_BLANKS)
        return *at == '\t' || (*at == ' ' && (at + 1 == text->end || is_padding(text, at[1])));
    return text->separator == BLANKS ? is_padding(text, *at)
                                     : *at == text->separator && *at != ONE_COLUMN;
}

static inline cell_end take_any_cell(cursor *text, bool is_text, span *cell, bool *quoted) {
    pass_padding(text);
    const char *begin = text->at;
    const int64_t line = text->line;
    *cell = (span){begin, begin};
    if (begin < text->end && *begin == '"' && !pass_quoted(text))
        return IN_OPEN_QUOTE;
    const char *unquoted = text->at;
    while (text->at < text->end && !ends_line(*text->at) && !separates(text, text->at))
        text->at++;
    *cell = trimmed(text, (span){begin, text->at});
    /* Spreadsheets leave separators for the empty columns beside a used one. */
    while (text->separator == ONE_COLUMN && (!is_text || unquoted > begin) &&
           cell->end > unquoted && (cell->end[-1] == ',' || cell->end[-1] == ';'))
        cell->end--;
    *quoted = unquoted > begin && cell->end == unquoted;
    if (*quoted && is_text)
        *cell = (span){begin + 1, unquoted - 1};
    else if (*quoted)
        *cell = trimmed(text, (span){begin + 1, unquoted - 1});
    else if (text->line != line)
        return AFTER_STRAY_QUOTE;
    if (is_blanks(text->separator))
        pass_padding(text);
    if (text->at == text->end || ends_line(*text->at)) {
        pass_line_end(text);
        return AT_LINE_END;
    }
    text->at += !is_blanks(text->separator);
    return BEFORE_CELL;
}

cell_end take_cell(cursor *text, span *cell) {
    return take_any_cell(text, false, cell, &(bool){0});
}

cell_end take_text_cell(cursor *text, span *cell, bool *quoted) {
    return take_any_cell(text, true, cell, quoted);
}

int pass_row(cursor *text) {
    int count = 1;
    for (span cell; take_cell(text, &cell) == BEFORE_CELL;)
        count++;
    return count;
}

span peek_line(const cursor *text) {
    span line = {text->at, text->at};
    while (line.end < text->end && !ends_line(*line.end))
        line.end++;
    return line;
}

/* Such as +---+---+ or |:--|--:|. */
static bool is_rule(const cursor *text) {
    int strokes = 0;
    const char *at = text->at;
    for (; at < text->end && *at && strchr("-=+|: \t", *at); at++)
        strokes += at > text->at && at[-1] == *at && (*at == '-' || *at == '=');
    return strokes >= 2 && (at == text->end || ends_line(*at));
}

bool is_blank_row(const cursor *text) {
    const char *at = text->at;
    while (at < text->end &&
           (*at == ' ' || *at == '\t' || *at == ',' || *at == ';' || separates(text, at)))
        at++;
    return at == text->end || ends_line(*at) ||
           ((text->separator == '|' || is_blanks(text->separator)) && is_rule(text));
}

/* Spreadsheets write their errors as #N/A, #DIV/0! or, in other languages, #NV and #WERT!. */
bool is_comment(const read_settings *given, const cursor *text) {
    cursor first = *text;
    pass_padding(&first);
    if (first.at == first.end || *first.at != '#' || given->no_comments)
        return false;
    span cell;
    first.end = peek_line(&first).end;
    take_cell(&first, &cell);
    const size_t length = (size_t)(cell.end - cell.begin);
    bool capitals = length > 2 && cell.begin[1] >= 'A' && cell.begin[1] <= 'Z';
    for (size_t i = 2; capitals && i < length; i++)
        capitals = (cell.begin[i] >= 'A' && cell.begin[i] <= 'Z') || strchr("/0!?", cell.begin[i]);
    return !(capitals && (length <= 4 || cell.end[-1] == '!' || cell.end[-1] == '?')) &&
           !is_missing(given, cell);
}

bool may_be_row(const cursor *comment) {
    const char *at = comment->at;
    return comment->end - at > 1 && at[0] == '#' && !is_padding(comment, at[1]) &&
           !ends_line(at[1]);
}

bool is_listed_as_missing(const read_settings *given, span text) {
    for (int i = 0; i < given->na.count; i++)
        if (is_same_text(text, span_of(given->na.items[i])))
            return true;
    return false;
}

bool is_missing(const read_settings *given, span cell) {
    return is_word_for_missing(cell) || is_listed_as_missing(given, cell);
}

int quoted_length(span text) {
    return text.end - text.begin < QUOTED_CHARS ? (int)(text.end - text.begin) : QUOTED_CHARS;
}
