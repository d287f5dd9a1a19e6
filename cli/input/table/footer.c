#include "input/table/footer.h"

#include <inttypes.h>
#include <strings.h>

/* Relative to the magnitudes of the terms, the error that sums of doubles are allowed. */
#define SUM_TOLERANCE 1e-13

const char *find_last_rows(const read_settings *given, cursor text, int64_t count) {
    cursor line = text;
    line.at = text.end;
    while (count > 0 && line.at > text.at) {
        while (line.at > text.at && ends_line(line.at[-1]))
            line.at--;
        while (line.at > text.at && !ends_line(line.at[-1]))
            line.at--;
        count -= !is_blank_row(&line) && !is_comment(given, &line);
    }
    return line.at;
}

bool is_label_of_totals(span cell) {
    static const char *const words[] = {"total", "totals", "sum", "sums"};
    while (cell.begin < cell.end && strchr(":* ", cell.end[-1]))
        cell.end--;
    while (cell.begin < cell.end && *cell.begin == '*')
        cell.begin++;
    if (span_length(cell) > 5 && strncasecmp(cell.begin, "grand", 5) == 0)
        cell.begin += 5 + (strchr(" _-", cell.begin[5]) != NULL);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_length(cell) == strlen(words[i]) &&
            strncasecmp(cell.begin, words[i], strlen(words[i])) == 0)
            return true;
    return false;
}

/* Below one column, the label shares its line with the sum. */
static cursor as_cells(cursor row) {
    const span line = peek_line(&row);
    for (const char *at = line.begin; row.separator == ONE_COLUMN && at < line.end; at++)
        if (*at && strchr(",;:=", *at) && is_label_of_totals((span){line.begin, at}))
            row.separator = *at;
    row.separator = (char)(row.separator == ONE_COLUMN ? BLANKS : row.separator);
    row.end = line.end;
    return row;
}

bool is_labelled_total(const table_layout *layout, cursor row) {
    bool has_label = false;
    bool has_number = layout->has_numbers;
    row = as_cells(row);
    for (cell_end ending = BEFORE_CELL; ending == BEFORE_CELL;) {
        span cell;
        ending = take_cell(&row, &cell);
        has_label |= is_label_of_totals(cell);
        has_number = has_number || is_any_number(cell);
    }
    return has_label && has_number;
}

static bool is_the_sum(number_style style, span cell, column_sum sum) {
    numeral written;
    number value;
    if (!split_numeral(cell, &written))
        return false;
    for (const char *mark = ".,"; *mark; mark++) {
        if ((*mark != style.mark && style.mark != EITHER_MARK) ||
            !read_numeral(&written, *mark, &value))
            continue;
        const long double difference = value.is_integer
                                           ? (long double)(value.integer - sum.integers) - sum.reals
                                           : value.real - ((long double)sum.integers + sum.reals);
        const double noise =
            SUM_TOLERANCE * (sum.magnitudes + (value.is_integer ? 0 : fabs(value.real)));
        if (fabsl(difference) <= last_place(&written, *mark) / 2 + noise)
            return true;
    }
    return false;
}

/* A label of several words leaves the row out of step with the columns, and then any cell will
 * do. */
static bool holds_the_sum(const table_layout *layout, cursor row, int column, column_sum sum) {
    cursor counted = row = as_cells(row);
    const bool in_step = pass_row(&counted) == layout->columns;
    cell_end ending = BEFORE_CELL;
    for (int i = 0; ending == BEFORE_CELL; i++) {
        span cell;
        ending = take_cell(&row, &cell);
        if (in_step && i == column && (is_missing(layout->given, cell) || is_label_of_totals(cell)))
            return true;
        if ((!in_step || i == column) &&
            is_the_sum(layout->plans[layout->field_of[column]].style, cell, sum))
            return true;
    }
    return false;
}

void check_totals(const reader *self, const table_layout *layout, cursor row,
                  const column_sum *sums) {
    const span line = peek_line(&row);
    if (!layout->has_numbers)
        fail("%s, line %" PRId64 ": '%.*s' could be a row or the totals; give --footer 1 to pass "
             "over it, or --footer 0 to count it",
             self->in->name, row.line, quoted_length(line), line.begin);
    for (int i = 0; i < self->field_count; i++) {
        const column_sum sum = sums[layout->field_of[self->picks[i].column]];
        char text[NUMBER_CHARS];
        if (layout->plans[i].is_text || holds_the_sum(layout, row, self->picks[i].column, sum))
            continue;
        if (sum.magnitudes > 0)
            snprintf(text, sizeof text, "%.12g", (double)sum.integers + sum.reals);
        else
            format_integer(sum.integers, text);
        fail("%s, line %" PRId64
             ": '%.*s' is labelled as a total, but column %d adds up to %s; give "
             "--footer 1 to pass over the row, or --footer 0 to count it",
             self->in->name, row.line, quoted_length(line), line.begin, self->picks[i].column + 1,
             text);
    }
    if (!(self->flags & READ_QUIETLY))
        note("%s: passed over the totals on line %" PRId64 ", '%.*s'", self->in->name, row.line,
             quoted_length(line), line.begin);
}
