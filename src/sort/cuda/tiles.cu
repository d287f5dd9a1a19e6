// Sorts lines that fit a block.
//
// A team of threads takes a line, and a block has as many teams as fit. The elements become words
// that are all different, or else interchangeable, so any sort of those is stable. Each thread
// sorts its own words in registers, and bitonic merges then join those of 2, 4, 8 ... threads: by
// shuffles within a warp, and through shared memory beyond one. The words also pass through shared
// memory on their way in and out, so that loads and stores coalesce whether the lines are rows or
// columns.
#include "sort/cuda/network.cuh"
#include "sort/cuda/sort.cuh"

namespace bty {
namespace {

constexpr int MAX_TEAM = 512, FEW_WORDS = 4, MANY_WORDS = 16, MAX_LINE = MAX_TEAM * MANY_WORDS;

struct TilePlan {
    bty_line_sort_job job;
    LineBatch batch;
    int team_bits;
    bool columns_in, columns_out;
};

// Words of keys alone. Zeros and NaNs are the only equal keys whose bits may differ, so each of
// those keys is widened to a range, in which an element has the place of its index.
template <class Key>
struct BareKeys {
    using Word = Key;
    static constexpr int MAX_SIZE = sizeof(Key);

    __device__ explicit BareKeys(const bty_order &order)
        : order_(order), zero_(Key(order.sign ^ order.flip)), nan_(Key(bty_nan_key(&order))) {}

    __device__ static Word padding() {
        return ~Key(0);
    }

    __device__ Word word_of(Key bits, uint32_t index) const {
        if (!order_.sign)
            return (order_.plain ? bits : Key(bits != 0)) ^ Key(order_.flip);
        const Key key = key_of(false, order_, bits);
        return key + (key > zero_ ? MAX_LINE : 0) + (key > nan_ ? MAX_LINE : 0) +
               (key == zero_ || key == nan_ ? index : 0);
    }

    // Returns the element's index if it must be loaded again, or else -1 and sets its bits.
    __device__ int read(Word word, Key &bits) const {
        bits = word ^ Key(order_.flip);
        if (!order_.sign)
            return -1;
        const Key first = min(zero_, nan_), second = max(zero_, nan_) + MAX_LINE,
                  sign = Key(order_.sign);
        const Key rising = (word - (word > first ? MAX_LINE : 0) - (word > second ? MAX_LINE : 0)) ^
                           Key(order_.flip);
        bits = rising >= sign ? rising - sign : sign | (sign - rising);
        const Key index = min(word - first, word - second);
        return index < MAX_LINE ? int(index) : -1;
    }

  private:
    const bty_order &order_;
    Key zero_, nan_;
};

// Words of a key and its index.
template <class Key>
struct RankedKeys {
    using Word = std::conditional_t<sizeof(Key) == 4, unsigned long long, IndexedKey>;
    static constexpr int MAX_SIZE = 8;

    __device__ explicit RankedKeys(const bty_order &order) : order_(order) {}

    __device__ static Word join(Key key, uint32_t index) {
        if constexpr (sizeof(Key) == 4)
            return Word(key) << 32 | index;
        else
            return {key, index};
    }

    __device__ static Word padding() {
        return join(~Key(0), UINT32_MAX);
    }

    __device__ Word word_of(Key bits, uint32_t index) const {
        return join(key_of(order_.plain, order_, bits), index);
    }

    __device__ int read(Word word, unsigned long long &) const {
        if constexpr (sizeof(Key) == 4)
            return int(word);
        else
            return int(word.index);
    }

  private:
    const bty_order &order_;
};

template <class Key, class Coding, int N>
class LineSorter {
    using Word = typename Coding::Word;
    using Bits = WordFor<Coding::MAX_SIZE>;

    // A thread's line while it loads or stores, and its first index in it. The next are a team
    // apart.
    struct Place {
        int slot, first;
        bty_line line;
    };

  public:
    __device__ explicit LineSorter(const TilePlan &plan)
        : plan_(plan), set_(plan.job.lines), coding_(plan.job.order), team_(1 << plan.team_bits),
          shared_(reinterpret_cast<Word *>(shared_memory)) {}

    __device__ void run() {
        load(place_for(plan_.columns_in));
        __syncthreads();
        Word words[N];
#pragma unroll
        for (int k = 0; k < N; k++)
            words[k] = word_of(threadIdx.x, k);
        sort_team(words, team_, *this);
        publish(words);
        const Place place = place_for(plan_.columns_out);
        store(place, plan_.job.indices ? nullptr : &set_.arrays[BTY_VALUES], set_.arrays[BTY_OUT]);
        if (set_.arrays[BTY_CARRIED].data)
            store(place, &set_.arrays[BTY_CARRIED], set_.arrays[BTY_CARRIED_OUT]);
    }

    // For sort_team(). Threads of other warps are reached through shared memory.
    template <bool Reversed>
    __device__ void fetch(const Word (&words)[N], int mask, Word (&others)[N]) const {
        if (mask < WARP)
            return LaneExchange().fetch<Reversed>(words, mask, others);
        publish(words);
#pragma unroll
        for (int k = 0; k < N; k++)
            others[k] = word_of(threadIdx.x ^ mask, Reversed ? N - 1 - k : k);
    }

  private:
    __device__ Place place_for(bool columns) const {
        const int lines = int(blockDim.x) >> plan_.team_bits;
        const int slot = columns ? threadIdx.x & (lines - 1) : threadIdx.x >> plan_.team_bits;
        const int first = columns ? threadIdx.x >> (__ffs(lines) - 1) : threadIdx.x & (team_ - 1);
        return {slot, first, plan_.batch.line(set_, int64_t(blockIdx.x) * lines + slot)};
    }

