#include "output/saved.h"

#include "app/numbers.h"
#include "output/file.h"

/* The members of maps this deep, which are those of a histogram, each get a line. */
enum { LINED_DEPTH = 1 };

/* The code of a lone surrogate that a file held, other than those that stand for bytes; else 0. */
static int32_t surrogate_at(const char *text, const char *end) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (end - text < 3 || bytes[0] != 0xed || bytes[1] >> 5 != 5 || bytes[2] >> 6 != 2)
        return 0;
    const int32_t code = 0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
    return code >> 7 == 0xdc80 >> 7 ? 0 : code;
}

static void put_string(FILE *stream, const char *text, const char *end) {
    putc('"', stream);
    while (text < end) {
        const char *begin = text;
        while (text < end && *text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\')
            text++;
        fwrite(begin, 1, (size_t)(text - begin), stream);
        if (text == end)
            break;
        begin = text;
        int32_t code = surrogate_at(text, end);
        if (code)
            text += 3;
        else
            code = take_character(&text, end);
        if (code == '"' || code == '\\')
            fprintf(stream, "\\%c", code);
        else if (is_printable(code) && code >> 11 != 0xd800 >> 11)
            fwrite(begin, 1, (size_t)(text - begin), stream);
        else
            fprintf(stream, "\\u%04x",
                    code == NOT_UTF8 ? 0xdc00U | (unsigned char)*begin : (unsigned)code);
    }
    putc('"', stream);
}

static void put_value(FILE *stream, bty_node node, int depth);

static void put_list(FILE *stream, bty_node list, int depth) {
    putc('[', stream);
    for (int64_t i = 0; i < list.length; i++) {
        const bty_node item = bty_item(list, i);
        fputs(i == 0 ? "" : item.kind >= BTY_NODE_LIST ? ",\n  " : ", ", stream);
        put_value(stream, item, depth + 1);
    }
    putc(']', stream);
    check_output(stream);
}

static void put_map(FILE *stream, bty_node map, int depth) {
    putc('{', stream);
    for (int64_t i = 0; i < map.length; i++) {
        fputs(i > 0 ? "," : "", stream);
        fputs(depth == LINED_DEPTH ? "\n " : i > 0 ? " " : "", stream);
        put_value(stream, map.items[2 * i], depth + 1);
        fputs(": ", stream);
        put_value(stream, map.items[2 * i + 1], depth + 1);
    }
    fputs(depth == LINED_DEPTH ? "\n}" : "}", stream);
}

static void put_value(FILE *stream, bty_node node, int depth) {
    char text[NUMBER_CHARS];
    switch (node.kind) {
    case BTY_NODE_NULL: fputs("null", stream); break;
    case BTY_NODE_BOOL: fputs(node.integer ? "true" : "false", stream); break;
    case BTY_NODE_INTEGER: fputs(format_integer(node.integer, text), stream); break;
    case BTY_NODE_REAL:
        /* With a point or an exponent, so that readers take it as a float. */
        fputs(format_real(node.real, text), stream);
        fputs(strpbrk(text, ".e") ? "" : ".0", stream);
        break;
    case BTY_NODE_TEXT: put_string(stream, node.text, node.text + node.length); break;
    case BTY_NODE_MAP: put_map(stream, node, depth); break;
    default: put_list(stream, node, depth); break;
    }
}

void write_json(FILE *stream, bty_node tree) {
    put_value(stream, tree, 0);
    putc('\n', stream);
}
