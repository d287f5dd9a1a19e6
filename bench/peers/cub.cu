// CUB as a peer, with 32-bit counters and offsets (its fastest) and its scratch allocated
// beforehand. Each function returns the median seconds, or a negative number if CUB cannot do the
// job.
#include "bench.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>

namespace {

constexpr size_t MOST_SCRATCH = size_t(8) << 30;

// run(scratch, bytes) is a CUB call.
template <class Run>
double time_cub(int repeats, Run run) {
    const bench_platform *gpu = bench_platform_of(BTY_CUDA, -1);
    size_t bytes = 0;
    if (run(nullptr, bytes) != cudaSuccess || bytes > MOST_SCRATCH)
        return -1;
    void *scratch = gpu->allocate(bytes + 1);
    bool failed = !scratch;
    auto call = [&] { failed = failed || run(scratch, bytes) != cudaSuccess; };
    const double seconds = bench_median(
        gpu, [](void *f) { (*static_cast<decltype(call) *>(f))(); }, &call, repeats);
    gpu->release(scratch);
    return failed ? -1 : seconds;
}

template <class Sample, class Level>
double even(const void *data, int length, int bins, double lo, double hi, int *counts,
            int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes,
                                                   static_cast<const Sample *>(data), counts,
                                                   bins + 1, Level(lo), Level(hi), length);
    });
}

template <class Value>
double scan(const void *data, int length, int64_t *out, int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveScan(scratch, bytes, static_cast<const Value *>(data), out,
                                              cuda::std::plus<>(), int64_t(0), length);
    });
}

template <class Key>
double sort(const void *keys, int length, void *out, int bits, int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, static_cast<const Key *>(keys),
                                              static_cast<Key *>(out), length, 0, bits);
    });
}

template <class Key>
double segmented_sort(const void *keys, int length, void *out, const int *offsets, int lines,
                      int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, static_cast<const Key *>(keys),
                                                  static_cast<Key *>(out), length, lines, offsets,
                                                  offsets + 1);
    });
}

} // namespace

extern "C" double peer_cub_segmented_sort(bty_type type, const void *keys, int length, void *out,
                                          const int *offsets, int lines, int repeats) {
    const auto run = type == BTY_U8    ? segmented_sort<uint8_t>
                     : type == BTY_U16 ? segmented_sort<uint16_t>
                     : type == BTY_F32 ? segmented_sort<float>
                                       : segmented_sort<double>;
    return run(keys, length, out, offsets, lines, repeats);
}

extern "C" double peer_cub_scan(bty_type type, const void *data, int length, int64_t *out,
                                int repeats) {
    return (type == BTY_I32 ? scan<int> : scan<int64_t>)(data, length, out, repeats);
}

// With values, the keys are i32.
extern "C" double peer_cub_sort(bty_type type, const void *keys, int length, void *out,
                                const int *values, int *sorted_values, int bits, int repeats) {
    const auto alone = type == BTY_I32 ? sort<int> : type == BTY_F32 ? sort<float> : sort<int64_t>;
    if (!values)
        return alone(keys, length, out, bits, repeats);
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, static_cast<const int *>(keys),
                                               static_cast<int *>(out), values, sorted_values,
                                               length, 0, bits);
    });
}

extern "C" double peer_cub_even(bty_type type, const void *data, int length, int bins, double lo,
                                double hi, int *counts, int repeats) {
    switch (type) {
    case BTY_U8: return even<uint8_t, int>(data, length, bins, lo, hi, counts, repeats);
    case BTY_U16: return even<uint16_t, int>(data, length, bins, lo, hi, counts, repeats);
    case BTY_I32: return even<int, int>(data, length, bins, lo, hi, counts, repeats);
    case BTY_I64: return even<int64_t, int64_t>(data, length, bins, lo, hi, counts, repeats);
    case BTY_F32: return even<float, float>(data, length, bins, lo, hi, counts, repeats);
    case BTY_F64: return even<double, double>(data, length, bins, lo, hi, counts, repeats);
    default: return -1;
    }
}

extern "C" double peer_cub_edges(const float *data, int length, int bins, const float *edges,
                                 int *counts, int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramRange(scratch, bytes, data, counts, bins + 1, edges,
                                                    length);
    });
}

extern "C" double peer_cub_rgb(const uint8_t *data, int pixels, int *counts, int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        const cuda::std::array<int *, 3> channels = {counts, counts + 256, counts + 512};
        const cuda::std::array<int, 3> levels = {257, 257, 257}, lo = {}, hi = {256, 256, 256};
        return cub::DeviceHistogram::MultiHistogramEven<3, 3>(scratch, bytes, data, channels,
                                                              levels, lo, hi, pixels);
    });
}

extern "C" double peer_cub_min(const float *data, int length, float *least, int repeats) {
    return time_cub(repeats, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Min(scratch, bytes, data, least, length);
    });
}
