#include "output/tallies.h"

#include "input/formats/npy.h"
#include "output/file.h"
#include "output/plots/canvas.h"

#include <inttypes.h>

static char *format_value(const tally *shown, int64_t index, char text[NUMBER_CHARS]) {
    return format_element(shown->found.type, shown->found.values, index, text);
}

void write_tallies_table(FILE *stream, const value_sets *from, tally_list tallies, char separator) {
    put_series_header(stream, &from->naming, separator);
    fprintf(stream, "value%ccount\n", separator);
    FILE *rows = begin_rows(from, stream);
    for (const tally *shown = tallies.items; shown < tallies.items + tallies.count; shown++) {
        for (int64_t i = 0; i < shown->found.length; i++) {
            char text[NUMBER_CHARS];
            put_series_keys(rows, &from->naming, shown->which, separator);
            put_key(rows, format_value(shown, i, text), separator);
            put_key(rows, format_integer(shown->found.counts[i], text), '\n');
            check_output(rows);
        }
    }
    end_rows(rows, stream);
}

void write_tallies_npy(FILE *stream, const value_sets *from, tally_list tallies) {
    const bool has_pages = from->naming.slice_name != NULL;
    const bool has_channels = from->naming.has_channels;
    const char *const names[] = {"page", has_channels ? "channel" : "page", "value", "count"};
    const bty_type types[] = {BTY_I64, BTY_I64, from->sets->type, BTY_I64};
    const size_t size = bty_type_size(types[2]);
    const int skipped = !has_pages + !has_channels;
    int64_t length = 0;
    for (int i = 0; i < tallies.count; i++)
        length += tallies.items[i].found.length;
    write_npy_record_header(stream, names + skipped, types + skipped, 4 - skipped, length);
    for (const tally *shown = tallies.items; shown < tallies.items + tallies.count; shown++) {
        for (int64_t i = 0; i < shown->found.length; i++) {
            fwrite(&shown->which.slice, sizeof(int64_t), has_pages, stream);
            fwrite(&(int64_t){shown->which.channel}, sizeof(int64_t), has_channels, stream);
            fwrite(shown->found.values + (size_t)i * size, size, 1, stream);
            fwrite(shown->found.counts + i, sizeof *shown->found.counts, 1, stream);
        }
        check_output(stream);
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

void plot_tallies(FILE *stream, const value_sets *from, tally_list tallies) {
    canvas on = canvas_for(begin_rows(from, stream));
    on.view = &(bins_view){.naming = from->naming};
    for (int i = 0; i < tallies.count; i++) {
        fputs(i > 0 || from->first_file > 0 ? "\n" : "", on.stream);
        begin_series(&on, &tallies.items[i].which);
        fputs("count\n", on.stream);
        draw_tally(&on, &tallies.items[i]);
    }
    end_rows(on.stream, stream);
}
