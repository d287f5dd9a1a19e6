/* The CPU's table for histograms, and its choice of kernels. */
#include "histogram/cpu/fill.h"
#include "histogram/cpu/read.h"

/* With AVX-512 but without its byte instructions, AVX2's kernels count the integers. */
static bty_histogram_kernels early_avx512;

static void mix_early_avx512(void) {
    const bty_histogram_kernels *narrow = BTY_KERNELS(bty_histogram_kernels, BTY_ISA_AVX2);
    early_avx512 = *BTY_KERNELS(bty_histogram_kernels, BTY_ISA_AVX512);
    early_avx512.classes[BTY_CLASS_I32] = narrow->classes[BTY_CLASS_I32];
    early_avx512.classes[BTY_CLASS_I64] = narrow->classes[BTY_CLASS_I64];
    early_avx512.count_bytes = narrow->count_bytes;
    early_avx512.count_channel = narrow->count_channel;
    early_avx512.count_u16 = narrow->count_u16;
}

const bty_histogram_kernels *bty_histogram_kernels_for(const bty_context *context) {
    static pthread_once_t mixed = PTHREAD_ONCE_INIT;
    const bty_isa isa = bty_cpu_isa(context);
    if (isa == bty_byte_isa(context))
        return BTY_KERNELS(bty_histogram_kernels, isa);
    pthread_once(&mixed, mix_early_avx512);
    return &early_avx512;
}

const bty_histogram_backend bty_cpu_histogram_backend = {bty_cpu_fill, bty_cpu_read,
                                                         .accumulate = bty_cpu_accumulate};
