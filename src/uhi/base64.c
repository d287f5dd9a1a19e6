#include "uhi/parts.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bty_node bty_encode_base64(bty_document *document, const unsigned char *bytes, size_t length) {
    const int64_t count = (int64_t)(length + 2) / 3 * 4;
    char *text = bty_document_allocate(document, count + 1, 1);
    for (size_t at = 0; text && at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < length ? bytes[i] : 0U);
        for (size_t i = 0; i < 4; i++)
            text[at / 3 * 4 + i] =
                (char)(at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return bty_text_node(text);
}

unsigned char *bty_decode_base64(bty_document *document, bty_node text, size_t *length) {
    unsigned char values[256] = {0}; /* one more than each digit's */
    for (unsigned char i = 0; i < 64; i++)
        values[(unsigned char)digits[i]] = i + 1;
    unsigned char *bytes = bty_document_allocate(document, text.length, 1);
    uint32_t waiting = 0;
    *length = 0;
    for (size_t i = 0; bytes && values[(unsigned char)text.text[i]]; i++) {
        waiting = waiting << 6 | (values[(unsigned char)text.text[i]] - 1U);
        if (i % 4 > 0)
            bytes[(*length)++] = (unsigned char)(waiting >> (6 - 2 * (i % 4)));
    }
    return bytes;
}
