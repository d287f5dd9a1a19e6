#include "table/sample.h"

#include <strings.h>

static bool has_digit(const sampled_row *row) {
    const span line = peek_line(&row->start);
    for (const char *at = line.begin; at < line.end; at++)
        if (is_digit(*at))
            return true;
    return false;
}

static int rows_with(const table_sample *sample, int cells) {
    int count = 0;
    for (int i = sample->body; i < sample->count; i++)
        count += sample->rows[i].cells == cells;
    return count;
}

static void split_rows(const options *given, cursor text, char separator, table_sample *out) {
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
        *row = (sampled_row){text, comment, 1};
        comment.at = NULL;
        for (span cell; take_cell(&text, &cell) == BEFORE_CELL;)
            row->cells++;
    }
    out->end = text;
    /* Titles come first, and seldom outnumber the rows; where they do, few have digits. */
    int with_digits = out->count;
    while (with_digits > 0 && has_digit(&out->rows[with_digits - 1]))
        with_digits--;
    const int half = out->count / 2;
    out->body = with_digits > half && with_digits < out->count && out->count < SAMPLED_ROWS / 8
                    ? with_digits
                    : half;
    out->columns = 1;
    for (int i = out->body, most = 0; i < out->count; i++) {
        const int agreeing =
            out->rows[i].cells == out->columns && most ? 0 : rows_with(out, out->rows[i].cells);
        out->columns = agreeing > most ? out->rows[i].cells : out->columns;
        most = agreeing > most ? agreeing : most;
    }
}

/* 0 if the separator does not fit. Else more, the further up it fits: a header tells the separator
 * from decimal commas. */
static int fitness(const table_sample *sample) {
    if (sample->columns == 1 ||
        2 * rows_with(sample, sample->columns) <= sample->count - sample->body)
        return 0;
    int first = sample->count;
    while (first > 0 && sample->rows[first - 1].cells == sample->columns)
        first--;
    return 1 + sample->count - first;
}

static char separator_option(const char *text) {
    if (strlen(text) == 1 && !ends_line(*text) && !strchr("\"#+-.0123456789eE", *text))
        return *text;
    const char *const names[] = {"comma", "semicolon", "tab", "\\t", "space", "none", NULL};
    const char separators[] = {',', ';', '\t', '\t', BLANKS, ONE_COLUMN};
    return separators[choice_option("--sep, unless it is one character,", text, names)];
}

static char find_separator(const options *given, cursor text, table_sample *trial) {
    const bool decimal_commas = given->decimal && strcmp(given->decimal, ",") == 0;
    char best = ONE_COLUMN;
    int best_fitness = 0;
    for (const char *each = "\t;, "; *each; each++) {
        if ((*each == ',' && decimal_commas) ||
            (*each == BLANKS && best != ONE_COLUMN && best != ','))
            continue;
        split_rows(given, text, *each, trial);
        if (fitness(trial) > best_fitness) {
            best = *each;
            best_fitness = fitness(trial);
        }
    }
    return best;
}

bool is_any_number(span cell) {
    number value;
    return read_number(cell, '.', &value) || read_number(cell, ',', &value);
}

/* Between semicolons, a comma is decimal even where it could group digits. */
static void count_cell(const options *given, char separator, span cell, column_census *column) {
    const size_t length = (size_t)(cell.end - cell.begin);
    if (is_missing(given, cell))
        return;
    const bool numeric = is_any_number(cell);
    column->numbers += numeric;
    column->words += !numeric;
    column->points += numeric && memchr(cell.begin, '.', length) && !could_be_grouped(cell, '.');
    column->commas +=
        numeric && memchr(cell.begin, ',', length) &&
        (separator == ';' || (separator != ONE_COLUMN && !could_be_grouped(cell, ',')));
}

void sample_table(const options *given, cursor text, table_sample *out) {
    split_rows(given, text,
               (char)(given->separator ? separator_option(given->separator)
                                       : find_separator(given, text, out)),
               out);
    out->census = allocate((size_t)out->columns, sizeof *out->census);
    for (int i = 0; i < out->count; i++) {
        cursor row = out->rows[i].start;
        for (int column = 0; out->rows[i].cells == out->columns && column < out->columns;
             column++) {
            span cell;
            take_cell(&row, &cell);
            const int words = out->census[column].words;
            count_cell(given, out->separator, cell, &out->census[column]);
            if (i < out->body)
                out->census[column].words = words;
        }
    }
}
