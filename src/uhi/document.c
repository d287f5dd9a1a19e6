#include "uhi/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHARED_BLOCK_BYTES = 1 << 16 };

/* Small allocations share the first block of the list. A large one gets a block of its own. */
typedef struct bty_block {
    struct bty_block *next;
    size_t used, capacity;
    _Alignas(bty_node) char bytes[];
} bty_block;

void bty_document_release(bty_document *self) {
    for (bty_block *next = NULL; self->blocks; self->blocks = next) {
        next = self->blocks->next;
        free(self->blocks);
    }
}

bool bty_document_fail(bty_document *self, bty_status status, const char *format, ...) {
    if (self->status != BTY_OK)
        return false;
    self->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->error, sizeof self->error, format, arguments);
    va_end(arguments);
    return false;
}

bool bty_document_check(bty_document *self, const bty_context *context, bty_status status) {
    if (status != BTY_OK)
        bty_document_fail(self, status, "%s", bty_context_error(context));
    return self->status == BTY_OK;
}

void *bty_document_allocate(bty_document *self, int64_t count, size_t size) {
    const bool possible = (uint64_t)count < SIZE_MAX / 2 / size;
    const size_t bytes = ((size_t)count * size / sizeof(bty_node) + 1) * sizeof(bty_node);
    bty_block *block = self->blocks;
    if (!possible || !block || bytes > block->capacity - block->used) {
        const bool alone = bytes > SHARED_BLOCK_BYTES / 4;
        const size_t capacity = alone ? bytes : SHARED_BLOCK_BYTES;
        block = possible ? calloc(1, sizeof *block + capacity) : NULL;
        if (!block) {
            bty_document_fail(self, BTY_ERROR_MEMORY, "out of memory for a saved histogram");
            return NULL;
        }
        bty_block **link = alone && self->blocks ? &self->blocks->next : &self->blocks;
        block->next = *link;
        block->capacity = capacity;
        *link = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

bty_node bty_text_node(const char *text) {
    return text ? (bty_node){BTY_NODE_TEXT, .length = (int64_t)strlen(text), .text = text}
                : (bty_node){0};
}

bty_node bty_copy_text(bty_document *self, const char *text, size_t length) {
    char *copy = bty_document_allocate(self, (int64_t)length + 1, 1);
    return copy ? (bty_node){BTY_NODE_TEXT, .length = (int64_t)length,
                             .text = memcpy(copy, text, length)}
                : (bty_node){0};
}

bty_node bty_new_list(bty_document *self, int64_t length) {
    bty_node *items = bty_document_allocate(self, length, sizeof *items);
    return items ? (bty_node){BTY_NODE_LIST, .length = length, .items = items} : (bty_node){0};
}

bty_node bty_new_map(bty_document *self, int64_t room) {
    bty_node *items = bty_document_allocate(self, room, 2 * sizeof *items);
    return items ? (bty_node){BTY_NODE_MAP, .items = items} : (bty_node){0};
}

static int64_t product(int ndim, const int64_t *shape) {
    int64_t count = 1;
    for (int dim = 0; dim < ndim; dim++)
        count *= shape[dim];
    return count;
}

bty_node bty_new_array(bty_document *self, bty_type type, int ndim, const int64_t *shape) {
    int64_t *kept = bty_document_allocate(self, ndim + product(ndim, shape), sizeof *kept);
    if (!kept)
        return (bty_node){0};
    memcpy(kept, shape, (size_t)ndim * sizeof *kept);
    return (bty_node){BTY_NODE_ARRAY, (uint8_t)type,           (uint8_t)ndim,
                      shape[0],       .elements = kept + ndim, .shape = kept};
}

void bty_add_member(bty_node *map, const char *key, bty_node value) {
    if (map->kind != BTY_NODE_MAP || value.kind == BTY_NODE_NULL)
        return;
    map->items[2 * map->length] = bty_text_node(key);
    map->items[2 * map->length++ + 1] = value;
}

int64_t bty_item_count(bty_node node) {
    return node.kind == BTY_NODE_LIST || node.kind == BTY_NODE_ARRAY ? node.length : 0;
}

bty_node bty_item(bty_node list, int64_t index) {
    if (index >= bty_item_count(list))
        return (bty_node){0};
    if (list.kind == BTY_NODE_LIST)
        return list.items[index];
    if (list.ndim == 1)
        return list.type == BTY_F64 ? bty_real_node(((double *)list.elements)[index])
                                    : bty_integer_node(((int64_t *)list.elements)[index]);
    list.ndim--;
    list.length = *++list.shape;
    list.elements = (int64_t *)list.elements + index * product(list.ndim, list.shape);
    return list;
}

bty_node bty_member(bty_node map, const char *key) {
    for (int64_t i = 0; map.kind == BTY_NODE_MAP && i < map.length; i++)
        if (bty_is_text(map.items[2 * i], key))
            return map.items[2 * i + 1];
    return (bty_node){0};
}

bool bty_is_text(bty_node node, const char *text) {
    return bty_compare_nodes(node, bty_text_node(text)) == 0;
}

int bty_compare_nodes(bty_node a, bty_node b) {
    if (a.kind != b.kind)
        return a.kind - b.kind;
    if (a.kind == BTY_NODE_INTEGER)
        return (a.integer > b.integer) - (a.integer < b.integer);
    if (a.kind != BTY_NODE_TEXT)
        return 0;
    const int order = memcmp(a.text, b.text, (size_t)(a.length < b.length ? a.length : b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}
