#include "output/plots/svg_axes.h"

enum { MAX_TICKS = 32, TICK_PIXELS = 5, TITLE_CHARS = 60 };

ruler ruler_for_bins(const shown_axis *bins, side where, double start, double end, double across) {
    const double lo = bins->edges[0];
    const double hi = bins->edges[bins->axis->bins];
    const bool by_bin =
        !(isfinite(hi - lo) && hi - lo > 1e-6 * fmax(fabs(lo), fabs(hi)) && hi - lo > 1e-300);
    const scale values = by_bin ? (scale){0, (double)bins->axis->bins, false}
                                : (scale){lo, hi, bins->axis->kind == BTY_AXIS_LOG};
    return (ruler){where,  start, end,    across,
                   values, bins,  by_bin, by_bin || bins->axis->kind == BTY_AXIS_INTEGER};
}

double pixel_of(const ruler *along, double value) {
    return along->start + (along->end - along->start) * share_of(along->values, value);
}

double pixel_of_edge(const ruler *along, int64_t edge) {
    return pixel_of(along, along->by_bin ? (double)edge : along->bins->edges[edge]);
}

void put_svg_text(FILE *stream, const char *text, size_t most) {
    fputs(strlen(text) > most ? "…" : "", stream);
    for (text += strlen(text) > most ? strlen(text) - most + 1 : 0; (*text & 0xc0) == 0x80;)
        text++;
    for (char character[5]; *text;) {
        const char first = *take_printable(&text, character);
        fputs(first == '<'   ? "&lt;"
              : first == '>' ? "&gt;"
              : first == '&' ? "&amp;"
                             : character,
              stream);
    }
}

/* Multiples of 1, 2 or 5 times a power of ten. Returns how many. */
static int even_ticks(const ruler *along, int wanted, double *ticks) {
    const double rough = along->values.top / wanted - along->values.bottom / wanted;
    const double power = pow(10, floor(log10(rough)));
    const double round = power * (rough <= power       ? 1
                                  : rough <= 2 * power ? 2
                                  : rough <= 5 * power ? 5
                                                       : 10);
    const double step = along->whole ? fmax(round, 1) : round;
    const double first = ceil(along->values.bottom / step - 1e-9);
    int count = 0;
    for (; count < MAX_TICKS && first + count <= along->values.top / step + 1e-9; count++)
        ticks[count] = (first + count) * step;
    return count;
}

/* Powers of ten: only some if there are many, and with their doubles and halves if there are
 * few. */
static int log_ticks(const ruler *along, int wanted, double *ticks) {
    const int first = (int)floor(log10(along->values.bottom));
    const int last = (int)ceil(log10(along->values.top));
    const double decades = log10(along->values.top) - log10(along->values.bottom);
    const int step = (int)ceil(decades / wanted);
    int count = 0;
    for (int power = first; step > 0 && power <= last; power++) {
        for (int times = 1; times <= (3 * decades <= wanted ? 5 : 1); times += times == 1 ? 1 : 3) {
            const double tick = times * pow(10, power);
            if (power % step == 0 && count < MAX_TICKS &&
                tick >= along->values.bottom * (1 - 1e-9) && tick <= along->values.top * (1 + 1e-9))
                ticks[count++] = tick;
        }
    }
    return count < 2 ? even_ticks(along, wanted, ticks) : count;
}

static void draw_tick(FILE *stream, const ruler *along, double value, double grid) {
    char text[NUMBER_CHARS];
    if (along->by_bin)
        format_label(along->bins, (int64_t)value, text);
    else
        snprintf(text, sizeof text, fabs(value) < 1e7 || along->bins ? "%.9g" : "%.3g",
                 value + 0.0);
    const double at = pixel_of(along, value);
    const int outwards = along->where == LEFT ? -TICK_PIXELS : TICK_PIXELS;
    if (along->where == BELOW) {
        fprintf(stream, "<path d=\"M%.1f %.1fv%d\" stroke=\"#444\"/>", at, along->across, outwards);
        fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s</text>\n", at,
                along->across + 20, text);
        return;
    }
    if (grid > 0)
        fprintf(stream, "<path d=\"M%.1f %.1fh%.1f\" stroke=\"#e6e6e6\"/>", along->across, at,
                grid);
    fprintf(stream, "<path d=\"M%.1f %.1fh%d\" stroke=\"#444\"/>", along->across, at, outwards);
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n",
            along->across + 1.8 * outwards, at + 4, along->where == LEFT ? "end" : "start", text);
}

void draw_ruler(FILE *stream, const ruler *along, const char *title, double grid) {
    double ticks[MAX_TICKS];
    const int wanted = along->by_bin ? 4 : 8;
    const bool empty = !(along->values.top > along->values.bottom);
    const int count =
        empty ? 0 : (along->values.logarithmic ? log_ticks : even_ticks)(along, wanted, ticks);
    for (int i = 0; i < count; i++)
        draw_tick(stream, along, ticks[i], grid);
    const double middle = (along->start + along->end) / 2;
    if (along->where == BELOW)
        fprintf(stream, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#444\"/><text x=\"%.1f\" y=\"%.1f\"",
                along->start, along->across, along->end, middle, along->across + 44);
    else
        fprintf(stream,
                "<path d=\"M%.1f %.1fV%.1f\" stroke=\"#444\"/><text transform=\"translate(%.1f "
                "%.1f) rotate(-90)\"",
                along->across, along->start, along->end,
                along->across + (along->where == LEFT ? -70 : 78), middle);
    fputs(" text-anchor=\"middle\" font-size=\"14\">", stream);
    put_svg_text(stream, title, TITLE_CHARS);
    fputs("</text>\n", stream);
}
