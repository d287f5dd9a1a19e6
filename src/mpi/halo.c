#include "mpi/halo.h"

__extension__ typedef __int128 wide;

static int64_t clamp(wide value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : (int64_t)value;
}

static int64_t modulo(wide value, int64_t period) {
    return (int64_t)((value % period + period) % period);
}

/* These set the edge's stretch, for windows that together cover `span` samples of the extended
 * signal from `start` on. They return where that starts in the extended stretch. */

static int64_t reach_wrapped(int64_t total, wide start, int64_t span, bty_edge *edge) {
    edge->first = span < total ? modulo(start, total) : 0;
    edge->length = bty_min(span, total);
    return modulo(start, total) - edge->first;
}

static int64_t reach_padded(int64_t total, wide start, int64_t span, bty_edge *edge) {
    const int64_t near = clamp(start, -span, total);
    const int64_t outputs = edge->end - edge->begin;
    edge->first = clamp(near, 0, total - outputs);
    edge->length = clamp(near + span, edge->first + outputs, total) - edge->first;
    return near - edge->first;
}

/* `doubled` is 1 if the signal's end samples repeat as it turns round, and otherwise 0. */
static int64_t reach_folded(int64_t total, int64_t doubled, wide start, int64_t span,
                            bty_edge *edge) {
    const int64_t period = bty_max(2 * (total - 1 + doubled), 1);
    const int64_t phase = modulo(start, period);
    edge->length = total;
    if (span >= total)
        return phase;
    const bool forwards = phase < total;
    const int64_t at = forwards ? phase : period - doubled - phase;
    const int64_t last = forwards ? at + span - 1 : at - span + 1;
    const int64_t outputs = edge->end - edge->begin;
    if (last >= total) {
        edge->first = bty_min(bty_min(at, period - doubled - last), total - outputs);
        edge->length = total - edge->first;
    } else if (last < 0) {
        edge->length = bty_max(bty_max(at, -doubled - last) + 1, outputs);
    } else {
        edge->first = bty_min(at, last);
        edge->length = span;
    }
    return forwards ? at - edge->first : -doubled - (at - edge->first);
}

static bty_edge edge_for(const bty_window *window, wide lead, int64_t begin, int64_t end) {
    bty_edge edge = {.begin = begin, .end = end};
    if (begin == end)
        return edge;
    const int64_t span = end - begin + window->taps - 1;
    const bty_filter_mode mode = window->mode;
    const int64_t start =
        mode == BTY_MODE_WRAP ? reach_wrapped(window->total, begin - lead, span, &edge)
        : mode == BTY_MODE_REFLECT || mode == BTY_MODE_MIRROR
            ? reach_folded(window->total, mode == BTY_MODE_REFLECT, begin - lead, span, &edge)
            : reach_padded(window->total, begin - lead, span, &edge);
    edge.origin = window->convolves ? window->taps - 1 + start : -start;
    return edge;
}

void bty_team_find_edges(const bty_window *window, int64_t begin, int64_t end,
                         bty_edge edges[BTY_EDGES]) {
    /* How far each window starts before its output. */
    const wide lead = window->convolves ? window->taps - 1 - (wide)window->origin : window->origin;
    int64_t inner_begin = clamp(begin + lead, begin, end);
    int64_t inner_end = clamp(end + lead - window->taps + 1, begin, end);
    /* Two edges round a short interior would fetch more than one that includes it. */
    if (inner_end - inner_begin < window->taps)
        inner_begin = inner_end = end;
    edges[0] = edge_for(window, lead, begin, inner_begin);
    edges[1] = edge_for(window, lead, inner_end, end);
}
