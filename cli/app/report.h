/* Messages on standard error. Text from files and arguments is stripped of control codes. */
#ifndef CLI_APP_REPORT_H
#define CLI_APP_REPORT_H

#include "app/utf8.h"
#include "bintally.h"

#include <stdbool.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

void say(const char *prefix, const char *text);
void note(const char *format, ...) PRINTF_LIKE;
/* Exit with status 1, for bad data or a failed run. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE;
/* Exit with status 2, for bad usage. */
_Noreturn void misuse(const char *format, ...) PRINTF_LIKE;

/* Fails because this build cannot do `what` for the lack of a package. */
_Noreturn void fail_without(const char *subject, const char *what, const char *package);

/* Fails with the library's message unless the status is BTY_OK. */
void check(const bty_context *context, bty_status status);
/* Zeroed memory, or a failure. */
void *allocate(size_t count, size_t size);
/* Likewise, but it keeps what `memory` holds and does not zero the rest. */
void *reallocate(void *memory, size_t count, size_t size);

/* A copy that ends with a null. */
char *copy_text(const char *text, size_t length);
/* As open_memstream() and fclose(), or a failure. */
FILE *open_text_stream(char **text, size_t *length);
void close_text_stream(FILE *stream);

#endif
