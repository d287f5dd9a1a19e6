// Chooses the kernel, the counter and the launch for a fill. See fill.cuh.
#pragma once

#include "histogram/cuda/counters/bands.cuh"
#include "histogram/cuda/counters/cached.cuh"
#include "histogram/cuda/counters/extremes.cuh"
#include "histogram/cuda/counters/narrow.cuh"
#include "histogram/cuda/counters/packed_patterns.cuh"
#include "histogram/cuda/counters/partition.cuh"
#include "histogram/cuda/counters/shared.cuh"
#include "histogram/cuda/counters/split.cuh"
#include "histogram/cuda/counters/weights.cuh"

#include <initializer_list>

namespace bty {

using Weights = WeightCounter<uint32_t>; // its sizes are the same for either width

inline bool only_counts(const Pass &pass) {
    return pass.sum_count == 0 && !pass.has_extremes;
}

// The tables of narrow counters for a fill that they suit. Any other gets no sides.
inline NarrowTables find_narrow_tables(const bty_context *context, const bty_fill_job &job,
                                       const bty_layout &layout) {
    const int limit = shared_memory_limit(context);
    // Packed counters take fewer instructions, which any binner but a subtraction needs.
    const uint32_t other_words = job.binners[0]->kind == BTY_BINNER_UNIT
                                     ? spread(job.cells + 1)
                                     : PackedCounter::words_for(job.cells + 1);
    VectorRows rows;
    bty_layout vectors;
    if (job.total_cells != job.cells || int64_t(4) * other_words <= limit ||
        job.cells > int64_t(MAX_NARROW_SIDES) * limit ||
        bty_layout_samples(&layout) < MIN_SAMPLES_FOR_NARROW ||
        !find_vector_rows(layout, rows, vectors) || bty_size_of(rows.operand.type) < 4)
        return {};
    for (int sides = 1; sides <= bty_min(MAX_NARROW_SIDES, context->cuda->multiprocessors); sides++)
        for (const uint32_t bytes : {2, 1})
            if (const auto tables = NarrowTables::of(job.cells, sides, bytes);
                NarrowCounter::shared_bytes(tables) <= limit)
                return tables;
    return {};
}

class Planner {
  public:
    Planner(bty_context *context, const bty_fill_job &job, const Pass &pass,
            const bty_layout &layout)
        : context_(context), job_(job), pass_(pass), layout_(layout),
          limit_(shared_memory_limit(context)) {}

    bool plan_vectors(VectorPlan &plan, const NarrowTables &tables) {
        bty_layout vectors;
        if (!find_vector_rows(layout_, plan.rows, vectors))
            return false;
        const int size = bty_size_of(plan.rows.operand.type);
        bytes_ = size == 1;
        start(plan.counting, block_size(context_->tuning.count_block, RESIDENT_THREADS),
              VECTORS_IN_FLIGHT, 16 / size);
        counting_->channels = plan.rows.channels;
        counting_->channel_step = plan.rows.channel_step;
        counting_->slice_rows = Divisor::of(bytes_ ? 256 : job_.cells);
        if (tables.sides) {
            plan_narrow(vectors, tables, plan.binner);
            return true;
        }
        return (size == 2 && plan_patterns(vectors, plan.binner)) ||
               plan_local(vectors, &plan.binner);
    }

    void plan_batches(BatchPlan &plan, bool may_allocate) {
        bytes_ = false;
        start(plan.counting, BATCH_THREADS, BATCH, 1);
        plan.axis_count = job_.axis_count;
        plan.places = job_.operands;
        plan.category_cells = job_.category_cells;
        plan.category_count = job_.category_count;
        plan.skips_nan = job_.terms->skips_nan;
        memcpy(plan.factor_types, job_.terms->types, sizeof plan.factor_types);
        memcpy(plan.ordinary, job_.terms->ordinary, sizeof plan.ordinary);
        plan.operand_count = layout_.operand_count;
        plan.wide_operands = 0;
        for (int i = 0; i < layout_.operand_count; i++)
            plan.wide_operands |= uint32_t(bty_size_of(layout_.operands[i].type) == 8) << i;
        memcpy(plan.operands, layout_.operands, layout_.operand_count * sizeof(bty_operand));
        if (!plan_local(layout_, plan.binners) && !(may_allocate && plan_partitions(plan.binners)))
            plan_cache(plan.binners, may_allocate && plan_bands());
    }

