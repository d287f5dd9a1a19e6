#include "input/table/faults.h"

#include <inttypes.h>

enum { PLACE_CHARS = 1024 };

static bool has_any(span text, const char *wanted) {
    for (const char *at = text.begin; at < text.end; at++)
        if (*at && strchr(wanted, *at))
            return true;
    return false;
}

static const char *advice_on(const table_layout *layout, const number_style *style, span cell,
                             reading found) {
    if (found != NO_NUMBER && style->mark == ',')
        return "has a point among decimal commas; correct it, or if points group the digits, give "
               "--decimal ','";
    if (found != NO_NUMBER && layout->columns == 1 && has_any(cell, ", "))
        return "is in doubt, as it could be several cells, or have a decimal comma or a grouping "
               "of digits; give --decimal with the mark, or --sep";
    if (found != NO_NUMBER)
        return "is in doubt, as its mark could be decimal or a grouping of digits; give --decimal "
               "with the decimal mark";
    if (!is_utf8(cell.begin, span_length(cell)))
        return "is not UTF-8; give the file's --encoding, such as latin1";
    if (layout->columns == 1 && has_any(cell, ",;| \t"))
        return "is not one number, as the first rows are; give --sep for several columns, or "
               "--footer for lines after the table";
    return "is not a number; correct it, or count such values as missing with --na";
}

static _Noreturn void report_unit(const char *place, const table_layout *layout, int index,
                                  span cell, span unit) {
    char usual[64] = "other rows have none";
    if (layout->plans[index].unit[0])
        snprintf(usual, sizeof usual, "line %" PRId64 " has '%s'", layout->plans[index].unit_line,
                 layout->plans[index].unit);
    if (span_length(unit) == 0)
        fail("%s: '%.*s' has no unit, but %s; give all values in one unit", place,
             quoted_length(cell), cell.begin, usual);
    fail("%s: the unit is '%.*s', but %s; give all values in one unit%s", place,
         quoted_length(unit), unit.begin, usual,
         unit.begin == cell.begin && unit.end == cell.end
             ? ", or --sep space if these words are no units"
             : "");
}

static _Noreturn void report_cell(const char *place, const table_layout *layout,
                                  const piece *faulty) {
    const span cell = faulty->faulty_cell;
    const int index = layout->field_of[faulty->faulty_column];
    if (faulty->fault == OTHER_UNIT_CELL)
        report_unit(place, layout, index, cell, cell);
    const reading found = read_in_style(&layout->plans[index].style, cell, &(number){0});
    numeral written;
    if (found == OTHER_UNIT && split_numeral(cell, &written))
        report_unit(place, layout, index, cell, written.unit);
    char column[32] = "";
    if (layout->columns > 1)
        snprintf(column, sizeof column, " in column %d", faulty->faulty_column + 1);
    const char *as_text = layout->columns > 1 || layout->given->columns.count > 0
                              ? ". --text takes the column as it is spelt"
                              : ". --lines takes each line as text";
    fail("%s: '%.*s'%s %s%s", place, quoted_length(cell), cell.begin, column,
         advice_on(layout, &layout->plans[index].style, cell, found),
         layout->given->takes_text ? as_text : "");
}

void report_row_or_comment(const char *file, int64_t line, span text) {
    fail("%s, line %" PRId64 ": '%.*s' could be a row or a comment; "
         "give --no-comments, or put a space after the #",
         file, line, quoted_length(text), text.begin);
}

void report_fault(const char *file, int64_t line, const table_layout *layout, const piece *faulty) {
    const span text = faulty->faulty_cell;
    char place[PLACE_CHARS];
    snprintf(place, sizeof place, "%s, line %" PRId64, file, line);
    if (faulty->fault == NOT_A_NUMBER || faulty->fault == OTHER_UNIT_CELL)
        report_cell(place, layout, faulty);
    if (faulty->fault == ROW_OR_COMMENT)
        report_row_or_comment(file, line, text);
    if (faulty->fault == WRONG_CELL_COUNT)
        fail("%s: '%.*s' has %d cells, but other rows have %d; correct it, make it a comment with "
             "#, "
             "or give --sep or --footer%s",
             place, quoted_length(text), text.begin, faulty->faulty_column, layout->columns,
             layout->given->takes_text ? ". --lines takes each line as text" : "");
    fail("%s: a quote in '%.*s' is not closed where its cell ends; write a quote within a quoted "
         "cell as \"\"",
         place, quoted_length(text), text.begin);
}
