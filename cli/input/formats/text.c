/* Tables in UTF-8. The text is cut at line endings into a piece for each thread. A cut may fall
 * inside quotes, so a piece counts only if the one before ended where it began. */
#include "input/reader.h"

#include "input/table/batch.h"
#include "input/table/faults.h"
#include "input/table/footer.h"
#include "input/table/window.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct parser {
    table_layout layout;
    int64_t line;   /* at which the next text starts */
    int64_t footer; /* the rows at the end that --footer passes over, or FIND_TOTALS */
    bool keeps_sums;
    column_sum *sums;                    /* for each field */
    int64_t rows, skipped, skipped_last; /* so far, as in a piece */
    piece pieces[MAX_PIECES];
    int count;
    batch joined;
    /* Pieces that cannot be joined are handed out in runs, and this is the next row. */
    int current;
    int64_t row;
} parser;

/* Terminals' logs hold bells, backspaces and escapes. */
static bool recognises(const char *head, size_t length) {
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)head[i] < ' ' && (head[i] < '\a' || head[i] > '\r') && head[i] != '\033')
            return is_utf16(head, length);
    return true;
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
    return is_labelled_total(&state->layout, rest);
}

static void open_text(reader *self) {
    parser *state = self->state = allocate(1, sizeof *state);
    if (self->flags & READ_ROWS)
        source_load_all(self->in);
    const cursor text = peek_head(self);
    state->layout = lay_out_table(self, text);
    state->line = state->layout.first_row.line;
    source_skip(self->in, (size_t)(state->layout.first_row.at - text.at));
    self->first_row = self->in->start;
    state->footer = self->flags & READ_COMPANION ? FIND_TOTALS : self->given->footer;
    if (state->footer == FIND_TOTALS && state->layout.totals_are_rows)
        state->footer = 0;
    state->keeps_sums = may_have_totals(self);
    state->sums = allocate((size_t)self->field_count, sizeof *state->sums);
}

/* The start of the first line after this many pieces' bytes. */
static const char *cut_at(cursor text, int pieces) {
    if (pieces == 0 || text.end - text.at <= (ptrdiff_t)pieces * PIECE_BYTES)
        return pieces == 0 ? text.at : text.end;
    text.at += (ptrdiff_t)pieces * PIECE_BYTES;
    text.at = peek_line(&text).end;
    pass_line_end(&text);
    return text.at;
}

