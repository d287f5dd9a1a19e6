#include "output/tallies.h"

#include "input/elements.h"
#include "input/formats/npy.h"
#include "output/file.h"
#include "output/plots/canvas.h"
#include "output/rows.h"

#include <inttypes.h>
#include <stdlib.h>

static span text_at(const tally_list *tallies, const tally *shown, int64_t index) {
    return tallies->texts[((const uint32_t *)shown->values)[index] * tallies->text_stride];
}

/* The rows of all the tallies, one after another. */
typedef struct listing {
    const tally_list *tallies;
    int64_t *firsts; /* of each tally, and then the number of rows */
    char separator;
    /* Writes the rows of one tally from `begin` up to `end`. */
    void (*write)(FILE *stream, const struct listing *self, const tally *shown, int64_t begin,
                  int64_t end);
} listing;

static void write_stretch(FILE *stream, const void *table, int64_t begin, int64_t end) {
    const listing *self = table;
    int64_t index = 0;
    for (int64_t beyond = self->tallies->count; beyond - index > 1;) {
        const int64_t middle = (index + beyond) / 2;
        *(self->firsts[middle] <= begin ? &index : &beyond) = middle;
    }
    for (; self->firsts[index] < end; index++) {
        const tally *shown = &self->tallies->items[index];
        self->write(stream, self, shown, within(begin - self->firsts[index], shown->length),
                    within(end - self->firsts[index], shown->length));
    }
}

static void write_listing(FILE *stream, listing self, int threads) {
    const int64_t count = self.tallies->count;
    self.firsts = allocate((size_t)count + 1, sizeof *self.firsts);
    for (int64_t i = 0; i < count; i++)
        self.firsts[i + 1] = self.firsts[i] + self.tallies->items[i].length;
    write_rows(stream, write_stretch, &self, self.firsts[count], threads);
    free(self.firsts);
}

static void write_cells(FILE *stream, const listing *self, const tally *shown, int64_t begin,
                        int64_t end) {
    const tally_list *tallies = self->tallies;
    for (int64_t i = begin; i < end; i++) {
        char text[NUMBER_CHARS];
        if (tallies->texts && i + KEYS_FETCHED_AHEAD < end)
            __builtin_prefetch(text_at(tallies, shown, i + KEYS_FETCHED_AHEAD).begin);
        put_series_keys(stream, &tallies->naming, shown->which, self->separator);
        if (tallies->texts)
            put_text(stream, text_at(tallies, shown, i), self->separator);
        else
            put_key(stream, format_element(shown->type, shown->values, i, text), self->separator);
        put_key(stream, format_integer(shown->counts[i], text), '\n');
    }
}

void write_tallies_table(FILE *stream, const tally_list *tallies, char separator, int threads) {
    put_series_header(stream, &tallies->naming, separator);
    fprintf(stream, "value%ccount\n", separator);
    FILE *rows = begin_rows(tallies->spread, stream);
    write_listing(rows, (listing){tallies, NULL, separator, write_cells}, threads);
    end_rows(rows, stream);
}

static void write_records(FILE *stream, const listing *self, const tally *shown, int64_t begin,
                          int64_t end) {
    const series_naming *naming = &self->tallies->naming;
    const size_t size = bty_type_size(shown->type);
    const struct {
        const void *first;
        size_t stride, size;
    } parts[] = {{&shown->which.slice, 0, naming->slice_name ? sizeof(int64_t) : 0},
                 {&(int64_t){shown->which.channel}, 0, naming->has_channels ? sizeof(int64_t) : 0},
                 {(char *)shown->values + (size_t)begin * size, size, size},
                 {shown->counts + begin, sizeof(int64_t), sizeof(int64_t)}};
    const size_t count = (size_t)(end - begin);
    const size_t record_bytes = parts[0].size + parts[1].size + size + sizeof(int64_t);
    char *records = reallocate(NULL, count, record_bytes);
    for (size_t i = 0, offset = 0; i < COUNT_OF(parts); offset += parts[i++].size)
        if (parts[i].size > 0)
            copy_elements(records + offset, record_bytes, parts[i].first, parts[i].stride,
                          parts[i].size, count);
    fwrite(records, record_bytes, count, stream);
    free(records);
}

void write_tallies_npy(FILE *stream, const tally_list *tallies, int threads) {
    const bool has_pages = tallies->naming.slice_name != NULL;
    const bool has_channels = tallies->naming.has_channels;
    const char *const names[] = {"page", has_channels ? "channel" : "page", "value", "count"};
    const bty_type types[] = {BTY_I64, BTY_I64, tallies->items->type, BTY_I64};
    const int skipped = !has_pages + !has_channels;
    int64_t length = 0;
    for (int64_t i = 0; i < tallies->count; i++)
        length += tallies->items[i].length;
    write_npy_record_header(stream, names + skipped, types + skipped, 4 - skipped, length);
    write_listing(stream, (listing){tallies, .write = write_records}, threads);
}

/* The caller frees it. */
static char *label_at(const tally_list *tallies, const tally *shown, int64_t index) {
    if (tallies->texts)
        return escaped_text(text_at(tallies, shown, index));
    return format_element(shown->type, shown->values, index, allocate(NUMBER_CHARS, 1));
}

/* Text is set to the left, in at most half the width, and numbers to the right. */
static void draw_tally(const canvas *on, const tally_list *tallies, const tally *shown) {
    int label_width = 1;
    int64_t top = 1;
    for (int64_t i = 0; i < shown->length; i++) {
        char *label = label_at(tallies, shown, i);
        label_width =
            clamp(text_width(label), label_width, tallies->texts ? on->width / 2 : NUMBER_CHARS);
        top = shown->counts[i] > top ? shown->counts[i] : top;
        free(label);
    }
    const int count_width = (int)strlen(format_integer(top, (char[NUMBER_CHARS]){0}));
    const int room = EIGHTHS * clamp(on->width - label_width - count_width - 5, 1, 100);
    for (int64_t i = 0; i < shown->length; i++) {
        char *label = label_at(tallies, shown, i);
        if (tallies->texts)
            repeat(on->stream, " ", label_width - put_fitted(on, label, label_width));
        else
            fprintf(on->stream, "%*s", label_width, label);
        free(label);
        fprintf(on->stream, "  %*" PRId64 " ", count_width, shown->counts[i]);
        draw_bar(on, clamp((int)lround((double)shown->counts[i] / (double)top * room), 1, room), 0);
        check_output(on->stream);
    }
}

void plot_tallies(FILE *stream, const tally_list *tallies) {
    canvas on = canvas_for(begin_rows(tallies->spread, stream));
    on.view = &(bins_view){.naming = tallies->naming};
    for (int64_t i = 0; i < tallies->count; i++) {
        fputs(i > 0 || tallies->follows_others ? "\n" : "", on.stream);
        begin_series(&on, &tallies->items[i].which);
        fputs("count\n", on.stream);
        draw_tally(&on, tallies, &tallies->items[i]);
    }
    end_rows(on.stream, stream);
}
