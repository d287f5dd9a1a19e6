/* Tables in UTF-8. The text is cut at line endings into a piece for each thread. A cut may fall
 * inside quotes, so a piece counts only if the one before ended where it began. */
#include "formats/reader.h"

#include "inputs.h"
#include "table/piece.h"

#include <inttypes.h>
#include <stdlib.h>

/* A piece's text and its values stay in the cache. */
enum { PIECE_BYTES = 1 << 18, LEAST_PIECES = SOURCE_BLOCK / PIECE_BYTES, MOST_PIECES = 64 };

typedef struct parser {
    table_layout layout;
    int64_t line; /* at which the next text starts */
    int threads;
    int64_t rows, skipped, skipped_last; /* so far, as in a piece */
    piece pieces[MOST_PIECES];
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

static void open_text(reader *self) {
    parser *state = self->state = allocate(1, sizeof *state);
    state->line = 1;
    state->threads = thread_allowance(self->given);
    if (self->flags & READ_ROWS)
        source_load_all(self->in);
    size_t length = 0;
    const char *head = source_peek(self->in, 3, &length);
    if (is_utf16(head, length))
        fail("%s looks like UTF-16: save it as UTF-8, or if it is raw binary, give --dtype",
             self->in->name);
    if (starts_with(head, length, "{\"") || starts_with(head, length, "{\n"))
        fail("%s looks like JSON; a saved histogram is read by 'bintally show'", self->in->name);
    if (starts_with(head, length, "\xef\xbb\xbf"))
        source_skip(self->in, 3);
    bool last = false;
    const cursor text = peek_lines(self, SOURCE_BLOCK, &last);
    state->layout = lay_out_table(self, text);
    state->line = state->layout.first_row.line;
    source_skip(self->in, (size_t)(state->layout.first_row.at - text.at));
    self->first_row = self->in->start;
}

static const char *advice_on(const table_layout *layout, const piece *faulty) {
    const span cell = faulty->faulty_cell;
    const char mark = layout->marks[layout->field_of[faulty->faulty_column]];
    number value;
    if (mark == ',' && read_number(cell, '.', &value))
        return "has a point among decimal commas; remove any grouping of digits, or give --decimal";
    if (read_number(cell, ',', &value) || read_number(cell, '.', &value))
        return "is in doubt; remove any grouping of digits, or give its mark with --decimal";
    for (const char *at = cell.begin; layout->columns == 1 && at < cell.end; at++)
        if (*at == ',' || *at == ';' || *at == ' ' || *at == '\t')
            return "is not one number, as the first rows are; give --sep for several columns";
    return "is not a number; correct it, or count such values as missing with --na";
}

static _Noreturn void report(const reader *self, const piece *faulty) {
    const parser *state = self->state;
    const table_layout *layout = &state->layout;
    const span text = faulty->faulty_cell;
    char column[32] = "";
    if (layout->columns > 1)
        snprintf(column, sizeof column, " in column %d", faulty->faulty_column + 1);
    if (faulty->fault == NOT_A_NUMBER)
        fail("%s, line %" PRId64 ": '%.*s'%s %s", self->in->name, state->line, quoted_length(text),
             text.begin, column, advice_on(layout, faulty));
    if (faulty->fault == ROW_OR_COMMENT)
        fail("%s, line %" PRId64
             ": '%.*s' could be a row or a comment; give --no-comments, or put a "
             "space after the #",
             self->in->name, state->line, quoted_length(text), text.begin);
    if (faulty->fault == WRONG_CELL_COUNT)
        fail("%s, line %" PRId64
             ": '%.*s' has %d cells, but other rows have %d; correct it, make it "
             "a comment with #, or give --sep",
             self->in->name, state->line, quoted_length(text), text.begin, faulty->faulty_column,
             layout->columns);
    fail("%s, line %" PRId64 ": a quote in '%.*s' is not closed where its cell ends; write a quote "
         "within a quoted cell as \"\"",
         self->in->name, state->line, quoted_length(text), text.begin);
}

static void cut_into_pieces(const reader *self, cursor text) {
    parser *state = self->state;
    const int most = state->threads == 1 ? 1 : MOST_PIECES;
    for (state->count = 0; text.at < text.end && state->count < most; state->count++) {
        piece *next = &state->pieces[state->count];
        next->text = (cursor){text.at, text.end, text.separator, 0};
        next->begin = text.at;
        next->origin = self->flags & READ_ROWS ? self->in->buffer : NULL;
        text.at = text.end - text.at > PIECE_BYTES ? text.at + PIECE_BYTES : text.end;
        text.at = peek_line(&text).end;
        pass_line_end(&text);
        next->limit = text.at;
    }
}

/* Spreadsheets often end with one, and it would count as a sample. */
static void mention_totals(const reader *self, cursor text) {
    const char *begin = text.at;
    while (text.end > begin && ends_line(text.end[-1]))
        text.end--;
    for (text.at = text.end; text.at > begin && !ends_line(text.at[-1]);)
        text.at--;
    span cell;
    take_cell(&text, &cell);
    char *label = copy_text(cell.begin, (size_t)(cell.end - cell.begin));
    if ((is_named(label, "total") || is_named(label, "sum")) && !(self->flags & READ_QUIETLY))
        note("%s: the last row, '%s', is counted like any other", self->in->name, label);
    free(label);
}

/* Returns false at the end of the text. */
static bool parse_more(reader *self) {
    parser *state = self->state;
    const int wanted = state->threads < MOST_PIECES ? state->threads : MOST_PIECES;
    bool last = false;
    const cursor text = peek_lines(
        self, (size_t)(wanted > LEAST_PIECES ? wanted : LEAST_PIECES) * PIECE_BYTES, &last);
    cut_into_pieces(self, text);
    const int count = state->count;
#pragma omp parallel for if (count > 1) num_threads(state->threads) schedule(dynamic)
    for (int i = 0; i < count; i++)
        parse_piece(&state->layout, &state->pieces[i]);

    const char *reached = text.at;
    for (state->count = 0; state->count < count && state->pieces[state->count].begin == reached;) {
        const piece *each = &state->pieces[state->count++];
        state->line += each->text.line;
        reached = each->text.at;
        state->rows += each->rows;
        state->skipped += each->skipped;
        state->skipped_last = each->skipped_last + (each->rows ? 0 : state->skipped_last);
        const bool may_close_later = each->fault == OPEN_QUOTE && !last && reached > text.at;
        if (each->fault && !may_close_later)
            report(self, each);
    }
    if (last && count > 0 && reached == text.end)
        mention_totals(self, text);
    source_skip(self->in, (size_t)(reached - text.at));
    state->current = 0;
    return count > 0;
}

/* A blank row may have stood for a missing value, and a quote in TSV may not have been meant as
 * one.
 */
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
    for (int i = 0; i < MOST_PIECES; i++)
        release_piece(&state->pieces[i]);
    free(state->layout.field_of);
}

const format text_format = {"text", NULL, recognises, open_text, next_rows, close_text};
