/* The header is the row in which -c finds a name, or else the fullest row of words above the
 * numbers. */
#include "input/table/layout/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

static bool is_letter(char c) {
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (c & 0x80);
}

/* Text such as 1.2.3, 1O, -- or #DIV/0! is bad data and not a heading, but 2theta and +/- are
 * headings. */
static bool could_be_heading(span text) {
    int letters = 0;
    int digits = 0;
    int fillers = 0;
    int characters = 0;
    for (const char *at = text.begin; at < text.end; characters++) {
        const char first = *at;
        const int32_t code = take_character(&at, text.end);
        const bool full_width = code >= 0xff0b && code <= 0xff19; /* digits, signs and marks */
        letters += is_letter(first) && !full_width;
        digits += is_digit(first) || full_width;
        fillers += strchr("-.?*_,; ", first) != NULL;
    }
    if (characters > 2 && *text.begin == '#' && (text.end[-1] == '!' || text.end[-1] == '?'))
        return false;
    if (digits == 0)
        return fillers < characters;
    const bool starts_as_number = scan_number(text.begin, text.end, &(number){0}) != NULL;
    return letters > (starts_as_number && !is_letter(*text.begin) ? digits / 2 + 1 : 0);
}

/* What a row has in the columns of numbers. */
typedef struct row_census {
    int names, values;
} row_census;

static row_census count_row(const study *table, const sampled_row *row, matching how) {
    const table_sample *sample = &table->sample;
    row_census found = {0};
    int column = next_column(table, how, -1);
    for (int i = 0; i < row->length && column < sample->columns; i++) {
        const span cell = row->cells[i];
        if ((sample->numeric_columns == 0 || is_numeric(sample->census[column])) &&
            !is_missing(table->given, cell)) {
            const bool name = !is_any_number(cell) && could_be_heading(cell);
            found.names += name;
            found.values += !name;
        }
        column = next_column(table, how, column);
    }
    return found;
}

typedef enum row_kind { TITLE, HEADING, UNTELLING, DATA } row_kind;

static row_kind kind_of(const study *table, const sampled_row *row) {
    const row_census in_place = count_row(table, row, ONE_EACH);
    const matching how = match_headings(table, row);
    /* A row of another length that has numbers where the others do is ragged, and no title. */
    if (how != ONE_EACH && in_place.values > 0 && in_place.names == 0)
        return could_be_heading(peek_line(&row->start)) ? UNTELLING : DATA;
    if (how == UNMATCHED)
        return could_be_heading(peek_line(&row->start)) ? TITLE : DATA;
    const row_census found = count_row(table, row, how);
    return found.names > found.values ? HEADING : found.values > 0 ? DATA : UNTELLING;
}

static bool is_year(i128 value) {
    return value >= 1800 && value <= 2200;
}

/* Whether most numbers below the row are fractions or, with `years`, anything but years. */
static bool has_other_form_below(const study *table, const sampled_row *header, int first,
                                 bool years) {
    const table_sample *sample = &table->sample;
    int lead = 0;
    for (const sampled_row *row = header + 1; row < sample->rows + sample->count; row++) {
        for (int column = first; column < row->length && column < header->length; column++) {
            i128 value = 0;
            if (is_any_number(row->cells[column]) && !is_missing(table->given, row->cells[column]))
                lead +=
                    !is_integer(row->cells[column], &value) || (years && !is_year(value)) ? 1 : -1;
        }
    }
    return lead > 0;
}

/* Whether the row could be numbered headings above rows of another form: pandas' 0, 1, 2, a series
 * in equal steps, or years. Labels may come before them. */
static bool is_numbered(const study *table, const sampled_row *row) {
    int first = 0;
    while (first < row->length && !is_any_number(row->cells[first]))
        first++;
    const int count = filled_length(row) - first;
    i128 start = 0;
    i128 step = 1;
    bool even = true;
    bool years = true;
    for (i128 i = 0, value = 0, previous = 0; i < count; i++, previous = value) {
        if (!is_integer(row->cells[first + i], &value) || (i > 0 && value <= previous))
            return false;
        start = i == 0 ? value : start;
        step = i == 1 ? value - previous : step;
        even = even && value == start + i * step;
        years = years && is_year(value) && (i == 0 || value - previous <= 10);
    }
    const bool from_zero = count > 0 && even && start == 0 && step == 1;
    if (from_zero && first == 1 && span_length(row->cells[0]) == 0)
        return true;
    if (years && count > 1)
        return has_other_form_below(table, row, first, true);
    const bool series = count > 2    ? even
                        : count == 2 ? from_zero
                                     : count == 1 && years && first > 0;
    return series && has_other_form_below(table, row, first, false);
}

