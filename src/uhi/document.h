/* A tree of values, as JSON has them. The tool fills one from a file, and Python from its dicts, so
 * the code that knows UHI needs neither a JSON library nor Python. */
#ifndef BTY_UHI_DOCUMENT_H
#define BTY_UHI_DOCUMENT_H

#include "bintally.h"

#include <stdbool.h>

__extension__ typedef __int128 bty_node_integer;

typedef enum bty_node_kind {
    BTY_NODE_NULL,
    BTY_NODE_BOOL,
    BTY_NODE_INTEGER,
    BTY_NODE_REAL,
    BTY_NODE_TEXT,
    BTY_NODE_LIST,
    BTY_NODE_MAP,
    BTY_NODE_ARRAY /* nested lists of numbers, packed in C order */
} bty_node_kind;

/* Nodes are passed by value. A zeroed one is null, which is also what a missing member reads as. */
typedef struct bty_node {
    uint8_t kind; /* a bty_node_kind */
    uint8_t type; /* of an array: BTY_I64 or BTY_F64 */
    uint8_t ndim; /* of an array */
    int64_t
        length; /* the bytes of a text, the items of a list or an array, or the members of a map */
    union {
        bty_node_integer integer; /* also a bool's 0 or 1 */
        double real;
        const char *text;       /* followed by a null, and may hold some too */
        struct bty_node *items; /* a map has a key and then a value for each member */
        struct {
            void *elements;
            const int64_t *shape;
        };
    };
} bty_node;

enum { BTY_DOCUMENT_ERROR_CHARS = 1024, BTY_MAX_NODE_DIMS = 32 };

/* Owns the memory of some nodes, and holds the first error that was met. Start with all zero. */
typedef struct bty_document {
    struct bty_block *blocks;
    bty_status status;
    char error[BTY_DOCUMENT_ERROR_CHARS];
} bty_document;

void bty_document_release(bty_document *self);
/* Notes the error, unless there is one already. Returns false. */
bool bty_document_fail(bty_document *self, bty_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes over the error of a call of the library, if it failed. Returns whether all is well. */
bool bty_document_check(bty_document *self, const bty_context *context, bty_status status);
/* Zeroed memory that lasts as long as the document, or NULL after an error. */
void *bty_document_allocate(bty_document *self, int64_t count, size_t size);

/* If memory runs out, those of these that take a document note it there and return null. */

static inline bty_node bty_bool_node(bool value) {
    return (bty_node){BTY_NODE_BOOL, .integer = value};
}

static inline bty_node bty_integer_node(bty_node_integer value) {
    return (bty_node){BTY_NODE_INTEGER, .integer = value};
}

static inline bty_node bty_real_node(double value) {
    return (bty_node){BTY_NODE_REAL, .real = value};
}

/* The text is not copied. NULL gives null. */
bty_node bty_text_node(const char *text);
bty_node bty_copy_text(bty_document *self, const char *text, size_t length);
/* A list of nulls, or a map with room for this many members and none in it. */
bty_node bty_new_list(bty_document *self, int64_t length);
bty_node bty_new_map(bty_document *self, int64_t room);
/* Of zeros. */
bty_node bty_new_array(bty_document *self, bty_type type, int ndim, const int64_t *shape);
/* Appends a member, unless the value is null. The key is not copied. */
void bty_add_member(bty_node *map, const char *key, bty_node value);

/* The length of a list or an array, and 0 for anything else. */
int64_t bty_item_count(bty_node node);
/* Null if there is no such item or member. */
bty_node bty_item(bty_node list, int64_t index);
bty_node bty_member(bty_node map, const char *key);

static inline bool bty_is_true(bty_node node) {
    return node.kind == BTY_NODE_BOOL && node.integer;
}

static inline bool bty_is_false(bty_node node) {
    return node.kind == BTY_NODE_BOOL && !node.integer;
}

static inline bool bty_is_number(bty_node node) {
    return node.kind == BTY_NODE_INTEGER || node.kind == BTY_NODE_REAL;
}

/* Exact for integers of 64 bits too. */
static inline long double bty_number_of(bty_node node) {
    return node.kind == BTY_NODE_REAL ? node.real : (long double)node.integer;
}

bool bty_is_text(bty_node node, const char *text);
/* Orders texts by their bytes and integers by value. Nodes of different kinds go by their kinds. */
int bty_compare_nodes(bty_node a, bty_node b);

#endif
