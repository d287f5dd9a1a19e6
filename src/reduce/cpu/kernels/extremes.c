#include "device/cpu/kernel.h"
#include "reduce/cpu/kernels.h"

#define MARGINS_KEY uint8_t
#define MARGINS_FUNCTION find_margins_8
#include "reduce/cpu/kernels/margins.h"
#define MARGINS_KEY uint16_t
#define MARGINS_FUNCTION find_margins_16
#include "reduce/cpu/kernels/margins.h"
#define MARGINS_KEY uint32_t
#define MARGINS_FUNCTION find_margins_32
#include "reduce/cpu/kernels/margins.h"
#define MARGINS_KEY uint64_t
#define MARGINS_FUNCTION find_margins_64
#include "reduce/cpu/kernels/margins.h"

static void find_margins(const bty_key_filter *filter, const void *data, int64_t count,
                         bty_margins *margins) {
    switch (bty_size_of(filter->type)) {
    case 1: find_margins_8(filter, data, count, margins); break;
    case 2: find_margins_16(filter, data, count, margins); break;
    case 4: find_margins_32(filter, data, count, margins); break;
    default: find_margins_64(filter, data, count, margins); break;
    }
}

const bty_reduce_kernels KERNEL(reduce_kernels) = {find_margins};
