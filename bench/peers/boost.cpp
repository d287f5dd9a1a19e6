// Boost.Histogram as a peer: static axes, plain vectors as storage, and whichever of its two ways
// to fill the caller finds faster.
#include "reference.h"

#include <boost/histogram.hpp>

#include <array>
#include <vector>

namespace {

namespace bh = boost::histogram;

template <class Sample>
bh::detail::span<const Sample> column(const void *data, const reference_job &job) {
    return {static_cast<const Sample *>(data), static_cast<size_t>(job.length)};
}

template <class Histogram>
void read_out(const Histogram &histogram, const reference_job &job, double *out) {
    for (const auto &cell : bh::indexed(histogram)) {
        int64_t index = 0;
        for (const int bin : cell.indices())
            index = index * job.bins[0] + bin;
        out[index] = static_cast<double>(*cell);
    }
}

template <class Sample, class Axis>
void fill_one(const Axis &axis, const reference_job &job, bool at_once, double *out) {
    const auto samples = column<Sample>(job.samples[0], job);
    auto histogram = bh::make_histogram_with(std::vector<int64_t>(), axis);
    if (at_once)
        histogram.fill(samples);
    else
        for (const Sample sample : samples)
            histogram(sample);
    read_out(histogram, job, out);
}

template <class Real>
void fill_weighted(const bh::axis::regular<Real> &axis, const reference_job &job, bool at_once,
                   double *out) {
    const auto samples = column<Real>(job.samples[0], job);
    const auto weights = column<Real>(job.weights, job);
    auto histogram = bh::make_histogram_with(std::vector<double>(), axis);
    if (at_once)
        histogram.fill(samples, bh::weight(weights));
    else
        for (size_t i = 0; i < samples.size(); i++)
            histogram(samples[i], bh::weight(weights[i]));
    read_out(histogram, job, out);
}

template <class Real>
void fill_two(const bh::axis::regular<Real> &axis, const reference_job &job, bool at_once,
              double *out) {
    const std::array columns = {column<Real>(job.samples[0], job),
                                column<Real>(job.samples[1], job)};
    auto histogram = bh::make_histogram_with(std::vector<int64_t>(), axis, axis);
    if (at_once)
        histogram.fill(columns);
    else
        for (size_t i = 0; i < columns[0].size(); i++)
            histogram(columns[0][i], columns[1][i]);
    read_out(histogram, job, out);
}

template <class Real>
void fill_reals(const reference_job &job, bool logarithmic, bool at_once, double *out) {
    const auto bins = static_cast<unsigned>(job.bins[0]);
    const auto lo = static_cast<Real>(job.edges[0][0]);
    const auto hi = static_cast<Real>(job.edges[0][bins]);
    const bh::axis::regular<Real> even(bins, lo, hi);
    if (logarithmic)
        fill_one<Real>(bh::axis::regular<Real, bh::axis::transform::log>(bins, lo, hi), job,
                       at_once, out);
    else if (job.weights)
        fill_weighted(even, job, at_once, out);
    else if (job.axis_count == 2)
        fill_two(even, job, at_once, out);
    else
        fill_one<Real>(even, job, at_once, out);
}

} // namespace

// Takes i32 or i64 on unit bins from 0, and f32 or f64. Two axes must be alike.
extern "C" void peer_boost_fill(const reference_job *job, int logarithmic, int at_once,
                                double *out) {
    const bh::axis::integer<> unit(0, static_cast<int>(job->bins[0]));
    if (job->types[0] == BTY_I32)
        fill_one<int32_t>(unit, *job, at_once, out);
    else if (job->types[0] == BTY_I64)
        fill_one<int64_t>(unit, *job, at_once, out);
    else if (job->types[0] == BTY_F32)
        fill_reals<float>(*job, logarithmic, at_once, out);
    else
        fill_reals<double>(*job, logarithmic, at_once, out);
}
