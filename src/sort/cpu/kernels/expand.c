#include "base/order.h"
#include "device/cpu/chunks.h"
#include "sort/cpu/kernels.h"

/* Every bin writes at least a whole line, which later ones overwrite. That spares short runs a
 * branch that cannot be predicted. */
void KERNEL(expand)(const bty_expand_job *given, int64_t begin, int64_t end) {
    typedef uint64_t line __attribute__((vector_size(LINE), aligned(1), may_alias));
    const bty_expand_job job = *given;
    const uint64_t mask = bty_all_bits(job.size);
    const uint64_t repeater = UINT64_MAX / mask;
    _Alignas(LINE) char chunk[CHUNK + LINE];
    int64_t bin = bty_count_up_to(job.ends, job.bins, job.skip + (uint64_t)begin);
    while (begin < end) {
        char *out = (char *)job.out + begin * job.size;
        const int64_t length = chunk_length(out, job.size, end - begin);
        for (char *at = chunk;; bin++) {
            const uint64_t reach = job.ends[bin] - job.skip - (uint64_t)begin;
            const bool last = reach >= (uint64_t)length;
            char *stop = chunk + (last ? length : (int64_t)reach) * job.size;
            const line keys =
                (line){0} + ((job.first + (uint64_t)bin * job.step) & mask) * repeater;
            do
                *(line *)at = keys;
            while ((at += LINE) < stop);
            at = stop;
            if (last)
                break;
        }
        put_chunk(out, chunk, length * job.size, job.length * job.size >= BTY_STREAMED_BYTES);
        begin += length;
    }
    finish_streaming();
}
