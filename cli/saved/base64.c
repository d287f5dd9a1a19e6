#include "saved/base64.h"

#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void put_base64(FILE *stream, const unsigned char *bytes, size_t length) {
    for (size_t at = 0; at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < length ? bytes[i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '=', stream);
    }
}

unsigned char *read_base64(const char *text, size_t *length) {
    const size_t count = strspn(text, digits);
    unsigned char *bytes = allocate(count * 3 / 4, 1);
    uint32_t waiting = 0;
    *length = 0;
    for (size_t i = 0; i < count; i++) {
        waiting = waiting << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        if (i % 4 > 0)
            bytes[(*length)++] = (unsigned char)(waiting >> (6 - 2 * (i % 4)));
    }
    return bytes;
}
