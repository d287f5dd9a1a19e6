#include "input/table/layout/survey.h"

#include "input/table/layout/header.h"
#include "input/table/layout/layout.h"

#include <stdlib.h>

/* A comment counts, as it may be a colour or a hashtag. */
static content content_of_lines(const read_settings *given, cursor text) {
    for (; text.at < text.end; pass_line_end(&text)) {
        const span line = peek_line(&text);
        if (!is_missing(given, trimmed(&text, line)))
            return WORDS;
        text.at = line.end;
    }
    return NO_VALUES;
}

static content content_of_column(const study *table, int column) {
    const table_sample *sample = &table->sample;
    if (is_numeric(sample->census[column]))
        return NUMBERS;
    /* In a table of words, the header cannot be told from the rows unless it is named. */
    const int first = table->header_is_sure || sample->numeric_columns > 0 ? table->first_data : 1;
    for (const sampled_row *row = sample->rows + first; row < sample->rows + sample->count; row++)
        if (column < row->length && !is_missing(table->given, row->cells[column]))
            return WORDS;
    return NO_VALUES;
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
    if (!may_be_lines)
        place_header(&table);
    const int columns = may_be_lines ? 1 : table.sample.columns;
    *out = (table_survey){columns, may_be_lines ? NULL : read_names(&table),
                          allocate((size_t)columns, sizeof(content))};
    for (int i = 0; i < columns; i++)
        out->contents[i] =
            may_be_lines ? content_of_lines(given, text) : content_of_column(&table, i);
    release_sample(&table.sample);
    source_rewind(in);
    return true;
}

void release_survey(const table_survey *self) {
    free_names(self->names, self->columns);
    free(self->contents);
}
