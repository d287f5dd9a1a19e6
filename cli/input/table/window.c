#include "input/table/window.h"

#include "input/table/cells.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PIECES_PER_THREAD = 4, WIDE_TABLE_FIELDS = 16 };

void pass_byte_order_mark(source *in) {
    size_t length = 0;
    const char *head = source_peek(in, 3, &length);
    if (is_utf16(head, length))
        fail("%s looks like UTF-16: give --encoding utf-16, or if it is raw binary, --dtype",
             in->name);
    if (starts_with(head, length, "\xef\xbb\xbf"))
        source_skip(in, 3);
}

/* A piece of a wide table has few rows, too few to be worth handing out alone. */
size_t round_bytes(const reader *self) {
    const int threads = thread_allowance(&self->given->device);
    const size_t bytes = (size_t)within(PIECES_PER_THREAD * threads, MAX_PIECES) * PIECE_BYTES;
    if (threads == 1 && self->field_count < WIDE_TABLE_FIELDS)
        return PIECE_BYTES;
    return bytes > SOURCE_BLOCK && self->in->mapped ? bytes : SOURCE_BLOCK;
}

span peek_whole_lines(source *in, size_t most, char ending, int64_t line, bool *last) {
    size_t available = 0;
    const char *begin = source_peek(in, most < SOURCE_BLOCK ? most + 1 : SOURCE_BLOCK, &available);
    const char *end = begin + (available < most ? available : most);
    *last = in->ended && available <= most;
    if (*last && !source_was_cut(in))
        return (span){begin, end};
    /* Its LF may follow. */
    end -= !*last && ending == ANY_ENDING && end[-1] == '\r';
    while (end > begin && (ending == ANY_ENDING ? !ends_line(end[-1]) : end[-1] != ending))
        end--;
    if (end > begin || *last)
        return (span){begin, end};
    if (most >= SOURCE_BLOCK)
        fail("%s, line %" PRId64 ": the line is over 4 MiB long", in->name, line);
    return peek_whole_lines(in, SOURCE_BLOCK, ending, line, last);
}