/* A number is a name only past the last column, and only in a row that looks like a header. */
static bool names_column(const study *table, const sampled_row *row, const char *wanted) {
    char *end = NULL;
    const long place = strtol(wanted, &end, 10);
    if (*end == 0 && (place <= table->sample.columns ||
                      (count_row(table, row, ONE_EACH).names == 0 && !is_numbered(table, row))))
        return false;
    bool found = false;
    for (int i = 0; !found && i < row->length; i++) {
        char *name = name_in(row->cells[i]);
        found = is_named(name, wanted);
        free(name);
    }
    return found;
}

static bool names_any_column(const study *table, const sampled_row *row) {
    const read_settings *given = table->given;
    if (!names_columns(table->self))
        return false;
    /* Columns that a survey found must not move the header from where it saw it. */
    for (int i = 0; !given->places && i < given->columns.count; i++)
        if (names_column(table, row, given->columns.items[i]))
            return true;
    for (int i = 0; i < given->by.count; i++)
        if (names_column(table, row, given->by.items[i]))
            return true;
    return given->profiled && names_column(table, row, given->profiled);
}

/* Whether one heading stands above rows that the sample has split, though they start with words. R
 * would have quoted or indented a heading above its rows' names. */
static bool has_lone_heading(const study *table) {
    const read_settings *given = table->given;
    const table_sample *sample = &table->sample;
    if (given->separator || !given->takes_text || !picks_columns(table->self) ||
        sample->columns == 1 || sample->count < 2 || sample->rows->length > sample->columns)
        return false;
    const span line = peek_line(&sample->rows->start);
    char *name = name_in(line);
    const bool is_heading = is_named(name, given->columns.items[0]) && !is_any_number(line);
    free(name);
    return is_heading && (sample->numeric_columns == 0 || given->text ||
                          (is_text(sample->census[0]) && sample->separator != '\t' &&
                           !given->header && *line.begin != ' '));
}

void sample_study(study *table, cursor text) {
    read_settings given = *table->given;
    sample_table(&given, text, &table->sample);
    if (!has_lone_heading(table))
        return;
    release_sample(&table->sample);
    given.separator = "none";
    sample_table(&given, text, &table->sample);
}

static _Noreturn void fail_to_match(const study *table, const sampled_row *row) {
    fail("%s, line %" PRId64
         ": '%.*s' has %d heading%s but the rows have %d cells, so the names cannot be "
         "matched to columns; give -c a number, or give --sep, --decimal or --header",
         table->self->in->name, row->start.line, quoted_length(peek_line(&row->start)),
         row->start.at, row->length, row->length > 1 ? "s" : "", table->sample.columns);
}

/* The last row above the data that -c names a column in. In a table of words, any later row could
 * hold the name as a value, so it is the first. */
static void find_named_header(study *table) {
    const table_sample *sample = &table->sample;
    const sampled_row *unmatched = NULL;
    for (int i = 0; i < sample->count; i++) {
        const sampled_row *row = &sample->rows[i];
        if (table->header_is_sure && (sample->numeric_columns == 0 || kind_of(table, row) == DATA))
            return;
        if (!names_any_column(table, row) ||
            (table->header_is_sure && kind_of(table, row) == UNTELLING))
            continue;
        if (match_headings(table, row) == UNMATCHED) {
            unmatched = row;
            continue;
        }
        table->header = i;
        table->first_data = i + 1;
        table->header_is_sure = true;
    }
    if (unmatched && !table->header_is_sure)
        fail_to_match(table, unmatched);
}

static int filled_cells(const sampled_row *row) {
    int count = 0;
    for (int i = 0; i < row->length; i++)
        count += span_length(row->cells[i]) > 0;
    return count;
}

/* Words just below a heading that is as full are bad data. In one column, they may instead be the
 * header below a title of several words, or a unit below the header. */
static bool replaces_header(const study *table, const sampled_row *row) {
    if (table->header == NO_HEADER)
        return true;
    const sampled_row *above = &table->sample.rows[table->header];
    if (row->start.line > above->start.line + 1 || filled_cells(row) > filled_cells(above))
        return true;
    const span upper = peek_line(&above->start);
    const span lower = peek_line(&row->start);
    return filled_cells(above) == 1 && !is_same_text(upper, lower) &&
           (memchr(upper.begin, ' ', span_length(upper)) || quantities_of(lower) ||
            strchr("([", *lower.begin));
}

