// Counts and exact sums. A row in shared memory has a count and, per sum, a few 32-bit limbs: the
// digits of base/sums.h that this block's weights have been using. The value that an atomic returns
// shows its carry, which goes to the next limb. What is rare goes straight to the storage: a carry
// out of a weight's last limb, a weight outside the limbs, a cell that the cache has no row for.
//
// A block whose 64-bit weights span more digits than that gives up its copies of the rows, and
// takes as many limbs as then fit.
#pragma once

#include "histogram/cuda/counters/limbs.cuh"

namespace bty {

// `Bits` holds a weight of the widened type. `NoCache` promises that the rows are local.
template <class Bits, bool NoCache = false>
class WeightCounter {
  public:
    // Shared memory has a plane per word of a row: the rows' copies, then a hot row per thread.
    __host__ __device__ static uint32_t plane_words(uint32_t rows, uint32_t copy_bits,
                                                    uint32_t threads) {
        return ((spread(rows) << copy_bits) + WARP - 1) / WARP * WARP + threads;
    }
    __host__ __device__ static uint32_t planes(const Counting &counting, uint32_t limbs) {
        return 1 + counting.pass.sum_count * limbs;
    }
    static int64_t shared_bytes(const Counting &counting, uint32_t threads) {
        const auto words = [&](uint32_t limbs, uint32_t copy_bits) {
            return int64_t(planes(counting, limbs)) *
                   plane_words(counting.rows, copy_bits, threads);
        };
        return 4 *
               (bty_max(words(counting.limbs, counting.copy_bits), words(counting.wide_limbs, 0)) +
                POLL_WORDS + (counting.local ? 0 : counting.rows));
    }
    // The limbs of local rows without copies that fit so many bytes.
    static uint32_t wide_limbs_in(int64_t bytes, const Counting &counting, uint32_t threads) {
        const int64_t planes = (bytes / 4 - POLL_WORDS) / plane_words(counting.rows, 0, threads);
        return uint32_t(bty_min(bty_max(planes - 1, 0) / counting.pass.sum_count, BTY_DIGITS));
    }

    __device__ WeightCounter(const Counting &counting, bty_type type)
        : counting_(counting), type_(type),
          plane_(plane_words(counting.rows, counting.copy_bits, blockDim.x)),
          words_(shared_words(counting.offset) + POLL_WORDS),
          tags_(words_ + planes(counting, counting.limbs) * plane_,
                counting.local ? 0 : counting.rows),
          hot_(counting.discard) {
        clear_planes();
        tags_.clear();
    }

    template <int N>
    __device__ void add(const uint32_t (&rows)[N], const Bits (&weights)[N]) {
        if (batches_++ % BATCHES_PER_REVIEW == 0)
            review(rows[0], weights[0]);
        const uint32_t hot = hot_.poll(rows[0], HOT_LEAD_FOR_SUMS);
        if (hot != hot_.row)
            flush_hot();
        hot_.row = hot;

        uint32_t places[N];
        find_places(rows, places);
        constexpr int PARTS = sizeof(Bits) == 8 ? BTY_PARTS : BTY_PARTS - 1;
        if (!bty_is_float(type_))
            add_to_sum<PARTS>(0, rows, places, [&](int i) { return split(0, weights[i]); });
        else if constexpr (sizeof(Bits) == 8)
            add_to_sum<PARTS>(0, rows, places,
                              [&](int i) { return bty_split_weight(BTY_F64, weights[i]); });
        else
            add_f32(rows, places, weights);
        if (counting_.pass.sum_count > 1)
            add_to_sum<BTY_PARTS>(1, rows, places, [&](int i) { return split(1, weights[i]); });
    }

    __device__ void flush() {
        flush_hot();
        __syncthreads();
        const uint32_t copies = copies_of_rows();
        for (uint32_t row = threadIdx.x; row < counting_.rows; row += blockDim.x) {
            const uint32_t first = spread(row) * copies;
            drain(counting_.local ? row : tags_.cell(row), true,
                  [&](uint32_t *plane, uint32_t zero) {
                      int64_t sum = 0;
                      for (uint32_t i = 0; i < copies; i++)
                          sum += take(plane + first + ((i + threadIdx.x) & (copies - 1)), zero);
                      return sum;
                  });
        }
        tags_.clear(); // each thread clears the tags that it has just read
        __syncthreads();
    }

