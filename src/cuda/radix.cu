// A stable radix sort, from the lowest digit that varies to the highest. CUB's sort is as
// quick on plain keys, but it orders NaNs by their bits, cannot check or subtract a range, and
// needs an argsort's indices written out first.
#include "cuda/radix.cuh"

namespace bty {
namespace {

struct RadixKernels {
    void (*count)(RadixPass), (*scatter)(RadixPass);
    int threads, tile, shared_bytes;
};

template <int KeySize, int ValueSize, int N>
RadixKernels kernels_of(int threads) {
    static_assert(N * RADIX_THREADS_STEP % RADIX_TILE_MULTIPLE == 0);
    return {count_digits<KeySize>, scatter_tile<KeySize, ValueSize, N>, threads, threads * N,
            tile_shared_bytes<KeySize, ValueSize, N>(threads)};
}

// The largest tile that fits, if there are enough keys to give each multiprocessor one.
template <int KeySize, int ValueSize>
RadixKernels fit_kernels(const bty_context *context, int64_t length) {
    constexpr int N = RADIX_KEYS_PER_THREAD[KeySize / 8][ValueSize / 4];
    for (int threads = RADIX_THREADS; threads >= DIGITS; threads -= RADIX_THREADS_STEP) {
        const RadixKernels large = kernels_of<KeySize, ValueSize, N>(threads);
        if (large.shared_bytes <= shared_memory_limit(context) &&
            length / large.tile >= context->cuda->multiprocessors)
            return large;
    }
    return kernels_of<KeySize, ValueSize, RADIX_FEW_KEYS_PER_THREAD>(DIGITS);
}

RadixKernels choose_kernels(const bty_context *context, const bty_sort_job &job, int value_size) {
    return with_size(bty_size_of(job.order.type), [&](auto size) {
        constexpr int SIZE = size();
        return value_size == 0   ? fit_kernels<SIZE, 0>(context, job.length)
               : value_size <= 4 ? fit_kernels<SIZE, 4>(context, job.length)
                                 : fit_kernels<SIZE, 8>(context, job.length);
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
    // Indices are widened only by the last pass, if 32 bits hold them.
    const int value_size = job->indices && job->length <= UINT32_MAX ? 4 : job->value_size;
    const RadixKernels kernels = choose_kernels(context, *job, value_size);
    const int64_t tiles = bty_divide_up(job->length, kernels.tile);
    RadixPass pass = {};
    pass.order = job->order;
    pass.least = job->keys.least;
    pass.span = job->keys.most - job->keys.least;
    pass.shift = uint32_t(bty_low_bit(job->keys));
    pass.load_size = value_size;
    pass.tile = kernels.tile;
    pass.ahead = context->cuda->multiprocessors / (value_size > 0 ? 2 : 4);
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
        pass.store_size = passes == 1 ? job->value_size : value_size;
        BTY_TRY(queue(context, kernels.count, {int(pass.groups), DIGITS, 0}, pass, "sorting"));
        BTY_TRY(scan(context, &sums));
        BTY_TRY(queue(context, kernels.scatter, {int(tiles), kernels.threads, kernels.shared_bytes},
                      pass, "sorting"));
    }
    return BTY_OK;
}

} // namespace bty
