// Takes the samples of a slice to the reference's curve, on the GPU.
#include "device/cuda/warp.cuh"
#include "image/match.h"

namespace bty {
namespace {

constexpr const char *DOING = "matching histograms";

struct TablePlan {
    bty_match_table table;
    bty_sequence from, to;
};

__global__ void make_entries(const __grid_constant__ bty_match_table table) {
    int64_t point = 0;
    for (int64_t level = grid_index(); level < table.levels; level += grid_size())
        bty_match_level(&table, level, &point);
}

__global__ void look_up(const __grid_constant__ TablePlan plan) {
    const int size = plan.from.size;
    for (int64_t i = grid_index(); i < plan.from.length; i += grid_size())
        bty_store_bits(
            bty_address_in(&plan.to, i), size,
            bty_load_bits(plan.table.entries + bty_sequence_bits(&plan.from, i) * size, size));
}

// The samples' keys are sorted with their places. Those that do not count get the greatest key, and
// a place that is nowhere.
struct SortPlan {
    bty_match_curve target;
    bty_order order;
    bty_sequence from, mask, to;
    char *keys, *places;
    int place_size;
    unsigned long long *left_out;

    __device__ uint64_t key_at(int64_t index) const {
        return bty_load_bits(keys + index * from.size, from.size);
    }
};

__global__ void list_samples(const __grid_constant__ SortPlan plan) {
    const int size = plan.from.size;
    uint64_t left_out = 0;
    for (int64_t i = grid_index(); i < plan.from.length; i += grid_size()) {
        const uint64_t bits = bty_sequence_bits(&plan.from, i);
        const bool counts = !bty_is_nan(plan.order.type, bits) && bty_mask_takes(&plan.mask, i);
        bty_store_bits(plan.keys + i * size, size, counts ? bty_key_of(&plan.order, bits) : ~0ULL);
        bty_store_bits(plan.places + i * plan.place_size, plan.place_size, counts ? i : ~0ULL);
        if (!counts)
            bty_store_bits(bty_address_in(&plan.to, i), size, bits);
        left_out += !counts;
    }
    left_out = warp_sum(left_out);
    if (lane_number() == 0 && left_out > 0)
        atomicAdd(plan.left_out, left_out);
}

// The end of the run of equal keys that holds an index: by doubling steps, and then halving them.
__device__ int64_t end_of_run(const SortPlan &plan, int64_t index) {
    const uint64_t key = plan.key_at(index);
    const auto reaches = [&](int64_t step) {
        return index + step < plan.from.length && plan.key_at(index + step) == key;
    };
    int64_t step = 1;
    for (; reaches(step); step *= 2)
        index += step;
    while (step /= 2)
        index += reaches(step) ? step : 0;
    return index + 1;
}

__global__ void match_sorted(const __grid_constant__ SortPlan plan) {
    const int64_t length = plan.from.length, total = length - int64_t(*plan.left_out);
    for (int64_t i = grid_index(); i < length; i += grid_size()) {
        const uint64_t place = bty_load_bits(plan.places + i * plan.place_size, plan.place_size);
        if (place >= uint64_t(length))
            continue;
        int64_t point = 0;
        bty_store_bits(bty_address_in(&plan.to, int64_t(place)), plan.to.size,
                       bty_follow_curve(&plan.target, bty_min(end_of_run(plan, i), total), total,
                                        plan.order.type, &point));
    }
}

} // namespace

bty_status map_by_table(bty_context *context, const bty_match_table *table, const bty_array *from,
                        const bty_array *to) {
    const UseGpu use(context->gpu);
    const TablePlan plan = {*table, bty_sequence_of(from), bty_sequence_of(to)};
    BTY_TRY(queue(context, make_entries, cover(context, table->levels), *table, DOING));
    return queue(context, look_up, cover(context, plan.from.length), plan, DOING);
}

bty_status match_by_sorting(bty_work *work, const bty_match_curve *target, const bty_array *from,
                            const bty_array *mask, const bty_array *to) {
    bty_context *context = work->context;
    const UseGpu use(context->gpu);
    const int64_t length = bty_sequence_of(from).length;
    const int size = bty_size_of(from->type), place_size = length < UINT32_MAX ? 4 : 8;
    Scratch key_memory(context), place_memory(context), left_out(context);
    BTY_TRY(key_memory.reserve(size_t(length * size)));
    BTY_TRY(place_memory.reserve(size_t(length * place_size)));
    BTY_TRY(left_out.reserve_filled(8, 0));
    const SortPlan plan = {*target,
                           bty_order_for(from->type, false),
                           bty_sequence_of(from),
                           bty_sequence_of(mask),
                           bty_sequence_of(to),
                           key_memory.data(),
                           place_memory.data(),
                           place_size,
                           reinterpret_cast<unsigned long long *>(left_out.data())};
    BTY_TRY(queue(context, list_samples, cover(context, length), plan, DOING));
    const bty_array keys = bty_vector(plan.keys, bty_unsigned_type(size), BTY_CUDA, length);
    const bty_array places =
        bty_vector(plan.places, bty_unsigned_type(place_size), BTY_CUDA, length);
    bty_sort_options options = {};
    options.size = sizeof options;
    options.values = options.sorted_values = &places;
    BTY_TRY(bty_sort(context, &keys, &options, &keys));
    return queue(context, match_sorted, cover(context, length), plan, DOING);
}

} // namespace bty

const bty_match_backend bty_cuda_match_backend = {bty::map_by_table, bty::match_by_sorting};
