#include "input/table/layout/survey.h"

#include "input/table/layout/header.h"
#include "input/table/layout/layout.h"

#include <stdlib.h>

/* A comment counts, as it may be a colour or a hashtag. A few words above nothing but missing
 * values are the headings of numbers that have yet to come. */
static content content_of_lines(const study *table, cursor text) {
    int64_t words = 0;
    int64_t missing = 0;
    for (; text.at < text.end; pass_line_end(&text)) {
        const span line = trimmed(&text, peek_line(&text));
        const bool is_word = !is_missing(table->given, line);
        words += is_word;
        missing += !is_word && line.begin < line.end;
        text.at = peek_line(&text).end;
    }
    const bool ends_missing = table->sample.count == SAMPLED_ROWS && table->sample.columns == 1 &&
                              table->sample.census->words == 0;
    return words > (missing > 0) && !ends_missing ? WORDS : NO_VALUES;
}

/* Rows that start with # are in no sample. */
static bool has_only_hashed_rows(const study *table, cursor text) {
    if (table->sample.count != 1)
        return false;
    for (text.at = table->sample.rows->start.at; text.at < text.end; pass_line_end(&text)) {
        if (may_be_row(&text))
            return true;
        text.at = peek_line(&text).end;
    }
    return false;
}

static content content_of_column(const study *table, cursor text, int column) {
    const table_sample *sample = &table->sample;
    /* In a table of words, the header cannot be told from the rows unless it is named. */
    const int first = table->header_is_sure || sample->numeric_columns > 0 ? table->first_data : 1;
    int numbers = 0;
    int words = 0;
    for (const sampled_row *row = sample->rows + first; row < sample->rows + sample->count; row++) {
        if (column < row->length && !is_missing(table->given, row->cells[column]))
            ++*(is_any_number(row->cells[column]) ? &numbers : &words);
    }
    if (is_numeric(sample->census[column]) && (numbers >= words || !table->given->takes_text))
        return NUMBERS;
    return numbers + words > 0 || has_only_hashed_rows(table, text) ? WORDS : NO_VALUES;
}

bool survey_input(source *in, const read_settings *given, table_survey *out) {
    in->keep = true;
    reader self = {choose_format(in, given), in, given, READ_QUIETLY, .channels = 1};
    if (self.format != &text_format) {
        source_rewind(in);
        return false;
    }
    const cursor text = peek_head(&self);
    study table = {&self, given, .header = NO_HEADER};
    sample_study(&table, text);
    const bool may_be_lines = table.sample.numeric_columns == 0 && !names_columns(&self);
    if (table.sample.numeric_columns > 0)
        place_header(&table);
    else if (!may_be_lines)
        place_named_header(&table);
    const int columns = may_be_lines ? 1 : table.sample.columns;
    *out = (table_survey){columns, may_be_lines ? NULL : read_names(&table),
                          allocate((size_t)columns, sizeof(content))};
    for (int i = 0; i < columns; i++)
        out->contents[i] =
            may_be_lines ? content_of_lines(&table, text) : content_of_column(&table, text, i);
    release_sample(&table.sample);
    source_rewind(in);
    return true;
}

void release_survey(const table_survey *self) {
    free_names(self->names, self->columns);
    free(self->contents);
}
