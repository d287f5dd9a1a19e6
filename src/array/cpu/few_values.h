/* Masks, flags and labels hold a few values, whatever their type and range. If a sample shows no
 * others, each of them can be counted on vectors, at the speed of memory. */
#ifndef BTY_ARRAY_CPU_FEW_VALUES_H
#define BTY_ARRAY_CPU_FEW_VALUES_H

#include "base/types.h"
#include "device/cpu/isa.h"

enum { BTY_FEW_VALUES = 4, BTY_FEW_VALUES_SAMPLE = 64 };

/* Distinct bit patterns of elements, and how often each has been counted. */
typedef struct bty_few_values {
    int size, found;
    uint64_t values[BTY_FEW_VALUES], counts[BTY_FEW_VALUES];
} bty_few_values;

/* Where element i of a sample lies. Steps of the golden ratio follow no period of the data. */
BTY_INLINE int64_t bty_sampled_index(int i, int64_t length) {
    const uint64_t fraction = (uint64_t)i * UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)((bty_u128)fraction * (uint64_t)length >> 64);
}

/* Lists the values of a sample, with counts of zero. Returns false if they are too many. */
static inline bool bty_sample_few_values(const char *elements, int size, int64_t length, int sample,
                                         bty_few_values *few) {
    *few = (bty_few_values){.size = size};
    for (int i = 0; i < sample; i++) {
        const uint64_t bits = bty_load_bits(elements + bty_sampled_index(i, length) * size, size);
        bool is_known = false;
        for (int k = 0; k < few->found; k++)
            is_known |= few->values[k] == bits;
        if (!is_known && few->found == BTY_FEW_VALUES)
            return false;
        if (!is_known)
            few->values[few->found++] = bits;
    }
    return true;
}

typedef struct bty_few_value_kernels {
    /* Counts elements from the first on, and stops a little before any that has another value.
     * Returns how many it has counted. */
    int64_t (*count)(const void *elements, int64_t length, bty_few_values *few);
} bty_few_value_kernels;

BTY_DECLARE_SIZED_KERNELS(bty_few_value_kernels, bty_few_value_kernels);

static inline int64_t bty_count_few_values(const bty_context *context, const void *elements,
                                           int64_t length, bty_few_values *few) {
    const bty_isa isa = bty_cpu_isa(context);
    return BTY_SIZED_KERNELS(bty_few_value_kernels, few->size, isa)->count(elements, length, few);
}

#endif
