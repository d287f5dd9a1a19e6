/* The 13 element types, and the four classes that kernels are compiled for. */
#ifndef BTY_BASE_TYPES_H
#define BTY_BASE_TYPES_H

#include "base/base.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

/* Narrow types are widened to I32 or F32, which is exact. u32 and u64 have their top bit flipped,
 * which makes them order like signed integers. These are macros so that #if can test them. */
#define BTY_CLASS_I32 0
#define BTY_CLASS_I64 1
#define BTY_CLASS_F32 2
#define BTY_CLASS_F64 3
#define BTY_CLASS_COUNT 4
#define BTY_TYPE_END (BTY_F64 + 1)

BTY_INLINE bool bty_is_float(bty_type type) {
    return type >= BTY_F16;
}

BTY_INLINE bool bty_is_signed(bty_type type) {
    return type == BTY_I8 || type == BTY_I16 || type == BTY_I32 || type == BTY_I64;
}

BTY_INLINE int bty_size_of(bty_type type) {
    switch (type) {
    case BTY_BOOL:
    case BTY_U8:
    case BTY_I8: return 1;
    case BTY_U16:
    case BTY_I16:
    case BTY_F16:
    case BTY_BF16: return 2;
    case BTY_U32:
    case BTY_I32:
    case BTY_F32: return 4;
    case BTY_U64:
    case BTY_I64:
    case BTY_F64: return 8;
    }
    return 0;
}

BTY_INLINE bty_type bty_unsigned_type(int size) {
    return size == 1 ? BTY_U8 : size == 2 ? BTY_U16 : size == 4 ? BTY_U32 : BTY_U64;
}

/* The 32- or 64-bit type that holds every value of `type`. */
BTY_INLINE bty_type bty_widened_type(bty_type type) {
    if (bty_size_of(type) >= 4)
        return type;
    return bty_is_float(type) ? BTY_F32 : BTY_I32;
}

BTY_INLINE int bty_class_of(bty_type type) {
    return (bty_is_float(type) ? BTY_CLASS_F32 : BTY_CLASS_I32) + (bty_size_of(type) == 8);
}

BTY_INLINE uint64_t bty_infinity_bits(bty_type type) {
    switch (type) {
    case BTY_F16: return 0x7c00;
    case BTY_BF16: return 0x7f80;
    case BTY_F32: return 0x7f800000;
    default: return UINT64_C(0x7ff) << 52;
    }
}

/* The least and the greatest value of an integer type. */
BTY_INLINE bty_i128 bty_min_integer(bty_type type) {
    return bty_is_signed(type) ? -((bty_i128)1 << (8 * bty_size_of(type) - 1)) : 0;
}

BTY_INLINE bty_i128 bty_max_integer(bty_type type) {
    const int bits = type == BTY_BOOL ? 1 : 8 * bty_size_of(type);
    return bty_min_integer(type) + ((bty_i128)1 << bits) - 1;
}

BTY_INLINE float bty_f16_to_f32(uint16_t half) {
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(half));
#else
    const uint32_t magnitude = half & 0x7fffU;
    const uint32_t rebias = (magnitude >= 0x7c00 ? 224U : 112U) << 23;
    const uint32_t subnormal = bty_f32_bits((float)(int32_t)magnitude * 0x1p-24F);
    const uint32_t bits = magnitude < 0x400 ? subnormal : (magnitude << 13) + rebias;
    return bty_f32_from_bits(bits | (uint32_t)(half & 0x8000) << 16);
#endif
}

/* The bits of an element of up to 32 bits, as those of its widened type. */
BTY_INLINE uint32_t bty_widen(bty_type type, uint32_t bits) {
    switch (type) {
    case BTY_BOOL: return bits != 0;
    case BTY_I8: return (uint32_t)(int8_t)bits;
    case BTY_I16: return (uint32_t)(int16_t)bits;
    case BTY_F16: return bty_f32_bits(bty_f16_to_f32((uint16_t)bits));
    case BTY_BF16: return bits << 16;
    default: return bits;
    }
}

/* Elements are read and written as bits, whatever type they were stored as. */
typedef uint16_t __attribute__((may_alias)) bty_bits16;
typedef uint32_t __attribute__((may_alias)) bty_bits32;
typedef uint64_t __attribute__((may_alias)) bty_bits64;

/* The element of `size` bytes at `address`, zero-extended. */
BTY_INLINE uint64_t bty_load_bits(const void *address, int size) {
    switch (size) {
    case 1: return *(const uint8_t *)address;
    case 2: return *(const bty_bits16 *)address;
    case 4: return *(const bty_bits32 *)address;
    default: return *(const bty_bits64 *)address;
    }
}

BTY_INLINE void bty_store_bits(void *address, int size, uint64_t bits) {
    switch (size) {
    case 1: *(uint8_t *)address = (uint8_t)bits; break;
    case 2: *(bty_bits16 *)address = (uint16_t)bits; break;
    case 4: *(bty_bits32 *)address = (uint32_t)bits; break;
    default: *(bty_bits64 *)address = bits; break;
    }
}

/* The value of an element of a float type. */
BTY_INLINE double bty_float_value(bty_type type, uint64_t bits) {
    return type == BTY_F64 ? bty_f64_from_bits(bits)
                           : (double)bty_f32_from_bits(bty_widen(type, (uint32_t)bits));
}

/* The value of an element of an integer type. */
BTY_INLINE bty_i128 bty_integer_value(bty_type type, uint64_t bits) {
    if (type == BTY_U64 || type == BTY_U32)
        return bits;
    return type == BTY_I64 ? (int64_t)bits : (int32_t)bty_widen(type, (uint32_t)bits);
}

/* An element of any type, rounded to f64. */
BTY_INLINE double bty_real_value(bty_type type, uint64_t bits) {
    if (bty_is_float(type))
        return bty_float_value(type, bits);
    if (type == BTY_U64 || type == BTY_I64)
        return type == BTY_U64 ? (double)bits : (double)(int64_t)bits;
    const uint32_t widened = bty_widen(type, (uint32_t)bits);
    return type == BTY_U32 ? (double)widened : (double)(int32_t)widened;
}

/* The same to f32, rounded once. */
BTY_INLINE float bty_f32_value(bty_type type, uint64_t bits) {
    if (type == BTY_U64 || type == BTY_I64)
        return type == BTY_U64 ? (float)bits : (float)(int64_t)bits;
    if (type == BTY_F64)
        return (float)bty_f64_from_bits(bits);
    const uint32_t widened = bty_widen(type, (uint32_t)bits);
    if (bty_is_float(type))
        return bty_f32_from_bits(widened);
    return type == BTY_U32 ? (float)widened : (float)(int32_t)widened;
}

/* The number of `sorted` numbers that are at most `limit`. */
BTY_INLINE int64_t bty_count_up_to(const uint64_t *sorted, int64_t count, uint64_t limit) {
    int64_t passed = 0;
    for (; count > 0; count /= 2)
        passed += sorted[passed + count / 2] <= limit ? count - count / 2 : 0;
    return passed;
}

#endif
