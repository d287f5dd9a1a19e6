// Chooses how each batch of lines is sorted, and packs the lines that its kernels cannot take as
// they lie.
#include "sort/cuda/sort.cuh"

namespace bty {
namespace {

// The keys or the values of a sort, in arrays where the lines lie end to end.
class PackedColumn {
  public:
    // An input or an output with null data is absent.
    PackedColumn(bty_work *work, const bty_line_set &set, bty_type type,
                 const bty_line_array &input, const bty_line_array &output)
        : work_(work), set_(set), input_(input), output_(output),
          bytes_(bty_lay_end_to_end(&set, type, &packed_)) {}

    // Gives the arrays of a radix sort of so many passes, or with none, of a sort in place.
    bty_status prepare(LineBatch batch, int passes, bool as_bools, char *&from, char *&to,
                       char *&spare) {
        if (!packed_.type)
            return BTY_OK;
        if (!to_ && !(to_ = is_packed(output_) ? output_.data : nullptr))
            BTY_TRY(bty_acquire(work_, bytes_, "a copy of the lines", &to_));
        if (!spare_ && passes > 0)
            BTY_TRY(bty_acquire(work_, bytes_, "a copy of the lines", &spare_));
        from = input_.data;
        to = to_;
        spare = spare_;
        if (!from || (is_packed(input_) && !as_bools && !(passes % 2 && from == to)))
            return BTY_OK;
        from = passes % 2 ? spare : to;
        return copy_lines(work_->context, set_, batch, input_, at(from), as_bools);
    }

    bty_status finish(LineBatch batch) const {
        return !output_.data || to_ == output_.data
                   ? BTY_OK
                   : copy_lines(work_->context, set_, batch, at(to_), output_);
    }

    bty_line_array at(char *data) const {
        bty_line_array array = packed_;
        array.data = data;
        return array;
    }

  private:
    bool is_packed(const bty_line_array &array) const {
        bool same = array.data;
        for (int dim = 0; dim < set_.along.ndim; dim++)
            same = same && array.along[dim] == packed_.along[dim];
        for (int dim = 0; set_.across.count > 1 && dim < set_.across.ndim; dim++)
            same = same && array.across[dim] == packed_.across[dim];
        return same;
    }

    bty_work *work_;
    const bty_line_set &set_;
    bty_line_array input_, output_, packed_;
    int64_t bytes_;
    char *to_ = nullptr, *spare_ = nullptr;
};

// The job for a sort in tiles of the packed arrays, whose lines then run along one dimension.
bty_line_sort_job on_packed(bty_line_sort_job job, const bty_sort_job &arrays,
                            const PackedColumn &keys, const PackedColumn &values) {
    bty_line_array *all = job.lines.arrays;
    all[BTY_VALUES] = keys.at(arrays.from.keys);
    all[BTY_CARRIED] = values.at(arrays.from.values);
    all[BTY_OUT] = job.indices ? values.at(arrays.to.values) : keys.at(arrays.to.keys);
    all[BTY_CARRIED_OUT] = values.at(arrays.to.values);
    job.lines.along = {1, job.lines.along.count, {job.lines.along.count}};
    for (bty_line_array &array : job.lines.arrays)
        array.along[0] = bty_size_of(array.type);
    return job;
}

} // namespace

bty_status sort_lines(bty_work *work, bty_line_sort_job *job) {
    bty_context *context = work->context;
    const UseGpu use(context->gpu);
    const bty_line_set &set = job->lines;
    const bty_line_array &moved = set.arrays[job->indices ? BTY_OUT : BTY_CARRIED_OUT];
    const int size = bty_size_of(job->order.type);
    // Narrow keys take so few radix passes that those soon beat a network.
    const int64_t max_in_tiles = bty_min(max_tile_line(context, *job), size == 1   ? 1024
                                                                       : size == 2 ? 4096
                                                                                   : INT32_MAX);
    PackedColumn keys(work, set, job->order.type, set.arrays[BTY_VALUES],
                      job->indices ? bty_line_array{} : set.arrays[BTY_OUT]);
    PackedColumn values(work, set, moved.type, set.arrays[BTY_CARRIED], moved);
    return for_each_batch(work, set, !job->may_leave_gaps, [&](LineBatch batch) {
        const int passes = batch.length > max_in_tiles ? size : 0;
        if (batch.length == 0 || (passes == 0 && set.along.ndim == 1))
            return batch.length == 0 ? BTY_OK : sort_in_tiles(context, *job, batch);
        bty_sort_job arrays = {};
        arrays.order = job->order;
        arrays.value_size = bty_size_of(moved.type);
        arrays.indices = job->indices;
        BTY_TRY(keys.prepare(batch, passes, job->order.type == BTY_BOOL && !moved.type,
                             arrays.from.keys, arrays.to.keys, arrays.spare.keys));
        BTY_TRY(values.prepare(batch, passes, false, arrays.from.values, arrays.to.values,
                               arrays.spare.values));
        BTY_TRY(passes ? sort_by_radix(work, set, batch, arrays)
                       : sort_in_tiles(context, on_packed(*job, arrays, keys, values), batch));
        BTY_TRY(keys.finish(batch));
        return values.finish(batch);
    });
}

} // namespace bty
