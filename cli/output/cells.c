#include "output/cells.h"

#include "ranks.h"

void put_name(FILE *stream, const char *name, const char *suffix, char separator) {
    const bool quoted = separator == ',' && strpbrk(name, ",\"");
    fputs(quoted ? "\"" : "", stream);
    fputs(separator == ',' && name[0] && strchr("=+-@", name[0]) ? "'" : "", stream);
    for (char character[5]; *name;) {
        fputs(quoted && *name == '"' ? "\"" : "", stream);
        fputs(take_printable(&name, character), stream);
    }
    fprintf(stream, "%s%s%c", suffix, quoted ? "\"" : "", separator);
}

void put_cell(FILE *stream, char separator, const char *text) {
    putc(separator, stream);
    fputs(text, stream);
}

void put_key(FILE *stream, const char *text, char separator) {
    fputs(text, stream);
    putc(separator, stream);
}

pool_table pool_table_for(FILE *stream, char separator, const pool *pools, int count) {
    int64_t with_channels = 0;
    for (int i = 0; i < count; i++)
        with_channels += pools[i].first.channels > 1;
    sum_over_ranks(&with_channels, 1);
    return (pool_table){stream, separator, per_file(pools->given), per_page(pools->given),
                        with_channels > 0};
}

void begin_header(const pool_table *table) {
    if (table->has_files)
        put_key(table->stream, "file", table->separator);
    if (table->has_pages)
        put_key(table->stream, "page", table->separator);
    if (table->has_channels)
        put_key(table->stream, "channel", table->separator);
}

void begin_row(const pool_table *table, const pool *from, int series) {
    char text[NUMBER_CHARS];
    if (table->has_files)
        put_name(table->stream, from->inputs->name, "", table->separator);
    if (table->has_pages)
        put_key(table->stream, format_integer(series / from->first.channels, text),
                table->separator);
    if (table->has_channels)
        put_key(table->stream, format_integer(series % from->first.channels, text),
                table->separator);
}
