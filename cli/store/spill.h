/* The budget of memory that all stores share, and the room in TMPDIR for what is past it. Any
 * thread may call these. */
#ifndef CLI_STORE_SPILL_H
#define CLI_STORE_SPILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MEMORY_BUDGET = 256 << 20 };

/* Returns false, and takes nothing, if the budget has less left. */
bool take_from_budget(size_t bytes);
void add_to_budget(size_t bytes);

/* Uninitialised memory, on huge pages where the system has them, or a failure. */
void *reallocate_pages(void *memory, size_t count, size_t size);

static inline void *allocate_pages(size_t count, size_t size) {
    return reallocate_pages(NULL, count, size);
}

/* Returns the offset of this many bytes, which take no room on the disk until they are written. */
uint64_t reserve_spill(size_t bytes);
void write_spill(uint64_t offset, const void *from, size_t bytes, int threads);
void read_spill(uint64_t offset, void *to, size_t bytes, int threads);
void release_spill(uint64_t offset, size_t bytes, int threads);

#endif
