// CLAHE on the GPU. A round counts some tiles, turns their counts into tables, and blends the
// pixels between their middles. It has several whole pictures, or else some bands of one. A band is
// a row of tiles, and the last of one round is made again as the first of the next.
#include "array/cuda/sweep.cuh"
#include "device/cuda/warp.cuh"
#include "filter/job.h"
#include "image/clahe.h"
#include "image/clahe_arithmetic.h"

namespace bty {
namespace {

constexpr int THREADS = 256;
// The pixels that a thread counts, and the rows that it blends.
constexpr int COUNTED = 32, BLENDED = 16;
// A blend of more blocks than this takes several launches, so that none exceeds a grid.
constexpr int64_t MAX_BLOCKS = 1 << 24;

// One of the job's arrays. The strides are in bytes.
struct Pictures {
    char *data;
    int64_t strides[BTY_MAX_DIMS], row_stride, column_stride;
};

struct Round {
    bty_clahe_side down, across;
    double clip;
    int ndim;
    int64_t shape[BTY_MAX_DIMS]; // of the grid of pictures
    Pictures image, mask, out;
    Divisor tile_width;
    uint32_t flip; // turns a pixel's bits into its level, and back

    int64_t first_picture, pictures, first_band, bands, first_row, rows;
    uint32_t *counts;
    char *tables;

