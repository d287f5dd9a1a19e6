#include "report.h"

#include <stdarg.h>
#include <stdlib.h>

void put_printable(const char *text, FILE *stream) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const bool upper_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; /* in UTF-8 */
        at += upper_control;
        putc(upper_control || *at < ' ' || *at == 0x7f ? '?' : *at, stream);
    }
}

static void say(const char *prefix, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    fputs(prefix, stderr);
    put_printable(text, stderr);
    putc('\n', stderr);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("bintally: ", format, arguments);
    va_end(arguments);
    exit(1);
}

void misuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("bintally: ", format, arguments);
    va_end(arguments);
    exit(2);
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
