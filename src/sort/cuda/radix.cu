// The GPU's stable radix sort, which takes 8-bit digits of key - least, from the lowest
// that varies to the highest. The job brings the keys' range, so narrow ranges need few passes.
//
// One kernel first reads the keys and counts the digits of every pass (radix_totals.cuh). A scan of
// those counts tells where each digit's keys start in each pass. A pass is then one kernel that
// reads and writes the keys once (radix.cuh): a block sorts a tile of keys by the digit in shared
// memory, learns how many keys of each digit the earlier tiles hold (radix_chain.cuh), and stores
// each digit's keys as one run. The passes go back and forth between the output and a spare array,
// and start so that the last one ends in the output.
//
// CUB's sort is as quick on plain keys, but it orders NaNs by their bits, cannot check or subtract
// a range, and needs an argsort's indices written out first.
#include "sort/cuda/radix.cuh"

namespace bty {
namespace {

struct RadixKernels {
    void (*scatter)(RadixPass);
    int threads, tile, shared_bytes;
};

template <int KeySize, int ValueSize, int N>
RadixKernels kernels_of(int threads) {
    return {scatter_tile<KeySize, ValueSize, N>, threads, threads * N,
            tile_shared_bytes<KeySize, ValueSize, N>(threads)};
}

// The largest tile that fits, if there are enough keys to give each multiprocessor one.
template <int KeySize, int ValueSize>
RadixKernels fit_kernels(const bty_context *context, int64_t length) {
    if constexpr (KeySize > 1 || ValueSize > 0) { // long arrays of bare bytes get a counting sort
        constexpr int N = RADIX_KEYS_PER_THREAD[KeySize / 8][ValueSize / 4];
        for (int threads = RADIX_THREADS; threads >= DIGITS; threads -= RADIX_THREADS_STEP) {
            const RadixKernels large = kernels_of<KeySize, ValueSize, N>(threads);
            if (large.shared_bytes <= shared_memory_limit(context) &&
                length / large.tile >= context->cuda->multiprocessors)
                return large;
        }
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

// Leaves in `totals.totals` where the keys of each digit start, for every pass.
bty_status find_digit_starts(bty_context *context, const bty_sort_job &job, TotalsJob totals) {
    const int64_t share = job.length / context->cuda->multiprocessors;
    const int64_t room = bty_min(bty_min(shared_memory_limit(context), COPIES_BYTES), share);
    for (totals.copies = WARP; totals.copies > 1 && 4 * totals.counters() > room;)
        totals.copies /= 2;
    BTY_TRY(find_fault_word(context, &totals.fault));
    const cudaError_t error = with_size(bty_size_of(job.order.type), [&](auto size) {
        return sweep<DigitCounter<size()>, size()>(
            context, vector_layout(job.from.keys, job.order.type, job.length), totals,
            RESIDENT_THREADS, 4 * int(totals.counters()));
    });
    BTY_TRY(check(context, error, "sorting"));
    const bty_scan_job sums = {totals.totals, BTY_U64, totals.passes * DIGITS, true, 0, 0,
                               totals.totals};
    return bty_cuda_scan_backend.scan(context, &sums);
}

// With an odd number of passes, the first writes to `to`. A sort in place would then overwrite its
// input, so the input is moved to the spare array.
bty_status make_way(bty_context *context, char *&from, char *to, char *spare, int64_t bytes) {
    if (!from || from != to)
        return BTY_OK;
    from = spare;
    return bty_copy_bytes(context, spare, BTY_CUDA, to, BTY_CUDA, size_t(bytes));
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
    pass.shift = uint32_t(bty_low_bit(job->keys));
    pass.load_size = value_size;
    pass.tile = kernels.tile;
    pass.ahead = context->cuda->multiprocessors / (value_size > 0 ? 2 : 4);
    pass.length = job->length;
    pass.from = job->from;
    auto passes =
        uint32_t(bty_max(bty_divide_up(bty_high_bit(job->keys) - int(pass.shift), DIGIT_BITS), 1));

    Scratch scratch(context);
    const size_t words = size_t(tiles + passes) * DIGITS;
    BTY_TRY(scratch.reserve_filled(8 * words + sizeof(int), 0));
    pass.links = reinterpret_cast<uint64_t *>(scratch.data());
    TotalsJob totals = {};
    totals.order = job->order;
    totals.least = pass.least;
    totals.span = job->keys.most - pass.least;
    totals.shift = pass.shift;
    totals.passes = passes;
    pass.starts = totals.totals = pass.links + tiles * DIGITS;
    pass.stopped = totals.stopped = reinterpret_cast<int *>(pass.links + words);
    BTY_TRY(find_digit_starts(context, *job, totals));

    if (passes % 2) {
        BTY_TRY(make_way(context, pass.from.keys, job->to.keys, job->spare.keys,
                         job->length * bty_size_of(job->order.type)));
        BTY_TRY(make_way(context, pass.from.values, job->to.values, job->spare.values,
                         job->length * job->value_size));
    }
    for (; passes > 0; passes--, pass.number++, pass.shift += DIGIT_BITS, pass.from = pass.to) {
        pass.to = passes % 2 ? job->to : job->spare;
        pass.to.keys = passes == 1 && job->indices ? nullptr : pass.to.keys;
        pass.store_size = passes == 1 ? job->value_size : value_size;
        BTY_TRY(queue(context, kernels.scatter, {int(tiles), kernels.threads, kernels.shared_bytes},
                      pass, "sorting"));
    }
    return BTY_OK;
}

} // namespace bty

const bty_sort_backend bty_cuda_sort_backend = {bty::key_stats,  bty::expand,
                                                bty::radix_sort, bty::list_runs,
                                                bty::sort_lines, bty::MAX_COUNTED_KEYS};
