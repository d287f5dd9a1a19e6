#include "device/cpu/kernel.h"

#define GAPS_KEY uint8_t
#define GAPS_FUNCTION narrow_gaps_8
#include "reduce/cpu/kernels/margins.h"
#define GAPS_KEY uint16_t
#define GAPS_FUNCTION narrow_gaps_16
#include "reduce/cpu/kernels/margins.h"
#define GAPS_KEY uint32_t
#define GAPS_FUNCTION narrow_gaps_32
#include "reduce/cpu/kernels/margins.h"
#define GAPS_KEY uint64_t
#define GAPS_FUNCTION narrow_gaps_64
#include "reduce/cpu/kernels/margins.h"

void KERNEL(narrow_gaps)(const bty_key_filter *filter, const void *data, int64_t count,
                         bty_gaps *gaps) {
    switch (bty_size_of(filter->type)) {
    case 1: narrow_gaps_8(filter, data, count, gaps); break;
    case 2: narrow_gaps_16(filter, data, count, gaps); break;
    case 4: narrow_gaps_32(filter, data, count, gaps); break;
    default: narrow_gaps_64(filter, data, count, gaps); break;
    }
}
