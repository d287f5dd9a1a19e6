#include "image/cpu/look_up.h"

#include "array/cpu/shares.h"
#include "image/cpu/kernels.h"

typedef struct looking_up {
    const bty_image_kernels *kernels;
    bty_sequence from, to;
    const char *table;
} looking_up;

BTY_INLINE void look_up_run(int from_size, int to_size, const looking_up *self, int64_t first,
                            int64_t count) {
    const char *from = bty_address_in(&self->from, first), *table = self->table;
    char *to = bty_address_in(&self->to, first);
    const int64_t from_stride = self->from.strides[self->from.ndim - 1];
    const int64_t to_stride = self->to.strides[self->to.ndim - 1];
    if (from_size == to_size && from_stride == from_size && to_stride == to_size) {
        self->kernels->look_up(from_size, 1, table, from, to, count);
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const int64_t entry = (int64_t)bty_load_bits(from + i * from_stride, from_size);
        bty_store_bits(to + i * to_stride, to_size,
                       bty_load_bits(table + entry * to_size, to_size));
    }
}

static void look_up_share(void *shared, bty_share share) {
    const looking_up *self = shared;
    const int64_t row =
        bty_min(self->from.shape[self->from.ndim - 1], self->to.shape[self->to.ndim - 1]);
    for (int64_t first = share.begin, count = 0; first < share.end; first += count) {
        count = bty_min(row - first % row, share.end - first);
        switch (self->from.size << 4 | self->to.size) {
        case 0x11: look_up_run(1, 1, self, first, count); break;
        case 0x12: look_up_run(1, 2, self, first, count); break;
        case 0x14: look_up_run(1, 4, self, first, count); break;
        case 0x21: look_up_run(2, 1, self, first, count); break;
        case 0x22: look_up_run(2, 2, self, first, count); break;
        default: look_up_run(2, 4, self, first, count); break;
        }
    }
}

bty_status bty_look_up_slice(bty_context *context, const bty_array *from, const void *table,
                             const bty_array *to) {
    looking_up self = {BTY_KERNELS(bty_image_kernels, bty_byte_isa(context)), bty_sequence_of(from),
                       bty_sequence_of(to), table};
    bty_run_shares(bty_share_out(context, self.from.length, 1), look_up_share, &self);
    return bty_check_interrupt(context);
}