    __device__ char *start_of(const Pictures &array, int64_t picture) const {
        return array.data + bty_plane_offset(shape, ndim, array.strides, first_picture + picture);
    }
};

template <int Size>
constexpr uint32_t LEVELS = 1 << 8 * Size;

// Bytes are counted in shared memory first. Wider pixels go straight to global memory, where those
// that equal the warp's first go together, as flat areas would otherwise queue.
template <int Size>
__global__ void __launch_bounds__(THREADS) count_tiles(const __grid_constant__ Round round) {
    static_assert(THREADS == LEVELS<1>, "each thread has a shared counter");
    constexpr uint32_t MASKED = UINT32_MAX;
    __shared__ uint32_t shared[THREADS];
    shared[threadIdx.x] = 0;
    __syncthreads();
    const uint32_t band = blockIdx.x / uint32_t(round.across.tiles), bands = uint32_t(round.bands);
    const int64_t top = (round.first_band + band % bands) * round.down.tile;
    const int64_t left = blockIdx.x % uint32_t(round.across.tiles) * round.across.tile;
    const char *image = round.start_of(round.image, band / bands);
    const char *mask = round.mask.data ? round.start_of(round.mask, band / bands) : nullptr;
    const int64_t area = round.down.tile * round.across.tile;
    const auto level_at = [&](int64_t pixel) -> uint32_t {
        if (pixel >= area)
            return MASKED;
        uint32_t x;
        const uint32_t y = round.tile_width.divide(uint32_t(pixel), x);
        const int64_t row = bty_index_within(BTY_MODE_MIRROR, round.down.length, top + y);
        const int64_t column = bty_index_within(BTY_MODE_MIRROR, round.across.length, left + x);
        if (mask && !mask[row * round.mask.row_stride + column * round.mask.column_stride])
            return MASKED;
        const char *address =
            image + row * round.image.row_stride + column * round.image.column_stride;
        return *reinterpret_cast<const ElementOf<Size> *>(address) ^ round.flip;
    };
    uint32_t *counts = round.counts + int64_t(blockIdx.x) * LEVELS<Size>;
    for (int64_t first = blockIdx.y * THREADS * LINE_LOADS; first < area;
         first += gridDim.y * THREADS * LINE_LOADS) {
        uint32_t levels[LINE_LOADS];
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++)
            levels[k] = level_at(first + k * THREADS + threadIdx.x);
#pragma unroll
        for (const uint32_t level : levels) {
            if constexpr (Size == 1) {
                if (level != MASKED)
                    atomicAdd(shared + level, 1);
            } else {
                const bool is_like_first = level == __shfl_sync(ALL_LANES, level, 0);
                const int alike = __popc(__ballot_sync(ALL_LANES, is_like_first));
                if (level != MASKED && (!is_like_first || lane_number() == 0))
                    atomicAdd(counts + level, is_like_first ? alike : 1);
            }
        }
    }
    __syncthreads();
    if (Size == 1 && shared[threadIdx.x])
        atomicAdd(counts + threadIdx.x, shared[threadIdx.x]);
}

// The sums of a number over the block's threads, and over the warps before this one.
struct BlockSums {
    uint32_t all, before;
};

__device__ BlockSums sum_block(uint32_t mine) {
    __shared__ uint32_t sums[WARP];
    __syncthreads();
    if (mine = __reduce_add_sync(ALL_LANES, mine); lane_number() == 0)
        sums[threadIdx.x / WARP] = mine;
    __syncthreads();
    const uint32_t sum = lane_number() < blockDim.x / WARP ? sums[lane_number()] : 0;
    return {__reduce_add_sync(ALL_LANES, sum),
            __reduce_add_sync(ALL_LANES, lane_number() < threadIdx.x / WARP ? sum : 0)};
}

template <int Size>
constexpr int TABLE_THREADS = Size == 1 ? 64 : RESIDENT_THREADS;

// A block makes a tile's table, and each warp a stretch of it. What is clipped is spread over all
// levels, and the remainder goes to evenly spaced ones. A tile that is all masked changes no level.
template <int Size>
__global__ void __launch_bounds__(TABLE_THREADS<Size>)
    make_tables(const __grid_constant__ Round round) {
    constexpr int EACH = LEVELS<Size> / TABLE_THREADS<Size> / 4; // vectors of four levels
    const uint32_t first = first_place(EACH);
    const uint4 *counts =
        reinterpret_cast<uint4 *>(round.counts + int64_t(blockIdx.x) * LEVELS<Size>) + first;
    const auto sum_up_to = [](uint4 four, uint32_t limit) {
        return min(four.x, limit) + min(four.y, limit) + min(four.z, limit) + min(four.w, limit);
    };
    const auto sum_all_up_to = [&](uint32_t limit) {
        uint32_t sum = 0;
#pragma unroll 8
        for (int k = 0; k < EACH; k++)
            sum += sum_up_to(counts[k * WARP], limit);
        return sum_block(sum);
    };
    const uint32_t area = sum_all_up_to(UINT32_MAX).all;
    const uint32_t limit = bty_clip_limit(round.clip, area, LEVELS<Size>);
    const BlockSums kept = sum_all_up_to(limit);
    const uint32_t each = (area - kept.all) / LEVELS<Size>,
                   remainder = (area - kept.all) % LEVELS<Size>;
    const uint32_t step = LEVELS<Size> / max(remainder, 1U);
    const bty_tile_curve curve = bty_tile_curve_for(max(area, 1U), LEVELS<Size>);
    auto *table =
        reinterpret_cast<ElementOf<Size> *>(round.tables) + int64_t(blockIdx.x) * LEVELS<Size>;
    uint32_t before = kept.before;
#pragma unroll 2
    for (int k = 0; k < EACH; k++) {
        const uint4 four = counts[k * WARP];
        const uint32_t own[] = {four.x, four.y, four.z, four.w};
        const uint32_t through = before + warp_scan(sum_up_to(four, limit));
        uint32_t sum = through - sum_up_to(four, limit), level = 4 * (first + k * WARP);
        before = last_lane(through);
#pragma unroll
        for (int i = 0; i < 4; i++, level++) {
            sum += min(own[i], limit);
            const uint32_t spread = each * (level + 1) + min(level / step + 1, remainder);
            table[level] = ElementOf<Size>(area ? bty_tile_level(curve, sum + spread) : level);
        }
    }
}

// The two tiles that a row or a column lies between, and the weight of the second.
struct Between {
    int first, second;
    uint32_t weight;
};

__device__ Between locate(int size, const bty_clahe_side &side, int64_t pixel) {
    const int64_t cell = (pixel + side.tile / 2) / side.tile;
    return {int(bty_max(cell - 1, 0)), int(bty_min(cell, side.tiles - 1)),
            bty_clahe_weight(size, side.tile, pixel - bty_start_of_cell(&side, cell))};
}

// A thread takes a few rows of one column.
template <int Size>
__global__ void __launch_bounds__(THREADS) blend(const __grid_constant__ Round round) {
    using Element = ElementOf<Size>;
    __shared__ Between downs[BLENDED];
    const uint32_t wide = uint32_t(bty_divide_up(round.across.length, blockDim.x));
    const uint32_t high = uint32_t(bty_divide_up(round.rows, BLENDED));
    const int64_t column = int64_t(blockIdx.x % wide) * blockDim.x + threadIdx.x;
    const int64_t top = round.first_row + int64_t(blockIdx.x / wide % high) * BLENDED;
    const int64_t picture = blockIdx.x / wide / high;
    const int rows = int(bty_min(round.first_row + round.rows - top, BLENDED));
    if (threadIdx.x < BLENDED)
        downs[threadIdx.x] = locate(Size, round.down, top + min(int(threadIdx.x), rows - 1));
    __syncthreads();
    if (column >= round.across.length)
        return;
    const Between across = locate(Size, round.across, column);
    const auto start_of = [&](const Pictures &array) {
        return round.start_of(array, picture) + top * array.row_stride +
               column * array.column_stride;
    };
    const char *from = start_of(round.image);
    uint32_t levels[BLENDED];
#pragma unroll
    for (int row = 0; row < BLENDED; row++)
        levels[row] =
            row < rows ? *reinterpret_cast<const Element *>(from + row * round.image.row_stride) ^
                             round.flip
                       : 0;
    const int skipped = int(picture * round.bands - round.first_band);
    const auto look_up = [&](int band, uint32_t level) {
        const uint32_t tile = uint32_t(band + skipped) * uint32_t(round.across.tiles);
        const auto *tables = reinterpret_cast<const Element *>(round.tables);
        return __ldg(tables + ((tile + across.first) * LEVELS<Size> + level)) |
               uint32_t(__ldg(tables + ((tile + across.second) * LEVELS<Size> + level)))
                   << 8 * Size;
    };
#pragma unroll
    for (int row = 0; row < BLENDED; row++) {
        const Between down = downs[row];
        const uint32_t upper = look_up(down.first, levels[row]),
                       lower = look_up(down.second, levels[row]);
        levels[row] = Size == 1 ? bty_blend_bytes(upper | lower << 16, down.weight, across.weight)
                                : bty_blend_words(upper, lower, down.weight, across.weight);
    }
    char *to = start_of(round.out);
#pragma unroll
    for (int row = 0; row < BLENDED; row++)
        if (row < rows)
            *reinterpret_cast<Element *>(to + row * round.out.row_stride) =
                Element(levels[row] ^ round.flip);
}

template <int Size>
bty_status run_round(bty_context *context, Round round) {
    const char *doing = "equalising tiles";
    const int64_t tiles = round.pictures * round.bands * round.across.tiles;
    const int64_t parts = bty_divide_up(round.down.tile * round.across.tile, THREADS * COUNTED);
    const cudaStream_t stream = stream_of(context);
    BTY_TRY(check(context,
                  cudaMemsetAsync(round.counts, 0, size_t(4 * tiles * LEVELS<Size>), stream),
                  doing));
    BTY_TRY(check(context,
                  launch(context, count_tiles<Size>,
                         dim3(unsigned(tiles), unsigned(bty_min(parts, 65535))), THREADS, 0, stream,
                         round),
                  doing));
    BTY_TRY(queue(context, make_tables<Size>, {int(tiles), TABLE_THREADS<Size>, 0}, round, doing));
    const int threads = int(bty_min(bty_round_up(round.across.length, WARP), THREADS));
    const int64_t across = round.pictures * bty_divide_up(round.across.length, threads);
    const int64_t end = round.first_row + round.rows,
                  most = bty_max(MAX_BLOCKS / across, 1) * BLENDED;
    for (; round.first_row < end; round.first_row += most) {
        round.rows = bty_min(end - round.first_row, most);
        BTY_TRY(queue(context, blend<Size>,
                      {int(across * bty_divide_up(round.rows, BLENDED)), threads, 0}, round,
                      doing));
    }
    return BTY_OK;
}

Round describe(const bty_clahe_job &job) {
    const bty_array &image = job.pictures.image;
    Round round = {};
    round.down = job.down;
    round.across = job.across;
    round.clip = job.clip;
    round.tile_width = Divisor::of(job.across.tile);
    round.flip = bty_is_signed(image.type) ? 1U << (8 * bty_size_of(image.type) - 1) : 0;
    const auto view = [&](const bty_array &array) {
        const auto stride = [&](int dim) { return image.shape[dim] > 1 ? array.strides[dim] : 0; };
        Pictures pictures = {
            static_cast<char *>(array.data), {}, stride(job.down.dim), stride(job.across.dim)};
        for (int dim = 0, kept = 0; dim < image.ndim; dim++)
            if (job.pictures.slice_dims >> dim & 1)
                pictures.strides[kept++] = stride(dim);
        return pictures;
    };
    round.image = view(image);
    round.mask = view(job.pictures.mask);
    round.out = view(job.pictures.out);
    for (int dim = 0; dim < image.ndim; dim++)
        if (job.pictures.slice_dims >> dim & 1)
            round.shape[round.ndim++] = image.shape[dim];
    return round;
}

} // namespace

