#include "output/tallies.h"

#include "input/formats/npy.h"
#include "output/file.h"
#include "output/plots/canvas.h"
#include "pipeline/ranks.h"

#include <inttypes.h>

static char *format_value(const tally *shown, int64_t index, char text[NUMBER_CHARS]) {
    return format_element(shown->from->type, shown->found.values, index, text);
}

void write_tallies_table(const series_table *table, const tally *tallies, int count) {
    if (is_first_rank()) {
        begin_header(table);
        fprintf(table->stream, "value%ccount\n", table->separator);
    }
    for (const tally *shown = tallies; shown < tallies + count; shown++) {
        for (int64_t i = 0; i < shown->found.length; i++) {
            char text[NUMBER_CHARS];
            begin_row(table, shown->from, shown->series);
            put_key(table->stream, format_value(shown, i, text), table->separator);
            put_key(table->stream, format_integer(shown->found.counts[i], text), '\n');
            check_output(table->stream);
        }
    }
}

void write_tallies_npy(const series_table *table, const tally *tallies, int count) {
    const char *const names[] = {"page", table->has_channels ? "channel" : "page", "value",
                                 "count"};
    const bty_type types[] = {BTY_I64, BTY_I64, tallies->from->type, BTY_I64};
    const size_t size = bty_type_size(types[2]);
    const int channels = tallies->from->first.channels;
    const int skipped = !table->has_pages + !table->has_channels;
    int64_t length = 0;
    for (int i = 0; i < count; i++)
        length += tallies[i].found.length;
    write_npy_record_header(table->stream, names + skipped, types + skipped, 4 - skipped, length);
    for (const tally *shown = tallies; shown < tallies + count; shown++) {
        for (int64_t i = 0; i < shown->found.length; i++) {
            fwrite(&(int64_t){shown->series / channels}, sizeof(int64_t), table->has_pages,
                   table->stream);
            fwrite(&(int64_t){shown->series % channels}, sizeof(int64_t), table->has_channels,
                   table->stream);
            fwrite(shown->found.values + (size_t)i * size, size, 1, table->stream);
            fwrite(shown->found.counts + i, sizeof *shown->found.counts, 1, table->stream);
        }
        check_output(table->stream);
    }
}

static void draw_tally(const canvas *on, const tally *shown) {
    char text[NUMBER_CHARS];
    int value_width = 1;
    int64_t top = 1;
    for (int64_t i = 0; i < shown->found.length; i++) {
        value_width = clamp((int)strlen(format_value(shown, i, text)), value_width, NUMBER_CHARS);
        top = shown->found.counts[i] > top ? shown->found.counts[i] : top;
    }
    const int count_width = (int)strlen(format_integer(top, text));
    const int room = EIGHTHS * clamp(on->width - value_width - count_width - 5, 1, 100);
    for (int64_t i = 0; i < shown->found.length; i++) {
        fprintf(on->stream, "%*s  %*" PRId64 " ", value_width, format_value(shown, i, text),
                count_width, shown->found.counts[i]);
        draw_bar(on,
                 clamp((int)lround((double)shown->found.counts[i] / (double)top * room), 1, room),
                 0);
        check_output(on->stream);
    }
}

void plot_tallies(const series_table *table, const tally *tallies, int count) {
    canvas on = canvas_for(table->stream);
    on.view = &(bins_view){.key_count = table->has_files,
                           .slice_name = table->has_pages ? "page" : NULL,
                           .has_channels = table->has_channels};
    for (const tally *shown = tallies; shown < tallies + count; shown++) {
        const char *const *names = shown->from->first.channel_names;
        const int channels = shown->from->first.channels;
        const int channel = shown->series % channels;
        const series which = {&shown->from->inputs->name, shown->series / channels, channel,
                              names ? names[channel] : NULL};
        const bool of_first_file = shown->from->inputs->path == shown->from->given->files[0];
        fputs(shown > tallies || !of_first_file ? "\n" : "", on.stream);
        begin_series(&on, &which);
        fputs("count\n", on.stream);
        draw_tally(&on, shown);
    }
}
