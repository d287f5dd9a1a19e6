#include "app/report.h"

#include "app/cleanup.h"
#include "app/launch.h"
#include "app/live.h"
#include "app/progress.h"

#include <stdarg.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_CHARS = 2048 };

launch_settings launch;

void say(const char *prefix, const char *text) {
    flockfile(stderr);
    clear_progress();
    erase_preview();
    fputs(prefix, stderr);
    put_printable(text, stderr);
    putc('\n', stderr);
    fflush(stderr);
    funlockfile(stderr);
}

/* Other threads may still be at work, so nothing that they use is torn down. */
static _Noreturn void leave(int status, const char *text) {
    flockfile(stderr); /* for good: only the first failure is told */
    if (launch.fail)
        launch.fail(status, text);
    say("bintally: ", text);
    remove_unfinished_file();
    fflush(stdout);
    _exit(was_interrupted() ? INTERRUPTED_STATUS : status);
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

FILE *open_text_stream(char **text, size_t *length) {
    FILE *stream = open_memstream(text, length);
    if (!stream)
        fail("out of memory");
    /* One thread has it, and locking would take longer than most writes. */
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    return stream;
}

void close_text_stream(FILE *stream) {
    if (ferror(stream) || fclose(stream) != 0)
        fail("out of memory");
}
