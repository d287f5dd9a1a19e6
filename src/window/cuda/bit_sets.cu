// Ranks in large boxes, from sorted tiles of 4,096 windows.
//
// A window is a set of its tile's ordinals, and its result is the member of the wanted rank. A slab
// is all of the tile that lies within a window's reach along one side, and a box is the
// intersection of a slab for each side. So the sets of 64 + 64 slabs describe all of 64 x 64
// windows, and those of 3 x 16 all of 16 x 16 x 16. The sizes of the intersections are a product of
// two matrices of bits, of which the tensor cores do 16 x 8 windows by 256 ordinals in one
// instruction.
//
// A block goes through the ordinals in rounds. In each, every warp makes the slabs' sets for one
// chunk of 256. Then every warp counts all the round's chunks for its own windows, and notes the
// chunk in which a window's count passes its rank. Only that chunk is searched bit by bit.
#include "device/cuda/warp.cuh"
#include "window/cuda/window.cuh"

namespace bty {
namespace {

constexpr int WARPS = 8, THREADS = WARPS * WARP;
constexpr int CHUNK_WORDS = 8, CHUNK = 32 * CHUNK_WORDS, ROUND = WARPS * CHUNK;
// A warp has 32 x 16 windows, as 2 x 2 products. Each of those gives a lane four counts.
constexpr int PRODUCTS = 4, EACH = 4 * PRODUCTS, WINDOWS = THREADS * EACH;

struct BitSetPlan {
    WindowTiles tiles;
    SortedTiles sorted;
};

// A slab's members among the ordinals of a chunk.
struct alignas(16) SlabSet {
    uint32_t words[CHUNK_WORDS];
};

// Adds the sizes of the intersections of 16 rows' sets with 8 columns'. A lane gives two words of
// row lane / 4, of the row 8 below it, and of column lane / 4.
__device__ void count_intersections(uint2 upper, uint2 lower, uint2 column, uint32_t *counts) {
    asm volatile("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x),
                   "r"(column.y));
}

// In three dimensions, a row of the matrix is a row of some plane.
template <int Spanned>
class BoxRanker {
    static constexpr int SLABS = bit_set_windows(Spanned); // along each side
    static constexpr int FIRST_SIDE = SIDES - Spanned;
    static constexpr int GROUPS = (Spanned * SLABS + WARP - 1) / WARP; // of 32 slabs
    static constexpr int FIRST_COLUMN = (Spanned - 1) * SLABS;

  public:
    using Chunk = SlabSet[GROUPS * WARP];

    __device__ BoxRanker(const BitSetPlan &plan, Chunk *chunks, uint32_t *ordinals)
        : tiles_(plan.tiles), sorted_(plan.sorted), chunks_(chunks), ordinals_(ordinals),
          top_(threadIdx.x / WARP / (SLABS / 16) * 32),
          left_(threadIdx.x / WARP % (SLABS / 16) * 16) {}

    __device__ void run() {
        const Corner corner = tiles_.corner_of(sorted_.first + blockIdx.x);
        // A count starts at -1 - rank, and so is negative until the result has been passed.
        uint32_t counts[EACH] = {};
        if (tiles_.omits_nan)
            count_nans(counts);
#pragma unroll
        for (int k = 0; k < EACH; k++)
            counts[k] = find_out(corner, row_of(k) * SLABS + column_of(k))
                            ? ~(counts[k] ? rank_without(tiles_, counts[k]) : uint32_t(tiles_.rank))
                            : 0;
        for (uint32_t first = 0;
             __syncthreads_or(is_any_negative(counts)) && first < sorted_.length; first += ROUND)
            search_round(first, counts);
#pragma unroll 4
        for (uint32_t window = threadIdx.x; window < WINDOWS; window += THREADS)
            if (char *out = find_out(corner, window))
                bty_store_bits(out, tiles_.size,
                               tiles_.coding.element_of(key_at(ordinals_[window])));
    }

