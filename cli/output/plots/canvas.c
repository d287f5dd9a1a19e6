#include "output/plots/canvas.h"

#include "app/launch.h"

#include <stdlib.h>

enum { TICK_GAP = 14 };

canvas canvas_for(FILE *stream) {
    struct winsize size = terminal_size(fileno(stream));
    const bool terminal = is_terminal(fileno(stream));
    const char *chosen = getenv("COLUMNS");
    const long columns = chosen ? strtol(chosen, NULL, 10) : 0;
    size.ws_col = columns > 0 && columns < UINT16_MAX ? (unsigned short)columns : size.ws_col;
    const char *no_color = getenv("NO_COLOR");
    const bool coloured = terminal && !(no_color && no_color[0]);
    return (canvas){.stream = stream,
                    .width = clamp(size.ws_col, MIN_WIDTH, MAX_WIDTH),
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
    choose_ink(on, which->channel_name);
    char *label = series_label(&on->view->naming, *which);
    if (*label) {
        fputs(on->ink, on->stream);
        put_fitted(on, label, on->width / 2);
        fprintf(on->stream, "%s: ", on->plain);
    }
    free(label);
}

int put_fitted(const canvas *on, const char *name, int room) {
    const char *end = strchr(name, 0);
    int width = 0;
    for (const char *at = name; at < end;)
        width += character_width(take_character(&at, end));
    if (width > room) {
        fputs("…", on->stream);
        for (width++; width > room && name < end;)
            width -= character_width(take_character(&name, end));
    }
    put_printable(name, on->stream);
    return width;
}

void draw_bar(const canvas *on, int eighths, int reach) {
    static const char *const widening[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    const int whisker = (reach + EIGHTHS / 2) / EIGHTHS - (eighths + EIGHTHS - 1) / EIGHTHS;
    fprintf(on->stream, "│%s", on->ink);
    repeat(on->stream, widening[EIGHTHS], eighths / EIGHTHS);
    fprintf(on->stream, "%s%s", widening[eighths % EIGHTHS], on->plain);
    repeat(on->stream, "─", whisker - 1);
    fputs(whisker > 0 ? "┤\n" : "\n", on->stream);
}

void repeat(FILE *stream, const char *text, int times) {
    for (int i = 0; i < times; i++)
        fputs(text, stream);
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
