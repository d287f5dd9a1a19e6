#include "output/figures.h"

void write_figure_header(FILE *stream, const figure_table *table) {
    const statistics_settings *asked = table->asked;
    const char *const names[] = {"missing", "min", "max", "mean"};
    put_series_header(stream, &table->naming, table->separator);
    fputs("n", stream);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_cell(stream, table->separator, names[i]);
    for (int i = 0; i < asked->percentiles.count; i++)
        fprintf(stream, "%cp%s", table->separator, asked->percentiles.names[i]);
    if (thresholds_of(asked) == 1)
        put_cell(stream, table->separator, "otsu");
    for (int i = 0; thresholds_of(asked) > 1 && i < thresholds_of(asked); i++)
        fprintf(stream, "%cotsu%d", table->separator, i + 1);
    const char *const others[] = {asked->sum ? "sum" : NULL, asked->deviation ? "std" : NULL};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i])
            put_cell(stream, table->separator, others[i]);
    putc('\n', stream);
}

/* A percentile that is one of the values prints as that value, which no double may hold. */
static char *format_percentile(const figures *found, int64_t at, char text[NUMBER_CHARS]) {
    if (!found->lower || is_less(element_at(found->type, found->lower, at),
                                 element_at(found->type, found->upper, at)))
        return format_real(found->percentiles[at], text);
    return format_element(found->type, found->lower, at, text);
}

static char *format_otsu(const figures *found, int threshold, int64_t index,
                         char text[NUMBER_CHARS]) {
    const bty_type type = found->type;
    if (!is_less(element_at(type, found->extremes, index),
                 element_at(type, found->extremes, found->series + index)))
        return format_element(type, found->extremes, index, text);
    return format_element(is_float_type(type) ? BTY_F64 : type, found->otsu,
                          threshold * found->series + index, text);
}

static void put_figures(FILE *stream, const figure_table *table, const figures *found,
                        int64_t index) {
    const char separator = table->separator;
    char text[NUMBER_CHARS];
    for (int64_t at = index; at < 2 * found->series; at += found->series)
        put_cell(stream, separator, format_element(found->type, found->extremes, at, text));
    put_cell(stream, separator, format_real(found->means[index], text));
    for (int i = 0; i < table->asked->percentiles.count; i++)
        put_cell(stream, separator, format_percentile(found, i * found->series + index, text));
    for (int i = 0; i < thresholds_of(table->asked); i++)
        put_cell(stream, separator, format_otsu(found, i, index, text));
    if (found->real_sums)
        put_cell(stream, separator, format_real(found->real_sums[index], text));
    if (found->integer_sums)
        put_cell(stream, separator, format_integer(found->integer_sums[index], text));
    if (found->deviations)
        put_cell(stream, separator, format_real(found->deviations[index], text));
}

static void put_figures_of_nothing(FILE *stream, const figure_table *table) {
    const statistics_settings *asked = table->asked;
    for (int i = 0; i < 3 + asked->percentiles.count + thresholds_of(asked); i++)
        put_cell(stream, table->separator, "nan");
    if (asked->sum)
        put_cell(stream, table->separator, "0");
    if (asked->deviation)
        put_cell(stream, table->separator, "nan");
}

void write_figure_row(FILE *stream, const figure_table *table, series which, uint64_t present,
                      uint64_t missing, const figures *found, int64_t index) {
    char text[NUMBER_CHARS];
    put_series_keys(stream, &table->naming, which, table->separator);
    fputs(format_integer(present, text), stream);
    put_cell(stream, table->separator, format_integer(missing, text));
    if (present > 0)
        put_figures(stream, table, found, index);
    else
        put_figures_of_nothing(stream, table);
    putc('\n', stream);
}