  private:
    __device__ uint32_t row_of(int k) const {
        return top_ + k / 8 * 16 + k / 2 % 2 * 8 + lane_number() / 4;
    }
    __device__ uint32_t column_of(int k) const {
        return left_ + k / 4 % 2 * 8 + lane_number() % 4 * 2 + k % 2;
    }
    __device__ uint64_t key_at(uint32_t ordinal) const {
        return sorted_.key_at(blockIdx.x, ordinal, tiles_.size);
    }
    __device__ __noinline__ static uint32_t rank_without(const WindowTiles &tiles, uint32_t nans) {
        return uint32_t(tiles.rank_without(nans));
    }

    __device__ static bool is_any_negative(const uint32_t (&counts)[EACH]) {
        uint32_t all = 0;
#pragma unroll
        for (const uint32_t count : counts)
            all |= count;
        return all >> 31;
    }

    // Where a window's result goes, or null if it lies past the image.
    __device__ char *find_out(const Corner &corner, uint32_t window) const {
        char *out = corner.out;
        bool exists = true;
#pragma unroll
        for (int side = SIDES - 1; side >= FIRST_SIDE; side--, window /= SLABS) {
            exists &= window % SLABS < tiles_.sides[side].length - corner.index[side];
            out += window % SLABS * tiles_.sides[side].out_stride;
        }
        return exists ? out : nullptr;
    }

    // Sets the bit of each slab that holds a place of the tile.
    __device__ void find_slabs(uint32_t place, uint32_t (&groups)[GROUPS]) const {
        uint32_t distances[SIDES];
        sorted_.locate(place, distances);
#pragma unroll
        for (int i = 0; i < Spanned; i++) {
            const int last = int(distances[FIRST_SIDE + i]);
            const int first = last + 1 - int(tiles_.sides[FIRST_SIDE + i].size);
            const uint64_t slabs = ((2ULL << min(last, SLABS - 1)) - 1) & ~0ULL << max(first, 0);
            groups[i * SLABS / 32] |= uint32_t(slabs) << i * SLABS % 32;
            if constexpr (SLABS > 32)
                groups[i * SLABS / 32 + 1] = uint32_t(slabs >> 32);
        }
    }

    // The round's ordinals start at `first`. Those past the tile's end belong to no slab.
    __device__ void make_sets(uint32_t first) const {
        const uint32_t *order = sorted_.order + int64_t(blockIdx.x) * sorted_.length;
        const uint32_t own = first + threadIdx.x / WARP * CHUNK + lane_number();
        uint32_t places[CHUNK_WORDS];
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++)
            places[word] = own + 32 * word < sorted_.length ? order[own + 32 * word] : UINT32_MAX;
#pragma unroll
        for (int start = 0; start < CHUNK_WORDS; start += 4) {
            uint32_t groups[4][GROUPS] = {};
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (places[start + i] != UINT32_MAX)
                    find_slabs(places[start + i], groups[i]);
#pragma unroll
            for (int group = 0; group < GROUPS; group++) {
                SlabSet &set = chunks_[threadIdx.x / WARP][group * WARP + lane_number()];
                *reinterpret_cast<uint4 *>(set.words + start) = {
                    transpose_bits(groups[0][group]), transpose_bits(groups[1][group]),
                    transpose_bits(groups[2][group]), transpose_bits(groups[3][group])};
            }
        }
        __syncthreads();
    }

    __device__ void count_chunk(const Chunk &sets, uint32_t (&counts)[EACH]) const {
        const auto part_of = [&](uint32_t slab) {
            return reinterpret_cast<const uint2 *>(sets[slab].words)[lane_number() % 4];
        };
        const auto part_of_row = [&](uint32_t row) {
            if constexpr (Spanned == 2) {
                return part_of(row);
            } else {
                const uint2 plane = part_of(row / SLABS), line = part_of(SLABS + row % SLABS);
                return make_uint2(plane.x & line.x, plane.y & line.y);
            }
        };
#pragma unroll
        for (int k = 0; k < EACH; k += 4)
            count_intersections(part_of_row(row_of(k)), part_of_row(row_of(k + 2)),
                                part_of(FIRST_COLUMN + left_ + k / 4 % 2 * 8 + lane_number() / 4),
                                counts + k);
    }

