/* What every CPU kernel has. A kernel is written once, as ordinary C, and compiled for each
 * instruction set, whose name BTY_ISA_NAME ends its own. Kernels never allocate, fail or start
 * threads. */
#ifndef BTY_DEVICE_CPU_KERNEL_H
#define BTY_DEVICE_CPU_KERNEL_H

#include "device/cpu/isa.h"

#define KERNEL(name) BTY_JOIN(BTY_JOIN(bty, name), BTY_ISA_NAME)

/* For loops of a constant length up to 16. Clang takes a number as the factor to unroll by. */
#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Takes an integer, as the address may be past the end of an array. */
BTY_INLINE void prefetch(uintptr_t address, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const void *)(address + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* The same, no nearer than the L2 cache. */
BTY_INLINE void prefetch_far(uintptr_t address, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const void *)(address + at), 0, 2); // NOLINT(performance-no-int-to-ptr)
}

BTY_INLINE void prefetch_ahead(const void *data, size_t bytes) {
    prefetch((uintptr_t)data + BTY_PREFETCH_BYTES, bytes);
}

/* Orders stores that bypassed the cache before any that follow. */
BTY_INLINE void finish_streaming(void) {
#ifdef __SSE2__
    __builtin_ia32_sfence();
#endif
}

#endif
