/* For kernels on lines that are compiled once for each size of element, BTY_KEY_BYTES. */
#ifndef BTY_ARRAY_CPU_KERNELS_SIZED_H
#define BTY_ARRAY_CPU_KERNELS_SIZED_H

#include "array/cpu/bundles.h"
#include "device/cpu/kernel.h"

#define SIZED_KERNEL(name) KERNEL(BTY_JOIN(name, BTY_KEY_BYTES))

/* A loop vectorises well only if it keeps to the elements' own width. WITH_TYPE() runs a statement
 * in which TYPE is a constant. */
#define TYPE_CASE(type, ...)                                                                       \
    case type: {                                                                                   \
        const bty_type TYPE = type;                                                                \
        __VA_ARGS__;                                                                               \
        break;                                                                                     \
    }
#if BTY_KEY_BYTES == 1
typedef uint8_t element;
typedef int8_t signed_element;
#define TYPE_CASES(...)                                                                            \
    TYPE_CASE(BTY_BOOL, __VA_ARGS__) TYPE_CASE(BTY_U8, __VA_ARGS__) TYPE_CASE(BTY_I8, __VA_ARGS__)
#elif BTY_KEY_BYTES == 2
typedef bty_bits16 element;
typedef int16_t __attribute__((may_alias)) signed_element;
#define TYPE_CASES(...)                                                                            \
    TYPE_CASE(BTY_U16, __VA_ARGS__)                                                                \
    TYPE_CASE(BTY_I16, __VA_ARGS__) TYPE_CASE(BTY_F16, __VA_ARGS__) TYPE_CASE(BTY_BF16, __VA_ARGS__)
#elif BTY_KEY_BYTES == 4
typedef bty_bits32 element;
typedef int32_t __attribute__((may_alias)) signed_element;
#define TYPE_CASES(...)                                                                            \
    TYPE_CASE(BTY_U32, __VA_ARGS__) TYPE_CASE(BTY_I32, __VA_ARGS__) TYPE_CASE(BTY_F32, __VA_ARGS__)
#else
typedef bty_bits64 element;
typedef int64_t __attribute__((may_alias)) signed_element;
#define TYPE_CASES(...)                                                                            \
    TYPE_CASE(BTY_U64, __VA_ARGS__) TYPE_CASE(BTY_I64, __VA_ARGS__) TYPE_CASE(BTY_F64, __VA_ARGS__)
#endif
#define WITH_TYPE(type, ...)                                                                       \
    switch (type) { TYPE_CASES(__VA_ARGS__) default : break; }

enum { LANES = BTY_ROW_BYTES / BTY_KEY_BYTES };

#define TOP_BIT ((element)((element)1 << (8 * BTY_KEY_BYTES - 1)))

/* All ones if the top bit is set, and otherwise zero. */
BTY_INLINE element sign_of(element bits) {
    return (element)((signed_element)bits < 0 ? -1 : 0);
}

#endif
