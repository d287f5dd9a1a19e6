// A stable radix sort, from the lowest digit that varies to the highest.
#include "cuda/radix.cuh"

#include <stdlib.h>

namespace bty {
namespace {

struct RadixKernels {
    void (*count)(RadixPass), (*scatter)(RadixPass);
    int threads, tile;
};

template <int KeySize, class Value, int Threads, int N, int Blocks>
RadixKernels kernels_of() {
    return {count_digits<KeySize, Threads * N>, scatter_tile<KeySize, Value, Threads, N, Blocks>,
            Threads, Threads * N};
}

RadixKernels choose_kernels(const bty_sort_job &job) {
    const int variant = getenv("VARIANT") ? atoi(getenv("VARIANT")) : 0; // EXPERIMENT
    if (variant && bty_size_of(job.order.type) == 4) {
        if (job.value_size == 8)
            return variant == 1   ? kernels_of<4, unsigned long long, 256, 16, 3>()
                   : variant == 2 ? kernels_of<4, unsigned long long, 512, 8, 3>()
                                  : kernels_of<4, unsigned long long, 256, 16, 2>();
        return variant == 1   ? kernels_of<4, uint32_t, 256, 24, 3>()
               : variant == 2 ? kernels_of<4, uint32_t, 256, 16, 4>()
                              : kernels_of<4, uint32_t, 384, 16, 2>();
    }
    return with_size(bty_size_of(job.order.type), [&](auto size) {
        constexpr int SIZE = size();
        if constexpr (SIZE < 8) {
            if (job.value_size < 8)
                return kernels_of<SIZE, uint32_t, 512, 16, 2>();
        }
        return kernels_of<SIZE, unsigned long long, 512, 8, 2>();
    });
}

// The last pass must write to `to`, and no pass can write where it reads.
bty_status make_way(bty_context *context, char *&from, char *to, char *spare, int64_t bytes) {
    if (!from || from != to)
        return BTY_OK;
    from = spare;
    return copy_bytes(context, spare, to, size_t(bytes));
}

} // namespace

bty_status radix_sort(bty_context *context, const bty_sort_job *job) {
    const UseGpu use(context->gpu);
    const RadixKernels kernels = choose_kernels(*job);
    const int64_t tiles = bty_divide_up(job->length, kernels.tile);
    RadixPass pass = {};
    pass.order = job->order;
    pass.least = job->keys.least;
    pass.span = job->keys.most - job->keys.least;
    pass.shift = uint32_t(bty_low_bit(job->keys));
    pass.value_size = job->value_size;
    pass.length = job->length;
    pass.from = job->from;
    pass.groups = bty_divide_up(tiles, RADIX_GROUP_TILES);

    Scratch offsets(context), stopped(context);
    const int64_t counts = pass.groups * DIGITS;
    BTY_TRY(offsets.reserve(size_t(counts) * (8 + 4 * RADIX_GROUP_TILES)));
    BTY_TRY(stopped.reserve_filled(sizeof(int), 0));
    BTY_TRY(find_fault_word(context, &pass.fault));
    pass.group_offsets = reinterpret_cast<uint64_t *>(offsets.data());
    pass.tile_offsets = reinterpret_cast<uint32_t *>(pass.group_offsets + counts);
    pass.stopped = reinterpret_cast<int *>(stopped.data());
    const bty_scan_job sums = {pass.group_offsets, BTY_U64, counts, true, 0, 0, pass.group_offsets};

    int64_t passes =
        bty_max(bty_divide_up(bty_high_bit(job->keys) - int(pass.shift), DIGIT_BITS), 1);
    if (passes % 2) {
        BTY_TRY(make_way(context, pass.from.keys, job->to.keys, job->spare.keys,
                         job->length * bty_size_of(job->order.type)));
        BTY_TRY(make_way(context, pass.from.values, job->to.values, job->spare.values,
                         job->length * job->value_size));
    }
    for (; passes > 0; passes--, pass.shift += DIGIT_BITS, pass.from = pass.to) {
        pass.to = passes % 2 ? job->to : job->spare;
        pass.to.keys = passes == 1 && job->indices ? nullptr : pass.to.keys;
        BTY_TRY(queue(context, kernels.count, {int(pass.groups), DIGITS, 0}, pass, "sorting"));
        BTY_TRY(scan(context, &sums));
        BTY_TRY(queue(context, kernels.scatter, {int(tiles), kernels.threads, 0}, pass, "sorting"));
    }
    return BTY_OK;
}

} // namespace bty
