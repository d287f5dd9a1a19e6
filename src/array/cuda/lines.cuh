// How kernels take the lines of a set.
//
// A kernel is chosen by the length of its lines, and given a batch of them. Regular lines are one
// batch. Ragged lines are first sorted into classes by their lengths, each twice the last, and each
// class is a batch whose lines a list names. Small classes join longer ones.
#pragma once

#include "array/cuda/sweep.cuh"
#include "array/work.h"
#include "device/cuda/warp.cuh"

namespace bty {

struct LineBatch {
    const int64_t *list; // of the lines' indices, or null for 0, 1, 2 ...
    int64_t first, count;
    int64_t length; // no line is longer

    LineBatch part(int64_t begin, int64_t max_count) const {
        return {list, first + begin, bty_min(count - begin, max_count), length};
    }

    // A thread beyond the last line gets an empty one, so that it can keep up with its warp.
    __device__ bty_line line(const bty_line_set &set, int64_t position) const {
        const int64_t place = first + bty_min(position, count - 1);
        bty_line found = bty_line_of(&set, list ? list[place] : place);
        found.length = position < count ? bty_min(found.length, length) : 0;
        return found;
    }
};

constexpr int LENGTH_CLASSES = 64;

// Checks the offsets, and waits. The lists are the work's.
bty_status classify_lines(bty_work *work, const bty_line_set &set, bool covers,
                          LineBatch (&classes)[LENGTH_CLASSES]);

// Calls run(batch) until that fails. With `covers`, ragged lines must leave no element out.
template <class Run>
bty_status for_each_batch(bty_work *work, const bty_line_set &set, bool covers, Run run) {
    if (!set.offsets)
        return run(LineBatch{nullptr, 0, set.across.count, set.along.count});
    LineBatch classes[LENGTH_CLASSES];
    BTY_TRY(classify_lines(work, set, covers, classes));
    for (const LineBatch &batch : classes)
        if (batch.count > 0)
            BTY_TRY(run(batch));
    return BTY_OK;
}

// Contiguous lines of one length, end to end, as both the values and the output of a set.
bty_line_set dense_lines(void *data, bty_type type, int64_t count, int64_t length);

// Copies a batch's lines between two arrays of any strides. With `as_bools`, it writes 0 and 1.
bty_status copy_lines(bty_context *context, const bty_line_set &set, LineBatch batch,
                      const bty_line_array &from, const bty_line_array &to, bool as_bools = false);

// One line of one array.
class LineElements {
  public:
    __device__ LineElements(const bty_line_set &set, const bty_line_array &array, bty_line line)
        : along_(set.along), strides_(array.along),
          start_(array.data ? array.data + bty_grid_offset(&set.across, array.across, line.index) +
                                  line.begin * array.along[0]
                            : nullptr) {}

    __device__ bool exists() const {
        return start_;
    }

    template <class Element>
    __device__ Element &at(int64_t index) const {
        return *reinterpret_cast<Element *>(start_ + bty_grid_offset(&along_, strides_, index));
    }

    // Loads every step-th element from `first` on, and `padding` for those from `end` on. Only
    // kernels for which `AnyGrid` is true may be given lines of several dimensions.
    template <class Element, bool AnyGrid, class Word, int N>
    __device__ void load(int64_t first, int step, int64_t end, Word padding,
                         Word (&words)[N]) const {
        const int left = int(bty_min(bty_max(end - first, 0), N * step));
        if (AnyGrid && along_.ndim > 1) {
#pragma unroll
            for (int k = 0; k < N; k++)
                words[k] = k * step < left ? at<Element>(first + k * step) : padding;
            return;
        }
        if (strides_[0] == sizeof(Element)) {
            const Element *from = as_base(reinterpret_cast<const Element *>(start_) + first);
#pragma unroll
            for (int k = 0; k < N; k++)
                words[k] = k * step < left ? from[k * step] : padding;
            return;
        }
        const char *next = start_ + first * strides_[0];
        const int64_t stride = step * strides_[0];
#pragma unroll
        for (int k = 0; k < N; k++, next += stride)
            words[k] = k * step < left ? *reinterpret_cast<const Element *>(next) : padding;
    }

  private:
    const bty_line_grid &along_;
    const int64_t *strides_;
    char *start_;
};

// Calls call(Element()) for the unsigned type of that size, which a Word can hold.
template <class Word, class Call>
__device__ void with_element(int size, Call call) {
    if (sizeof(Word) == 8 && size == 8)
        call(Word());
    else if (size == 4)
        call(uint32_t());
    else if (size == 2)
        call(uint16_t());
    else
        call(uint8_t());
}

// Whether neighbouring threads should take neighbouring lines, so that their loads coalesce.
inline bool are_columns(const bty_line_set &set, bty_line_role role) {
    return bty_lie_side_by_side(&set, role) && set.across.shape[set.across.ndim - 1] >= 8;
}

// How a sum or a scan shares out a batch. A team is some neighbouring lanes of a warp, and takes
// one part of one line. Lines are cut into parts only if they are too few to fill the GPU.
struct Teams {
    int lanes;
    int64_t parts, part_length;

    // The limits are on a team's lanes, and on the elements that one lane takes from a part.
    Teams(const bty_context *context, LineBatch batch, int max_lanes, int64_t min_per_lane,
          int64_t max_per_lane = INT32_MAX);

    Launch launch(LineBatch batch) const {
        return {int(bty_divide_up(batch.count * parts * lanes, LINE_THREADS)), LINE_THREADS, 0};
    }
};

// A thread's place among the teams.
struct Seat {
    int lane;
    int64_t position, part; // the first is batch.count if the thread has no line
    bty_line line;
    int64_t begin, end;

    __device__ Seat(const bty_line_set &set, LineBatch batch, Teams teams) {
        const int64_t team = grid_index() >> (__ffs(teams.lanes) - 1);
        lane = int(threadIdx.x) & (teams.lanes - 1);
        part = teams.parts > 1 ? team / batch.count : 0;
        position =
            part < teams.parts ? bty_min(team - part * batch.count, batch.count) : batch.count;
        line = batch.line(set, position);
        begin = part * teams.part_length;
        end = bty_min(begin + teams.part_length, line.length);
    }
};

} // namespace bty
