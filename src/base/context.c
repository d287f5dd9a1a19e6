#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void *allocate_aligned(void *user, size_t bytes, void *stream) {
    (void)user, (void)stream;
    const bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    /* Counters are hit at random, so a large table is limited by TLB misses on small pages. */
    if (huge)
        (void)madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

static void release_aligned(void *user, void *memory, size_t bytes, void *stream) {
    (void)user, (void)bytes, (void)stream;
    free(memory);
}

const bty_allocator bty_default_host_allocator = {allocate_aligned, release_aligned, NULL};

void bty_set_error(char *text, size_t size, const char *format, ...) {
    char whole[4096];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it overlooks the va_start above
    (void)vsnprintf(whole, size < sizeof whole ? size : sizeof whole, format, arguments);
    va_end(arguments);
    memcpy(text, whole, strlen(whole) + 1);
}

bty_status bty_report(bty_context *context, bty_fault_word fault) {
    const long long line = fault >> 8;
    switch (fault & 0xff) {
    case BTY_FAULT_SUM:
        return BTY_FAIL(
            context, BTY_ERROR_OVERFLOW,
            "a sum does not fit in i64, or in u64 if that was asked; take it as a float");
    case BTY_FAULT_SCAN:
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW, "a prefix sum does not fit its 64-bit type");
    case BTY_FAULT_KEY:
        return BTY_FAIL(context, BTY_ERROR_RANGE, "a key lies outside the range that was given");
    case BTY_FAULT_COUNTS:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "the counts add up to less than skip plus the length of out");
    case BTY_FAULT_CHANGED:
        return BTY_FAIL(context, BTY_ERROR_RANGE, "the values changed between two passes");
    case BTY_FAULT_NO_NUMBERS:
        return BTY_FAIL(context, BTY_ERROR_RANGE, "no numbers are left to find the extremes of");
    case BTY_FAULT_INEXACT:
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW, "an integer does not fit the result's type");
    case BTY_FAULT_FALLING_EDGES:
        return BTY_FAIL(context, BTY_ERROR_RANGE, "the edges must increase monotonically");
    case BTY_FAULT_UNORDERED_EDGES:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "the edges must be monotonically increasing or decreasing");
    case BTY_FAULT_INFINITE_RANGE:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "autodetected range is not finite, as the samples hold NaN or an infinity");
    case BTY_FAULT_EQUAL_EDGES:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "Too many bins for data range: its type cannot tell their edges apart");
    case BTY_FAULT_OFFSETS:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "the offsets of line %lld fall, or lie outside the values", line);
    case BTY_FAULT_UNCOVERED:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "the offsets must start at 0, and end at the number of values");
    case BTY_FAULT_EMPTY_LINE:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "line %lld has no values, and the result's type has no NaN", line);
    case BTY_FAULT_LINE_SUM:
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "the sum of line %lld does not fit its 64-bit type; take it as a float",
                        line);
    /* Programs that come from NumPy know these two by their first words. */
    case BTY_FAULT_NEGATIVE_WEIGHT:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "Weights must be non-negative, and those of line %lld are not", line);
    case BTY_FAULT_WEIGHTS:
        return BTY_FAIL(context, BTY_ERROR_RANGE,
                        "Weights included NaN, inf or were all zero, in line %lld", line);
    case BTY_FAULT_INFINITY:
        return BTY_FAIL(context, BTY_ERROR_RANGE, "line %lld holds an infinity", line);
    case BTY_FAULT_FEW_LEVELS:
        return BTY_FAIL(context, BTY_ERROR_RANGE, "line %lld has fewer levels than classes", line);
    default: return BTY_OK;
    }
}

void *bty_allocate(bty_context *context, const bty_allocator *allocator, size_t bytes,
                   const char *purpose) {
    void *memory = allocator->allocate(allocator->user, bytes, NULL);
    if (!memory)
        (void)BTY_FAIL(context, BTY_ERROR_MEMORY, "out of host memory: %zu bytes for %s", bytes,
                       purpose);
    return memory;
}

void bty_release(const bty_allocator *allocator, void *memory, size_t bytes) {
    if (memory)
        allocator->release(allocator->user, memory, bytes, NULL);
}

void *bty_scratch(bty_context *context, size_t bytes) {
    if (bytes > context->scratch_bytes) {
        bty_release(&context->host_allocator, context->scratch, context->scratch_bytes);
        context->scratch = bty_allocate(context, &context->host_allocator, bytes, "scratch");
        context->scratch_bytes = context->scratch ? bytes : 0;
    }
    return context->scratch;
}
