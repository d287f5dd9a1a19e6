#include "device/cpu/isa.h"

bty_isa bty_cpu_isa(const bty_context *context) {
#ifdef BTY_X86_KERNELS
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                      __builtin_cpu_supports("fma");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return (bty_isa)bty_min(context->tuning.isa, avx512 ? BTY_ISA_AVX512
                                                 : avx2 ? BTY_ISA_AVX2
                                                        : BTY_ISA_PORTABLE);
#else
    (void)context;
    return BTY_ISA_PORTABLE;
#endif
}

bty_isa bty_byte_isa(const bty_context *context) {
    const bty_isa isa = bty_cpu_isa(context);
#ifdef BTY_X86_KERNELS
    if (isa == BTY_ISA_AVX512 && !bty_has_byte_instructions())
        return BTY_ISA_AVX2;
#endif
    return isa;
}
