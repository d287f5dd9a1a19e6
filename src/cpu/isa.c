#include "cpu/kernels.h"

extern const bty_kernels bty_kernels_portable;

#ifdef __x86_64__
extern const bty_kernels bty_kernels_avx2, bty_kernels_avx512;

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}
#endif

const bty_kernels *bty_cpu_kernels(const bty_context *context) {
#ifdef __x86_64__
    if (context->tuning.isa >= BTY_ISA_AVX512 && has_avx512())
        return &bty_kernels_avx512;
    if (context->tuning.isa >= BTY_ISA_AVX2 && has_avx2())
        return &bty_kernels_avx2;
#else
    (void)context;
#endif
    return &bty_kernels_portable;
}