bty_status clahe(bty_work *work, const bty_clahe_job *job) {
    const UseGpu use(work->context->gpu);
    const bty_clahe_side &down = job->down;
    const int size = bty_size_of(job->pictures.image.type);
    const int64_t band_levels = job->across.tiles << 8 * size;
    const int64_t max_bands = bty_max(CLAHE_SCRATCH_BYTES / (band_levels * (4 + size)), 2);
    const int64_t pictures = bty_min(bty_max(max_bands / down.tiles, 1), job->pictures.count);
    const int64_t cells = max_bands < down.tiles ? max_bands - 1 : down.tiles + 1;
    const int64_t levels = pictures * bty_min(max_bands, down.tiles) * band_levels;
    Round round = describe(*job);
    BTY_TRY(bty_acquire(work, 4 * levels, "the counts of the tiles", &round.counts));
    BTY_TRY(bty_acquire(work, size * levels, "the tables of the tiles", &round.tables));
    for (; round.first_picture < job->pictures.count; round.first_picture += pictures) {
        round.pictures = bty_min(pictures, job->pictures.count - round.first_picture);
        for (int64_t cell = 0; bty_start_of_cell(&down, cell) < down.length; cell += cells) {
            round.first_band = bty_max(cell - 1, 0);
            round.bands = bty_min(cell + cells, down.tiles) - round.first_band;
            round.first_row = bty_max(bty_start_of_cell(&down, cell), 0);
            round.rows =
                bty_min(bty_start_of_cell(&down, cell + cells), down.length) - round.first_row;
            BTY_TRY((size == 1 ? run_round<1> : run_round<2>)(work->context, round));
        }
    }
    return BTY_OK;
}

} // namespace bty

const bty_clahe_backend bty_cuda_clahe_backend = {bty::clahe};
