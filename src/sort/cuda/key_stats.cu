// The range of some keys, and the bits in which they differ.
#include "sort/cuda/sort.cuh"

namespace bty {
namespace {

// Each of these only falls, so all start as ones.
struct Findings {
    uint64_t least, max_inverted, constant_bits;
};

struct KeyStatsJob {
    bty_order order;
    const void *keys;
    Findings *findings;
};

template <int Size>
class KeyStatsFinder {
  public:
    using Job = KeyStatsJob;
    using Key = WordFor<Size>;

    __device__ explicit KeyStatsFinder(const Job &job)
        : job_(job), first_(key_of(job.order.plain, job.order, Key(bty_load_bits(job.keys, Size)))),
          least_(first_), most_(first_) {}

    __device__ void take(Key bits) {
        take_key(key_of(job_.order.plain, job_.order, bits));
    }

    __device__ void take_whole(const Vector &vector) {
        const auto take_all = [&](bool plain) {
#pragma unroll
            for (int i = 0; i < 16 / Size; i++)
                take_key(key_of(plain, job_.order, Key(vector.element<Size>(i))));
        };
        if (job_.order.plain)
            take_all(true);
        else
            take_all(false);
    }

    __device__ void finish() {
        report_least(least_, &job_.findings->least);
        report_least(Key(~most_), &job_.findings->max_inverted);
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            varying_ |= __shfl_xor_sync(ALL_LANES, varying_, distance);
        auto *constant = reinterpret_cast<unsigned long long *>(&job_.findings->constant_bits);
        if (threadIdx.x % WARP == 0 && __ldcg(constant) & varying_)
            atomicAnd(constant, ~uint64_t(varying_));
    }

  private:
    __device__ void take_key(Key key) {
        least_ = min(least_, key);
        most_ = max(most_, key);
        varying_ |= key ^ first_;
    }

    const Job &job_;
    Key first_, least_, most_, varying_ = 0;
};

} // namespace

bty_status key_stats(bty_context *context, const bty_order *order, const void *keys, int64_t length,
                     bty_key_stats *found) {
    const UseGpu use(context->gpu);
    Scratch scratch(context);
    BTY_TRY(scratch.reserve_filled(sizeof(Findings), 0xff));
    const KeyStatsJob job = {*order, keys, reinterpret_cast<Findings *>(scratch.data())};
    const bty_layout layout = vector_layout(keys, order->type, length);
    const int size = bty_size_of(order->type);
    const int threads = block_size(context->tuning.range_block, RANGE_THREADS);
    const auto run = size == 2   ? sweep<KeyStatsFinder<2>, 2>
                     : size == 4 ? sweep<KeyStatsFinder<4>, 4>
                                 : sweep<KeyStatsFinder<8>, 8>;
    const cudaError_t error = run(context, layout, job, threads, 0);
    BTY_TRY(check(context, error, "finding the keys' range"));
    Findings findings;
    BTY_TRY(bty_copy_bytes(context, &findings, BTY_HOST, job.findings, BTY_CUDA, sizeof findings));
    *found = {findings.least, ~findings.max_inverted & bty_all_bits(size), ~findings.constant_bits};
    return BTY_OK;
}

} // namespace bty
