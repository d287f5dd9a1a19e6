#include "input/json.h"

#include "app/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 2048 };

typedef struct parser {
    bty_document *document;
    const char *name, *begin, *at, *end;
    /* The items of the lists and maps that are still open. */
    bty_node *stack;
    size_t used, capacity;
} parser;

static _Noreturn void malformed(const parser *self, const char *cause) {
    size_t line = 1;
    for (const char *at = self->begin; at < self->at; at++)
        line += *at == '\n';
    fail("%s, line %zu: not a saved histogram, which is JSON: %s", self->name, line,
         self->at == self->end ? "it ends too soon" : cause);
}

static void *checked(const parser *self, void *memory) {
    if (!memory)
        fail("%s: %s", self->name, self->document->error);
    return memory;
}

static bool take_here(parser *self, const char *word) {
    const size_t length = strlen(word);
    const bool found =
        (size_t)(self->end - self->at) >= length && memcmp(self->at, word, length) == 0;
    self->at += found ? length : 0;
    return found;
}

static bool take(parser *self, const char *word) {
    while (self->at < self->end && *self->at && strchr(" \t\r\n", *self->at))
        self->at++;
    return take_here(self, word);
}

static uint32_t take_code_unit(parser *self) {
    char digits[5] = "";
    memcpy(digits, self->at, self->end - self->at < 4 ? 0 : 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4)
        malformed(self, "\\u needs four hexadecimal digits");
    self->at += 4;
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* Writes what follows \u, and returns the end of it. */
static char *take_unicode(parser *self, char *out) {
    uint32_t code = take_code_unit(self);
    const char *after = self->at;
    const uint32_t low =
        code >> 10 == 0xd800 >> 10 && take_here(self, "\\u") ? take_code_unit(self) : 0;
    if (low >> 10 == 0xdc00 >> 10)
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    else
        self->at = after;
    const int more = code < 0x80 || code >> 7 == 0xdc80 >> 7 ? 0
                     : code < 0x800                          ? 1
                     : code < 0x10000                        ? 2
                                                             : 3;
    *out++ = (char)(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
    for (int i = more; i-- > 0;)
        *out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    return out;
}

/* From after the opening quote. */
static bty_node take_text(parser *self) {
    const char *close = self->at;
    while (close < self->end && *close != '"')
        close += *close == '\\' && close + 1 < self->end ? 2 : 1;
    char *text = checked(self, bty_document_allocate(self->document, close - self->at + 1, 1));
    char *out = text;
    while (!take_here(self, "\"")) {
        static const char escapes[] = "\"\\/bfnrt";
        if (self->at >= close || (unsigned char)*self->at < ' ')
            malformed(self, "a string is not closed on its line");
        if (*self->at != '\\') {
            *out++ = *self->at++;
        } else if (take_here(self, "\\u")) {
            out = take_unicode(self, out);
        } else {
            const char *escape =
                ++self->at < self->end && *self->at ? strchr(escapes, *self->at) : NULL;
            if (!escape)
                malformed(self, "a backslash starts no escape");
            *out++ = "\"\\/\b\f\n\r\t"[escape - escapes];
            self->at++;
        }
    }
    return (bty_node){BTY_NODE_TEXT, .length = out - text, .text = text};
}

static void push(parser *self, bty_node item) {
    if (self->used == self->capacity)
        self->stack =
            reallocate(self->stack, self->capacity = 2 * self->capacity + 64, sizeof item);
    self->stack[self->used++] = item;
}

static bty_node take_value(parser *self, int depth);

/* From after the opening bracket or brace. */
static bty_node take_items(parser *self, bty_node_kind kind, int depth) {
    const char *close = kind == BTY_NODE_MAP ? "}" : "]";
    const size_t first = self->used;
    if (depth == MAX_DEPTH)
        malformed(self, "its depth of nesting is over 2,048");
    while (!take(self, close)) {
        if (self->used > first && !take(self, ","))
            malformed(self, "a comma or a closing bracket is missing");
        if (kind == BTY_NODE_MAP && !take(self, "\""))
            malformed(self, "a name in quotes is missing");
        if (kind == BTY_NODE_MAP)
            push(self, take_text(self));
        if (kind == BTY_NODE_MAP && !take(self, ":"))
            malformed(self, "a colon is missing");
        push(self, take_value(self, depth + 1));
    }
    const size_t count = self->used - first;
    bty_node *items =
        checked(self, bty_document_allocate(self->document, (int64_t)count, sizeof *items));
    if (count > 0)
        memcpy(items, self->stack + first, count * sizeof *items);
    self->used = first;
    return (bty_node){(uint8_t)kind, .length = (int64_t)count / (kind == BTY_NODE_MAP ? 2 : 1),
                      .items = items};
}

static bty_node take_value(parser *self, int depth) {
    if (take(self, "\""))
        return take_text(self);
    if (take_here(self, "[") || take_here(self, "{"))
        return take_items(self, self->at[-1] == '{' ? BTY_NODE_MAP : BTY_NODE_LIST, depth);
    number value;
    const char *after = scan_number(self->at, self->end, &value);
    if (after) {
        self->at = after;
        return value.is_integer ? bty_integer_node(value.integer) : bty_real_node(value.real);
    }
    if (take_here(self, "null"))
        return (bty_node){0};
    const bool truth = take_here(self, "true");
    if (!truth && !take_here(self, "false"))
        malformed(self, "a value is missing");
    return bty_bool_node(truth);
}

bty_node read_json(bty_document *document, const char *name, const char *text, size_t length) {
    parser self = {document, name, text, text, text + length, NULL, 0, 0};
    take_here(&self, "\xef\xbb\xbf");
    const bty_node tree = take_value(&self, 0);
    take(&self, "");
    if (self.at < self.end)
        malformed(&self, "more follows its end");
    free(self.stack);
    return tree;
}
