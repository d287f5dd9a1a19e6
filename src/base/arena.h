/* The list of one call's temporary memory, in either space. Start with all zero. */
#ifndef BTY_BASE_ARENA_H
#define BTY_BASE_ARENA_H

#include "base/context.h"

typedef struct bty_arena_block {
    void *memory;
    size_t bytes;
    bty_space space;
} bty_arena_block;

/* Most calls need no more than this, and so allocate nothing for the list. */
enum { BTY_INLINE_BLOCKS = 12 };

typedef struct bty_arena {
    int count, capacity; /* the second is 0 until the list has grown */
    bty_arena_block *grown, first[BTY_INLINE_BLOCKS];
} bty_arena;

typedef void bty_releaser(bty_context *context, bty_space space, void *memory, size_t bytes);

/* Adds a block, whose memory the caller then sets. Returns NULL if the list cannot grow. */
bty_arena_block *bty_arena_add(bty_context *context, bty_arena *arena, bty_space space,
                               size_t bytes);
/* Ignores memory that is not in the list. */
void bty_arena_drop(bty_context *context, bty_arena *arena, const void *memory,
                    bty_releaser *release);
/* Releases every block, the newest first, and leaves the arena empty. */
void bty_arena_clear(bty_context *context, bty_arena *arena, bty_releaser *release);

#endif
