/* Turns strided or narrow elements into the contiguous ones that other kernels take. */
#include "array/cpu/kernels.h"
#include "device/cpu/kernel.h"

/* With constant arguments this vectorises. `type` matters only where the size grows. */
BTY_INLINE void copy_elements(int size, int out_size, bty_type type, const char *restrict data,
                              int64_t stride, int count, char *restrict out) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = bty_load_bits(data + i * stride, size);
        bty_store_bits(out + i * out_size, out_size,
                       out_size > size ? bty_widen(type, (uint32_t)bits) : bits);
    }
}

/* The strides of two, three and four interleaved channels get shuffles of their own. */
BTY_INLINE void gather_size(int size, const char *data, int64_t stride, int count, void *out) {
    const int64_t element = size;
    if (stride == element)
        memcpy(out, data, (size_t)count * (size_t)size);
    else if (stride == 2 * element)
        copy_elements(size, size, BTY_U32, data, 2 * element, count, out);
    else if (stride == 3 * element)
        copy_elements(size, size, BTY_U32, data, 3 * element, count, out);
    else if (stride == 4 * element)
        copy_elements(size, size, BTY_U32, data, 4 * element, count, out);
    else
        copy_elements(size, size, BTY_U32, data, stride, count, out);
}

static void gather(int size, const char *data, int64_t stride, int count, void *out) {
    switch (size) {
    case 1: gather_size(1, data, stride, count, out); break;
    case 2: gather_size(2, data, stride, count, out); break;
    case 4: gather_size(4, data, stride, count, out); break;
    default: gather_size(8, data, stride, count, out); break;
    }
}

BTY_INLINE void widen_type(bty_type type, const char *data, int64_t stride, int count, void *out) {
    const int size = bty_size_of(type);
    if (stride == size) {
        prefetch_ahead(data, (size_t)count * (size_t)size);
        copy_elements(size, 4, type, data, size, count, out);
    } else {
        copy_elements(size, 4, type, data, stride, count, out);
    }
}

static void widen(bty_type type, const char *data, int64_t stride, int count, void *out) {
    switch (type) {
    case BTY_BOOL: widen_type(BTY_BOOL, data, stride, count, out); break;
    case BTY_U8: widen_type(BTY_U8, data, stride, count, out); break;
    case BTY_I8: widen_type(BTY_I8, data, stride, count, out); break;
    case BTY_U16: widen_type(BTY_U16, data, stride, count, out); break;
    case BTY_I16: widen_type(BTY_I16, data, stride, count, out); break;
    case BTY_F16: widen_type(BTY_F16, data, stride, count, out); break;
    case BTY_BF16: widen_type(BTY_BF16, data, stride, count, out); break;
    default: gather(bty_size_of(type), data, stride, count, out); break;
    }
}

const bty_load_kernels KERNEL(load_kernels) = {gather, widen};
