#include "base/arena.h"

static bty_arena_block *blocks_of(bty_arena *arena) {
    return arena->grown ? arena->grown : arena->first;
}

static void release_list(const bty_context *context, const bty_arena *arena) {
    bty_release(&context->host_allocator, arena->grown,
                (size_t)arena->capacity * sizeof(bty_arena_block));
}

bty_arena_block *bty_arena_add(bty_context *context, bty_arena *arena, bty_space space,
                               size_t bytes) {
    if (arena->count == (arena->grown ? arena->capacity : BTY_INLINE_BLOCKS)) {
        const size_t used = (size_t)arena->count * sizeof(bty_arena_block);
        bty_arena_block *grown =
            bty_allocate(context, &context->host_allocator, 2 * used, "a list of blocks");
        if (!grown)
            return NULL;
        memcpy(grown, blocks_of(arena), used);
        release_list(context, arena);
        arena->grown = grown;
        arena->capacity = 2 * arena->count;
    }
    bty_arena_block *added = &blocks_of(arena)[arena->count++];
    *added = (bty_arena_block){NULL, bytes, space};
    return added;
}

void bty_arena_drop(bty_context *context, bty_arena *arena, const void *memory,
                    bty_releaser *release) {
    bty_arena_block *blocks = blocks_of(arena);
    for (int i = 0; memory && i < arena->count; i++) {
        if (blocks[i].memory == memory) {
            release(context, blocks[i].space, blocks[i].memory, blocks[i].bytes);
            blocks[i] = blocks[--arena->count];
            return;
        }
    }
}

void bty_arena_clear(bty_context *context, bty_arena *arena, bty_releaser *release) {
    for (const bty_arena_block *blocks = blocks_of(arena); arena->count > 0;) {
        const bty_arena_block last = blocks[--arena->count];
        release(context, last.space, last.memory, last.bytes);
    }
    release_list(context, arena);
    arena->grown = NULL;
    arena->capacity = 0;
}
