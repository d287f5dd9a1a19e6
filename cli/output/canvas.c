#include "output/canvas.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { TICK_GAP = 14 };

canvas canvas_for(FILE *stream) {
    struct winsize size = {0};
    const bool terminal = isatty(fileno(stream));
    if (!terminal || ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        size = (struct winsize){.ws_row = 40, .ws_col = 80};
    const char *no_color = getenv("NO_COLOR");
    const bool coloured = terminal && !(no_color && no_color[0]);
    return (canvas){.stream = stream,
                    .width = clamp(size.ws_col, LEAST_WIDTH, MOST_WIDTH),
                    .height = size.ws_row,
                    .ink = "",
                    .plain = coloured ? "\033[0m" : ""};
}

static void choose_ink(canvas *on, const char *channel_name) {
    static const char *const inks[][2] = {
        {"red", "\033[31m"}, {"green", "\033[32m"}, {"blue", "\033[34m"}, {"alpha", "\033[90m"}};
    const char *ink = "\033[36m";
    for (size_t i = 0; channel_name && i < COUNT_OF(inks); i++)
        ink = strcmp(channel_name, inks[i][0]) == 0 ? inks[i][1] : ink;
    on->ink = on->plain[0] ? ink : "";
}

void begin_series(canvas *on, const series *which) {
    const bins_view *view = on->view;
    choose_ink(on, which->channel_name);
    if (view->has_files)
        put_printable(which->file, on->stream);
    if (view->slice_name)
        fprintf(on->stream, "%s %" PRId64, view->slice_name, which->slice);
    if (view->has_files || view->slice_name)
        fputs(view->has_channels ? ", " : ": ", on->stream);
    if (view->has_channels && which->channel_name)
        fprintf(on->stream, "%s%s%s: ", on->ink, which->channel_name, on->plain);
    else if (view->has_channels)
        fprintf(on->stream, "channel %d: ", which->channel);
}

void draw_bar(const canvas *on, int eighths) {
    static const char *const widening[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    fprintf(on->stream, "│%s", on->ink);
    repeat(on->stream, widening[EIGHTHS], eighths / EIGHTHS);
    fprintf(on->stream, "%s%s\n", widening[eighths % EIGHTHS], on->plain);
}

void repeat(FILE *stream, const char *text, int times) {
    for (int i = 0; i < times; i++)
        fputs(text, stream);
}

char *format_height(double height, char *text) {
    snprintf(text, NUMBER_CHARS, height == floor(height) && fabs(height) < 1e9 ? "%.0f" : "%.4g",
             height);
    return text;
}

char *format_label(const shown_axis *shown, int64_t edge, char *text) {
    if (strlen(format_edge(shown, edge, text)) <= 7 || shown->axis->kind == BTY_AXIS_INTEGER)
        return text;
    const double value = shown->edges[edge];
    const double gap = fabs(value - shown->edges[edge > 0 ? edge - 1 : 1]);
    for (int digits = 4; digits <= 17; digits++) {
        snprintf(text, NUMBER_CHARS, "%.*g", digits, value);
        if (fabs(strtod(text, NULL) - value) <= gap / 10)
            break;
    }
    return text;
}

/* The number of marks between ticks: one that falls on round edges, or divides the axis. */
static int tick_step(const canvas *on, int64_t group, int marks, int mark_width) {
    char text[NUMBER_CHARS];
    const int least = (TICK_GAP - 3) / mark_width + 1;
    int best = least;
    double best_score = INFINITY;
    for (int step = least; step <= 2 * least + 4 && step <= marks; step++) {
        double digits = 0;
        int ticks = 0;
        for (int64_t edge = 0; edge <= on->view->axes[0].axis->bins;
             edge += step * group, ticks++) {
            format_edge(on->view->axes, edge, text);
            for (const char *at = text; *at; at++)
                digits += *at >= '1' && *at <= '9';
        }
        const double score = digits / ticks - (on->view->axes[0].axis->bins % (step * group) == 0);
        best = score < best_score ? step : best;
        best_score = fmin(score, best_score);
    }
    return best;
}

void draw_x_axis(const canvas *on, int64_t group, int marks, int mark_width, const char *corner) {
    const int step = tick_step(on, group, marks, mark_width);
    const int64_t last = on->view->axes[0].axis->bins / group;
    fprintf(on->stream, "%*s └", Y_LABEL - 1, corner);
    for (int i = 0; i <= marks * mark_width; i++)
        fputs(i % (step * mark_width) == 0 && i / mark_width <= last ? "┬" : "─", on->stream);
    putc('\n', on->stream);
    int column = 0;
    for (int i = 0; i <= last; i += step) {
        char text[NUMBER_CHARS];
        const int length = (int)strlen(format_label(on->view->axes, i * group, text));
        const int start = clamp(Y_LABEL + 1 + i * mark_width - length / 2, 0, on->width - length);
        if (start > column || column == 0)
            column += fprintf(on->stream, "%*s", start - column + length, text);
    }
    putc('\n', on->stream);
}

int64_t bins_per_mark(int64_t bins, int room) {
    const int64_t least = (bins + room - 1) / room;
    for (int64_t group = least; group < 2 * least && group < least + 1000; group++)
        if (bins % group == 0)
            return group;
    return least;
}
