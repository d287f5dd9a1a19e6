#include "table/layout.h"

#include "table/header.h"

#include <inttypes.h>
#include <stdlib.h>

/* Rows such as 1,5 and 20,25 may be two columns, or one with decimal commas. */
static void check_commas(const study *table) {
    const table_sample *sample = &table->sample;
    const column_census *census = sample->census;
    const bool is_chosen = picks_columns(table->self) && table->first_data == 0;
    if (sample->separator != ',' || sample->columns != 2 || table->header != NO_HEADER ||
        is_chosen || table->self->given->separator || !is_numeric(census[0]) ||
        !is_numeric(census[1]) || census[0].points > 0 ||
        (census[1].points > 0 && table->first_data == 0))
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
    if (columns.count > 1 && table->numeric_columns != 1)
        fail("%s has %d columns; %s: %s", self->in->name, columns.count,
             self->flags & READ_COMPANION ? "this file must have one column of numbers, of"
                                          : "choose with -c",
             list_columns(columns, list));
    pick_columns(self, (column_list){1, 1, NULL, 0});
    bool others = false;
    for (int column = 0; column < columns.count; column++) {
        self->picks[0] = is_numeric(sample->census[column]) ? column : self->picks[0];
        others =
            others || (!is_numeric(sample->census[column]) && sample->census[column].words > 0);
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

/* A column's own numbers decide, or else those of the whole table. */
static char mark_of(const study *table, int column) {
    const table_sample *sample = &table->sample;
    const char *chosen = table->self->given->decimal;
    if (chosen)
        return choice_option("--decimal", chosen, (const char *const[]){".", ",", NULL}) ? ','
                                                                                         : '.';
    int lead = sample->census[column].commas - sample->census[column].points;
    for (int other = 0, own = lead; own == 0 && other < sample->columns; other++)
        lead += is_numeric(sample->census[other])
                    ? sample->census[other].commas - sample->census[other].points
                    : 0;
    if (lead == 0 && sample->separator == ';')
        return EITHER_MARK;
    return lead > 0 ? ',' : '.';
}

static void mention_headings(const study *table) {
    const reader *self = table->self;
    const int skipped = table->first_data - (table->header_is_sure && table->header != NO_HEADER);
    if (skipped == 0)
        return;
    const span last =
        peek_line(&table->sample
                       .rows[table->first_data - 1 -
                             (table->header_is_sure && table->header == table->first_data - 1)]
                       .start);
    if (skipped > 1 && table->first_data == table->sample.count && !table->header_is_sure)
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

table_layout lay_out_table(reader *self, cursor text) {
    options given = *self->given;
    if (self->flags & READ_COMPANION)
        given.separator = given.header = NULL;
    study table = {self, .header = NO_HEADER};
    const table_sample *sample = &table.sample;
    sample_table(&given, text, &table.sample);
    for (int column = 0; column < sample->columns; column++)
        table.numeric_columns += is_numeric(sample->census[column]);
    place_header(&table, given.header);
    check_commas(&table);
    mention_headings(&table);
    pick(&table);

    table_layout layout = {self->given, find_first_row(&table, text), sample->columns,
                           allocate((size_t)sample->columns, 1),
                           .first_is_text = sample->columns > 1 && !is_numeric(sample->census[0])};
    memset(layout.field_of, NOT_READ, (size_t)sample->columns);
    for (int i = self->field_count; i-- > 0;) {
        layout.field_of[self->picks[i]] = (uint8_t)i;
        layout.marks[i] = mark_of(&table, self->picks[i]);
    }
    for (int i = 0; i < given.na_count; i++)
        layout.numbers_can_be_missing |= is_any_number((span){given.na[i], strchr(given.na[i], 0)});
    free(sample->census);
    return layout;
}
