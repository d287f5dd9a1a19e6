/* Tables in UTF-8. The text is cut at line endings into a piece for each thread. A cut may fall
 * inside quotes, so a piece counts only if the one before ended where it began. */
#include "input/reader.h"

#include "input/table/faults.h"
#include "input/table/footer.h"

#include <inttypes.h>
#include <stdlib.h>

/* A piece's text and its values stay in the cache. */
enum { PIECE_BYTES = 1 << 18, MIN_PIECES = SOURCE_BLOCK / PIECE_BYTES, MAX_PIECES = 64 };

typedef struct parser {
    table_layout layout;
    int64_t line; /* at which the next text starts */
    int threads;
    int64_t footer; /* the rows at the end that --footer passes over, or FIND_TOTALS */
    bool keeps_sums;
    column_sum sums[MAX_FIELDS];
    int64_t rows, skipped, skipped_last; /* so far, as in a piece */
    piece pieces[MAX_PIECES];
    int count, current;
    int64_t row; /* of the current piece, the next to hand out */
} parser;

static bool is_utf16(const char *head, size_t length) {
    return starts_with(head, length, "\xff\xfe") || starts_with(head, length, "\xfe\xff");
}

static bool recognises(const char *head, size_t length) {
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)head[i] < ' ' && (head[i] < '\t' || head[i] > '\r') && head[i] != '\033')
            return is_utf16(head, length);
    return true;
}

/* Whole lines, of at most `most` bytes in all. Sets *last if no text follows them. */
static cursor peek_lines(const reader *self, size_t most, bool *last) {
    const parser *state = self->state;
    size_t available = 0;
    const char *begin = source_peek(self->in, SOURCE_BLOCK, &available);
    const char *end = begin + (available < most ? available : most);
    *last = self->in->ended && available <= most;
    end -= !*last && end[-1] == '\r';
    while (!*last && end > begin && !ends_line(end[-1]))
        end--;
    if (!*last && end == begin)
        fail("%s, line %" PRId64 ": the line is over 4 MiB long", self->in->name, state->line);
    return (cursor){begin, end, state->layout.first_row.separator, state->line};
}

static void refuse_other_text(const reader *self) {
    size_t length = 0;
    const char *head = source_peek(self->in, 3, &length);
    if (is_utf16(head, length))
        fail("%s looks like UTF-16: give --encoding utf-16, or if it is raw binary, --dtype",
             self->in->name);
    if (starts_with(head, length, "\xef\xbb\xbf"))
        source_skip(self->in, 3);
}

/* Sums take time, so they are kept only if the text may end with a row of totals. */
static bool may_have_totals(const reader *self) {
    const parser *state = self->state;
    const source *in = self->in;
    cursor rest = {in->buffer + in->start, in->buffer + in->end, state->layout.first_row.separator,
                   0};
    if (state->footer != FIND_TOTALS || !in->ended)
        return state->footer == FIND_TOTALS;
    rest.at = find_last_rows(self->given, rest, 1);
    return is_labelled_total(rest);
}

static void open_text(reader *self) {
    parser *state = self->state = allocate(1, sizeof *state);
    state->line = 1;
    state->threads = thread_allowance(&self->given->device);
    state->footer = self->flags & READ_COMPANION ? FIND_TOTALS : self->given->footer;
    if (self->flags & READ_ROWS)
        source_load_all(self->in);
    refuse_other_text(self);
    bool last = false;
    cursor text = peek_lines(self, SOURCE_BLOCK, &last);
    if (last && state->footer > 0)
        text.end = find_last_rows(self->given, text, state->footer);
    state->layout = lay_out_table(self, text);
    state->line = state->layout.first_row.line;
    source_skip(self->in, (size_t)(state->layout.first_row.at - text.at));
    self->first_row = self->in->start;
    state->keeps_sums = may_have_totals(self);
}

static void cut_into_pieces(const reader *self, cursor text) {
    parser *state = self->state;
    const int most = state->threads == 1 ? 1 : MAX_PIECES;
    for (state->count = 0; text.at < text.end && state->count < most; state->count++) {
        piece *next = &state->pieces[state->count];
        next->text = (cursor){text.at, text.end, text.separator, 0};
        next->begin = text.at;
        next->keeps_sums = state->keeps_sums;
        next->origin = self->flags & READ_ROWS ? self->in->buffer : NULL;
        text.at = text.end - text.at > PIECE_BYTES ? text.at + PIECE_BYTES : text.end;
        text.at = peek_line(&text).end;
        pass_line_end(&text);
        next->limit = text.at;
    }
}

/* Ends the text before its footer. Until the end of the input is in sight, any last rows might be
 * the footer, so they wait for the next round. */
static cursor without_footer(const reader *self, cursor text, bool last) {
    const parser *state = self->state;
    const bool finds = state->footer == FIND_TOTALS;
    if (finds && !state->keeps_sums)
        return text;
    cursor footer = text;
    footer.at = find_last_rows(self->given, text, finds ? 1 : state->footer);
    const bool has_rows = state->rows > 0 || footer.at > text.at;
    if (last ? !finds || (has_rows && is_labelled_total(footer)) : footer.at > text.at)
        text.end = footer.at;
    return text;
}

