// Sums and extremes of lines. A team's lanes each take some of its elements, and then join what
// they have found. Where a line has several teams, they add that to a record in global memory, from
// which the last block writes the result, or if the records are many, a second kernel.
#include "array/cuda/lines.cuh"
#include "reduce/partials.h"

namespace bty {
namespace {

// All zeros at first, so the margins are inverted.
struct Record {
    unsigned long long above_least, below_most, masked, nans;
    bty_full_row sum;
};

struct ReducePlan {
    bty_reduce_job job;
    LineBatch batch;
    Teams teams;
    Record *records;    // null if each line has one team
    uint32_t *arrivals; // null unless the last block is to write the results
};

template <int Size, bool Summed>
__device__ __forceinline__ bty_partial reduce_own_elements(const ReducePlan &plan, const Seat &seat,
                                                           bty_type type) {
    using Word = WordFor<Size>;
    const bty_line_set &set = plan.job.lines;
    const bty_key_filter &filter = plan.job.filter;
    const LineElements values(set, set.arrays[BTY_VALUES], seat.line),
        mask(set, set.arrays[BTY_MASK], seat.line);
    const int lanes = plan.teams.lanes;
    bty_partial own = bty_empty_partial();
    Word above = ~Word(0), below = ~Word(0);
    uint32_t masked = 0, nans = 0;
    for (int64_t first = seat.begin + seat.lane; first < seat.end; first += lanes * LINE_LOADS) {
        const int left = int(bty_min(seat.end - first, lanes * LINE_LOADS));
        Word bits[LINE_LOADS];
        uint32_t shown[LINE_LOADS] = {};
        values.load<ElementOf<Size>, true>(first, lanes, seat.end, Word(0), bits);
        if (mask.exists())
            mask.load<uint8_t, true>(first, lanes, seat.end, 1U, shown);
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++) {
            const bool hidden = mask.exists() && !shown[k];
            masked += hidden;
            if constexpr (Summed) {
                nans += bty_add_element(&own.sum, type, hidden ? 0 : bits[k]);
            } else if (!hidden && k * lanes < left) {
                const Word key = bits[k] ^ Word(filter.flip) ^
                                 (bits[k] & Word(filter.flip) ? Word(filter.negate) : 0);
                above = min(above, key - Word(filter.least));
                below = min(below, Word(filter.most) - key);
            }
        }
    }
    own.margins = {above, below};
    own.masked = masked;
    own.nans = nans;
    return own;
}

// Sums have a loop for each type of this size.
template <int Size, bool Summed, bty_type Type = BTY_BOOL>
__device__ __forceinline__ bty_partial reduce_by_type(const ReducePlan &plan, const Seat &seat) {
    if constexpr (Summed && Type < BTY_F64) {
        if (bty_size_of(Type) == Size && plan.job.filter.type == Type)
            return reduce_own_elements<Size, true>(plan, seat, Type);
        return reduce_by_type<Size, true, bty_type(Type + 1)>(plan, seat);
    } else {
        return !Summed || Size == 8 ? reduce_own_elements<Size, Summed>(plan, seat, BTY_F64)
                                    : bty_empty_partial();
    }
}

template <class Value>
__device__ Value from_partner(Value own, int distance) {
    return __shfl_xor_sync(ALL_LANES, own, distance);
}

__device__ __noinline__ void add_to_record(const bty_reduce_job &job, const Seat &seat,
                                           bty_pair sum, Record &record) {
    const auto add = [&](int word, int64_t amount) {
        if (amount)
            atomicAdd(reinterpret_cast<unsigned long long *>(record.sum.words + word),
                      uint64_t(amount));
    };
    if (sum.lost == 0) {
        for (const bty_addend &addend : {bty_split_f64(sum.high), bty_split_f64(sum.low)})
            for (int part = 0; part < BTY_PARTS; part++)
                add(1 + addend.digit + part, bty_signed_part(&addend, part));
        return;
    }
    bty_full_row row = {};
    bty_add_part(&job.lines, seat.line, seat.begin, seat.end, sum, &row);
    atomicOr(reinterpret_cast<unsigned long long *>(record.sum.words), uint64_t(row.words[0]));
    for (int word = 1; word <= BTY_DIGITS; word++)
        add(word, row.words[word]);
}

template <int Size, bool Summed>
__device__ __forceinline__ void reduce_part(const ReducePlan &plan) {
    const bty_reduce_job &job = plan.job;
    const Seat seat(job.lines, plan.batch, plan.teams);
    bty_partial own = reduce_by_type<Size, Summed>(plan, seat);
    for (int distance = plan.teams.lanes / 2; distance > 0; distance /= 2) {
        bty_partial other = own;
        other.masked = from_partner(uint32_t(own.masked), distance);
        if constexpr (Summed) {
            other.sum = {from_partner(own.sum.high, distance), from_partner(own.sum.low, distance),
                         from_partner(own.sum.lost, distance)};
            other.nans = from_partner(uint32_t(own.nans), distance);
        } else {
            other.margins = {from_partner(WordFor<Size>(own.margins.above_least), distance),
                             from_partner(WordFor<Size>(own.margins.below_most), distance)};
        }
        bty_join_partials(&own, &other, Summed);
    }
    if (seat.lane > 0 || seat.position == plan.batch.count)
        return;
    if (!plan.records) {
        if constexpr (Summed)
            bty_write_sum(&job, seat.line, bty_line_number(&job.lines, seat.line), &own);
        else
            bty_write_extremes(&job, seat.line, bty_line_number(&job.lines, seat.line), &own);
        return;
    }
    Record &record = plan.records[seat.position];
    if (own.masked)
        atomicAdd(&record.masked, uint64_t(own.masked));
    if (own.nans)
        atomicAdd(&record.nans, uint64_t(own.nans));
    if constexpr (Summed) {
        add_to_record(job, seat, own.sum, record);
    } else {
        atomicMax(&record.above_least, ~own.margins.above_least);
        atomicMax(&record.below_most, ~own.margins.below_most);
    }
}

__device__ __noinline__ void write_record(const ReducePlan &plan, int64_t position,
                                          const Record &record) {
    const bty_reduce_job &job = plan.job;
    const bty_line line = plan.batch.line(job.lines, position);
    const int64_t number = bty_line_number(&job.lines, line);
    const bty_partial found = {{},
                               {~record.above_least, ~record.below_most},
                               int64_t(record.masked),
                               int64_t(record.nans)};
    if (bty_is_summed(job.statistic))
        bty_write_row(&job, number, record.sum.words, bty_divisor_for(&job, line.length, &found));
    else
        bty_write_extremes(&job, line, number, &found);
}

template <int Size, bool Summed>
__global__ void __launch_bounds__(LINE_THREADS, 4)
    reduce_parts(const __grid_constant__ ReducePlan plan) {
    reduce_part<Size, Summed>(plan);
    if (!plan.arrivals || !is_last_block(plan.arrivals))
        return;
    auto *words = reinterpret_cast<unsigned long long *>(shared_memory);
    for (uint32_t i = threadIdx.x; i < plan.batch.count * sizeof(Record) / 8; i += blockDim.x)
        words[i] = take_word(reinterpret_cast<unsigned long long *>(plan.records) + i);
    __syncthreads();
    if (threadIdx.x < plan.batch.count)
        write_record(plan, threadIdx.x, reinterpret_cast<const Record *>(words)[threadIdx.x]);
}

__global__ void write_records(const __grid_constant__ ReducePlan plan) {
    for (int64_t position = grid_index(); position < plan.batch.count; position += grid_size())
        write_record(plan, position, plan.records[position]);
}

} // namespace