    Counter counter = Counter::Shared;
    Launch shape = {};

  private:
    void start(Counting &counting, int threads, int columns_per_thread, int samples_per_column) {
        counting_ = &counting;
        counting = {};
        counting.pass = pass_;
        counting.cells = job_.cells;
        counting.slice_rows = Divisor::of(job_.cells);
        counting.channels = Divisor::of(1);
        threads_ = threads;
        columns_per_thread_ = columns_per_thread;
        samples_per_column_ = samples_per_column;
    }

    // `counting` is the counter for a pass that only counts.
    Counter counter_unless(Counter counting) const {
        return pass_.sum_count > 0  ? Counter::Weights
               : pass_.has_extremes ? Counter::Extremes
                                    : counting;
    }

    // The shared memory that the counter takes, as it is set up now.
    int64_t counter_bytes() const {
        const Counting &counting = *counting_;
        switch (counter) {
        case Counter::Shared:
            return int64_t(4) * (bytes_ ? counting.rows : spread(counting.rows))
                   << counting.copy_bits;
        case Counter::Packed: return int64_t(4) * PackedCounter::words_for(counting.rows);
        case Counter::Patterns: // the kernel chooses between these
            return bty_max(SplitCounter::SHARED_BYTES,
                           PackedPatternCounter::shared_bytes(counting.patches.max_trips() *
                                                              counting.patches.trip * 8));
        case Counter::Narrow: return NarrowCounter::shared_bytes(counting.narrow_tables);
        case Counter::Cached: return CachedCounter::ROW_BYTES * counting.rows;
        case Counter::Bands: return BandCounter::ROW_BYTES * counting.rows;
        case Counter::Partition: return PartitionCounter::shared_bytes(counting);
        case Counter::Extremes: return ExtremeCounter::shared_bytes(counting);
        default: return Weights::shared_bytes(counting, shape.threads);
        }
    }

    void set_local_slices(int64_t slices) {
        const int64_t rows = slices * counting_->channels.value * counting_->slice_rows.value;
        counting_->discard = uint32_t(bty_min(rows, 1 << 24));
        counting_->rows = counting_->discard + 1;
    }

    // Lookups get the shared memory that the counter can spare, and the counter goes after them.
    void place_lookups(PlacedBinner *binners) {
        const int64_t room = bty_min(limit_ - counter_bytes(), bytes_ ? 0 : LOOKUP_BYTES);
        counting_->offset = 0;
        for (int axis = 0; axis < job_.axis_count; axis++) {
            const bty_binner &binner = *job_.binners[axis];
            // An even binner reads its thresholds only for samples in doubt, and some axes leave
            // none.
            const bool looks = binner.kind == BTY_BINNER_TABLE ||
                               (binner.kind == BTY_BINNER_EVEN && binner.as.even.doubt > 0);
            const bool shared = looks && int64_t(counting_->offset + binner.lookup_bytes) <= room;
            binners[axis] = {binner, shared ? counting_->offset : NOT_SHARED};
            counting_->offset += shared ? uint32_t(binner.lookup_bytes) : 0;
        }
    }

    void cut(const bty_layout &layout, int64_t max_slices, int blocks_each) {
        const int blocks = context_->cuda->multiprocessors * blocks_each;
        // Weighted blocks do not interleave their trips. On sorted data they would all be in one
        // cell at a time, and queue to add their sums to it.
        counting_->patches.cut(layout, max_slices, blocks, shape.threads * columns_per_thread_,
                               counter != Counter::Weights);
        shape.blocks = int(counting_->patches.workers);
    }

    void finish() {
        shape.shared_bytes = int(counting_->offset + counter_bytes());
    }

    // Where shared memory is small, so are blocks: each thread has a hot row.
    void size_weight_rows() {
        counting_->limbs = MAX_LIMBS;
        shape.threads = threads_;
        while (int(4 * Weights::planes(*counting_, MAX_LIMBS)) * shape.threads > limit_ / 3)
            shape.threads /= 2;
    }

