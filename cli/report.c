#include "report.h"

#include "output/file.h"
#include "progress.h"
#include "ranks.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

const char *take_printable(const char **text, char character[5]) {
    const unsigned char *at = (const unsigned char *)*text;
    const int length = at[0] < 0xc2 ? 1 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t code = length == 1 ? at[0] : at[0] & (0xffU >> length);
    int taken = 1;
    for (; taken < length && at[taken] >> 6 == 2; taken++)
        code = code << 6 | (at[taken] & 0x3fU);
    const uint32_t least[] = {0, ' ', 0xa0, 0x800, 0x10000};
    const bool excluded = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    const bool printable = taken == length && code >= least[length] && !excluded &&
                           code < (length == 1 ? 0x7fU : 0x110000U);
    snprintf(character, 5, "%.*s", taken, printable ? *text : "?");
    *text += taken;
    return character;
}

void put_printable(const char *text, FILE *stream) {
    for (char character[5]; *text;)
        fputs(take_printable(&text, character), stream);
}

enum { MESSAGE_CHARS = 2048 };

void say(const char *prefix, const char *text) {
    flockfile(stderr);
    clear_progress();
    fputs(prefix, stderr);
    put_printable(text, stderr);
    putc('\n', stderr);
    fflush(stderr);
    funlockfile(stderr);
}

/* Other threads may still be at work, so nothing that they use is torn down. */
static _Noreturn void leave(int status, const char *text) {
    flockfile(stderr); /* for good: only the first failure is told */
    if (ranks.fail)
        ranks.fail(status, text);
    say("bintally: ", text);
    discard_output();
    fflush(stdout);
    _exit(status);
}

void note(const char *format, ...) {
    char text[MESSAGE_CHARS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say("", text);
}

void fail(const char *format, ...) {
    char text[MESSAGE_CHARS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    leave(1, text);
}

void misuse(const char *format, ...) {
    char text[MESSAGE_CHARS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    leave(2, text);
}

void fail_without(const char *subject, const char *what, const char *package) {
    fail("%s: this build cannot %s; install %s and build again", subject, what, package);
}

void check(const bty_context *context, bty_status status) {
    if (status != BTY_OK)
        fail("%s", bty_context_error(context));
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        fail("out of memory: %zu times %zu bytes", count, size);
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size) {
    memory = reallocarray(memory, count ? count : 1, size ? size : 1);
    if (!memory)
        fail("out of memory: %zu times %zu bytes", count, size);
    return memory;
}

char *copy_text(const char *text, size_t length) {
    return memcpy(allocate(length + 1, 1), text, length);
}