bty_status reduce_lines(bty_work *work, bty_reduce_job *job) {
    bty_context *context = work->context;
    const char *doing = "reducing lines";
    const auto kernel = with_size(bty_size_of(job->filter.type), [&](auto size) {
        return bty_is_summed(job->statistic) ? reduce_parts<size(), true>
                                             : reduce_parts<size(), false>;
    });
    return for_each_batch(work, job->lines, false, [&](LineBatch batch) {
        // Where columns are few, a warp takes 8 of them, which still fills a sector of floats.
        const bool are_few = batch.count < context->cuda->multiprocessors * RESIDENT_THREADS / 2;
        const int max_lanes = !are_columns(job->lines, BTY_VALUES) ? WARP : are_few ? WARP / 8 : 1;
        const bool is_short = batch.count <= MAX_RECORDS_IN_A_BLOCK &&
                              batch.count * batch.length <= BTY_MAX_SHORT_CALL;
        const int each =
            batch.count * batch.length <= MAX_ELEMENTS_IN_ONE_TRIP ? LINE_LOADS : MIN_PART_ELEMENTS;
        const Teams teams(context, batch, max_lanes, is_short ? each : MIN_REDUCED_ELEMENTS,
                          BTY_MAX_PLAINLY_ADDED);
        ReducePlan plan = {*job, batch, teams, nullptr, nullptr};
        Launch shape = teams.launch(batch);
        const size_t bytes = size_t(batch.count) * sizeof(Record);
        Scratch scratch(context);
        if (teams.parts > 1 && is_short) {
            BTY_TRY(scratch.reserve_zeros(bytes + sizeof *plan.arrivals));
            plan.arrivals = reinterpret_cast<uint32_t *>(scratch.data() + bytes);
            shape.shared_bytes = int(bytes);
        } else if (teams.parts > 1) {
            BTY_TRY(scratch.reserve_filled(bytes, 0));
        }
        plan.records = reinterpret_cast<Record *>(scratch.data());
        BTY_TRY(queue(context, kernel, shape, plan, doing));
        return plan.records && !plan.arrivals
                   ? queue(context, write_records, cover(context, batch.count), plan, doing)
                   : BTY_OK;
    });
}

} // namespace bty
