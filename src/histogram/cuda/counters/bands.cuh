// Exact sums of f32 in many cells, at one global atomic a sample.
//
// The weights' exponents are cut into bands, each with a 64-bit word for every cell in scratch. A
// band has so few binades that no word can overflow in one launch. So an atomic need not return
// what it found, and is as quick as one that adds floats. A second kernel adds the words to the
// storage. As in cached.cuh, a cache keeps skewed data from queueing on one address.
#pragma once

#include "histogram/cuda/counters/limbs.cuh"

namespace bty {

class BandCounter {
  public:
    static constexpr int ROW_BYTES = 12;

    __device__ explicit BandCounter(const Counting &counting)
        : counting_(counting), lows_(shared_words(counting.offset)), highs_(lows_ + counting.rows),
          tags_(highs_ + counting.rows, counting.rows) {
        clear();
    }

    __device__ void add(const uint32_t (&cells)[BATCH], const uint32_t (&weights)[BATCH]) {
        const Bands &bands = counting_.bands;
        uint32_t word = 0;
        int64_t amount = 0; // of neighbouring samples that share that word
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const int32_t field = int32_t(weights[k] >> 23 & 0xff);
            const uint32_t depth = uint32_t(bands.top_field - max(field, 1));
            const bool counts = cells[k] != counting_.discard;
            if (counts && field == 0xff)
                add_flags(counting_.pass.columns[0], cells[k],
                          bty_split_weight(BTY_F32, weights[k]).non_finite);
            // No other weight lies outside the bands, unless its array has changed during the fill.
            if (!counts || depth >= bands.count * bands.binades.value)
                continue;
            const int32_t fraction = int32_t(weights[k] & 0x7fffff) | (field != 0) << 23;
            uint32_t within;
            const uint32_t own = bands.binades.divide(depth, within) * bands.cells + cells[k];
            if (own != word) {
                send(word, amount);
                word = own, amount = 0;
            }
            amount += int64_t(weights[k] >> 31 ? -fraction : fraction) *
                      (1 << (bands.binades.value - 1 - within));
        }
        send(word, amount);
        if (++batches_ % BATCHES_PER_REVIEW == 0)
            flush();
    }

    __device__ void flush() {
        __syncthreads();
        for (uint32_t row = threadIdx.x; row < counting_.rows; row += blockDim.x)
            if (const uint64_t amount = uint64_t(highs_[row]) << 32 | lows_[row])
                add_to(counting_.bands.words + tags_.cell(row), amount);
        clear(); // each thread clears the rows that it has just read
        __syncthreads();
    }

    int64_t first_slice;

  private:
    __device__ void send(uint32_t word, int64_t amount) {
        if (amount == 0)
            return;
        const uint32_t row = tags_.find(word), low = uint32_t(amount);
        if (row == RowTags::NONE)
            return add_to(counting_.bands.words + word, uint64_t(amount));
        const uint32_t high = uint32_t(amount >> 32) + (atomicAdd(lows_ + row, low) > ~low);
        if (high != 0)
            atomicAdd(highs_ + row, high);
    }

    __device__ void clear() {
        set_words(lows_, counting_.rows, 0);
        set_words(highs_, counting_.rows, 0);
        tags_.clear();
    }

    const Counting &counting_;
    uint32_t *lows_, *highs_;
    RowTags tags_;
    uint32_t batches_ = 0;
};

} // namespace bty