    int64_t first_slice;

  private:
    // Limbs start half way up, so that a sum of either sign seldom carries or borrows.
    static constexpr uint32_t LIMB_ZERO = 1U << 31;
    static constexpr int POLL_WORDS = 32;
    static constexpr int AT_ONCE = 4; // chains of dependent atomics that overlap

    __device__ uint32_t limbs() const {
        return sizeof(Bits) == 8 && is_wide_ ? counting_.wide_limbs : counting_.limbs;
    }
    __device__ uint32_t copies_of_rows() const {
        return sizeof(Bits) == 8 && is_wide_ ? 1 : 1U << counting_.copy_bits;
    }

    __device__ void clear_planes() {
        set_words(words_, plane_, 0);
        set_words(words_ + plane_, (planes(counting_, limbs()) - 1) * plane_, LIMB_ZERO);
    }

    __device__ bty_addend split(int sum, Bits weight) const {
        return sum ? bty_split_f64(bty_square_weight(type_, weight))
                   : bty_split_weight(type_, weight);
    }

    __device__ static bool has_row(uint32_t place) {
        return NoCache || place != RowTags::NONE;
    }

    __device__ uint32_t own_place() const {
        return SharedArray(words_, 1)[plane_ - blockDim.x + threadIdx.x];
    }

    // Counts the rows, and gives the address of each in the first plane, or NONE if the cache has
    // no room for it.
    template <int N>
    __device__ void find_places(const uint32_t (&rows)[N], uint32_t (&places)[N]) {
        const uint32_t copies = copies_of_rows();
        const SharedArray mine(words_ + (threadIdx.x & (copies - 1)), copies);
        const uint32_t hot_place = own_place();
        if (NoCache || counting_.local) {
#pragma unroll
            for (int i = 0; i < N; i++) {
                places[i] = rows[i] == hot_.row ? hot_place : mine[spread(rows[i])];
                shared_increment(places[i]);
            }
        } else {
#pragma unroll
            for (int i = 0; i < N; i++) {
                const uint32_t row = rows[i] == hot_.row ? 0 : tags_.find(rows[i]);
                places[i] = rows[i] == hot_.row    ? hot_place
                            : row == RowTags::NONE ? row
                                                   : mine[spread(row)];
                if (row != RowTags::NONE)
                    shared_increment(places[i]);
                else if (rows[i] != counting_.discard && counting_.pass.counts)
                    add_to(counting_.pass.counts + rows[i], 1);
            }
        }
    }

    template <int Parts, int N, class Split>
    __device__ void add_to_sum(int sum, const uint32_t (&rows)[N], const uint32_t (&places)[N],
                               Split split_weight) {
        const uint32_t plane_bytes = 4 * plane_;
        const uint32_t first_limb = (1 + sum * limbs()) * plane_bytes;
        const uint32_t last_start = limbs() - Parts;
        const uint32_t spare = own_place();
#pragma unroll
        for (int start = 0; start < N; start += AT_ONCE) {
            bty_addend addends[AT_ONCE];
            uint32_t words[AT_ONCE];
            int32_t carries[AT_ONCE] = {};
            bool inside[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                addends[i] = split_weight(start + i);
                const uint32_t limb = uint32_t(addends[i].digit - first_digit_[sum]);
                inside[i] =
                    limb <= last_start && !addends[i].non_finite && has_row(places[start + i]);
                // To stay free of branches, a weight that is outside adds zeros to a spare row.
                words[i] =
                    first_limb + (inside[i] ? limb * plane_bytes + places[start + i] : spare);
            }
#pragma unroll
            for (int part = 0; part < Parts; part++) {
#pragma unroll
                for (int i = 0; i < AT_ONCE; i++) {
                    // For a negative weight, the parts are subtracted and the carry is a borrow.
                    const uint32_t flip = 0 - addends[i].negative;
                    const uint32_t amount = inside[i] ? addends[i].parts[part] + carries[i] : 0;
                    const uint32_t before =
                        shared_add(words[i] + part * plane_bytes, (amount ^ flip) - flip);
                    carries[i] =
                        (before ^ flip) > ~amount || (inside[i] && amount < uint32_t(carries[i]));
                }
            }
            bool rare = false;
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                rare |= carries[i] | !inside[i];
            if (!rare)
                continue;
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                bty_addend addend = addends[i];
                if (inside[i])
                    addend = {
                        {uint32_t(carries[i]), 0, 0}, addend.digit + Parts, addend.negative, 0};
                if (addend.parts[0] | addend.parts[1] | addend.parts[2] | addend.non_finite) {
                    strays_ += !inside[i];
                    send(counting_, first_slice, sum, rows[start + i], addend);
                }
            }
        }
    }

