// Chooses how each batch of lines gets its quantiles. Many quantiles are picked from a sorted copy
// of the keys, which also serves short lines that run along several dimensions.
#include "select/cuda/lines.cuh"
#include "select/weighted.h"

namespace bty {
namespace {

struct SortedPlan {
    SelectPlan select;
    char *keys;                       // [line][batch.length]
    unsigned long long (*missing)[2]; // for each line: how many are masked, and how many NaN
    Teams teams;
};

template <class Key>
__global__ void __launch_bounds__(LINE_THREADS) copy_keys(const __grid_constant__ SortedPlan plan) {
    const bty_quantile_job &job = plan.select.job;
    const LineBatch &batch = plan.select.batch;
    const Seat seat(job.lines, batch, plan.teams);
    if (seat.position == batch.count)
        return;
    const LineElements values(job.lines, job.lines.arrays[BTY_VALUES], seat.line),
        mask(job.lines, job.lines.arrays[BTY_MASK], seat.line);
    Key *row = reinterpret_cast<Key *>(plan.keys) + seat.position * batch.length;
    const int lanes = plan.teams.lanes;
    const int64_t end = bty_min(seat.begin + plan.teams.part_length, batch.length);
    LeftOut left_out;
    for (int64_t first = seat.begin + seat.lane; first < end; first += lanes * LINE_LOADS) {
        Key keys[LINE_LOADS];
        load_keys<true>(job, values, mask, first, lanes, seat.end, keys, left_out);
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++)
            if (first + k * lanes < end)
                row[first + k * lanes] = keys[k];
    }
    if (left_out.masked)
        atomicAdd(&plan.missing[seat.position][0], left_out.masked);
    if (left_out.nans)
        atomicAdd(&plan.missing[seat.position][1], left_out.nans);
}

template <class Key>
__global__ void pick_from_sorted(const __grid_constant__ SortedPlan plan) {
    const bty_quantile_job &job = plan.select.job;
    const LineBatch &batch = plan.select.batch;
    for (int64_t item = grid_index(); item < batch.count * job.count; item += grid_size()) {
        const int64_t position = item % batch.count, index = item / batch.count;
        const bty_line line = batch.line(job.lines, position);
        const int64_t number = bty_line_number(&job.lines, line);
        const int64_t values =
            bty_values_left(&job, line.length, int64_t(plan.missing[position][0]),
                            int64_t(plan.missing[position][1]));
        if (values <= 0) {
            bty_write_no_quantile(&job, number, index);
            continue;
        }
        const bty_aim aim = bty_aim_at(job.method, uint64_t(values), bty_fraction_at(&job, index));
        const Key *row = reinterpret_cast<const Key *>(plan.keys) + position * batch.length;
        bty_write_quantile(&job, job.filter.type, number, index, &aim, row[aim.rank],
                           row[bty_upper_rank(&aim)]);
    }
}

template <class Key>
bty_status sort_and_pick(bty_work *work, const SelectPlan &select) {
    bty_context *context = work->context;
    const LineBatch batch = select.batch;
    const bty_type type = sizeof(Key) == 8 ? BTY_U64 : BTY_U32;
    SortedPlan plan = {select, nullptr, nullptr, Teams(context, batch, WARP, MIN_PART_ELEMENTS)};
    BTY_TRY(bty_acquire(work, batch.count * batch.length * int64_t(sizeof(Key)),
                        "a copy of the lines", &plan.keys));
    Scratch missing(context);
    BTY_TRY(missing.reserve_filled(size_t(batch.count) * sizeof *plan.missing, 0));
    plan.missing = reinterpret_cast<decltype(plan.missing)>(missing.data());
    BTY_TRY(queue(context, copy_keys<Key>, plan.teams.launch(batch), plan, "copying lines"));
    bty_line_sort_job sort = {dense_lines(plan.keys, type, batch.count, batch.length),
                              bty_order_for(type, false), false, false};
    BTY_TRY(bty_cuda_sort_backend.sort_lines(work, &sort));
    return queue(context, pick_from_sorted<Key>, cover(context, batch.count * select.job.count),
                 plan, "finding quantiles");
}

bty_status select_by_sorting(bty_context *context, SelectPlan plan) {
    const auto run = bty_size_of(plan.job.filter.type) == 8 ? sort_and_pick<WordFor<8>>
                                                            : sort_and_pick<uint32_t>;
    const LineBatch all = plan.batch;
    const int64_t at_once = bty_divide_up(SORTED_KEYS_AT_ONCE, all.length);
    for (int64_t done = 0; done < all.count; done += at_once) {
        plan.batch = all.part(done, at_once);
        bty_work work = bty_work_for(context, BTY_CUDA);
        BTY_TRY(bty_finish(&work, run(&work, plan)));
    }
    return BTY_OK;
}

__global__ void weigh_chunks(const __grid_constant__ bty_weighted_job job) {
    for (int64_t chunk = grid_index(); chunk < job.chunks; chunk += grid_size())
        bty_weigh_chunk(&job, chunk);
}

__global__ void weigh_quantiles(const __grid_constant__ bty_weighted_job job) {
    const bty_line_set &set = job.quantiles.lines;
    for (int64_t item = grid_index(); item < set.across.count * job.quantiles.count;
         item += grid_size())
        bty_weigh_quantile(&job, bty_line_of(&set, item % set.across.count),
                           item / set.across.count);
}

} // namespace

bty_status select_lines(bty_work *work, bty_quantile_job *job) {
    bty_context *context = work->context;
    const UseGpu use(context->gpu);
    BTY_TRY(find_fault_word(context, &job->fault));
    return for_each_batch(work, job->lines, false, [&](LineBatch batch) {
        const SelectPlan plan = {*job, batch};
        const bool is_plain = job->lines.along.ndim == 1,
                   are_few = job->count <= MAX_SEARCHED_QUANTILES;
        if (is_plain && batch.length <= (job->count > 2 ? MAX_TEAM_LINE : MAX_UNSEARCHED_LINE))
            return select_by_network(context, plan);
        if (batch.length <= max_warp_line(job->filter.type))
            return (is_plain && are_few ? select_in_warps(context, plan)
                                        : select_by_sorting(context, plan));
        // A copy of the longest lines would be no tile, so they are searched for longer.
        const bool searches = are_few || (batch.length > SORTED_KEYS_AT_ONCE &&
                                          job->count <= 16 * MAX_SEARCHED_QUANTILES);
        return searches ? select_by_digits(context, plan) : select_by_sorting(context, plan);
    });
}

bty_status weigh_lines(bty_work *work, bty_weighted_job *job) {
    bty_context *context = work->context;
    const UseGpu use(context->gpu);
    const char *doing = "weighing lines";
    BTY_TRY(find_fault_word(context, &job->quantiles.fault));
    if (job->chunks > 0)
        BTY_TRY(queue(context, weigh_chunks, cover(context, job->chunks), *job, doing));
    return queue(context, weigh_quantiles,
                 cover(context, job->quantiles.lines.across.count * job->quantiles.count), *job,
                 doing);
}

} // namespace bty
