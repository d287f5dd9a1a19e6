/* The decimal mark is the one that the column's own numbers leave no doubt of, or else the one that
 * the table's do. The unit is that of the first row that has one, if most rows have one. */
#include "input/table/layout/style.h"

typedef struct evidence {
    int comma_lead; /* of the numbers in which the other mark can only group digits */
    int with_unit, without_unit;
    span unit;
    int64_t unit_line;
    /* A program that prints 1.250 for five quarters prints 950.000 too, and not 950. */
    bool padded, unpadded;
} evidence;

static void weigh_cell(const study *table, const sampled_row *row, int column, evidence *found) {
    const bool unit_follows =
        column + 1 < row->length && table->sample.census[column + 1].holds_units;
    numeral written;
    number values[2];
    if (!split_numeral(row->cells[column], &written))
        return;
    const bool point_fits = read_numeral(&written, '.', &values[0]);
    const bool comma_fits = read_numeral(&written, ',', &values[1]);
    if (!point_fits && !comma_fits)
        return;
    if (point_fits != comma_fits && values[comma_fits].is_integer)
        found->comma_lead += comma_fits ? 1 : -1;
    if (point_fits && comma_fits) {
        found->padded |=
            !values[0].is_integer && values[1].is_integer && written.digits.end[-1] == '0';
        found->unpadded |= values[0].is_integer && values[1].is_integer && values[0].real != 0;
    }
    const span unit = unit_follows ? row->cells[column + 1] : written.unit;
    if (span_length(unit) == 0 || span_length(unit) > MAX_UNIT_BYTES) {
        found->without_unit += values[!point_fits].real != 0;
    } else if (found->with_unit++ == 0) {
        found->unit = unit;
        found->unit_line = row->start.line;
    }
}

static int comma_lead_of(column_census column) {
    return is_numeric(column) ? column.commas - column.points : 0;
}

static void choose_mark(const study *table, int column, const evidence *found,
                        number_style *style) {
    const table_sample *sample = &table->sample;
    const char *chosen = table->given->decimal;
    int lead = sample->census[column].commas - sample->census[column].points + found->comma_lead;
    if (chosen)
        lead = choice_option("--decimal", chosen, (const char *const[]){".", ",", NULL}) ? 1 : -1;
    const bool own = lead != 0;
    for (int other = 0; !own && other < sample->columns; other++)
        lead += comma_lead_of(sample->census[other]);
    style->mark = lead > 0 ? ',' : '.';
    /* Programs write decimal points in any country, so other columns cannot make a point group. */
    style->other_groups = own || lead < 0;
    if (lead == 0 && (sample->separator == ';' ||
                      (sample->separator != ',' && found->padded && found->unpadded)))
        style->mark = EITHER_MARK;
}

number_style style_of(const study *table, int column, int64_t *unit_line) {
    const table_sample *sample = &table->sample;
    evidence found = {0};
    for (int i = table->first_data; i < sample->count; i++)
        if (sample->rows[i].length == sample->columns)
            weigh_cell(table, &sample->rows[i], column, &found);
    number_style style = {.spaces_group = sample->separator != ONE_COLUMN ||
                                          table->given->separator || table->given->decimal};
    choose_mark(table, column, &found, &style);
    if (found.unit.begin && found.with_unit > found.without_unit)
        memcpy(style.unit, found.unit.begin, span_length(found.unit));
    *unit_line = found.unit_line;
    return style;
}
