#include "input/table/layout/headings.h"

#include <stdlib.h>

bool is_integer(span cell, i128 *integer) {
    number value;
    const bool found = read_plain_number(cell, &value) && value.is_integer;
    *integer = found ? value.integer : 0;
    return found;
}

int filled_length(const sampled_row *row) {
    int length = row->length;
    while (length > 0 && span_length(row->cells[length - 1]) == 0)
        length--;
    return length;
}

/* Whether some cell could have been split in two, which would also make the rows one cell longer
 * than their header: a name with a space in it, or a number with a decimal comma. */
static bool has_split_cell(const study *table) {
    const table_sample *sample = &table->sample;
    const sampled_row *row = &sample->rows[sample->count - 1];
    for (int column = 1; row->length == sample->columns && column < row->length; column++) {
        const span cell = row->cells[column];
        if (is_quoted(row, column - 1) || is_quoted(row, column))
            continue;
        if (sample->separator == BLANKS && is_text(sample->census[column - 1]) &&
            is_text(sample->census[column]))
            return true;
        if (sample->separator == ',' && !table->given->header && cell.begin < cell.end &&
            is_digit(*cell.begin) && is_integer(row->cells[column - 1], &(i128){0}))
            return true;
    }
    return false;
}

/* R and pandas print no heading above the rows' names, which all differ, and are text or count
 * up. */
static bool has_row_names(const study *table, const sampled_row *header) {
    const table_sample *sample = &table->sample;
    const sampled_row *end = sample->rows + sample->count;
    bool counts_up = true;
    for (const sampled_row *row = header + 1; row < end; row++) {
        for (const sampled_row *earlier = header + 1; earlier < row; earlier++)
            if (is_same_text(earlier->cells[0], row->cells[0]))
                return false;
        i128 values[2];
        counts_up = counts_up && is_integer(header[1].cells[0], &values[0]) &&
                    is_integer(row->cells[0], &values[1]) && values[0] >= 0 && values[0] <= 1 &&
                    values[1] == values[0] + (row - header - 1);
    }
    return header + 1 < end && !has_split_cell(table) &&
           (counts_up || is_text(sample->census[0]) || is_quoted(header + 1, 0) ||
            *header->start.at == ' ');
}

matching match_headings(const study *table, const sampled_row *row) {
    const table_sample *sample = &table->sample;
    int used = 0;
    int units = 0;
    for (int column = 0; column < sample->columns; column++) {
        used =
            sample->census[column].numbers + sample->census[column].words > 0 ? column + 1 : used;
        units += sample->census[column].holds_units;
    }
    if (row->length >= used && filled_length(row) <= sample->columns)
        return ONE_EACH;
    if (row->length == sample->columns - units)
        return BESIDE_UNITS;
    return row->length == sample->columns - 1 && has_row_names(table, row) ? AFTER_ROW_NAMES
                                                                           : UNMATCHED;
}

int next_column(const study *table, matching how, int column) {
    column += column < 0 && how == AFTER_ROW_NAMES ? 2 : 1;
    return column + (how == BESIDE_UNITS && column < table->sample.columns &&
                     table->sample.census[column].holds_units);
}

char *name_in(span cell) {
    char *name = copy_text(cell.begin, span_length(cell));
    char *to = name;
    for (const char *at = name; *at; at += 1 + (at[0] == '"' && at[1] == '"'))
        *to++ = *at;
    *to = 0;
    return name;
}

char **read_names(const study *table) {
    const table_sample *sample = &table->sample;
    cursor row = {0};
    matching how = UNMATCHED;
    if (table->header != NO_HEADER) {
        row = sample->rows[table->header].start;
        how = match_headings(table, &sample->rows[table->header]);
    } else if (table->first_data < sample->count && sample->rows[table->first_data].comment.at) {
        row = sample->rows[table->first_data].comment;
        row.end = peek_line(&row).end;
        row.at = (const char *)memchr(row.at, '#', (size_t)(row.end - row.at)) + 1;
        how = pass_row(&(cursor){row.at, row.end, row.separator, 0}) == sample->columns ? ONE_EACH
                                                                                        : UNMATCHED;
    }
    if (how == UNMATCHED)
        return NULL;
    char **names = allocate((size_t)sample->columns, sizeof *names);
    cell_end ending = BEFORE_CELL;
    for (int column = 0, named = next_column(table, how, -1); column < sample->columns; column++) {
        span cell = {row.at, row.at};
        if (column == named && ending == BEFORE_CELL) {
            ending = take_cell(&row, &cell);
            named = next_column(table, how, named);
        }
        names[column] = name_in(cell);
    }
    return names;
}

void free_names(char **names, int count) {
    for (int column = 0; names && column < count; column++)
        free(names[column]);
    free(names);
}
