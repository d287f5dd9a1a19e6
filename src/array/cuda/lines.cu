// Sorts ragged lines into classes by their lengths, and copies lines.
#include "array/cuda/lines.cuh"

namespace bty {
namespace {

struct Census {
    unsigned long long counts[LENGTH_CLASSES], longest[LENGTH_CLASSES], listed[LENGTH_CLASSES];
    unsigned long long fault; // inverted, so that the greatest is the first line's
};

struct CensusPlan {
    bty_line_set set;
    bool covers;
    Census *census;
    int64_t *list;
};

// Class c has the lengths up to 2^c. No kernel tells the shortest few apart.
__device__ int class_of(int64_t length) {
    return bty_bit_length(uint64_t(bty_max(length, 4) - 1));
}

// Shared memory has a true atomic maximum only of 32 bits, so greater lengths pass it by.
__global__ void count_classes(const __grid_constant__ CensusPlan plan) {
    __shared__ uint32_t counts[LENGTH_CLASSES], longest[LENGTH_CLASSES];
    if (threadIdx.x < LENGTH_CLASSES)
        longest[threadIdx.x] = counts[threadIdx.x] = 0;
    __syncthreads();
    for (int64_t index = grid_index(); index < plan.set.across.count; index += grid_size()) {
        if (const bty_fault fault = bty_offsets_fault(&plan.set, index, plan.covers))
            atomicMax(&plan.census->fault, ~uint64_t(index << 8 | fault));
        const int64_t length = bty_line_of(&plan.set, index).length;
        atomicAdd(&counts[class_of(length)], 1);
        if (length <= UINT32_MAX)
            atomicMax(&longest[class_of(length)], uint32_t(length));
        else
            atomicMax(&plan.census->longest[class_of(length)], uint64_t(length));
    }
    __syncthreads();
    if (threadIdx.x < LENGTH_CLASSES && counts[threadIdx.x]) {
        atomicAdd(&plan.census->counts[threadIdx.x], counts[threadIdx.x]);
        atomicMax(&plan.census->longest[threadIdx.x], uint64_t(longest[threadIdx.x]));
    }
}

// A block lists one stretch of lines, so lines that are near in memory stay near in their lists.
__global__ void list_classes(const __grid_constant__ CensusPlan plan) {
    __shared__ unsigned long long starts[LENGTH_CLASSES];
    __shared__ uint32_t counts[LENGTH_CLASSES];
    if (threadIdx.x < LENGTH_CLASSES)
        counts[threadIdx.x] = 0;
    __syncthreads();
    const bool exists = grid_index() < plan.set.across.count;
    const int kind = exists ? class_of(bty_line_of(&plan.set, grid_index()).length) : 0;
    const uint32_t rank = exists ? atomicAdd(&counts[kind], 1) : 0;
    __syncthreads();
    if (threadIdx.x < LENGTH_CLASSES && counts[threadIdx.x]) {
        starts[threadIdx.x] = atomicAdd(&plan.census->listed[threadIdx.x], counts[threadIdx.x]);
        for (uint32_t earlier = 0; earlier < threadIdx.x; earlier++)
            starts[threadIdx.x] += plan.census->counts[earlier];
    }
    __syncthreads();
    if (exists && starts[kind] + rank < uint64_t(plan.set.across.count))
        plan.list[starts[kind] + rank] = grid_index();
}

struct CopyPlan {
    bty_line_set set;
    LineBatch batch;
    bty_line_array from, to;
    int group_bits;    // a warp takes 2^group_bits lines side by side
    int64_t stretches; // of a line
    bool as_bools;
};

// A warp takes a few lines by a few elements, so that both sides of a transposition fill sectors.
template <class Element>
__global__ void copy_stretches(const __grid_constant__ CopyPlan plan) {
    const int64_t warp = grid_index() / WARP;
    const int step = WARP >> plan.group_bits;
    const bty_line line = plan.batch.line(plan.set, (warp / plan.stretches << plan.group_bits) +
                                                        lane_number() / step);
    const int64_t first = warp % plan.stretches * step * LINE_LOADS + lane_number() % step;
    const LineElements from(plan.set, plan.from, line), to(plan.set, plan.to, line);
    Element elements[LINE_LOADS];
    from.load<Element, true>(first, step, line.length, Element(0), elements);
#pragma unroll
    for (int k = 0; k < LINE_LOADS; k++)
        if (first + k * step < line.length)
            to.at<Element>(first + k * step) = plan.as_bools ? elements[k] != 0 : elements[k];
}

} // namespace

bty_status classify_lines(bty_work *work, const bty_line_set &set, bool covers,
                          LineBatch (&classes)[LENGTH_CLASSES]) {
    bty_context *context = work->context;
    const char *doing = "measuring ragged lines";
    BTY_TRY(refuse_capture(context, stream_of(context), "to wait for the lengths of ragged lines"));
    CensusPlan plan = {set, covers, nullptr, nullptr};
    const size_t bytes = sizeof(Census) + size_t(set.across.count) * sizeof *plan.list;
    BTY_TRY(bty_acquire(work, int64_t(bytes), "a list of lines", &plan.census));
    plan.list = reinterpret_cast<int64_t *>(plan.census + 1);
    // The list is cleared too, so that it names lines even if the offsets change meanwhile.
    BTY_TRY(check(context, cudaMemsetAsync(plan.census, 0, bytes, stream_of(context)), doing));
    BTY_TRY(queue(context, count_classes, cover(context, set.across.count), plan, doing));
    BTY_TRY(queue(context, list_classes,
                  {int(bty_divide_up(set.across.count, RESIDENT_THREADS)), RESIDENT_THREADS, 0},
                  plan, doing));
    Census census;
    BTY_TRY(bty_copy_bytes(context, &census, BTY_HOST, plan.census, BTY_CUDA, sizeof census));
    int64_t first = 0;
    for (int i = 0; i < LENGTH_CLASSES; first += classes[i++].count)
        classes[i] = {plan.list, first, int64_t(census.counts[i]), int64_t(census.longest[i])};
    for (int longer = LENGTH_CLASSES - 1, i = longer - 1; i >= 0; i--) {
        LineBatch &host = classes[longer], &guest = classes[i];
        if (host.count > 0 && (guest.count <= MIN_BATCH_ELEMENTS / bty_max(host.length, 1) ||
                               guest.count * MIN_BATCH_SHARE <= int64_t(census.counts[longer]))) {
            host = {plan.list, guest.first, guest.count + host.count, host.length};
            guest.count = 0;
        } else {
            longer = i;
        }
    }
    return bty_report(context,
                      census.fault ? bty_fault_word(~census.fault) : bty_fault_word(BTY_NO_FAULT));
}

bty_line_set dense_lines(void *data, bty_type type, int64_t count, int64_t length) {
    bty_line_set set = {};
    set.across = {1, count, {count}};
    set.along = {1, length, {length}};
    set.number_steps[0] = 1;
    set.max_length = length;
    bty_lay_end_to_end(&set, type, &set.arrays[BTY_VALUES]);
    set.arrays[BTY_VALUES].data = static_cast<char *>(data);
    set.arrays[BTY_OUT] = set.arrays[BTY_VALUES];
    return set;
}

bty_status copy_lines(bty_context *context, const bty_line_set &set, LineBatch batch,
                      const bty_line_array &from, const bty_line_array &to, bool as_bools) {
    const bool transposes =
        !set.offsets && (from.along[set.along.ndim - 1] != to.along[set.along.ndim - 1] ||
                         batch.length < WARP * LINE_LOADS);
    const int group_bits =
        transposes ? int(bty_min(bty_bit_length(uint64_t(batch.count - 1)), 3)) : 0;
    const CopyPlan plan = {
        set,     batch,      from,
        to,      group_bits, bty_divide_up(batch.length, (WARP >> group_bits) * LINE_LOADS),
        as_bools};
    const int64_t warps = bty_divide_up(batch.count, 1 << group_bits) * plan.stretches;
    const auto kernel = with_size(bty_size_of(from.type),
                                  [](auto size) { return copy_stretches<ElementOf<size()>>; });
    return queue(context, kernel, {int(bty_divide_up(warps * WARP, LINE_THREADS)), LINE_THREADS, 0},
                 plan, "copying lines");
}

Teams::Teams(const bty_context *context, LineBatch batch, int max_lanes, int64_t min_per_lane,
             int64_t max_per_lane) {
    const int64_t length = bty_max(batch.length, 1);
    lanes =
        int(bty_min(int64_t(1) << bty_bit_length(uint64_t((length - 1) / LINE_LOADS)), max_lanes));
    const int64_t filling =
        int64_t(context->cuda->multiprocessors) * RESIDENT_THREADS / (batch.count * lanes);
    parts = bty_max(bty_min(filling, length / (lanes * min_per_lane)), 1);
    part_length = bty_round_up(bty_min(bty_divide_up(length, parts), lanes * max_per_lane),
                               lanes * LINE_LOADS);
    parts = bty_divide_up(length, part_length);
}

} // namespace bty