    // NaNs have the last ordinals.
    __device__ void count_nans(uint32_t (&counts)[EACH]) const {
        uint32_t numbers =
            key_at(sorted_.length - 1) == tiles_.coding.greatest_key ? 0 : sorted_.length;
        for (uint32_t left = sorted_.length - numbers; left > 0; left /= 2)
            numbers +=
                key_at(numbers + left / 2) != tiles_.coding.greatest_key ? left - left / 2 : 0;
        for (uint32_t first = numbers; first < sorted_.length; first += ROUND) {
            make_sets(first);
#pragma unroll 1
            for (int chunk = 0; chunk < WARPS; chunk++)
                count_chunk(chunks_[chunk], counts);
            __syncthreads();
        }
    }

    // The place in a chunk of a window's member of some rank among those there.
    __device__ __noinline__ static uint32_t find_member(uint32_t chunk_address, uint32_t row,
                                                        uint32_t column, int rank) {
        const auto *sets = static_cast<const SlabSet *>(__cvta_shared_to_generic(chunk_address));
        const SlabSet across = sets[FIRST_COLUMN + column];
        const SlabSet down = sets[Spanned == 2 ? row : SLABS + row % SLABS];
        const SlabSet plane = sets[Spanned == 2 ? row : row / SLABS];
        uint32_t chosen = 0, place = 0;
        int within = 0;
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++) {
            const uint32_t members = across.words[word] & down.words[word] & plane.words[word];
            if (rank >= 0)
                chosen = members, place = 32 * word, within = rank;
            rank -= __popc(members);
        }
#pragma unroll
        for (int half = 16; half > 0; half /= 2)
            if (const int below = __popc(chosen & ((1U << half) - 1)); within >= below)
                chosen >>= half, place += half, within -= below;
        return place;
    }

    __device__ void search_round(uint32_t first, uint32_t (&counts)[EACH]) const {
        make_sets(first);
        // The last of a window's counts that was negative, and the chunks after which it was.
        uint32_t last[EACH], passed[EACH] = {};
#pragma unroll
        for (int k = 0; k < EACH; k++)
            last[k] = counts[k];
#pragma unroll 2
        for (int chunk = 0; chunk < WARPS; chunk++) {
            count_chunk(chunks_[chunk], counts);
#pragma unroll
            for (int k = 0; k < EACH; k++) {
                last[k] = max(last[k], counts[k]);
                passed[k] += counts[k] >> 31;
            }
        }
#pragma unroll
        for (int k = 0; k < EACH; k++)
            if ((last[k] & ~counts[k]) >> 31)
                ordinals_[row_of(k) * SLABS + column_of(k)] =
                    first + passed[k] * CHUNK +
                    find_member(uint32_t(__cvta_generic_to_shared(chunks_ + passed[k])), row_of(k),
                                column_of(k), int(~last[k]));
    }

    const WindowTiles &tiles_;
    const SortedTiles &sorted_;
    Chunk *chunks_;
    uint32_t *ordinals_;  // of the windows' results
    uint32_t top_, left_; // the warp's first row and column
};

template <int Spanned>
__global__ void __launch_bounds__(THREADS, 3) rank_boxes(const __grid_constant__ BitSetPlan plan) {
    __shared__ typename BoxRanker<Spanned>::Chunk chunks[WARPS];
    __shared__ uint32_t ordinals[WINDOWS];
    BoxRanker<Spanned>(plan, chunks, ordinals).run();
}

} // namespace

bty_status filter_by_bit_sets(bty_context *context, const WindowTiles &tiles,
                              const SortedTiles &sorted) {
    return queue(context, tiles.sides[0].size > 1 ? rank_boxes<3> : rank_boxes<2>,
                 {int(sorted.count), THREADS, 0}, BitSetPlan{tiles, sorted}, "ranking windows");
}

} // namespace bty
