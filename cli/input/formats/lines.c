/* Text whose every line is one value, as sort and uniq take it. A line ends with LF or CRLF, or in
 * text that has no LF near its start, with CR. */
#include "input/reader.h"
#include "input/table/window.h"
#include "store/spill.h"

#include <stdlib.h>
#include <strings.h>

typedef struct splitter {
    char ending;
    int64_t line; /* at which the next text starts */
    span *lines;
    int64_t capacity;
} splitter;

static void open_lines(reader *self) {
    splitter *state = self->state = allocate(1, sizeof *state);
    pass_byte_order_mark(self->in);
    size_t length = 0;
    const char *head = source_peek(self->in, HEAD_BYTES, &length);
    length = length < HEAD_BYTES ? length : HEAD_BYTES;
    state->ending = !memchr(head, '\n', length) && memchr(head, '\r', length) ? '\r' : '\n';
    state->line = 1;
    self->field_count = 1;
}

static const char *after_line(const char *at, const char *end, char ending) {
    at = memchr(at, ending, (size_t)(end - at));
    return at ? at + 1 : end;
}

static const char *start_of_last_line(span text, char ending) {
    const char *at = text.end - (text.end > text.begin);
    while (at > text.begin && at[-1] != ending)
        at--;
    return at;
}

/* Bytes are counted in runs that a vector's lanes of eight bits can hold. */
static int64_t count_lines(span text, char ending) {
    enum { RUN = 192 };
    int64_t count = text.begin < text.end && text.end[-1] != ending;
    for (; span_length(text) >= RUN; text.begin += RUN) {
        uint8_t some = 0;
        for (int i = 0; i < RUN; i++)
            some = (uint8_t)(some + (text.begin[i] == ending));
        count += some;
    }
    for (; text.begin < text.end; text.begin++)
        count += *text.begin == ending;
    return count;
}

static inline span line_between(const char *begin, const char *end) {
    return (span){begin, end - (end > begin && end[-1] == '\r')};
}

/* A mapped file can change between the counting of its lines and this, so `count` bounds them. */
static void split_lines(span text, char ending, span *lines, int64_t count) {
    const char *block = text.begin;
    const span *end = lines + count;
    for (; text.end - block >= 64 && end - lines >= 64; block += 64) {
        for (uint64_t found = find_in_64(block, ending); found; found &= found - 1) {
            *lines++ = line_between(text.begin, block + __builtin_ctzll(found));
            text.begin = block + __builtin_ctzll(found) + 1;
        }
    }
    for (const char *next = NULL; lines < end; text.begin = next) {
        next = after_line(text.begin, text.end, ending);
        *lines++ = line_between(text.begin, next - (next > text.begin && next[-1] == ending));
    }
}

static const char *cut_at(span text, int slice, int slices, char ending) {
    const char *even = text.begin + slice_start((int64_t)span_length(text), slice, slices);
    return slice == 0 ? even : after_line(even, text.end, ending);
}

static int64_t split_text(splitter *state, span text, int threads) {
    const int slices = span_length(text) > PIECE_BYTES ? (int)within(threads, MAX_PIECES) : 1;
    span parts[MAX_PIECES];
    int64_t firsts[MAX_PIECES + 1] = {0};
#pragma omp parallel for if (slices > 1) num_threads(threads)
    for (int i = 0; i < slices; i++) {
        parts[i] = (span){cut_at(text, i, slices, state->ending),
                          cut_at(text, i + 1, slices, state->ending)};
        firsts[i + 1] = count_lines(parts[i], state->ending);
    }
    for (int i = 0; i < slices; i++)
        firsts[i + 1] += firsts[i];
    if (firsts[slices] > state->capacity) {
        state->capacity = firsts[slices] + firsts[slices] / 8;
        free(state->lines);
        state->lines = allocate_pages((size_t)state->capacity, sizeof(span));
    }
#pragma omp parallel for if (slices > 1) num_threads(threads)
    for (int i = 0; i < slices; i++)
        split_lines(parts[i], state->ending, state->lines + firsts[i], firsts[i + 1] - firsts[i]);
    return firsts[slices];
}

static int64_t header_lines(const read_settings *given) {
    return given->header && strcasecmp(given->header, "none") != 0
               ? count_option("--header", given->header, 1, INT64_MAX, 0)
               : 0;
}

/* Until the end is in sight, any last lines might be the footer, so they wait. */
static span peek_rows(const reader *self) {
    const splitter *state = self->state;
    for (size_t most = round_bytes(self);; most = SOURCE_BLOCK) {
        bool last = false;
        span text = peek_whole_lines(self->in, most, state->ending, state->line, &last);
        for (int64_t i = 0; i < self->given->footer; i++)
            text.end = start_of_last_line(text, state->ending);
        if (last || text.begin < text.end)
            return text;
        if (most >= SOURCE_BLOCK)
            fail("%s: the lines of --footer are over 4 MiB long", self->in->name);
    }
}

static bool next_lines(reader *self, chunk *out) {
    splitter *state = self->state;
    for (;;) {
        const span text = peek_rows(self);
        if (text.begin == text.end)
            return false;
        const int64_t count = split_text(state, text, thread_allowance(&self->given->device));
        const int64_t skipped = within(header_lines(self->given) - (state->line - 1), count);
        source_skip(self->in, span_length(text));
        state->line += count;
        out->rows = count - skipped;
        out->fields[0] = (field){state->lines + skipped, TEXT_TYPE, sizeof(span), false};
        if (out->rows > 0)
            return true;
    }
}

static void close_lines(reader *self) {
    free(((splitter *)self->state)->lines);
}

const format lines_format = {"lines", NULL, NULL, open_lines, next_lines, close_lines};
