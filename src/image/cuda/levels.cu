// Builds each slice's table of new levels, and maps an image through them.
#include "array/cuda/sweep.cuh"
#include "histogram/cuda/counters/common.cuh"
#include "image/job.h"

namespace bty {
namespace {

constexpr int ENTRIES_PER_BLOCK = 256;

// Where a table keeps a level. The levels of an image that was widened from 8 or 12 bits differ in
// their high bits alone, and would share a bank of shared memory.
__device__ uint32_t place_of(uint32_t level) {
    return level ^ (level >> 7 & 0x3e);
}

__global__ void build_tables(const __grid_constant__ bty_levels_job job) {
    __shared__ bty_curve curve;
    const int64_t entry = grid_index();
    const uint64_t *cdf = job.cdfs + entry / job.levels * job.cdf_stride;
    if (threadIdx.x == 0)
        curve = bty_curve_for(&job, cdf);
    __syncthreads();
    const int size = bty_size_of(job.type);
    const uint32_t level = uint32_t(entry % job.levels);
    const int64_t place = size == 1 ? entry : entry - level + place_of(level);
    bty_store_bits(static_cast<char *>(job.tables) + place * size, size,
                   bty_new_pattern(&job, &curve, cdf, level));
}

// Each plane is cut into trips at the output's 16-byte boundaries.
struct MapPlan {
    bty_levels_job job;
    int64_t trips_per_plane;
};

template <int Size>
class Mapper {
    using Element = ElementOf<Size>;
    static constexpr int N = 16 / Size;
    static constexpr uint32_t LEVELS = 1 << 8 * Size;

  public:
    __device__ Mapper(const bty_levels_job &job, int64_t first, const void *tables)
        : from_(static_cast<const Element *>(job.image) + first),
          to_(static_cast<Element *>(job.out) + first),
          tables_(static_cast<const Element *>(tables)), length_(job.plane_length),
          channels_(uint32_t(job.channels)) {}

    __device__ void map_trip(int64_t trip) const {
        const int64_t length = int64_t(blockDim.x) * VECTORS_IN_FLIGHT * N;
        const int64_t begin = trip * length - int64_t(uintptr_t(to_) % 16 / Size);
        const int64_t end = bty_min(begin + length, length_);
        if (begin >= 0 && end == begin + length && uintptr_t(from_ + begin) % 16 == 0)
            return map_vectors(begin + first_place(VECTORS_IN_FLIGHT) * N);
        const int64_t first = bty_max(begin, 0) + threadIdx.x;
        const uint32_t step = blockDim.x % channels_;
        uint32_t channel = uint32_t(first % channels_);
#pragma unroll 8
        for (int64_t at = first; at < end; at += blockDim.x) {
            to_[at] = look_up(channel * LEVELS, from_[at]);
            channel = min(channel + step, channel + step - channels_);
        }
    }

  private:
    __device__ Element look_up(uint32_t table, uint32_t level) const {
        return tables_[table + (Size == 1 ? level : place_of(level))];
    }

    __device__ void map_vectors(int64_t first) const {
        Vector vectors[VECTORS_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < VECTORS_IN_FLIGHT; k++)
            vectors[k].bits = __ldcs(reinterpret_cast<const uint4 *>(from_ + first) + k * WARP);
        const auto map_all = [&](bool interleaved) {
            const uint32_t phase = interleaved ? uint32_t(first % channels_) : 0;
#pragma unroll
            for (int k = 0; k < VECTORS_IN_FLIGHT; k++) {
                uint32_t table = interleaved ? (phase + k * WARP * N) % channels_ * LEVELS : 0;
                uint32_t words[4] = {};
#pragma unroll
                for (int i = 0; i < N; i++) {
                    words[i * Size / 4] += look_up(table, vectors[k].element<Size>(i))
                                           << (i * Size % 4 * 8);
                    if (interleaved)
                        table = min(table + LEVELS, table + LEVELS - channels_ * LEVELS);
                }
                __stcs(reinterpret_cast<uint4 *>(to_ + first) + k * WARP,
                       make_uint4(words[0], words[1], words[2], words[3]));
            }
        };
        if (channels_ > 1)
            map_all(true);
        else
            map_all(false);
    }

    const Element *from_;
    Element *to_;
    const Element *tables_;
    int64_t length_;
    uint32_t channels_;
};

// With `Shared`, a plane's tables are copied to shared memory.
template <int Size, bool Shared>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    map_kernel(const __grid_constant__ MapPlan plan) {
    const bty_levels_job &job = plan.job;
    const int64_t trips = job.planes * plan.trips_per_plane;
    // In one plane, blocks take turns and so move through memory in order. Otherwise each keeps to
    // a few planes, and seldom changes tables.
    const bool turns = job.planes == 1;
    const int64_t each = bty_divide_up(trips, gridDim.x);
    const int64_t end = turns ? trips : bty_min((blockIdx.x + 1) * each, trips);
    int64_t held = -1;
    for (int64_t trip = blockIdx.x * (turns ? 1 : each); trip < end;
         trip += turns ? gridDim.x : 1) {
        const int64_t plane = turns ? 0 : trip / plan.trips_per_plane;
        const int64_t slice = turns ? 0 : bty_first_slice_of(&job, plane);
        const int64_t vectors = job.levels * Size / 16;
        const uint4 *tables = static_cast<const uint4 *>(job.tables) + slice * vectors;
        if (Shared && slice != held) {
            __syncthreads();
            for (int64_t i = threadIdx.x; i < job.channels * vectors; i += blockDim.x)
                shared_memory[i] = tables[i];
            __syncthreads();
            held = slice;
        }
        Mapper<Size>(job, turns ? 0 : bty_first_element_of(&job, plane),
                     Shared ? shared_memory : tables)
            .map_trip(trip - plane * plan.trips_per_plane);
    }
}

} // namespace

bty_status map_levels(bty_context *context, const bty_levels_job *job) {
    const UseGpu use(context->gpu);
    const int64_t entries = job->slices * job->levels;
    BTY_TRY(queue(context, build_tables, {int(entries / ENTRIES_PER_BLOCK), ENTRIES_PER_BLOCK, 0},
                  *job, "building tables of levels"));
    const int size = bty_size_of(job->type);
    const int64_t table_bytes = job->channels * job->levels * size;
    const bool shared = table_bytes <= bty_min(shared_memory_limit(context), COPIES_BYTES);
    const int threads = shared && table_bytes > MIN_THREADS * 16 ? RESIDENT_THREADS : MIN_THREADS;
    const MapPlan plan = {*job, bty_divide_up(job->plane_length * size + 16 - size,
                                              threads * VECTORS_IN_FLIGHT * 16)};
    const int blocks = int(bty_min(job->planes * plan.trips_per_plane,
                                   context->cuda->multiprocessors * (RESIDENT_THREADS / threads)));
    const auto kernel = size == 1 ? shared ? map_kernel<1, true> : map_kernel<1, false>
                        : shared ? map_kernel<2, true>
                                  : map_kernel<2, false>;
    return queue(context, kernel, {blocks, threads, shared ? int(table_bytes) : 0}, plan,
                 "mapping levels");
}

} // namespace bty

const bty_image_backend bty_cuda_image_backend = {bty::map_levels};