    // Finds a counter that holds at least one slice in shared memory.
    bool choose_local_counter() {
        set_local_slices(1);
        counting_->local = true;
        shape.threads = threads_;
        counter = counter_unless(Counter::Shared);
        if (counter == Counter::Weights) {
            size_weight_rows();
            while (counter_bytes() > limit_ && counting_->limbs > BTY_PARTS + 1)
                counting_->limbs--;
        } else if (counter == Counter::Shared && counter_bytes() > limit_ && !bytes_) {
            counter = Counter::Packed;
        }
        return counter_bytes() <= limit_;
    }

    // Interleaved slices should all be in one patch. Of rows, a few trips' worth is enough.
    int64_t wanted_slices(const bty_layout &layout) const {
        const int64_t columns = layout.shape[layout.ndim - 1];
        const int64_t trips = 4 * int64_t(shape.threads) * columns_per_thread_;
        const int64_t rows = layout.slice_steps[layout.ndim - 2] ? bty_max(trips / columns, 1) : 1;
        return rows * (layout.slice_steps[layout.ndim - 1] ? columns : 1);
    }

    // Counting bit patterns pays where the binner is more than a subtraction, or where the bins
    // would need packed counters.
    bool plan_patterns(const bty_layout &layout, PlacedBinner &binner) {
        const int pairs = context_->cuda->multiprocessors / 2;
        const int64_t share =
            bty_layout_samples(&layout_) / bty_max(pairs, bty_layout_slices(&layout_));
        if (counting_->channels.value > 1 || pairs == 0 || share < MIN_SAMPLES_FOR_PATTERNS)
            return false;
        if (choose_local_counter() && counter == Counter::Shared &&
            job_.binners[0]->kind == BTY_BINNER_UNIT)
            return false;
        counter = Counter::Patterns;
        binner = {*job_.binners[0], NOT_SHARED};
        counting_->patches.cut(layout, 1, pairs, shape.threads * columns_per_thread_);
        shape.blocks = 2 * int(counting_->patches.workers);
        finish();
        return shape.shared_bytes <= limit_;
    }

    void plan_narrow(const bty_layout &layout, const NarrowTables &tables, PlacedBinner &binner) {
        counter = Counter::Narrow;
        counting_->narrow_tables = tables;
        shape.threads = threads_;
        place_lookups(&binner);
        counting_->patches.cut(layout, 1, context_->cuda->multiprocessors / int(tables.sides),
                               shape.threads * columns_per_thread_);
        shape.blocks = int(counting_->patches.workers * tables.sides);
        finish();
    }

    bool plan_local(const bty_layout &layout, PlacedBinner *binners) {
        if (!choose_local_counter())
            return false;
        place_lookups(binners);
        // Two blocks let one count while the other flushes.
        const int64_t min_bytes = counting_->offset + counter_bytes();
        const bool two_blocks = counter == Counter::Shared && threads_ == RESIDENT_THREADS &&
                                min_bytes <= COPIES_BYTES / 2 &&
                                2 * min_bytes <= context_->cuda->shared_memory &&
                                bty_layout_slices(&layout) > 1;
        shape.threads /= two_blocks ? 2 : 1;
        const int64_t columns_each = bty_layout_samples(&layout) / context_->cuda->multiprocessors;
        while (shape.threads > MIN_THREADS && !context_->tuning.count_block &&
               shape.threads * columns_per_thread_ > columns_each &&
               counting_->rows < uint32_t(shape.threads))
            shape.threads /= 2;
        const int64_t room =
            bty_max(bty_min(limit_, COPIES_BYTES / (two_blocks ? 2 : 1)), min_bytes) -
            counting_->offset;

        int64_t slices = bty_min(wanted_slices(layout), limit_ / counting_->slice_rows.value);
        for (set_local_slices(slices); slices > 1 && counter_bytes() > room;
             set_local_slices(slices))
            slices = slices * 7 / 8;
        cut(layout, bty_max(slices, 1), two_blocks ? 2 : 1);
        const bty_tiling &tiling = counting_->patches.tiling;
        set_local_slices(tiling.local_slices);

        const double flushes =
            double(bty_max(shape.blocks, bty_layout_slices(&layout) / tiling.local_slices));
        const double per_row =
            double(bty_layout_samples(&layout)) * samples_per_column_ / flushes / counting_->rows;
        if (per_row < MIN_SAMPLES_PER_COUNTER && counting_->rows > uint32_t(shape.threads))
            return false;
        while (counter != Counter::Packed && counter != Counter::Extremes &&
               counting_->copy_bits < 5 && (2 << counting_->copy_bits) <= per_row / 2) {
            counting_->copy_bits++;
            if (counter_bytes() > room) {
                counting_->copy_bits--;
                break;
            }
        }
        if (counter == Counter::Weights &&
            (!pass_.factor || bty_size_of(layout.operands[pass_.factor].type) == 8))
            counting_->wide_limbs = Weights::wide_limbs_in(
                bty_min(limit_, WIDE_LIMB_BYTES) - counting_->offset, *counting_, shape.threads);
        finish();
        return true;
    }

