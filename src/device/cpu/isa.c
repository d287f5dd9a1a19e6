#include "device/cpu/kernels.h"

#include <pthread.h>

extern const bty_kernels bty_kernels_portable;

#ifdef BTY_X86_KERNELS
extern const bty_kernels bty_kernels_avx2, bty_kernels_avx512;

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

/* Skylake lacks the byte instructions, and its 512-bit vectors slow down the scalar increments that
 * counting integers consists of. */
static bty_kernels early_avx512;

static void mix_early_avx512(void) {
    early_avx512 = bty_kernels_avx512;
    early_avx512.classes[BTY_CLASS_I32] = bty_kernels_avx2.classes[BTY_CLASS_I32];
    early_avx512.classes[BTY_CLASS_I64] = bty_kernels_avx2.classes[BTY_CLASS_I64];
    early_avx512.gather = bty_kernels_avx2.gather;
    early_avx512.count_bytes = bty_kernels_avx2.count_bytes;
    early_avx512.count_channel = bty_kernels_avx2.count_channel;
    early_avx512.count_u16 = bty_kernels_avx2.count_u16;
    early_avx512.look_up = bty_kernels_avx2.look_up;
}

static const bty_kernels *avx512_kernels(void) {
    static pthread_once_t mixed = PTHREAD_ONCE_INIT;
    if (bty_has_byte_instructions())
        return &bty_kernels_avx512;
    pthread_once(&mixed, mix_early_avx512);
    return &early_avx512;
}
#endif

const bty_kernels *bty_cpu_kernels(const bty_context *context) {
#ifdef BTY_X86_KERNELS
    if (context->tuning.isa >= BTY_ISA_AVX512 && has_avx512())
        return avx512_kernels();
    if (context->tuning.isa >= BTY_ISA_AVX2 && has_avx2())
        return &bty_kernels_avx2;
#else
    (void)context;
#endif
    return &bty_kernels_portable;
}
