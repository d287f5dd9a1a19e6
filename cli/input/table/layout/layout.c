#include "input/table/layout/layout.h"

#include "input/table/decimals.h"
#include "input/table/faults.h"
#include "input/table/footer.h"
#include "input/table/layout/style.h"
#include "input/table/window.h"

#include <inttypes.h>
#include <stdlib.h>

/* The sample must not reach into a footer that is not yet in sight. */
cursor peek_head(const reader *self) {
    const int64_t footer = self->flags & READ_COMPANION ? 0 : self->given->footer;
    pass_byte_order_mark(self->in);
    for (size_t most = HEAD_BYTES;; most *= 4) {
        bool last = false;
        const span lines = peek_whole_lines(self->in, most, ANY_ENDING, 1, &last);
        cursor text = {lines.begin, lines.end, ONE_COLUMN, 1};
        if (last && footer > 0)
            text.end = find_last_rows(self->given, text, footer);
        if (last || most >= SOURCE_BLOCK ||
            find_last_rows(self->given, text, 2 * SAMPLED_ROWS + footer) > text.at)
            return text;
    }
}

/* In "length, cm" above 1,5, the space suggests that the comma belongs to one heading. */
static bool has_one_heading(const study *table) {
    const sampled_row *header = &table->sample.rows[table->header];
    if (header->length != 2 || table->first_data == table->sample.count ||
        header->cells[1].begin[-1] != ' ' || is_quoted(header, 0))
        return false;
    for (int i = table->first_data; i < table->sample.count; i++) {
        numeral written;
        if (!split_numeral(peek_line(&table->sample.rows[i].start), &written) ||
            span_length(written.unit) > 0 || !read_numeral(&written, ',', &(number){0}))
            return false;
    }
    for (int i = 0; !table->given->places && i < table->self->field_count; i++)
        if (table->self->picks[i].column == 1)
            return false;
    return true;
}

/* Rows such as 1,5 and 20,25 may be two columns, or one with decimal commas. */
static void check_commas(const study *table, bool picked) {
    const table_sample *sample = &table->sample;
    const column_census *census = sample->census;
    if (sample->separator != ',' || sample->columns != 2 || table->given->separator ||
        sample->numeric_columns != 2 || census[0].points > 0 ||
        is_quoted(&sample->rows[sample->count - 1], 0))
        return;
    const bool untitled = table->first_data == 0;
    if (table->header != NO_HEADER
            ? !picked || !has_one_heading(table)
            : untitled &&
                  ((names_columns(table->self) && !table->given->places) || census[1].points > 0))
        return;
    const cursor *row = &sample->rows[sample->count - 1].start;
    fail("%s, line %" PRId64
         ": '%.*s' could be one number or two. For decimal commas give --decimal "
         "','; for two columns give --sep ',' and -c",
         table->self->in->name, row->line, quoted_length(peek_line(row)), row->at);
}

static bool is_picked(const reader *self, int column) {
    for (int i = 1; i < self->field_count; i++)
        if (self->picks[i].column == column)
            return true;
    return false;
}

static bool could_take_lines(const reader *self) {
    return self->given->takes_text && !names_columns(self) && !(self->flags & READ_COMPANION);
}

static _Noreturn void ask_for_column(const reader *self, column_list columns) {
    char list[LIST_CHARS];
    fail("%s has %d column%s; %s: %s", self->in->name, columns.count, columns.count > 1 ? "s" : "",
         self->flags & READ_COMPANION ? "this file must have one column of numbers, of"
         : could_take_lines(self)     ? "give --lines to take whole lines, or choose with -c"
                                      : "choose with -c",
         list_columns(columns, list));
}

/* Without -c, there must be one column of numbers, or just one column, besides those that other
 * options name. */
static void pick_only_column(const study *table, column_list columns) {
    reader *self = table->self;
    pick_columns(self, (column_list){1, 1, NULL, 0});
    pick_other_columns(self, columns);
    int left = 0;
    int numeric = 0;
    bool others = false;
    for (int column = 0; column < columns.count; column++) {
        const column_census census = table->sample.census[column];
        if (is_picked(self, column))
            continue;
        if (left++ == 0 || is_numeric(census))
            self->picks[0].column = column;
        numeric += is_numeric(census);
        others |= !is_numeric(census) && census.words > 0 && !census.holds_units;
    }
    if (left != 1 && numeric != 1)
        ask_for_column(self, columns);
    const int column = self->picks[0].column;
    if (others && left > 1 && !(self->flags & READ_QUIETLY))
        note("%s: reading column %d%s%s, the only one of numbers%s", self->in->name, column + 1,
             columns.names ? ", " : "", columns.names ? columns.names[column] : "",
             could_take_lines(self) ? "; --lines takes whole lines" : "");
}

