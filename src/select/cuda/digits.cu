// Quantiles of long lines, by the passes of select/selection.c, but steered on the GPU.
//
// A block takes one quantile of one line. Each pass counts the next digit of the keys in its
// interval, and the running total of the counts shows which digit the rank has. Once the interval
// holds one key, a last pass fetches that and the least key above it. Where lines are too few to
// fill the GPU, several blocks share each in a cooperative grid, and add up their counts in global
// memory.
#include "select/cuda/lines.cuh"

#include <cooperative_groups.h>

namespace bty {
namespace {

constexpr int DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS,
              MAX_PASSES = (64 + DIGIT_BITS - 1) / DIGIT_BITS;
// Elements of a line that repay a block of their own.
constexpr int MIN_PART = 1 << 14;

// What the blocks of one search share. All zeros at first, so the keys are inverted.
struct Ledger {
    unsigned long long counts[MAX_PASSES][DIGITS];
    unsigned long long masked, nans, least[2];
};

struct DigitPlan {
    SelectPlan select;
    int parts;
    Ledger *ledgers; // null if there is one part
};

template <class Key>
class DigitSearch {
  public:
    __device__ explicit DigitSearch(const DigitPlan &plan)
        : job_(plan.select.job), search_(blockIdx.x / plan.parts), part_(blockIdx.x % plan.parts),
          parts_(plan.parts),
          line_(plan.select.batch.line(job_.lines, search_ / uint32_t(job_.count))),
          ledger_(plan.ledgers ? plan.ledgers + search_ : nullptr),
          bits_(8 * bty_size_of(job_.filter.type)) {}

    __device__ void run() {
        const int64_t number = bty_line_number(&job_.lines, line_),
                      index = search_ % uint32_t(job_.count);
        if (threadIdx.x == 0)
            own().masked = own().nans = own().least[0] = own().least[1] = 0;
        bty_aim aim = {};
        int64_t values = 0;
        // All blocks of a cooperative grid must meet equally often.
        const int passes = (bits_ + DIGIT_BITS - 1) / DIGIT_BITS;
        for (int pass = 0; pass < passes; pass++) {
            const bool goes_on = pass == 0 || (values > 0 && keys_ > 1);
            const int shift = max(bits_ - DIGIT_BITS, 0);
            if (goes_on)
                count_digits(pass, shift);
            meet();
            if (pass == 0) {
                values = bty_values_left(&job_, line_.length,
                                         int64_t(total(own().masked, &Ledger::masked)),
                                         int64_t(total(own().nans, &Ledger::nans)));
                aim = aim_for(job_, index, bty_max(values, 1));
                rank_ = aim.rank;
            }
            if (goes_on && values > 0)
                narrow(pass, shift);
        }
        const bool needs_next = aim.part.numerator > 0 && rank_ + 1 == keys_;
        const bool fetches = values > 0 && (bits_ > 0 || needs_next);
        if (fetches)
            fetch_keys();
        meet();
        if (threadIdx.x > 0 || part_ > 0)
            return;
        const volatile unsigned long long *least = ledger_ ? ledger_->least : own().least;
        const Key low = fetches ? Key(~least[0]) : start_;
        if (values > 0)
            bty_write_quantile(&job_, job_.filter.type, number, index, &aim, low,
                               needs_next ? Key(~least[1]) : low);
        else
            bty_write_no_quantile(&job_, number, index);
    }

  private:
    struct Shared {
        uint32_t counts[DIGITS + 1]; // the last is for keys outside the interval
        unsigned long long masked, nans, least[2], warp_totals[WARP];
        unsigned long long digit, rank, keys;
    };

    __device__ static Shared &own() {
        __shared__ Shared shared;
        return shared;
    }

    __device__ void meet() const {
        if (ledger_)
            cooperative_groups::this_grid().sync();
        else
            __syncthreads();
    }

    __device__ unsigned long long total(unsigned long long of_block,
                                        unsigned long long Ledger::*field) const {
        return ledger_ ? __ldcg(&(ledger_->*field)) : of_block;
    }

    // From the interval's first key to its last.
    __device__ Key reach() const {
        return bits_ < int(8 * sizeof(Key)) ? (Key(1) << bits_) - 1 : ~Key(0);
    }

    // The keys include padding and stand-ins, all of which come after the values.
    template <class Visit>
    __device__ LeftOut visit_keys(Visit visit) const {
        const LineElements values(job_.lines, job_.lines.arrays[BTY_VALUES], line_),
            mask(job_.lines, job_.lines.arrays[BTY_MASK], line_);
        const int64_t trip = blockDim.x * LINE_LOADS;
        LeftOut left_out;
        for (int64_t first = part_ * trip + threadIdx.x; first < line_.length;
             first += parts_ * trip) {
            Key keys[LINE_LOADS];
            load_keys<true>(job_, values, mask, first, int(blockDim.x), line_.length, keys,
                            left_out);
#pragma unroll
            for (const Key key : keys)
                visit(key);
        }
        return left_out;
    }

