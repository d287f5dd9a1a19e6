#include "table/layout.h"

#include "table/sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { NO_HEADER = -1 };

typedef struct study {
    reader *self;
    table_sample sample;
    int numeric_columns;
    int header;     /* a row of the sample */
    int first_data; /* likewise */
    bool header_is_sure;
} study;

/* Text with no letter, or that starts as a number does, is bad data and not a heading. */
static bool could_be_heading(span text) {
    bool letters = false;
    for (const char *at = text.begin; at < text.end; at++)
        letters = letters || ((*at | ' ') >= 'a' && (*at | ' ') <= 'z') || (*at & 0x80);
    if (!letters)
        return false;
    number value;
    const char *rest = scan_number(text.begin, text.end, &value);
    const bool sentence = rest && text.end - rest > 3 && rest[0] == ' ';
    return text.begin[0] < '+' || text.begin[0] > '9' || sentence;
}

static char *name_in(span cell) {
    char *name = copy_text(cell.begin, (size_t)(cell.end - cell.begin));
    char *to = name;
    for (const char *at = name; *at; at += 1 + (at[0] == '"' && at[1] == '"'))
        *to++ = *at;
    *to = 0;
    return name;
}

/* A number that could be a column's place is not looked for as its name. */
static bool names_column(const study *table, cursor row, const char *wanted) {
    char *end = NULL;
    const long place = strtol(wanted, &end, 10);
    bool found = false;
    if (*end == 0 && place <= table->sample.columns)
        return false;
    for (cell_end ending = BEFORE_CELL; !found && ending == BEFORE_CELL;) {
        span cell;
        ending = take_cell(&row, &cell);
        char *name = name_in(cell);
        found = is_named(name, wanted);
        free(name);
    }
    return found;
}

/* Columns that have no name and nothing in them are left by separators at the ends of rows. */
static bool spans_the_columns(const study *table, const sampled_row *row) {
    const table_sample *sample = &table->sample;
    for (int column = row->cells; column < sample->columns; column++)
        if (sample->census[column].numbers + sample->census[column].words > 0)
            return false;
    return true;
}

typedef enum row_kind { TITLE, HEADING, UNTELLING, DATA } row_kind;

/* By what it has in the columns of numbers. */
static row_kind kind_of(const study *table, const sampled_row *row) {
    const table_sample *sample = &table->sample;
    if (row->cells > sample->columns || !spans_the_columns(table, row))
        return could_be_heading(peek_line(&row->start)) ? TITLE : DATA;
    cursor text = row->start;
    int values = 0;
    int names = 0;
    for (int column = 0; column < row->cells; column++) {
        span cell;
        take_cell(&text, &cell);
        if ((table->numeric_columns > 0 && !is_numeric(sample->census[column])) ||
            is_missing(table->self->given, cell))
            continue;
        const bool name = !is_any_number(cell) && could_be_heading(cell);
        names += name;
        values += !name;
    }
    return names > values ? HEADING : values > 0 ? DATA : UNTELLING;
}

/* The header is the last row above the data that -c names a column in, or else the last heading. */
static void find_header(study *table) {
    const table_sample *sample = &table->sample;
    const options *given = table->self->given;
    for (int i = 0; picks_columns(table->self) && i < sample->count; i++) {
        const sampled_row *row = &sample->rows[i];
        bool named = false;
        for (int k = 0; k < given->column_count; k++)
            named = named || names_column(table, row->start, given->columns[k]);
        if (table->header_is_sure && kind_of(table, row) == DATA)
            return;
        if (named && spans_the_columns(table, row)) {
            table->header = i;
            table->first_data = i + 1;
            table->header_is_sure = true;
        }
    }
    for (int i = 0; !table->header_is_sure && i < sample->count; i++) {
        const row_kind kind = kind_of(table, &sample->rows[i]);
        if (kind == DATA)
            return;
        table->header = kind == HEADING ? i : table->header;
        table->first_data = kind == HEADING || (kind == TITLE && table->header == NO_HEADER)
                                ? i + 1
                                : table->first_data;
    }
}

static void take_header_option(study *table, const char *text) {
    table->header_is_sure = true;
    if (strcasecmp(text, "none") == 0)
        return;
    const int64_t line = count_option("--header", text, 1, INT64_MAX, 0);
    for (int i = 0; i < table->sample.count; i++)
        table->header = table->sample.rows[i].start.line == line ? i : table->header;
    if (table->header == NO_HEADER)
        fail("%s: --header is %s, but no row among the first %d starts on that line",
             table->self->in->name, text, SAMPLED_ROWS);
    table->first_data = table->header + 1;
}

static int count_cells(cursor row) {
    int count = 1;
    for (span cell; take_cell(&row, &cell) == BEFORE_CELL;)
        count++;
    return count;
}

/* From the header, or else from a comment just above the data, as NumPy writes it. Null if there
 * are none. */
static char **read_names(const study *table) {
    const table_sample *sample = &table->sample;
    cursor row = {0};
    if (table->header != NO_HEADER) {
        row = sample->rows[table->header].start;
    } else if (table->first_data < sample->count && sample->rows[table->first_data].comment.at) {
        row = sample->rows[table->first_data].comment;
        row.end = peek_line(&row).end;
        row.at = (const char *)memchr(row.at, '#', (size_t)(row.end - row.at)) + 1;
    }
    if (!row.at || (table->header == NO_HEADER && count_cells(row) != sample->columns))
        return NULL;
    char **names = allocate((size_t)sample->columns, sizeof *names);
    cell_end ending = BEFORE_CELL;
    for (int column = 0; column < sample->columns; column++) {
        span cell = {row.at, row.at};
        ending = ending == BEFORE_CELL ? take_cell(&row, &cell) : ending;
        names[column] = name_in(cell);
    }
    return names;
}

/* Rows such as 1,5 and 20,25 may be two columns, or one with decimal commas. */
static void check_commas(const study *table) {
    const table_sample *sample = &table->sample;
    const column_census *census = sample->census;
    const bool is_chosen = picks_columns(table->self) && table->first_data == 0;
    if (sample->separator != ',' || sample->columns != 2 || table->header != NO_HEADER ||
        is_chosen || table->self->given->separator || !is_numeric(census[0]) ||
        !is_numeric(census[1]) || census[0].points + census[1].points > 0)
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
    const span last = peek_line(&table->sample.rows[skipped - 1].start);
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
    if (given.header)
        take_header_option(&table, given.header);
    else
        find_header(&table);
    check_commas(&table);
    mention_headings(&table);
    pick(&table);

    table_layout layout = {self->given, find_first_row(&table, text), sample->columns,
                           allocate((size_t)sample->columns, 1),
                           .first_is_text = sample->columns > 1 && !is_numeric(sample->census[0])};
    memset(layout.field_of, NOT_READ, (size_t)sample->columns);
    for (int i = self->field_count; i-- > 0;) {
        layout.field_of[self->picks[i]] = (signed char)i;
        layout.marks[i] = mark_of(&table, self->picks[i]);
    }
    for (int i = 0; i < given.na_count; i++)
        layout.numbers_can_be_missing |= is_any_number((span){given.na[i], strchr(given.na[i], 0)});
    free(sample->census);
    return layout;
}
