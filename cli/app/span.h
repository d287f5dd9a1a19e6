/* Text that lies elsewhere. It may hold any bytes, and no null ends it. */
#ifndef CLI_APP_SPAN_H
#define CLI_APP_SPAN_H

#include <stdbool.h>
#include <string.h>

typedef struct span {
    const char *begin, *end;
} span;

static inline size_t span_length(span text) {
    return (size_t)(text.end - text.begin);
}

static inline span span_of(const char *text) {
    return (span){text, text + strlen(text)};
}

static inline bool is_same_text(span a, span b) {
    return span_length(a) == span_length(b) && memcmp(a.begin, b.begin, span_length(a)) == 0;
}

#endif
