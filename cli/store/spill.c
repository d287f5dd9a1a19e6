/* File systems let only one thread at a time write to a file. So the spilled bytes are dealt out in
 * stripes to several sparse files, in which each stripe keeps its offset. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fallocate() */

#include "store/spill.h"

#include "app/launch.h"
#include "app/report.h"
#include "app/temporary.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { FILES = 16, STRIPE_BYTES = 256 << 10, PAGE = 4096, HUGE_PAGE = 2 << 20 };

static const char owner[] = "input past the memory budget";

static atomic_llong budget = MEMORY_BUDGET;
static atomic_ullong reserved;
static int files[FILES];

bool take_from_budget(size_t bytes) {
    if (atomic_fetch_sub(&budget, (long long)bytes) >= (long long)bytes)
        return true;
    add_to_budget(bytes);
    return false;
}

void add_to_budget(size_t bytes) {
    budget += (long long)bytes;
}

/* The advice covers the block's first and last pages too, or the system could not move it whole. */
void *reallocate_pages(void *memory, size_t count, size_t size) {
    memory = reallocate(memory, count, size);
#ifdef MADV_HUGEPAGE
    const size_t lead = (uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (count * size >= 2 * HUGE_PAGE)
        (void)madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
#endif
    return memory;
}

static void create_files(void) {
    for (int i = 0; i < FILES; i++)
        files[i] = create_temporary(owner);
}

static size_t in_whole_pages(size_t bytes) {
    return (bytes + PAGE - 1) / PAGE * PAGE;
}

uint64_t reserve_spill(size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_files);
    return atomic_fetch_add(&reserved, in_whole_pages(bytes));
}

static void transfer(uint64_t offset, char *memory, size_t bytes, bool writes, int threads) {
    const uint64_t end = offset + bytes;
    const uint64_t first = offset / STRIPE_BYTES;
    const uint64_t last = (end + STRIPE_BYTES - 1) / STRIPE_BYTES;
#pragma omp parallel for if (last > first + 1) num_threads(threads) schedule(static, 1)
    for (uint64_t stripe = first; stripe < last; stripe++) {
        const uint64_t from = stripe == first ? offset : stripe * STRIPE_BYTES;
        const uint64_t to = stripe + 1 == last ? end : (stripe + 1) * STRIPE_BYTES;
        if (writes)
            write_temporary(files[stripe % FILES], owner, memory + (from - offset), to - from,
                            from);
        else
            read_temporary(files[stripe % FILES], owner, memory + (from - offset), to - from, from);
    }
}

void write_spill(uint64_t offset, const void *from, size_t bytes, int threads) {
    transfer(offset, (char *)from, bytes, true, threads);
}

void read_spill(uint64_t offset, void *to, size_t bytes, int threads) {
    transfer(offset, to, bytes, false, threads);
}

/* A preview shares the files with the process that goes on reading. */
void release_spill(uint64_t offset, size_t bytes, int threads) {
#ifdef FALLOC_FL_PUNCH_HOLE
    if (is_preview())
        return;
#pragma omp parallel for if (bytes > STRIPE_BYTES) num_threads(threads)
    for (int i = 0; i < FILES; i++)
        (void)fallocate(files[i], FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                        (off_t)in_whole_pages(bytes));
#else
    (void)offset, (void)bytes, (void)threads;
#endif
}
