#include "table/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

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

/* The last row above the data that -c names a column in. */
static void find_named_header(study *table) {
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
}

static int filled_cells(cursor row) {
    int count = 0;
    for (cell_end ending = BEFORE_CELL; ending == BEFORE_CELL;) {
        span cell;
        ending = take_cell(&row, &cell);
        count += cell.begin < cell.end;
    }
    return count;
}

static bool is_same_text(span a, span b) {
    return a.end - a.begin == b.end - b.begin &&
           memcmp(a.begin, b.begin, (size_t)(a.end - a.begin)) == 0;
}

/* Words just below a heading that is as full are bad data, unless there is only one column, where
 * a title looks no different from a header. */
static bool replaces_header(const study *table, const sampled_row *row) {
    if (table->header == NO_HEADER)
        return true;
    const cursor *above = &table->sample.rows[table->header].start;
    if (row->start.line > above->line + 1 || filled_cells(row->start) > filled_cells(*above))
        return true;
    return filled_cells(*above) == 1 && !is_same_text(peek_line(above), peek_line(&row->start));
}

static void guess_header(study *table) {
    const table_sample *sample = &table->sample;
    for (int i = 0; i < sample->count; i++) {
        const row_kind kind = kind_of(table, &sample->rows[i]);
        if (kind == DATA || (kind == HEADING && !replaces_header(table, &sample->rows[i])))
            return;
        table->header = kind == HEADING ? i : table->header;
        if (kind == HEADING || (kind == TITLE && table->header == NO_HEADER))
            table->first_data = i + 1;
    }
}

/* Instruments put units below the names: words, and not all the same, in every column of numbers.
 */
static void pass_units(study *table) {
    const table_sample *sample = &table->sample;
    if (table->header == NO_HEADER || table->first_data == sample->count ||
        sample->rows[table->first_data].cells != sample->columns)
        return;
    cursor row = sample->rows[table->first_data].start;
    span first = {0};
    bool varied = false;
    for (int column = 0; column < sample->columns; column++) {
        span cell;
        take_cell(&row, &cell);
        if (sample->census[column].numbers == 0 || cell.begin == cell.end)
            continue;
        if (is_any_number(cell) || is_missing(table->self->given, cell))
            return;
        first = first.begin ? first : cell;
        varied = varied || !is_same_text(first, cell);
    }
    table->first_data += varied;
}

/* Such as the years of "country,2019,2020", or pandas' ",0". */
static bool counts_up(cursor row) {
    span label;
    span cell;
    number previous = {0};
    int count = 0;
    cell_end ending = take_cell(&row, &label);
    for (number value; ending == BEFORE_CELL; previous = value, count++) {
        ending = take_cell(&row, &cell);
        if (!read_number(cell, '.', &value) || !value.is_integer ||
            (count > 0 && value.integer != previous.integer + 1))
            return false;
    }
    return label.begin == label.end ? count > 0 && previous.integer == count - 1
                                    : count > 1 && !is_any_number(label);
}

static void find_header(study *table) {
    const table_sample *sample = &table->sample;
    find_named_header(table);
    if (!table->header_is_sure)
        guess_header(table);
    const sampled_row *first = &sample->rows[table->first_data];
    if (table->header == NO_HEADER && table->first_data + 1 < sample->count &&
        counts_up(first->start) && !counts_up(first[1].start))
        fail("%s, line %" PRId64 ": '%.*s' could be a header or a row; give --header %" PRId64
             " or --header none",
             table->self->in->name, first->start.line, quoted_length(peek_line(&first->start)),
             first->start.at, first->start.line);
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

char **read_names(const study *table) {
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

void place_header(study *table, const char *chosen) {
    if (chosen)
        take_header_option(table, chosen);
    else
        find_header(table);
    pass_units(table);
}
