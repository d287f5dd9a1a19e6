/* array/cpu/few_values.h, for elements of BTY_KEY_BYTES bytes. */
#include "array/cpu/few_values.h"

#include "array/cpu/kernels/sized.h"

/* The counters are as wide as the elements, so that each lane has its own. */
enum { PER_CHECK = BTY_KEY_BYTES == 1 ? 192 : 1 << 12 };

BTY_INLINE int64_t count_some(int tried, const element *elements, int64_t length,
                              bty_few_values *few) {
    element wanted[BTY_FEW_VALUES];
    UNROLLED for (int k = 0; k < tried; k++) wanted[k] = (element)few->values[k];
    for (int64_t done = 0; done < length; done += PER_CHECK) {
        const int64_t count = bty_min(length - done, PER_CHECK);
        element found[BTY_FEW_VALUES] = {0};
        for (int64_t i = done; i < done + count; i++)
            UNROLLED for (int k = 0; k < tried; k++) found[k] =
                (element)(found[k] + (elements[i] == wanted[k]));
        int64_t total = 0;
        UNROLLED for (int k = 0; k < tried; k++) total += k < few->found ? (int64_t)found[k] : 0;
        if (total < count)
            return done;
        UNROLLED for (int k = 0; k < tried; k++) few->counts[k] += k < few->found ? found[k] : 0;
    }
    return length;
}

static int64_t count(const void *elements, int64_t length, bty_few_values *few) {
    return few->found <= 2 ? count_some(2, elements, length, few)
                           : count_some(BTY_FEW_VALUES, elements, length, few);
}

const bty_few_value_kernels SIZED_KERNEL(few_value_kernels) = {count};
