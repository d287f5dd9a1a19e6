/* The stretch of a text that is parsed in one round, by all threads. */
#ifndef CLI_INPUT_TABLE_WINDOW_H
#define CLI_INPUT_TABLE_WINDOW_H

#include "app/span.h"
#include "input/reader.h"

/* A piece is what one thread parses at a time. Its text and its values stay in the cache. */
enum { PIECE_BYTES = 1 << 18, MAX_PIECES = 128 };
/* This much is usually enough to tell how a text is laid out. */
enum { HEAD_BYTES = 1 << 16 };
enum { ANY_ENDING = 0 };

/* Also refuses UTF-16. */
void pass_byte_order_mark(source *in);
/* How much text a round should have. */
size_t round_bytes(const reader *self);
/* Whole lines, of at most `most` bytes in all unless the first is longer. Sets *last if no text
 * follows them. `line` is the first one's number, for a message. */
span peek_whole_lines(source *in, size_t most, char ending, int64_t line, bool *last);

static inline bool is_utf16(const char *head, size_t length) {
    return starts_with(head, length, "\xff\xfe") || starts_with(head, length, "\xfe\xff");
}

/* A bit for each of 16 characters that is `stop`, or with `controls`, below 16. */
static inline unsigned find_in_16(const char *at, char stop, bool controls) {
#ifdef __SSE2__
    typedef char block __attribute__((vector_size(16), aligned(1), may_alias));
    const block bytes = *(const block *)at;
    const int stops = __builtin_ia32_pmovmskb128((block)(bytes == stop));
    return (unsigned)(controls
                          ? stops | __builtin_ia32_pmovmskb128((block)((bytes & (char)0xf0) == 0))
                          : stops);
#else
    unsigned found = 0;
    for (unsigned i = 0; i < 16; i++)
        found |= (unsigned)(at[i] == stop || (controls && (at[i] & 0xf0) == 0)) << i;
    return found;
#endif
}

static inline uint64_t find_in_64(const char *at, char stop) {
    uint64_t found = 0;
    for (int i = 0; i < 64; i += 16)
        found |= (uint64_t)find_in_16(at + i, stop, false) << i;
    return found;
}

#endif