static void pick(const study *table) {
    char **names = read_names(table);
    const column_list columns = {table->sample.columns, 1, (const char *const *)names, 0};
    if (picks_columns(table->self))
        pick_columns(table->self, columns);
    else
        pick_only_column(table, columns);
    free_names(names, columns.count);
}

/* A header is what anyone would expect, and gets no remark unless it could be a value. */
static void mention_headings(const study *table) {
    const reader *self = table->self;
    const bool expected = table->header != NO_HEADER &&
                          (table->header_is_sure || table->sample.columns > 1 ||
                           (!table->given->text && !has_digit(&table->sample.rows[table->header])));
    const int skipped = table->first_data - expected;
    if (skipped == 0)
        return;
    const int index = table->first_data - 1 - (expected && table->header == table->first_data - 1);
    const span last = peek_line(&table->sample.rows[index].start);
    if (table->first_data > 1 && table->first_data == table->sample.count && !table->header_is_sure)
        fail("%s has no row of numbers near its start; one line is '%.*s'", self->in->name,
             quoted_length(last), last.begin);
    if (!(self->flags & READ_QUIETLY))
        note("%s: skipped %d heading line%s '%.*s'", self->in->name, skipped,
             skipped > 1 ? "s, ending with" : ",", quoted_length(last), last.begin);
}

/* Whether a comment has the cells of a row, and is not their names. */
static bool is_like_rows(const study *table, cursor comment) {
    const table_sample *sample = &table->sample;
    comment.end = peek_line(&comment).end;
    bool has_number = false;
    int cells = 0;
    for (cell_end ending = BEFORE_CELL; ending == BEFORE_CELL; cells++) {
        span cell;
        ending = take_cell(&comment, &cell);
        has_number |=
            cells < sample->columns && is_numeric(sample->census[cells]) && is_any_number(cell);
    }
    const char *wanted = picks_columns(table->self) ? table->given->columns.items[0] : "";
    return cells == sample->columns &&
           (has_number || (sample->numeric_columns == 0 && is_digit(*wanted)));
}

/* The parser looks out for rows that start with #, but it starts only at the first that does not.
 */
static void check_leading_comments(const study *table, cursor text) {
    const table_sample *sample = &table->sample;
    if (table->first_data > 0 || sample->count == 0 || is_numeric(sample->census[0]) ||
        (sample->columns == 1 && !table->given->text))
        return;
    for (text.separator = sample->separator; text.at < sample->rows->start.at;
         pass_line_end(&text)) {
        const span line = peek_line(&text);
        if (may_be_row(&text) && is_like_rows(table, text))
            report_row_or_comment(table->self->in->name, text.line, line);
        text.at = line.end;
    }
}

/* Just after the last heading, as the lines below may be rows that only look like comments. */
static cursor find_first_row(const study *table, cursor text) {
    text.separator = table->sample.separator;
    if (table->first_data == 0)
        return table->sample.count > 0 ? table->sample.rows[0].start : text;
    text = table->sample.rows[table->first_data - 1].start;
    const int64_t line = text.line;
    cell_end ending = BEFORE_CELL;
    for (span cell; ending == BEFORE_CELL;)
        ending = take_cell(&text, &cell);
    if (ending != AT_LINE_END)
        fail("%s, line %" PRId64 ": a quote is not closed", table->self->in->name, line);
    return text;
}

/* If only the headings of an aligned table hold spaces, its rows can be split at every blank. */
static char row_separator(const study *table) {
    const table_sample *sample = &table->sample;
    for (int i = table->first_data; sample->separator == WIDE_BLANKS && i < sample->count; i++) {
        cursor row = sample->rows[i].start;
        row.separator = BLANKS;
        if (table->given->separator || pass_row(&row) != sample->rows[i].length)
            return WIDE_BLANKS;
    }
    return (char)(sample->separator == WIDE_BLANKS ? BLANKS : sample->separator);
}

static bool has_fractions(const study *table, int column, const number_style *style) {
    const table_sample *sample = &table->sample;
    /* The last row may hold totals. */
    for (int i = table->first_data; i + 1 < sample->count; i++) {
        const sampled_row *row = &sample->rows[i];
        number value;
        if (row->length == sample->columns && !is_missing(table->given, row->cells[column]) &&
            read_in_style(style, row->cells[column], &value) == READ_WELL && !value.is_integer &&
            !isnan(value.real))
            return true;
    }
    return false;
}

