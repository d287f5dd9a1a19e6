/* Chooses among the copies of an operation's kernels, of which each instruction set has one. */
#ifndef BTY_DEVICE_CPU_ISA_H
#define BTY_DEVICE_CPU_ISA_H

#include "base/context.h"
#include "device/cpu/tuning.h"

#ifdef __x86_64__
/* The additions to AVX-512 of Ice Lake and Zen 4. */
BTY_INLINE bool bty_has_byte_instructions(void) {
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("gfni");
}
#endif

/* The best that the processor runs and the context allows. */
bty_isa bty_cpu_isa(const bty_context *context);
/* The same for kernels that need the byte instructions of AVX-512. Skylake lacks those, and its
 * 512-bit vectors slow down the scalar work beside them, so it gets AVX2. */
bty_isa bty_byte_isa(const bty_context *context);

#define BTY_DECLARE_KERNELS(type, name)                                                            \
    extern const type name##_portable, name##_avx2, name##_avx512
/* For kernels that are also compiled for each size of element. */
#define BTY_DECLARE_SIZED_KERNELS(type, name)                                                      \
    BTY_DECLARE_KERNELS(type, name##_1);                                                           \
    BTY_DECLARE_KERNELS(type, name##_2);                                                           \
    BTY_DECLARE_KERNELS(type, name##_4);                                                           \
    BTY_DECLARE_KERNELS(type, name##_8)
#define BTY_SIZED_KERNELS(name, size, isa)                                                         \
    ((size) == 1   ? BTY_KERNELS(name##_1, isa)                                                    \
     : (size) == 2 ? BTY_KERNELS(name##_2, isa)                                                    \
     : (size) == 4 ? BTY_KERNELS(name##_4, isa)                                                    \
                   : BTY_KERNELS(name##_8, isa))
#ifdef BTY_X86_KERNELS
#define BTY_KERNELS(name, isa)                                                                     \
    ((isa) == BTY_ISA_AVX512 ? &name##_avx512                                                      \
     : (isa) == BTY_ISA_AVX2 ? &name##_avx2                                                        \
                             : &name##_portable)
#else
#define BTY_KERNELS(name, isa) ((void)(isa), &name##_portable)
#endif

#endif
