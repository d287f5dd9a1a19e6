#include "input/table/layout/sample.h"

#include <stdlib.h>

bool has_digit(const sampled_row *row) {
    const span line = peek_line(&row->start);
    for (const char *at = line.begin; at < line.end; at++)
        if (is_digit(*at))
            return true;
    return false;
}

static int rows_with(const table_sample *sample, int first, int length) {
    int count = 0;
    for (int i = first; i < sample->count; i++)
        count += sample->rows[i].length == length;
    return count;
}

/* Titles come first, and seldom outnumber the rows; where they do, few have digits. */
static int find_body(const table_sample *sample) {
    int with_digits = sample->count;
    while (with_digits > 0 && has_digit(&sample->rows[with_digits - 1]))
        with_digits--;
    const int half = sample->count / 2;
    return with_digits > half && with_digits < sample->count && sample->count < SAMPLED_ROWS / 8
               ? with_digits
               : half;
}

/* The commonest length among the typical rows. The rows above them settle a tie. */
static int find_columns(const table_sample *sample) {
    int columns = 1;
    for (int i = sample->body, best = 0; i < sample->count; i++) {
        const int length = sample->rows[i].length;
        if (best > 0 && length == columns)
            continue;
        const int votes =
            rows_with(sample, sample->body, length) * SAMPLED_ROWS + rows_with(sample, 0, length);
        columns = votes > best ? length : columns;
        best = votes > best ? votes : best;
    }
    return columns;
}

static void split_rows(const read_settings *given, cursor text, char separator, table_sample *out) {
    text.separator = out->separator = separator;
    cursor comment = {0};
    for (out->count = 0; text.at < text.end && out->count < SAMPLED_ROWS;) {
        if (is_blank_row(&text) || is_comment(given, &text)) {
            comment = is_comment(given, &text) ? text : comment;
            text.at = peek_line(&text).end;
            pass_line_end(&text);
            continue;
        }
        sampled_row *row = &out->rows[out->count++];
        *row = (sampled_row){text, comment, 0, NULL};
        row->length = pass_row(&text);
        comment.at = NULL;
    }
    out->body = find_body(out);
    out->columns = find_columns(out);
}

/* Returns 0 if the separator does not fit most rows. The further up it fits, the more it scores, so
 * that a header tells the separator from decimal commas. A ragged row does not end the run. */
static int fitness(const table_sample *sample) {
    const int columns = sample->columns;
    if (columns == 1 ||
        (2 * rows_with(sample, sample->body, columns) <= sample->count - sample->body &&
         2 * rows_with(sample, 0, columns) <= sample->count))
        return 0;
    int score = 0;
    for (int i = sample->count; i-- > 0;) {
        const bool fits = sample->rows[i].length == columns;
        if (!fits && i < sample->body && !has_digit(&sample->rows[i]))
            break;
        score += fits;
    }
    return score;
}

/* Whether the lines differ in length only because commas or spaces group their digits. */
static bool is_one_grouped_column(const table_sample *sample) {
    bool ragged = false;
    int numbers = 0;
    for (int i = 0; i < sample->count; i++) {
        numeral written;
        const bool grouped =
            split_numeral(peek_line(&sample->rows[i].start), &written) &&
            (read_numeral(&written, '.', &(number){0}) ||
             (sample->separator == BLANKS && read_numeral(&written, ',', &(number){0})));
        const bool splits_alike =
            sample->rows[i].length == sample->columns && sample->separator != BLANKS;
        if (!grouped && (numbers > 0 || splits_alike))
            return false;
        numbers += grouped;
        ragged |= grouped && sample->rows[i].length != sample->columns;
    }
    return ragged;
}

static void count_cell(const read_settings *given, const table_sample *sample, int index,
                       int column) {
    const sampled_row *row = &sample->rows[index];
    const span cell = row->cells[column];
    column_census *census = &sample->census[column];
    if (is_missing(given, cell))
        return;
    const bool numeric = is_any_number(cell);
    census->numbers += numeric;
    census->words += !numeric && index >= sample->body;
    census->late_words += !numeric && census->numbers > 0;
    numeral written;
    if (!numeric || !split_numeral(cell, &written))
        return;
    const bool point_fits = read_numeral(&written, '.', &(number){0});
    const bool comma_fits = read_numeral(&written, ',', &(number){0});
    census->points += !comma_fits && memchr(cell.begin, '.', span_length(cell));
    /* Alone on a line and without quotes, 1,5 could be two cells. */
    census->commas +=
        !point_fits && memchr(cell.begin, ',', span_length(cell)) &&
        (sample->separator != ONE_COLUMN || is_quoted(row, column) || given->separator ||
         span_length(written.unit) > 0 || memchr(cell.begin, '.', span_length(cell)));
}