    // A thread's words lie an odd number apart from its neighbour's, and so do those of two lines.
    __device__ Word &word_of(int thread, int k) const {
        return shared_[thread * (N + 1) + (team_ > 1 ? thread >> plan_.team_bits : 0) + k];
    }

    __device__ Word &word_at(const Place &place, int index) const {
        return shared_[place.slot * (team_ * (N + 1) + (team_ > 1)) + index + index / N];
    }

    __device__ void load(const Place &place) const {
        const LineElements keys(set_, set_.arrays[BTY_VALUES], place.line);
        Key bits[N];
        with_element<Key>(sizeof(Key) == 8 ? 8 : bty_size_of(plan_.job.order.type), [&](auto type) {
            keys.load<decltype(type), false>(place.first, team_, place.line.length, Key(0), bits);
        });
#pragma unroll
        for (int k = 0; k < N; k++) {
            const int index = place.first + k * team_;
            word_at(place, index) = index < int(place.line.length) ? coding_.word_of(bits[k], index)
                                                                   : Coding::padding();
        }
    }

    __device__ void publish(const Word (&words)[N]) const {
        __syncthreads();
#pragma unroll
        for (int k = 0; k < N; k++)
            word_of(threadIdx.x, k) = words[k];
        __syncthreads();
    }

    // A null `from` stands for the indices. All of it is read before any is written, as the two may
    // be one array.
    __device__ void store(const Place &place, const bty_line_array *from,
                          const bty_line_array &to) const {
        const char *source =
            from ? &LineElements(set_, *from, place.line).template at<char>(0) : nullptr;
        char *target =
            &LineElements(set_, to, place.line).template at<char>(0) + place.first * to.along[0];
        const int left = int(place.line.length) - place.first;
        with_element<Bits>(
            Coding::MAX_SIZE == 8 && sizeof(Word) == sizeof(Key) ? 8 : bty_size_of(to.type),
            [&](auto type) {
                using Element = decltype(type);
                Bits bits[N];
#pragma unroll
                for (int k = 0; k < N; k++) {
                    const int index =
                        coding_.read(word_at(place, place.first + k * team_), bits[k]);
                    if (index >= 0 && k * team_ < left)
                        bits[k] = source ? *reinterpret_cast<const Element *>(
                                               source + index * from->along[0])
                                         : Element(index);
                }
                __syncthreads();
#pragma unroll
                for (int k = 0; k < N; k++, target += team_ * to.along[0])
                    if (k * team_ < left)
                        *reinterpret_cast<Element *>(target) = Element(bits[k]);
            });
    }

    const TilePlan &plan_;
    const bty_line_set &set_;
    Coding coding_;
    int team_;
    Word *shared_;
};

template <class Key, class Coding, int N>
__global__ void __launch_bounds__(MAX_TEAM, sizeof(typename Coding::Word) == 4 ? 2 : 1)
    sort_tile(const __grid_constant__ TilePlan plan) {
    LineSorter<Key, Coding, N>(plan).run();
}

bool is_ranked(const bty_line_sort_job &job) {
    return job.indices || job.lines.arrays[BTY_CARRIED].data;
}

int shared_bytes_for(const bty_line_sort_job &job, int threads, int words) {
    const int word_bytes = (bty_size_of(job.order.type) == 8 ? 8 : 4) << is_ranked(job);
    return word_bytes * (threads * (words + 1) + threads / 2);
}

template <class Key, int N>
auto kernel_for(const bty_line_sort_job &job) {
    return is_ranked(job) ? sort_tile<Key, RankedKeys<Key>, N> : sort_tile<Key, BareKeys<Key>, N>;
}

} // namespace

int64_t max_tile_line(const bty_context *context, const bty_line_sort_job &job) {
    int team = MAX_TEAM;
    while (team > WARP && shared_bytes_for(job, team, MANY_WORDS) > shared_memory_limit(context))
        team /= 2;
    return team * MANY_WORDS;
}

bty_status sort_in_tiles(bty_context *context, const bty_line_sort_job &job, LineBatch batch) {
    const bool columns = are_columns(job.lines, BTY_VALUES);
    // Short rows take few words a thread, so that a team is wide enough to fill sectors.
    const int words = batch.length <= (columns ? 8 : 32) ? FEW_WORDS : MANY_WORDS;
    const int team_bits = bty_bit_length(uint64_t((batch.length - 1) / words));
    const int64_t wanted = bty_max(int64_t(columns ? 8 : 1) << team_bits, LINE_THREADS / 2);
    const int threads = int(bty_min(wanted, max_tile_line(context, job) / MANY_WORDS));
    const bool wide = bty_size_of(job.order.type) == 8;
    const auto kernel =
        words == FEW_WORDS
            ? (wide ? kernel_for<WordFor<8>, FEW_WORDS> : kernel_for<uint32_t, FEW_WORDS>)(job)
            : (wide ? kernel_for<WordFor<8>, MANY_WORDS> : kernel_for<uint32_t, MANY_WORDS>)(job);
    const Launch shape = {int(bty_divide_up(batch.count, threads >> team_bits)), threads,
                          shared_bytes_for(job, threads, words)};
    return queue(context, kernel, shape,
                 TilePlan{job, batch, team_bits, columns, are_columns(job.lines, BTY_OUT)},
                 "sorting lines");
}

} // namespace bty
