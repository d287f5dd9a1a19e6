#include "reduce/job.h"

bty_key_filter bty_key_filter_for(bty_type type, uint32_t flags) {
    const uint64_t top = UINT64_C(1) << (8 * bty_size_of(type) - 1);
    const uint64_t all = top | (top - 1);
    bty_key_filter filter = {.type = type, .keep = all, .most = all};
    if (bty_is_float(type) || bty_is_signed(type))
        filter.flip = top;
    if (bty_is_float(type)) {
        filter.keep = flags & BTY_IGNORE_SIGN ? top - 1 : all;
        filter.negate = flags & BTY_IGNORE_SIGN ? 0 : top - 1;
        filter.most = top + bty_infinity_bits(type);
        filter.least = all - filter.most;
    }
    filter.empty[0] = bty_key_to_bits(&filter, filter.most);
    filter.empty[1] = bty_key_to_bits(&filter, filter.least);
    if (bty_is_float(type) && flags & BTY_ONLY_FINITE) {
        filter.least++;
        filter.most--;
    }
    if (flags & BTY_KEEP_NAN) {
        filter.least = 0;
        filter.most = all;
    }
    if (flags & BTY_ONLY_POSITIVE)
        filter.least = filter.flip + 1;
    return filter;
}