static void guess_header(study *table) {
    const table_sample *sample = &table->sample;
    for (int i = 0; i < sample->count; i++) {
        const sampled_row *row = &sample->rows[i];
        const row_kind kind = kind_of(table, row);
        if (kind == DATA || (kind == HEADING && !replaces_header(table, row)))
            return;
        /* Spreadsheets pad a title with empty cells. A gap below it tells it from a row. */
        const bool stands_apart = filled_cells(row) == 1 && could_be_heading(row->cells[0]) &&
                                  !is_missing(table->given, row->cells[0]) &&
                                  i + 1 < sample->count && row[1].start.line > row->start.line + 1;
        table->header = kind == HEADING ? i : table->header;
        if (kind == HEADING || ((kind == TITLE || stands_apart) && table->header == NO_HEADER))
            table->first_data = i + 1;
    }
}

/* Instruments put units below the names: words, and not all the same, in every column of
 * numbers. Where text is read, such words may well be a row's, so one must be known as a unit. */
static void pass_units(study *table) {
    const table_sample *sample = &table->sample;
    if (table->header == NO_HEADER || table->first_data == sample->count ||
        sample->rows[table->first_data].length != sample->columns)
        return;
    span first = {0};
    bool varied = false;
    bool known = !reads_text(table);
    for (int column = 0; column < sample->columns; column++) {
        const span cell = sample->rows[table->first_data].cells[column];
        if (!is_numeric(sample->census[column]) || cell.begin == cell.end)
            continue;
        if (is_any_number(cell) || is_missing(table->given, cell))
            return;
        first = first.begin ? first : cell;
        varied = varied || !is_same_text(first, cell);
        known = known || quantities_of(cell) || *cell.begin == '(' || *cell.begin == '[';
    }
    table->first_data += varied && known;
}

static _Noreturn void fail_in_doubt(const study *table, const sampled_row *row) {
    fail("%s, line %" PRId64 ": '%.*s' could be a header or a row; give --header %" PRId64
         " or --header none",
         table->self->in->name, row->start.line, quoted_length(peek_line(&row->start)),
         row->start.at, row->start.line);
}

static bool recurs_below(const table_sample *sample, const sampled_row *upper, int column) {
    const span cell = upper->cells[column];
    for (const sampled_row *row = upper + 1; row < sample->rows + sample->count; row++)
        if (cell.begin < cell.end && column < row->length && is_same_text(cell, row->cells[column]))
            return true;
    return false;
}

/* As dates do, or paths. */
static bool start_alike_with_no_letter(span a, span b) {
    return a.begin < a.end && b.begin < b.end && !is_letter(*a.begin) &&
           (*a.begin == *b.begin || (is_digit(*a.begin) && is_digit(*b.begin)));
}

/* With no numbers to go by, the first row is data only if a cell of it is like those below. */
static void check_first_words(const study *table) {
    const table_sample *sample = &table->sample;
    const sampled_row *first = sample->rows;
    for (int column = 0; sample->count > 1 && column < first->length; column++)
        if (recurs_below(sample, first, column) ||
            (column < first[1].length &&
             start_alike_with_no_letter(first->cells[column], first[1].cells[column])))
            return;
    fail_in_doubt(table, first);
}

/* A word where numbers follow may be a value, if the rest of its row is like the others. */
static void check_guessed_header(const study *table) {
    const sampled_row *header = &table->sample.rows[table->header];
    for (int column = 0; column < header->length; column++)
        if (recurs_below(&table->sample, header, column))
            fail_in_doubt(table, header);
}

/* A title that was taken for the header must not hide a numbered one below it. */
static void check_first_row(const study *table) {
    const table_sample *sample = &table->sample;
    if (table->first_data + 1 >= sample->count)
        return;
    const sampled_row *first = &sample->rows[table->first_data];
    const bool has_header = table->header != NO_HEADER &&
                            filled_cells(&sample->rows[table->header]) >= sample->numeric_columns;
    if (!has_header && first->length == sample->columns &&
        (is_numbered(table, first) || count_row(table, first, ONE_EACH).names > 0))
        fail_in_doubt(table, first);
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
    const sampled_row *row = &table->sample.rows[table->header];
    if (match_headings(table, row) == UNMATCHED && names_any_column(table, row))
        fail_to_match(table, row);
}

/* A name that no row holds is the greater fault, and the header's guess serves its message. */
static bool names_missing_column(const study *table) {
    const text_list columns = table->given->columns;
    return columns.count > 0 && columns.items[0][strspn(columns.items[0], "0123456789")];
}

void place_named_header(study *table) {
    if (table->given->header)
        take_header_option(table, table->given->header);
    else
        find_named_header(table);
}

void place_header(study *table) {
    place_named_header(table);
    if (!table->header_is_sure && table->given->text && table->sample.numeric_columns == 0 &&
        table->sample.count > 0 && !names_missing_column(table)) {
        check_first_words(table);
    } else if (!table->header_is_sure) {
        guess_header(table);
        check_first_row(table);
        if (reads_text(table) && table->header != NO_HEADER && !names_missing_column(table))
            check_guessed_header(table);
    }
    pass_units(table);
}