    // add_to_sum() for f32, in a third of the instructions. Cutting the exponent down to the shift
    // within a digit lets one conversion give both parts, in two's complement.
    template <int N>
    __device__ void add_f32(const uint32_t (&rows)[N], const uint32_t (&places)[N],
                            const Bits (&weights)[N]) {
        constexpr int POSITION_OF_ZERO = 32 * BTY_UNIT_DIGIT - 150; // of exponent field 0
        const int32_t base =
            32 * first_digit_[0] - POSITION_OF_ZERO; // the field where limb 0 starts
        const int32_t least = max(base, 1), end = min(base + 32 * int32_t(limbs() - 1), 255);
        const uint32_t span = uint32_t(max(end - least, 0)) << 24;
        const uint32_t plane_bytes = 4 * plane_, spare = own_place();
#pragma unroll
        for (int start = 0; start < N; start += AT_ONCE) {
            uint32_t words[AT_ONCE], lows[AT_ONCE], limbs[AT_ONCE];
            int32_t highs[AT_ONCE];
            bool outside[AT_ONCE], wrapped[AT_ONCE], rare = false;
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                const uint32_t bits = uint32_t(weights[start + i]);
                outside[i] =
                    2 * bits - (uint32_t(least) << 24) >= span || !has_row(places[start + i]);
                const uint32_t rebased = 2 * bits - (uint32_t(base) << 24);
                limbs[i] = rebased >> 29;
                const uint32_t scaled = bits + (uint32_t(150 - base) << 23) - (limbs[i] << 28);
                const int64_t value = __float2ll_rz(outside[i] ? 0 : __uint_as_float(scaled));
                words[i] =
                    plane_bytes + (outside[i] ? spare : limbs[i] * plane_bytes + places[start + i]);
                lows[i] = uint32_t(value);
                highs[i] = int32_t(value >> 32);
                rare |= outside[i] && 2 * bits != 0;
            }
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                highs[i] += shared_add(words[i], lows[i]) > ~lows[i];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                const uint32_t before = shared_add(words[i] + plane_bytes, uint32_t(highs[i]));
                wrapped[i] = (before > ~uint32_t(highs[i])) != (highs[i] < 0);
                rare |= wrapped[i];
            }
            if (!rare)
                continue;
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (wrapped[i])
                    send(counting_, first_slice, 0, rows[start + i],
                         {{1, 0, 0}, first_digit_[0] + int32_t(limbs[i]) + 2, highs[i] < 0, 0});
                if (outside[i] && uint32_t(weights[start + i]) << 1) {
                    strays_++;
                    send(counting_, first_slice, 0, rows[start + i],
                         bty_split_weight(BTY_F32, weights[start + i]));
                }
            }
        }
    }

    __device__ __noinline__ static void send(const Counting &counting, int64_t first_slice, int sum,
                                             uint32_t row, bty_addend addend) {
        if (row == counting.discard)
            return;
        const int64_t cell = cell_of(counting, first_slice, row);
        add_flags(counting.pass.columns[sum], cell, addend.non_finite);
#pragma unroll
        for (int part = 0; part < BTY_PARTS; part++)
            if (addend.parts[part])
                add_to_limb(counting.pass.columns[sum], cell, addend.digit + part,
                            bty_signed_part(&addend, part));
    }

    __device__ static int64_t take(uint32_t *word, uint32_t zero) {
        const int64_t value = int64_t(*word) - zero;
        *word = zero;
        return value;
    }

    // Moves a row to the storage. collect(plane, zero) empties the row's words of one plane and
    // returns their sum; threads for which `sends` is false only help it.
    template <class Collect>
    __device__ void drain(uint32_t row, bool sends, Collect collect) {
        const int64_t count = collect(words_, 0);
        if (count == 0)
            return;
        sends = sends && row != counting_.discard;
        const int64_t cell = sends ? cell_of(counting_, first_slice, row) : 0;
        if (sends && counting_.pass.counts)
            add_to(counting_.pass.counts + cell, uint64_t(count));
        uint32_t *plane = words_ + plane_;
        for (int sum = 0; sum < counting_.pass.sum_count; sum++) {
            int32_t digit = sum ? first_digit_[1] : first_digit_[0];
            for (uint32_t limb = 0; limb < limbs(); limb++, digit++, plane += plane_)
                if (const int64_t amount = collect(plane, LIMB_ZERO); amount && sends)
                    add_to_limb(counting_.pass.columns[sum], cell, digit, amount);
        }
    }

    __device__ void flush_hot() {
        drain(hot_.row, threadIdx.x % WARP == 0, [&](uint32_t *plane, uint32_t zero) {
            const int64_t value = take(plane + plane_ - blockDim.x + threadIdx.x, zero);
            return int64_t(__reduce_add_sync(ALL_LANES, int32_t(value >> 16))) * 65536 +
                   __reduce_add_sync(ALL_LANES, uint32_t(value) & 0xffff);
        });
    }

    // Empties the cache, and moves the limbs if they have been missing the weights. They are
    // centred on the mean digit of a sample, which a few outliers hardly move.
    __device__ void review(uint32_t row, Bits weight) {
        const bool astray = __syncthreads_count(strays_ > BATCHES_PER_REVIEW / 8) > WARP;
        strays_ = 0;
        if (batches_ > 1 && !astray && counting_.local)
            return;
        if (batches_ > 1)
            flush();
        uint32_t *poll = words_ - POLL_WORDS;
#pragma unroll
        for (int sum = 0; sum < MAX_TERMS; sum++) {
            const bty_addend addend = split(sum, weight);
            const bool votes = row != counting_.discard &&
                               (addend.parts[0] | addend.parts[1] | addend.parts[2]) != 0;
            const uint32_t digits =
                __reduce_add_sync(ALL_LANES, votes ? uint32_t(addend.digit) : 0);
            if (threadIdx.x % WARP == 0)
                poll[threadIdx.x / WARP] = digits;
            const int voters = __syncthreads_count(votes);
            const uint32_t lane = threadIdx.x % WARP;
            const float total =
                float(__reduce_add_sync(ALL_LANES, lane < blockDim.x / WARP ? poll[lane] : 0));
            const int parts = sum || sizeof(Bits) == 8 ? BTY_PARTS : BTY_PARTS - 1;
            const float mean = voters ? total / float(voters) : BTY_UNIT_DIGIT - 1;
            const auto centred = [&] { return __float2int_rn(mean - float(limbs() - parts) / 2); };
            if (sizeof(Bits) == 8 && sum == 0 && counting_.wide_limbs > limbs() &&
                __syncthreads_count(votes && uint32_t(addend.digit - centred()) > limbs() - parts) >
                    WARP / 2) {
                is_wide_ = true;
                plane_ = plane_words(counting_.rows, 0, blockDim.x);
                clear_planes();
            }
            first_digit_[sum] = centred();
            __syncthreads();
        }
    }

    const Counting &counting_;
    bty_type type_;
    uint32_t plane_;
    uint32_t *words_;
    RowTags tags_;
    HotRow hot_;
    int32_t first_digit_[MAX_TERMS] = {};
    uint32_t batches_ = 0, strays_ = 0;
    bool is_wide_ = false;
};

} // namespace bty
