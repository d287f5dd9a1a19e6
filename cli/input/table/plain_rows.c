/* The quick way through a table, for rows with no missing value, odd quote or odd number. */
#include "input/table/plain_numbers.h"
#include "input/table/window.h"

/* A cell is looked at only if this much text follows, so nothing below checks for the end. */
enum { REACH = 128 };

/* The first `stop` or control character, or null if the text ends too soon. */
INLINE const char *find_stop(const char *at, const char *last, char stop) {
    for (; at < last; at += 16) {
        const unsigned stops = find_in_16(at, stop, true);
        if (stops)
            return at + __builtin_ctz(stops);
    }
    return NULL;
}

/* These return where the cell ends, or null if it is not plain. */

INLINE const char *pass_cell(const char *at, const char *last, char separator) {
    if (*at != '"')
        return find_stop(at, last, separator);
    at = find_stop(at + 1, last, '"');
    return at && *at == '"' ? at + 1 : NULL;
}

INLINE const char *pass_unit(const char *at, const char *unit) {
    while (*unit && *at == *unit)
        at++, unit++;
    return *unit ? NULL : at;
}

INLINE const char *take_unquoted(const char *at, char separator, char mark, table_value *value,
                                 uint8_t *kind) {
    const char plain_mark = (char)(mark == ',' && separator != ',' ? ',' : '.');
    const unsigned found = take_plain_number(&at, plain_mark, value);
    *kind = (uint8_t)found;
    return found && (found != REAL || mark == plain_mark) ? at : NULL;
}

static __attribute__((noinline)) const char *take_quoted(const char *at, char mark,
                                                         table_value *value, uint8_t *kind) {
    at = take_unquoted(at + 1, '"', mark, value, kind);
    return at && *at == '"' ? at + 1 : NULL;
}

INLINE const char *take_value(const char *at, char separator, char mark, table_value *value,
                              uint8_t *kind) {
    const char *end = take_unquoted(at, separator, mark, value, kind);
    return end || *at != '"' ? end : take_quoted(at, mark, value, kind);
}

INLINE const char *take_text(const char *at, const char *last, char separator, span *text) {
    const char *end = pass_cell(at, last, separator);
    if (!end)
        return NULL;
    *text = *at == '"' ? (span){at + 1, end - 1} : (span){at, end};
    /* Blanks after a cell are left to the slow way. */
    return end > at && end[-1] == ' ' ? NULL : end;
}

/* What a row needs, in a form that can stay in registers. */
typedef struct row_plan {
    const char *last; /* cells start before this */
    char separator;
    int columns;
    bool is_single; /* the one column is numbers */
    bool has_numbers;
    const column_step *steps;
    column_step only;
} row_plan;

INLINE const char *take_column(const row_plan *plan, const char *at, int column, int64_t row) {
    const column_step *step = plan->is_single ? &plan->only : &plan->steps[column];
    if (plan->is_single || step->values)
        return take_value(at, plan->separator, step->mark, &step->values[row], &step->kinds[row]);
    if (step->texts)
        return take_text(at, plan->last, plan->separator, &step->texts[row]);
    return step->unit ? pass_unit(at, step->unit) : pass_cell(at, plan->last, plan->separator);
}

/* A row in which a number is read cannot be blank, or be a rule. */
INLINE bool may_be_no_row(const row_plan *plan, const char *at) {
    if (*at == '#' || ends_line(*at))
        return true;
    return !plan->is_single && !plan->has_numbers &&
           (*at < '.' || (*at > '9' && *at < '@') || *at == '|' || *at == plan->separator) &&
           is_blank_row(&(cursor){at, plan->last + REACH, plan->separator, 0});
}

/* Returns false if the row is not plain. A plain one ends at the first LF. */
INLINE bool take_row(const row_plan *plan, const char *at, int64_t row) {
    for (int column = 0;; column++) {
        while (at < plan->last && *at == ' ')
            at++;
        /* Blanks at the end of a line start no cell. */
        if (at >= plan->last ||
            (column == 0 ? may_be_no_row(plan, at) : plan->separator == BLANKS && ends_line(*at)))
            return false;
        at = take_column(plan, at, column, row);
        if (!at)
            return false;
        if (column + 1 == plan->columns)
            return at[0] == '\n' || (at[0] == '\r' && at[1] == '\n');
        if (*at++ != plan->separator)
            return false;
    }
}

/* Line endings are found first, 64 characters at a time, so that no row waits for the one
 * before. */
INLINE void take_rows(const table_layout *layout, piece *self, bool is_single, bool keeps_ends) {
    const row_plan plan = {self->text.end - REACH,
                           self->text.separator,
                           is_single ? 1 : layout->columns,
                           is_single,
                           layout->has_numbers,
                           self->steps,
                           self->steps[0]};
    const char *limit = self->limit < plan.last ? self->limit : plan.last;
    const char *at = self->text.at;
    int64_t row = self->rows;
    uint64_t endings = 0;
    for (const char *block = at; !endings && at < limit && block < plan.last; block += 64) {
        endings = find_in_64(block, '\n');
        for (; endings && at < limit; endings &= endings - 1, row++) {
            const char *end = block + __builtin_ctzll(endings);
            const size_t length = (size_t)(end - at);
            const uint64_t word =
                is_single && length - 1 < 8 ? load_digits(at) << (64 - 8 * length) : UINT64_MAX;
            if (!other_characters(word)) {
                plan.only.values[row].integer = (int64_t)value_of_digits(word);
                plan.only.kinds[row] = INTEGER;
            } else if (!take_row(&plan, at, row)) {
                break;
            }
            at = end + 1;
            if (keeps_ends)
                self->row_ends[row] = (uint64_t)(at - self->origin);
        }
    }
    self->text.at = at;
    self->text.line += row - self->rows;
    self->rows = row;
}

static __attribute__((noinline)) void take_single_numbers(const table_layout *layout, piece *self) {
    take_rows(layout, self, true, false);
}

void take_plain_rows(const table_layout *layout, piece *self) {
    /* Where lines end with CR alone, each search for an LF would run to the end of the text. A
     * piece's first rows may have nothing before them to look back at. */
    const char *at = self->text.at;
    if (!layout->has_plain_rows || self->text.end - at <= REACH || at - self->begin < LOOK_BACK ||
        at[-1] == '\r')
        return;
    if (layout->columns == 1 && layout->has_numbers && !self->origin)
        take_single_numbers(layout, self);
    else
        take_rows(layout, self, false, self->origin != NULL);
}