    __device__ void count_digits(int pass, int shift) const {
        for (int digit = threadIdx.x; digit < DIGITS; digit += blockDim.x)
            own().counts[digit] = 0;
        __syncthreads();
        const Key last = reach();
        const LeftOut left_out = visit_keys([&](Key key) {
            const Key offset = key - start_;
            atomicAdd(&own().counts[offset <= last ? uint32_t(offset >> shift) : DIGITS], 1);
        });
        const uint32_t masked = __reduce_add_sync(ALL_LANES, left_out.masked),
                       nans = __reduce_add_sync(ALL_LANES, left_out.nans);
        if (pass == 0 && lane_number() == 0 && (masked | nans)) {
            atomicAdd(ledger_ ? &ledger_->masked : &own().masked, masked);
            atomicAdd(ledger_ ? &ledger_->nans : &own().nans, nans);
        }
        __syncthreads();
        for (int digit = threadIdx.x; ledger_ && digit < DIGITS; digit += blockDim.x)
            if (own().counts[digit])
                atomicAdd(&ledger_->counts[pass][digit], own().counts[digit]);
    }

    // Each thread takes a run of digits, and the one whose run holds the rank tells the others.
    __device__ void narrow(int pass, int shift) {
        const auto count_of = [&](int digit) -> uint64_t {
            return ledger_ ? __ldcg(&ledger_->counts[pass][digit]) : own().counts[digit];
        };
        const int each = DIGITS / int(blockDim.x), first = threadIdx.x * each;
        uint64_t mine = 0;
        for (int digit = first; digit < first + each; digit++)
            mine += count_of(digit);
        uint64_t before = warp_scan(mine);
        if (lane_number() == WARP - 1)
            own().warp_totals[threadIdx.x / WARP] = before;
        __syncthreads();
        before +=
            warp_sum(lane_number() < threadIdx.x / WARP ? own().warp_totals[lane_number()] : 0) -
            mine;
        if (rank_ - before < mine) {
            int digit = first;
            for (; rank_ - before >= count_of(digit); digit++)
                before += count_of(digit);
            own().digit = digit;
            own().rank = rank_ - before;
            own().keys = count_of(digit);
        }
        __syncthreads();
        start_ += Key(own().digit) << shift;
        rank_ = own().rank;
        keys_ = own().keys;
        bits_ = shift;
    }

    // Finds the least key from the interval's start on, and the least above its end.
    __device__ void fetch_keys() const {
        const Key starts[] = {start_, start_ + reach() + 1};
        Key distances[] = {~Key(0), ~Key(0)};
        visit_keys([&](Key key) {
            distances[0] = min(distances[0], key - starts[0]);
            distances[1] = min(distances[1], key - starts[1]);
        });
        for (int i = 0; i < 2; i++) {
            const Key distance = ~warp_max(Key(~distances[i]));
            if (lane_number() == 0 && distance <= Key(~starts[i]))
                atomicMax(ledger_ ? &ledger_->least[i] : &own().least[i],
                          ~uint64_t(starts[i] + distance));
        }
    }

    const bty_quantile_job &job_;
    uint32_t search_, part_, parts_;
    bty_line line_;
    Ledger *ledger_;
    // The interval has 2^bits_ places from start_ on, and keys_ keys, among which the rank is
    // rank_.
    int bits_;
    Key start_ = 0;
    uint64_t rank_ = 0, keys_ = 0;
};

template <class Key>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    search_by_digits(const __grid_constant__ DigitPlan plan) {
    DigitSearch<Key>(plan).run();
}

} // namespace

bty_status select_by_digits(bty_context *context, const SelectPlan &select) {
    const char *doing = "finding quantiles";
    const auto kernel = bty_size_of(select.job.filter.type) == 8 ? search_by_digits<WordFor<8>>
                                                                 : search_by_digits<uint32_t>;
    const int64_t searches = select.batch.count * select.job.count,
                  multiprocessors = context->cuda->multiprocessors;
    DigitPlan plan = {
        select,
        int(bty_max(bty_min(multiprocessors / searches, select.batch.length / MIN_PART), 1)),
        nullptr};
    if (plan.parts == 1) {
        const bool fills = searches >= 4 * multiprocessors && select.batch.length <= 4 * MIN_PART;
        return queue(context, kernel, {int(searches), fills ? LINE_THREADS : RESIDENT_THREADS, 0},
                     plan, doing);
    }
    Scratch scratch(context);
    BTY_TRY(scratch.reserve_filled(size_t(searches) * sizeof(Ledger), 0));
    plan.ledgers = reinterpret_cast<Ledger *>(scratch.data());
    void *arguments[] = {&plan};
    return check(context,
                 cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel),
                                             int(searches) * plan.parts, RESIDENT_THREADS,
                                             arguments, 0, stream_of(context)),
                 doing);
}

} // namespace bty
