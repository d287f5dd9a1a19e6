// Counts the digits of all of a radix sort's passes in one reading of the keys, and checks that the
// keys lie in their range.
#pragma once

#include "histogram/cuda/counters/common.cuh"
#include "sort/cuda/sort.cuh"

namespace bty {

constexpr int DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;

struct TotalsJob {
    bty_order order;
    uint64_t least, span; // of the keys
    uint32_t shift;       // of the first digit
    uint32_t passes;
    uint32_t copies;  // of each counter, shared out among a warp's lanes; a power of two
    uint64_t *totals; // [pass][digit]
    int *stopped;     // set, in GPU memory, when a key is outside the range
    bty_fault_word *fault;

    __host__ __device__ uint32_t counters() const {
        return passes * DIGITS * copies;
    }
};

template <int Size>
class DigitCounter {
  public:
    using Job = TotalsJob;
    using Key = WordFor<Size>;

    __device__ explicit DigitCounter(const Job &job) : job_(job) {
        set_words(shared_words(0), job.counters(), 0);
        __syncthreads();
    }

    __device__ void take(Key bits) {
        Key one[] = {bits};
        take_all(one, job_.order.plain);
    }

    __device__ void take_whole(const Vector &vector) {
        Key bits[16 / Size];
#pragma unroll
        for (int i = 0; i < 16 / Size; i++)
            bits[i] = vector.element<Size>(i);
        if (job_.order.plain)
            take_all(bits, true);
        else
            take_all(bits, false);
    }

    __device__ void finish() {
        if (most_ > job_.span) {
            *job_.stopped = 1;
            *job_.fault = BTY_FAULT_KEY;
        }
        __syncthreads();
        for (uint32_t row = threadIdx.x; row < job_.passes * DIGITS; row += blockDim.x)
            if (const uint32_t count = take_copies(shared_words(0), row, job_.copies))
                add_to(job_.totals + row, count);
    }

  private:
    template <int N>
    __device__ void take_all(Key (&keys)[N], bool plain) {
#pragma unroll
        for (Key &key : keys) {
            key = key_of(plain, job_.order, key) - Key(job_.least);
            most_ = max(most_, key);
            key >>= job_.shift;
        }
        uint32_t *mine = shared_words(0) + (threadIdx.x & (job_.copies - 1));
#pragma unroll
        for (uint32_t pass = 0; pass < Size && pass < job_.passes; pass++) {
            const SharedArray counts(mine + pass * DIGITS * job_.copies, job_.copies);
#pragma unroll
            for (const uint64_t key : keys)
                shared_increment(
                    counts[__byte_perm(uint32_t(key >> pass / 4 * 32), 0, 0x4440 + pass % 4)]);
        }
    }

    const Job &job_;
    Key most_ = 0;
};

} // namespace bty
