#include "input/table/layout.h"

#include "input/table/style.h"

#include <inttypes.h>
#include <stdlib.h>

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
    for (int i = 0; i < table->self->field_count; i++)
        if (table->self->picks[i] == 1)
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
            : untitled && (picks_columns(table->self) || census[1].points > 0))
        return;
    const cursor *row = &sample->rows[sample->count - 1].start;
    fail("%s, line %" PRId64
         ": '%.*s' could be one number or two. For decimal commas give --decimal "
         "','; for two columns give --sep ',' and -c",
         table->self->in->name, row->line, quoted_length(peek_line(row)), row->at);
}

/* Without -c, there must be one column of numbers. */
static void pick_only_column(const study *table, column_list columns) {
    reader *self = table->self;
    const table_sample *sample = &table->sample;
    char list[LIST_CHARS];
    if (columns.count > 1 && sample->numeric_columns != 1)
        fail("%s has %d columns; %s: %s", self->in->name, columns.count,
             self->flags & READ_COMPANION ? "this file must have one column of numbers, of"
                                          : "choose with -c",
             list_columns(columns, list));
    pick_columns(self, (column_list){1, 1, NULL, 0});
    bool others = false;
    for (int column = 0; column < columns.count; column++) {
        self->picks[0] = is_numeric(sample->census[column]) ? column : self->picks[0];
        others |= !is_numeric(sample->census[column]) && sample->census[column].words > 0 &&
                  !sample->census[column].holds_units;
    }
    if (others && columns.count > 1 && !(self->flags & READ_QUIETLY))
        note("%s: reading column %d%s%s, the only one of numbers", self->in->name,
             self->picks[0] + 1, columns.names ? ", " : "",
             columns.names ? columns.names[self->picks[0]] : "");
}

static void pick(const study *table) {
    char **names = read_names(table);
    const column_list columns = {table->sample.columns, 1, (const char *const *)names, 0};
    if (picks_columns(table->self))
        pick_columns(table->self, columns);
    else
        pick_only_column(table, columns);
    for (int column = 0; names && column < columns.count; column++)
        free(names[column]);
    free(names);
}

/* A header is what anyone would expect, and gets no remark unless it could be a spoiled number. */
static void mention_headings(const study *table) {
    const reader *self = table->self;
    const bool expected =
        table->header != NO_HEADER && (table->header_is_sure || table->sample.columns > 1 ||
                                       !has_digit(&table->sample.rows[table->header]));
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

static void plan_field(const study *table, int index, table_layout *layout) {
    const reader *self = table->self;
    const int column = self->picks[index];
    number_style *style = &layout->styles[index];
    *style = style_of(table, column, &layout->unit_lines[index]);
    memcpy(layout->units[index], style->unit, sizeof style->unit);
    layout->field_of[column] = (uint8_t)index;
    if (style->unit[0] && !(self->flags & READ_QUIETLY))
        note("%s: passed over the unit '%s' of column %d", self->in->name, style->unit, column + 1);
    if (column + 1 < layout->columns && table->sample.census[column + 1].holds_units &&
        layout->field_of[column + 1] == NOT_READ) {
        layout->field_of[column + 1] = UNIT_CELL;
        style->unit[0] = 0;
    }
    layout->has_plain_rows = layout->has_plain_rows && !style->unit[0];
}

table_layout lay_out_table(reader *self, cursor text) {
    read_settings given = *self->given;
    if (self->flags & READ_COMPANION)
        given.separator = given.header = NULL;
    study table = {self, &given, .header = NO_HEADER};
    const table_sample *sample = &table.sample;
    sample_table(&given, text, &table.sample);
    place_header(&table);
    check_commas(&table, false);
    mention_headings(&table);
    pick(&table);
    check_commas(&table, true);

    table_layout layout = {self->given, find_first_row(&table, text), sample->columns,
                           allocate((size_t)sample->columns, 1),
                           .first_is_text = sample->columns > 1 && !is_numeric(sample->census[0])};
    layout.first_row.separator = row_separator(&table);
    for (int i = 0; i < given.na.count; i++)
        layout.numbers_can_be_missing |= is_any_number(span_of(given.na.items[i]));
    layout.has_plain_rows =
        !layout.numbers_can_be_missing && layout.first_row.separator != WIDE_BLANKS;
    memset(layout.field_of, NOT_READ, (size_t)sample->columns);
    for (int i = self->field_count; i-- > 0;)
        plan_field(&table, i, &layout);
    release_sample(sample);
    return layout;
}