static void take_piece(parser *state, const piece *parsed) {
    state->line += parsed->text.line;
    state->rows += parsed->rows;
    state->skipped += parsed->skipped;
    state->skipped_last = parsed->skipped_last + (parsed->rows ? 0 : state->skipped_last);
    for (int i = 0; state->keeps_sums && i < MAX_FIELDS; i++) {
        state->sums[i].integers += parsed->columns[i].sum.integers;
        state->sums[i].reals += parsed->columns[i].sum.reals;
        state->sums[i].magnitudes += parsed->columns[i].sum.magnitudes;
    }
}

/* Returns false at the end of the text. */
static bool parse_more(reader *self) {
    parser *state = self->state;
    const int wanted = state->threads < MAX_PIECES ? state->threads : MAX_PIECES;
    bool last = false;
    const cursor all =
        peek_lines(self, (size_t)(wanted > MIN_PIECES ? wanted : MIN_PIECES) * PIECE_BYTES, &last);
    const cursor text = without_footer(self, all, last);
    cut_into_pieces(self, text);
    const int count = state->count;
#pragma omp parallel for if (count > 1) num_threads(state->threads) schedule(dynamic)
    for (int i = 0; i < count; i++)
        parse_piece(&state->layout, &state->pieces[i]);

    const char *reached = text.at;
    for (state->count = 0; state->count < count && state->pieces[state->count].begin == reached;) {
        const piece *each = &state->pieces[state->count++];
        take_piece(state, each);
        reached = each->text.at;
        const bool may_close_later = each->fault == OPEN_QUOTE && !last && reached > text.at;
        /* What looked like a row of totals may be the end of a quoted cell. */
        const bool closes_in_footer =
            each->fault == OPEN_QUOTE && last && text.end < all.end && state->footer == FIND_TOTALS;
        state->keeps_sums = state->keeps_sums && !closes_in_footer;
        if (each->fault && !may_close_later && !closes_in_footer)
            report_fault(self->in->name, state->line, &state->layout, each);
    }
    if (last && reached == text.end && text.end < all.end) {
        if (state->footer == FIND_TOTALS)
            check_totals(self, &state->layout,
                         (cursor){text.end, all.end, text.separator, state->line}, state->sums);
        reached = all.end;
    }
    source_skip(self->in, (size_t)(reached - text.at));
    state->current = 0;
    return count > 0;
}

/* A blank row may have stood for a missing value, and a quote in TSV may not have been meant as
 * one. */
static void mention_other_lines(const reader *self) {
    const parser *state = self->state;
    const int64_t among = state->skipped - state->skipped_last;
    const int64_t quoted =
        state->line - state->layout.first_row.line - state->rows - state->skipped;
    if (among > 0 && !(self->flags & READ_QUIETLY))
        note("%s: skipped %" PRId64 " blank or comment line%s among the rows", self->in->name,
             among, among > 1 ? "s" : "");
    if (quoted > 0 && state->layout.first_row.separator == '\t' && !(self->flags & READ_QUIETLY))
        note("%s: quotes join %" PRId64 " line%s to the row above", self->in->name, quoted,
             quoted > 1 ? "s" : "");
}

static bty_type type_of_kind(unsigned kind) {
    return kind & UNSIGNED_INTEGER ? BTY_U64 : kind & INTEGER ? BTY_I64 : BTY_F64;
}

/* A column that no one type holds is handed out in runs of one kind. Shortens *rows to the run. */
static field take_run(const piece_column *column, int64_t first, int64_t *rows) {
    unsigned kinds = column->type ? column->all_kinds : column->kinds[first];
    const bty_type type = column->type ? column->type : type_of_kind(kinds);
    for (int64_t row = 1; !column->type && row < *rows; row++) {
        if (type_of_kind(column->kinds[first + row]) == type)
            kinds |= column->kinds[first + row];
        else
            *rows = row;
    }
    return (field){column->values + first, type, sizeof *column->values, !(kinds & REAL)};
}

static bool next_rows(reader *self, chunk *out) {
    parser *state = self->state;
    while (state->current == state->count || state->row == state->pieces[state->current].rows) {
        state->row = 0;
        state->current += state->current < state->count;
        if (state->current == state->count && !parse_more(self)) {
            mention_other_lines(self);
            return false;
        }
    }
    const piece *from = &state->pieces[state->current];
    out->rows = from->rows - state->row;
    for (int i = 0; i < self->field_count; i++)
        out->fields[i] = take_run(&from->columns[state->layout.field_of[self->picks[i]]],
                                  state->row, &out->rows);
    out->row_ends = from->row_ends ? from->row_ends + state->row : NULL;
    state->row += out->rows;
    return true;
}

static void close_text(reader *self) {
    parser *state = self->state;
    for (int i = 0; i < MAX_PIECES; i++)
        release_piece(&state->pieces[i]);
    free(state->layout.field_of);
}

const format text_format = {"text", NULL, recognises, open_text, next_rows, close_text};