static bool holds_units(const table_sample *sample, int column) {
    unsigned shared = is_numeric(sample->census[column - 1]) ? ~0U : 0;
    for (int i = 0; shared && i < sample->count; i++) {
        const sampled_row *row = &sample->rows[i];
        if (row->length == sample->columns && is_any_number(row->cells[column - 1]))
            shared &= quantities_of(row->cells[column]);
    }
    return shared != 0;
}

static void take_census(const read_settings *given, table_sample *sample) {
    sample->census = allocate((size_t)sample->columns, sizeof *sample->census);
    for (int i = 0; i < sample->count; i++) {
        sampled_row *row = &sample->rows[i];
        cursor text = row->start;
        row->cells = allocate((size_t)row->length, sizeof *row->cells);
        for (int column = 0; column < row->length; column++) {
            take_cell(&text, &row->cells[column]);
            if (row->length == sample->columns)
                count_cell(given, sample, i, column);
        }
    }
    sample->numeric_columns = 0;
    for (int column = 0; column < sample->columns; column++) {
        sample->numeric_columns += is_numeric(sample->census[column]);
        sample->census[column].holds_units = column > 0 && sample->separator == BLANKS &&
                                             !given->separator && holds_units(sample, column);
    }
}

void release_sample(const table_sample *sample) {
    for (int i = 0; i < sample->count; i++)
        free(sample->rows[i].cells);
    free(sample->census);
}

static int count_words(span cell) {
    return pass_row(&(cursor){cell.begin, cell.end, BLANKS, 0});
}

/* Whether two rows of aligned cells would not line up if they were split at every blank. */
static bool words_are_out_of_step(const table_sample *aligned) {
    const sampled_row *last = NULL;
    for (int i = aligned->count; i-- > 0;) {
        const sampled_row *row = &aligned->rows[i];
        if (row->length != aligned->columns)
            continue;
        last = last ? last : row;
        for (int column = 0; column < aligned->columns; column++)
            if (count_words(row->cells[column]) != count_words(last->cells[column]))
                return true;
    }
    return false;
}

/* Single spaces are taken to lie within cells only if splitting at them fits worse, and if that
 * hides no column of numbers. */
static bool is_aligned(const read_settings *given, cursor text, int to_beat, table_sample *trial) {
    split_rows(given, text, WIDE_BLANKS, trial);
    const int score = fitness(trial);
    if (score == 0 || score < to_beat)
        return false;
    take_census(given, trial);
    const int numeric_columns = trial->numeric_columns;
    const bool better = score > to_beat || words_are_out_of_step(trial);
    release_sample(trial);
    split_rows(given, text, BLANKS, trial);
    take_census(given, trial);
    const bool hides_numbers = numeric_columns < trial->numeric_columns;
    release_sample(trial);
    return better && !hides_numbers;
}

static char find_separator(const read_settings *given, cursor text, table_sample *trial) {
    const bool decimal_commas = given->decimal && strcmp(given->decimal, ",") == 0;
    char best = ONE_COLUMN;
    int best_fitness = 0;
    for (const char *each = "\t;|, "; *each; each++) {
        if ((*each == ',' && decimal_commas) ||
            (*each == BLANKS && best != ONE_COLUMN && best != ',' && best != '|'))
            continue;
        split_rows(given, text, *each, trial);
        if (fitness(trial) > best_fitness && !is_one_grouped_column(trial)) {
            best = *each;
            best_fitness = fitness(trial);
        }
    }
    if ((best == ONE_COLUMN || best == BLANKS) && is_aligned(given, text, best_fitness, trial))
        return WIDE_BLANKS;
    return best;
}

static char separator_option(const char *text) {
    if (strlen(text) == 1 && *text != WIDE_BLANKS && !ends_line(*text) &&
        !strchr("\"#+-.0123456789eE", *text))
        return *text;
    const char *const names[] = {"comma", "semicolon", "tab",  "\\t",
                                 "space", "spaces",    "none", NULL};
    const char separators[] = {',', ';', '\t', '\t', BLANKS, WIDE_BLANKS, ONE_COLUMN};
    return separators[choice_option("--sep, unless it is one character,", text, names)];
}

void sample_table(const read_settings *given, cursor text, table_sample *out) {
    split_rows(given, text,
               (char)(given->separator ? separator_option(given->separator)
                                       : find_separator(given, text, out)),
               out);
    take_census(given, out);
}