    bool plan_partitions(PlacedBinner *binners) {
        Counting &counting = *counting_;
        Partitions &partitions = counting.partitions;
        const int64_t samples = bty_layout_samples(&layout_);
        partitions.group_bits = uint32_t(bty_min(bty_bit_length(uint64_t(limit_) / 5) - 1, 15));
        const int64_t groups = bty_divide_up(job_.total_cells, 1 << partitions.group_bits);
        const bool long_slices = samples / bty_layout_slices(&layout_) >= job_.cells / 8;
        if (!only_counts(pass_) || groups > PartitionCounter::MAX_GROUPS || !long_slices ||
            samples < MIN_PARTITION_SAMPLES)
            return false;
        counter = Counter::Partition;
        shape.threads = PartitionCounter::THREADS;
        partitions.groups = uint32_t(groups);
        counting.local = false;
        counting.discard = partitions.groups << partitions.group_bits;
        for (counting.copy_bits = 5; counter_bytes() > bty_min(limit_, COPIES_BYTES);)
            counting.copy_bits--;
        place_lookups(binners);
        cut(layout_, INT64_MAX, 1);

        const int64_t tiles = bty_divide_up(counting.patches.max_trips(), 2) * shape.blocks;
        partitions.tiles_per_block = uint32_t(tiles / shape.blocks);
        partitions.tiles = uint32_t(tiles);
        finish();
        // Small patches leave their tiles mostly empty.
        return tiles * PartitionCounter::TILE <= PARTITION_SAMPLES * 5 / 4;
    }

    bool plan_bands() {
        const int factor =
            pass_.factor == job_.operands.factors[BTY_VALUE] ? BTY_VALUE : BTY_WEIGHT;
        const bty_magnitudes range = job_.terms->finite[factor];
        if (!pass_.factor || pass_.sum_count != 1 || job_.terms->types[factor] != BTY_F32 ||
            !(range.least <= range.most))
            return false;
        const auto field_of = [](double weight) { return max(ilogb(weight) + 127, 1); };
        const int64_t samples = bty_layout_samples(&layout_);
        // A word has a sign, 24 bits of fraction, and room for all the samples.
        const int64_t binades = bty_min(40 - bty_bit_length(uint64_t(samples) - 1), 31);
        const int64_t count = (field_of(range.most) - field_of(range.least)) / binades + 1;
        counting_->bands = {nullptr, uint32_t(count), uint32_t(job_.total_cells),
                            Divisor::of(uint32_t(binades)), field_of(range.most)};
        return count * job_.total_cells <= bty_min(samples, MAX_BAND_WORDS);
    }

    void plan_cache(PlacedBinner *binners, bool in_bands) {
        Counting &counting = *counting_;
        counter = in_bands ? Counter::Bands : counter_unless(Counter::Cached);
        counting.local = false;
        counting.discard = RowTags::NONE - 1;
        counting.copy_bits = 0;
        shape.threads = threads_;
        if (counter == Counter::Weights)
            size_weight_rows();
        // Rows that a short job cannot fill would only have to be cleared and flushed.
        counting.rows =
            uint32_t(bty_min(bty_max(bty_layout_samples(&layout_), shape.threads), MAX_CACHE_ROWS));
        while (counter_bytes() > bty_min(limit_, COPIES_BYTES))
            counting.rows -= counting.rows / 4;
        place_lookups(binners);
        cut(layout_, INT64_MAX, 1);
        finish();
    }

    bty_context *context_;
    const bty_fill_job &job_;
    const Pass &pass_;
    const bty_layout &layout_;
    const int limit_;
    Counting *counting_ = nullptr;
    bool bytes_ = false;
    int threads_ = 0, columns_per_thread_ = 0, samples_per_column_ = 0;
};

} // namespace bty
