/* PBM, PGM and PPM, plain or binary, with no scaling to the header's greatest value. */
#include "input/elements.h"
#include "input/reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum { END = -1 };

typedef struct decoder {
    bool plain, bitmap;
    int channels;
    int64_t most, width, rows_left;
    char *band, *packed;
} decoder;

static bool is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(int c) {
    return c >= '0' && c <= '9';
}

/* A table may have a column named P1, but then a digit or a comment seldom follows a blank. */
static bool recognises(const char *head, size_t length) {
    if (length < 4 || head[0] != 'P' || head[1] < '1' || head[1] > '6' || !is_space(head[2]))
        return false;
    size_t at = 3;
    while (at + 1 < length && is_space(head[at]))
        at++;
    return is_digit(head[at]) || head[at] == '#';
}

static int peek_byte(source *in) {
    size_t available = 0;
    const char *bytes = source_peek(in, 1, &available);
    return available ? (unsigned char)*bytes : END;
}

/* Passes over blanks and comments, and returns the byte after them. */
static int peek_token(source *in) {
    for (bool comment = false;; source_skip(in, 1)) {
        const int byte = peek_byte(in);
        comment = byte == '#' || (comment && byte != '\n' && byte != '\r');
        if (byte == END || (!comment && !is_space(byte)))
            return byte;
    }
}

static _Noreturn void cut_short(const reader *self) {
    fail("%s: the PNM file is cut short", self->in->name);
}

/* The pixels of a plain bitmap are single digits, which need nothing between them. */
static int64_t take_number(const reader *self, const char *what, int64_t most, bool one_digit) {
    int byte = peek_token(self->in);
    if (byte == END)
        cut_short(self);
    int64_t value = is_digit(byte) ? 0 : INT64_MAX;
    for (; is_digit(byte) && value <= most; byte = one_digit ? END : peek_byte(self->in)) {
        value = 10 * value + (byte - '0');
        source_skip(self->in, 1);
    }
    if (value > most)
        fail("%s: damaged PNM: %s is not a whole number from 0 to %" PRId64, self->in->name, what,
             most);
    return value;
}

static void open_pnm(reader *self) {
    decoder *state = self->state = allocate(1, sizeof *state);
    char magic[2] = "";
    source_read(self->in, magic, sizeof magic);
    const int kind = magic[1] - '1';
    *state =
        (decoder){.plain = kind < 3, .bitmap = kind % 3 == 0, .channels = kind % 3 == 2 ? 3 : 1};
    state->width = take_number(self, "the width", MAX_IMAGE_WIDTH, false);
    state->rows_left = take_number(self, "the height", INT32_MAX, false);
    state->most = state->bitmap ? 1 : take_number(self, "the greatest value", UINT16_MAX, false);
    if (!is_space(peek_byte(self->in)) || state->most == 0)
        fail("%s: damaged PNM: its header is wrong or cut short", self->in->name);
    source_skip(self->in, 1);
    self->white_is_zero = state->bitmap;
    self->white = state->most == UINT8_MAX || state->most == UINT16_MAX ? 0 : (double)state->most;
    describe_image(self, state->most > UINT8_MAX ? BTY_U16 : BTY_U8, state->rows_left, state->width,
                   state->channels, state->channels);
}

static void read_row(const reader *self, char *row) {
    const decoder *state = self->state;
    const size_t count = (size_t)state->width * (size_t)state->channels;
    const size_t size = bty_type_size(self->stored_type);
    for (size_t i = 0; state->plain && i < count; i++)
        store_integer(self->stored_type, row, (int64_t)i,
                      (uint64_t)take_number(self, "a sample", state->most, state->bitmap));
    if (state->plain)
        return;
    const size_t bytes = state->bitmap ? (count + 7) / 8 : count * size;
    if (source_read(self->in, state->bitmap ? state->packed : row, bytes) < bytes)
        cut_short(self);
    if (state->bitmap)
        unpack_bits(BTY_U8, row, state->packed, 1, count);
    else if (host_is_little_endian())
        swap_bytes(row, size, count);
}

static bool next_band(reader *self, chunk *out) {
    decoder *state = self->state;
    const size_t row_bytes =
        (size_t)(state->width * state->channels) * bty_type_size(self->stored_type);
    const int64_t most = (int64_t)(BAND_BYTES / row_bytes) + 1;
    const int64_t rows = state->rows_left < most ? state->rows_left : most;
    if (rows == 0 && peek_token(self->in) != END)
        fail("%s has more than the one image that its header describes", self->in->name);
    if (!state->band) {
        state->band = allocate((size_t)rows, row_bytes);
        state->packed = allocate((size_t)state->width / 8 + 1, 1);
    }
    for (int64_t row = 0; row < rows; row++)
        read_row(self, state->band + (size_t)row * row_bytes);
    state->rows_left -= rows;
    *out = interleaved_chunk(self, state->band, state->channels, rows * state->width);
    return rows > 0;
}

static void close_pnm(reader *self) {
    const decoder *state = self->state;
    free(state->band);
    free(state->packed);
}

const format pnm_format = {"PNM", NULL, recognises, open_pnm, next_band, close_pnm};
