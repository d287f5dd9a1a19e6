// The radix sort of radix.cu for many long lines at once. Each line has its own totals and its own
// chain of tiles, and a row of the grid. No range is found, as the host would have to wait for it.
#include "sort/cuda/radix.cuh"

namespace bty {
namespace {

// The widest pairs take half as many, so that a tile fits 48 KiB.
template <int KeySize, int ValueSize>
constexpr int KEYS_PER_THREAD = RADIX_LINE_KEYS_PER_THREAD /
                                (sizeof(WordFor<KeySize>) + ValueSize > 8 ? 2 : 1);
// This bounds the scratch, and is within the rows that a grid can have.
constexpr int64_t MAX_LINES_AT_ONCE = 1 << 12;
constexpr int COUNTED_PER_BLOCK = 1 << 14;

struct LinesPass {
    RadixPass pass; // with the arrays, totals and links of all lines
    bty_line_set set;
    LineBatch batch;
    int value_pitch; // the room for each value, which may be wider than it is meanwhile
    uint64_t *totals;
};

template <int Size>
__global__ void __launch_bounds__(LINE_THREADS)
    count_line_digits(const __grid_constant__ LinesPass plan) {
    __shared__ uint32_t counts[Size * DIGITS];
    for (int i = threadIdx.x; i < Size * DIGITS; i += LINE_THREADS)
        counts[i] = 0;
    __syncthreads();
    const bty_line line = plan.batch.line(plan.set, blockIdx.y);
    const auto *keys = reinterpret_cast<const ElementOf<Size> *>(plan.pass.from.keys) +
                       bty_packed_start(&plan.set, line);
    const int64_t begin = int64_t(blockIdx.x) * COUNTED_PER_BLOCK;
    const int count = int(bty_min(bty_max(line.length - begin, 0), COUNTED_PER_BLOCK));
    for (int first = threadIdx.x; first < count; first += LINE_THREADS * LINE_LOADS) {
        WordFor<Size> bits[LINE_LOADS];
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++)
            bits[k] = first + k * LINE_THREADS < count ? keys[begin + first + k * LINE_THREADS] : 0;
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++) {
            const WordFor<Size> key = key_of(plan.pass.order.plain, plan.pass.order, bits[k]);
#pragma unroll
            for (int pass = 0; pass < Size; pass++)
                if (first + k * LINE_THREADS < count)
                    atomicAdd(&counts[pass * DIGITS + uint32_t(key >> pass * DIGIT_BITS) % DIGITS],
                              1);
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < Size * DIGITS; i += LINE_THREADS)
        if (counts[i])
            add_to(plan.totals + blockIdx.y * Size * DIGITS + i, counts[i]);
}

template <int KeySize, int ValueSize>
__global__ void __launch_bounds__(RADIX_THREADS, 2)
    scatter_line_tile(const __grid_constant__ LinesPass plan) {
    const bty_line line = plan.batch.line(plan.set, blockIdx.y);
    if (int64_t(blockIdx.x) * plan.pass.tile >= line.length)
        return;
    const int64_t start = bty_packed_start(&plan.set, line);
    const auto of_line = [&](bty_pairs all) -> bty_pairs {
        return {all.keys ? all.keys + start * KeySize : nullptr,
                all.values ? all.values + start * plan.value_pitch : nullptr};
    };
    RadixPass pass = plan.pass;
    pass.length = line.length;
    pass.from = of_line(pass.from);
    pass.to = of_line(pass.to);
    pass.starts += blockIdx.y * KeySize * DIGITS;
    pass.links += int64_t(blockIdx.y) * gridDim.x * DIGITS;
    TileSorter<KeySize, ValueSize, KEYS_PER_THREAD<KeySize, ValueSize>>(pass).run();
}

template <int KeySize, int ValueSize>
bty_status run_passes(bty_work *work, LinesPass plan, const bty_sort_job &arrays) {
    bty_context *context = work->context;
    const char *doing = "sorting lines";
    constexpr int N = KEYS_PER_THREAD<KeySize, ValueSize>;
    const LineBatch batch = plan.batch;
    int threads = RADIX_THREADS;
    while (threads > DIGITS &&
           (tile_shared_bytes<KeySize, ValueSize, N>(threads) > shared_memory_limit(context) ||
            batch.length < 4 * threads * N))
        threads -= RADIX_THREADS_STEP;
    RadixPass &pass = plan.pass;
    pass.tile = threads * N;
    const int64_t tiles = bty_divide_up(batch.length, pass.tile);
    pass.ahead = int(tiles);
    Scratch scratch(context);
    const size_t words = size_t(batch.count * (tiles + KeySize)) * DIGITS;
    BTY_TRY(scratch.reserve_filled(8 * words + sizeof(int), 0));
    pass.starts = plan.totals = reinterpret_cast<uint64_t *>(scratch.data());
    pass.links = plan.totals + batch.count * KeySize * DIGITS;
    pass.stopped = reinterpret_cast<int *>(plan.totals + words);
    const auto run = [&](auto kernel, int64_t columns, int block, int shared_bytes) {
        return check(context,
                     launch(context, kernel, dim3(unsigned(columns), unsigned(batch.count)), block,
                            shared_bytes, stream_of(context), plan),
                     doing);
    };
    BTY_TRY(run(count_line_digits<KeySize>, bty_divide_up(batch.length, COUNTED_PER_BLOCK),
                LINE_THREADS, 0));
    const bty_scan_job sums = {nullptr, BTY_U64, 0, true, 0, 0, nullptr};
    const bty_line_set totals = dense_lines(plan.totals, BTY_U64, batch.count, KeySize * DIGITS);
    BTY_TRY(bty_cuda_scan_backend.scan_lines(work, &sums, &totals));
    for (int left = KeySize; left > 0;
         left--, pass.number++, pass.shift += DIGIT_BITS, pass.from = pass.to) {
        pass.to = left % 2 ? arrays.to : arrays.spare;
        pass.to.keys = left == 1 && arrays.indices ? nullptr : pass.to.keys;
        pass.store_size = left == 1 ? arrays.value_size : pass.load_size;
        BTY_TRY(run(scatter_line_tile<KeySize, ValueSize>, tiles, threads,
                    tile_shared_bytes<KeySize, ValueSize, N>(threads)));
    }
    return BTY_OK;
}

} // namespace

bty_status sort_by_radix(bty_work *work, const bty_line_set &set, LineBatch batch,
                         const bty_sort_job &arrays) {
    LinesPass plan = {{}, set, batch, arrays.value_size, nullptr};
    plan.pass.order = arrays.order;
    plan.pass.from = arrays.from;
    plan.pass.load_size = arrays.indices && batch.length <= UINT32_MAX ? 4 : arrays.value_size;
    const auto run = with_size(bty_size_of(arrays.order.type), [&](auto size) {
        return plan.pass.load_size == 0   ? run_passes<size(), 0>
               : plan.pass.load_size <= 4 ? run_passes<size(), 4>
                                          : run_passes<size(), 8>;
    });
    for (int64_t done = 0; done < batch.count; done += MAX_LINES_AT_ONCE) {
        plan.batch = batch.part(done, MAX_LINES_AT_ONCE);
        BTY_TRY(run(work, plan, arrays));
    }
    return BTY_OK;
}

} // namespace bty