static bool is_mostly_decimals(const study *table, int column, char mark) {
    enum { MAX_CHARS = 24, ROWS_PER_OTHER = 16 };
    const table_sample *sample = &table->sample;
    const char characters[] = {'-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', mark};
    int others = 0;
    for (int i = table->first_data; i < sample->count; i++) {
        span cell = sample->rows[i].cells[column < sample->rows[i].length ? column : 0];
        others += span_length(cell) > MAX_CHARS;
        while (cell.begin < cell.end && memchr(characters, *cell.begin, sizeof characters))
            cell.begin++;
        others += cell.begin < cell.end;
    }
    return mark != EITHER_MARK && (mark != sample->separator || sample->columns > 1) &&
           others <= sample->count / ROWS_PER_OTHER;
}

static void plan_numbers(const study *table, int index, table_layout *layout) {
    const reader *self = table->self;
    const int column = self->picks[index].column;
    field_plan *plan = &layout->plans[index];
    plan->style = style_of(table, column, &plan->unit_line);
    memcpy(plan->unit, plan->style.unit, sizeof plan->unit);
    if (plan->unit[0] && !(self->flags & READ_QUIETLY))
        note("%s: passed over the unit '%s' of column %d", self->in->name, plan->unit, column + 1);
    if (column + 1 < layout->columns && table->sample.census[column + 1].holds_units &&
        layout->field_of[column + 1] == NOT_READ) {
        layout->field_of[column + 1] = UNIT_CELL;
        plan->style.unit[0] = 0;
    }
    self->picks[index].has_fractions = has_fractions(table, column, &plan->style);
    plan->is_decimal = self->picks[index].has_fractions && can_read_decimals() &&
                       is_mostly_decimals(table, column, plan->style.mark);
    layout->has_plain_rows = layout->has_plain_rows && !plan->style.unit[0];
    layout->has_numbers = true;
}

static void plan_fields(const study *table, table_layout *layout) {
    const reader *self = table->self;
    for (int column = 0; column < layout->columns; column++)
        layout->field_of[column] = NOT_READ;
    for (int i = self->field_count; i-- > 0;)
        layout->field_of[self->picks[i].column] = i;
    for (int i = 0; i < self->field_count; i++) {
        const int first = layout->field_of[self->picks[i].column];
        layout->plans[i] = (field_plan){first, .is_text = first >= sample_fields(self) ||
                                                          (first == 0 && table->given->text)};
        if (first == i && !layout->plans[i].is_text)
            plan_numbers(table, i, layout);
        self->picks[i].has_fractions = self->picks[first].has_fractions;
    }
}

/* A label is a value if it is among a column's keys before the last row. Where only text is read, a
 * label in any column will do. */
static bool are_totals_rows(const study *table, const table_layout *layout) {
    const table_sample *sample = &table->sample;
    for (int i = table->first_data; i + 1 < sample->count; i++) {
        for (int column = 0; column < sample->rows[i].length && column < sample->columns;
             column++) {
            const int index = layout->field_of[column];
            if ((!layout->has_numbers || (index >= 0 && layout->plans[index].is_text)) &&
                is_label_of_totals(sample->rows[i].cells[column]))
                return true;
        }
    }
    return false;
}

table_layout lay_out_table(reader *self, cursor text) {
    read_settings given = *self->given;
    if (self->flags & READ_COMPANION) {
        given.separator = given.header = NULL;
        given.text = given.takes_text = false;
    }
    study table = {self, &given, .header = NO_HEADER};
    const table_sample *sample = &table.sample;
    sample_study(&table, text);
    place_header(&table);
    check_leading_comments(&table, text);
    check_commas(&table, false);
    /* A column that is not there is the plainer fault, but a table with no rows has no columns to
     * choose among. */
    if (picks_columns(self))
        pick(&table);
    mention_headings(&table);
    if (!picks_columns(self))
        pick(&table);
    check_commas(&table, true);

    table_layout layout = {self->given,
                           find_first_row(&table, text),
                           sample->columns,
                           self->field_count,
                           allocate((size_t)sample->columns, sizeof *layout.field_of),
                           .plans = allocate((size_t)self->field_count, sizeof *layout.plans)};
    layout.first_row.separator = row_separator(&table);
    for (int i = 0; i < given.na.count; i++)
        layout.numbers_can_be_missing |= is_any_number(span_of(given.na.items[i]));
    layout.has_plain_rows =
        !layout.numbers_can_be_missing && layout.first_row.separator != WIDE_BLANKS;
    plan_fields(&table, &layout);
    layout.first_is_text = (sample->columns > 1 && !is_numeric(sample->census[0])) ||
                           (layout.field_of[0] >= 0 && layout.plans[layout.field_of[0]].is_text);
    layout.totals_are_rows = are_totals_rows(&table, &layout);
    release_sample(sample);
    return layout;
}
