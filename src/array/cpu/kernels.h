/* The CPU kernels that load strided elements. */
#ifndef BTY_ARRAY_CPU_KERNELS_H
#define BTY_ARRAY_CPU_KERNELS_H

#include "base/types.h"
#include "device/cpu/isa.h"

typedef struct bty_load_kernels {
    /* Copy strided elements to a contiguous buffer, unchanged or as their widened type. */
    void (*gather)(int size, const char *data, int64_t stride, int count, void *out);
    void (*widen)(bty_type type, const char *data, int64_t stride, int count, void *out);
} bty_load_kernels;

BTY_DECLARE_KERNELS(bty_load_kernels, bty_load_kernels);

#define BTY_LOAD_KERNELS(context) BTY_KERNELS(bty_load_kernels, bty_byte_isa(context))

#endif
