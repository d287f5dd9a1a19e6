// Counts one pass of a selection.
#include "histogram/cuda/counters/common.cuh"
#include "select/cuda/lines.cuh"

namespace bty {
namespace {

struct PassJob {
    bty_selection_pass pass; // with its starts in GPU memory, unless they are few
    bool few;
    uint64_t starts[MAX_TRIED_INTERVALS];
    uint64_t *counts;
};

// A few intervals are tried in turn, and counted in shared memory. Otherwise each key is searched
// for, and most lie in no interval.
template <int Size>
class PassCounter {
  public:
    using Job = PassJob;
    using Key = WordFor<Size>;

    __device__ explicit PassCounter(const Job &job)
        : job_(job), cells_(bty_pass_cells(&job.pass)), words_(shared_words(0), 1) {
        set_words(shared_words(0), job.few ? cells_ + 1 : 0, 0);
        __syncthreads();
    }

    __device__ void take(Key bits) {
        Key one[] = {bits};
        take_all(one);
    }

    __device__ void take_whole(const Vector &vector) {
        Key bits[16 / Size];
#pragma unroll
        for (int i = 0; i < 16 / Size; i++)
            bits[i] = vector.element<Size>(i);
        take_all(bits);
    }

    __device__ void finish() {
        __syncthreads();
        for (uint32_t cell = threadIdx.x; job_.few && cell < cells_; cell += blockDim.x)
            if (const uint32_t count = shared_words(0)[cell])
                add_to(job_.counts + cell, count);
    }

  private:
    template <int N>
    __device__ void take_all(Key (&keys)[N]) {
        const bty_selection_pass &pass = job_.pass;
#pragma unroll
        for (Key &key : keys)
            key = key_of(pass.order.plain, pass.order, key);
        if (!job_.few) {
#pragma unroll
            for (const Key key : keys)
                search(job_, key);
            return;
        }
        uint32_t cells[N];
#pragma unroll
        for (uint32_t &cell : cells)
            cell = cells_;
#pragma unroll 1
        for (uint32_t interval = 0; interval < pass.intervals; interval++) {
            const Key start = Key(job_.starts[interval]);
            // Short of wrapping round to the keys below the start.
            const Key reach = min(Key(bty_pass_reach(&pass)), Key(~start));
#pragma unroll
            for (int i = 0; i < N; i++)
                if (keys[i] - start <= reach)
                    cells[i] =
                        (interval << pass.digit_bits) + uint32_t((keys[i] - start) >> pass.shift);
        }
#pragma unroll
        for (const uint32_t cell : cells)
            shared_increment(words_[cell]);
    }

    // Lanes with one cell add up first, in case it is that of a very common key.
    __device__ __noinline__ static void search(const Job &job, Key key) {
        const uint32_t cell = bty_pass_cell(&job.pass, key);
        if (cell == bty_pass_cells(&job.pass))
            return;
        const unsigned alike = __match_any_sync(__activemask(), cell);
        if (threadIdx.x % WARP == uint32_t(__ffs(int(alike)) - 1))
            add_to(job.counts + cell, __popc(alike));
    }

    const Job &job_;
    uint32_t cells_;
    SharedArray words_;
};

} // namespace

bty_status count_pass(bty_context *context, const bty_layout *layout,
                      const bty_selection_pass *pass, uint64_t *counts) {
    const UseGpu use(context->gpu);
    const uint32_t cells = bty_pass_cells(pass);
    auto *added = static_cast<uint64_t *>(bty_scratch(context, sizeof *counts * cells));
    if (!added)
        return BTY_ERROR_MEMORY;
    Scratch scratch(context);
    BTY_TRY(scratch.reserve_filled(sizeof *counts * (cells + pass->intervals), 0));
    PassJob job = {*pass,
                   pass->intervals <= MAX_TRIED_INTERVALS && cells <= BTY_PASS_CELLS,
                   {},
                   reinterpret_cast<uint64_t *>(scratch.data())};
    job.pass.starts = job.counts + cells;
    const size_t start_bytes = pass->intervals * sizeof *pass->starts;
    if (job.few)
        memcpy(job.starts, pass->starts, start_bytes);
    else
        BTY_TRY(bty_copy_bytes(context, job.counts + cells, BTY_CUDA, pass->starts, BTY_HOST,
                               start_bytes));
    const int shared_bytes = job.few ? 4 * int(cells + 1) : 0;
    const auto run =
        bty_size_of(pass->order.type) == 8 ? sweep<PassCounter<8>, 8> : sweep<PassCounter<4>, 4>;
    BTY_TRY(check(context, run(context, *layout, job, RESIDENT_THREADS, shared_bytes),
                  "counting for quantiles"));
    BTY_TRY(bty_copy_bytes(context, added, BTY_HOST, job.counts, BTY_CUDA, sizeof *counts * cells));
    for (uint32_t cell = 0; cell < cells; cell++)
        counts[cell] += added[cell];
    return BTY_OK;
}

} // namespace bty

const bty_select_backend bty_cuda_select_backend = {bty::count_pass, bty::select_lines,
                                                    bty::weigh_lines};