/* Each thread finds its own cuts, as the first touch of a mapped page is slow. */
static void parse_pieces(const reader *self, cursor text) {
    parser *state = self->state;
    const int count = state->count = (int)((text.end - text.at + PIECE_BYTES - 1) / PIECE_BYTES);
    /* Weights from another file are matched to the rows by their places. */
    const bool any_order = self->given->any_order && !(self->flags & READ_COMPANION) &&
                           (self->has_weights || !self->given->weight);
    self->in->forgets_on_request = true;
#pragma omp parallel for if (count > 1) num_threads(thread_allowance(&self->given->device))        \
    schedule(dynamic)
    for (int i = 0; i < count; i++) {
        if (i == 0)
            source_forget(self->in);
        piece *own = &state->pieces[i];
        own->begin = cut_at(text, i);
        own->limit = cut_at(text, i + 1);
        own->text = (cursor){own->begin, text.end, text.separator, 0};
        own->keeps_sums = state->keeps_sums;
        own->any_order = any_order;
        own->origin = self->flags & READ_ROWS ? self->in->buffer : NULL;
        parse_piece(&state->layout, own);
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
    if (last ? !finds || (has_rows && is_labelled_total(&state->layout, footer))
             : footer.at > text.at)
        text.end = footer.at;
    return text;
}

static void take_piece(parser *state, const piece *parsed) {
    state->line += parsed->text.line;
    state->rows += parsed->rows;
    state->skipped += parsed->skipped;
    state->skipped_last = parsed->skipped_last + (parsed->rows ? 0 : state->skipped_last);
    for (int i = 0; state->keeps_sums && i < state->layout.fields; i++) {
        state->sums[i].integers += parsed->columns[i].sum.integers;
        state->sums[i].reals += parsed->columns[i].sum.reals;
        state->sums[i].magnitudes += parsed->columns[i].sum.magnitudes;
    }
}

/* Keeps the pieces that begin where the one before ended, and returns where the last ends. A quote
 * that is open after some rows may close in the next round. With `may_close`, so may any. */
static const char *accept_pieces(const reader *self, cursor text, bool may_close) {
    parser *state = self->state;
    const int count = state->count;
    const char *reached = text.at;
    for (state->count = 0; state->count < count && state->pieces[state->count].begin == reached;) {
        const piece *each = &state->pieces[state->count++];
        take_piece(state, each);
        reached = each->text.at;
        if (each->fault && !(each->fault == OPEN_QUOTE && (may_close || reached > text.at)))
            report_fault(self->in->name, state->line, &state->layout, each);
    }
    return reached;
}

/* The next rows, and in *all those with any footer. A short round that holds only what may be the
 * footer is made as long as any row can be. */
static cursor peek_round(const reader *self, size_t most, span *all, bool *last) {
    const parser *state = self->state;
    *all = peek_whole_lines(self->in, most, ANY_ENDING, state->line, last);
    const cursor text = {all->begin, all->end, state->layout.first_row.separator, state->line};
    if (!*last && most < SOURCE_BLOCK && state->footer != 0 &&
        find_last_rows(self->given, text, state->footer > 0 ? state->footer : 1) == text.at)
        return peek_round(self, SOURCE_BLOCK, all, last);
    return without_footer(self, text, *last);
}

/* Parses a round of about `most` bytes. Returns false at the end of the text. */
static bool parse_round(reader *self, size_t most) {
    parser *state = self->state;
    bool last = false;
    span all;
    const cursor text = peek_round(self, most, &all, &last);
    parse_pieces(self, text);
    const int count = state->count;
    /* What looked like a row of totals may be the end of a quoted cell. */
    const bool has_totals = last && text.end < all.end && state->footer == FIND_TOTALS;
    const bool may_grow = !last && most < SOURCE_BLOCK;
    const bool was_cut = last && source_was_cut(self->in);
    const char *reached = accept_pieces(self, text, has_totals || may_grow || was_cut);
    if (reached == text.at && count > 0 && (has_totals || may_grow)) {
        state->keeps_sums = state->keeps_sums && !has_totals;
        return parse_round(self, SOURCE_BLOCK);
    }
    if (has_totals && reached == text.end)
        check_totals(self, &state->layout, (cursor){text.end, all.end, text.separator, state->line},
                     state->sums);
    if (last && (reached == text.end || reached == text.at))
        reached = all.end;
    source_skip(self->in, (size_t)(reached - text.at));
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

/* A column that no one type holds is handed out in runs of one kind. Shortens *rows to the run. */
static field take_run(const piece_column *column, int64_t first, int64_t *rows) {
    if (column->texts)
        return (field){column->texts + first, TEXT_TYPE, sizeof(span), false};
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

static bool next_run(const reader *self, chunk *out) {
    parser *state = self->state;
    while (state->current < state->count && state->row == state->pieces[state->current].rows) {
        state->current++;
        state->row = 0;
    }
    if (state->current == state->count)
        return false;
    const piece *from = &state->pieces[state->current];
    out->rows = from->rows - state->row;
    for (int i = 0; i < self->field_count; i++)
        out->fields[i] =
            take_run(&from->columns[state->layout.plans[i].parsed_as], state->row, &out->rows);
    out->row_ends = from->row_ends ? from->row_ends + state->row : NULL;
    state->row += out->rows;
    return true;
}

static bool next_rows(reader *self, chunk *out) {
    parser *state = self->state;
    while (!next_run(self, out)) {
        const bool any = parse_round(self, round_bytes(self));
        state->current = 0;
        if (!any) {
            mention_other_lines(self);
            return false;
        }
        if (!join_pieces(&state->joined, &state->layout, state->pieces, state->count,
                         thread_allowance(&self->given->device), out))
            continue;
        state->current = state->count;
        if (out->rows > 0)
            break;
    }
    return true;
}

static void close_text(reader *self) {
    parser *state = self->state;
    for (int i = 0; i < MAX_PIECES; i++)
        release_piece(&state->layout, &state->pieces[i]);
    free(state->layout.field_of);
    free(state->layout.plans);
    free(state->sums);
    free(state->joined.memory);
}

const format text_format = {"text", NULL, recognises, open_text, next_rows, close_text};
