#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier): for wcwidth() */

#include "app/utf8.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

int32_t take_character(const char **text, const char *end) {
    static const int32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)(*text)++;
    if (*at < 0x80)
        return *at;
    const int length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    if (*at < 0xc0 || *at > 0xf4 || end - (const char *)at < length)
        return NOT_UTF8;
    int32_t code = *at & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if (at[i] >> 6 != 2)
            return NOT_UTF8;
        code = code << 6 | (at[i] & 0x3f);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return NOT_UTF8;
    *text += length - 1;
    return code;
}

bool is_utf8(const char *text, size_t length) {
    for (const char *end = text + length; text < end;)
        if (take_character(&text, end) == NOT_UTF8)
            return false;
    return true;
}

bool is_printable(int32_t code) {
    return code >= ' ' && (code < 0x7f || code >= 0xa0) && code != 0xfffe && code != 0xffff;
}

int character_width(int32_t code) {
    static locale_t utf8;
    if (code < 0x300 || !is_printable(code))
        return 1;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t usual = uselocale(utf8);
    const int width = wcwidth(code);
    uselocale(usual);
    return width < 0 ? 1 : width;
}

int text_width(const char *text) {
    int width = 0;
    for (const char *end = strchr(text, 0); text < end;) {
        if (*text == '\033' && strchr(text, 'm'))
            text = strchr(text, 'm') + 1;
        else
            width += character_width(take_character(&text, end));
    }
    return width;
}

const char *take_printable(const char **text, char character[5]) {
    const char *begin = *text;
    const bool printable = is_printable(take_character(text, begin + strnlen(begin, 4)));
    snprintf(character, 5, "%.*s", (int)(*text - begin), printable ? begin : "?");
    return character;
}

void put_printable(const char *text, FILE *stream) {
    for (char character[5]; *text;)
        fputs(take_printable(&text, character), stream);
}
