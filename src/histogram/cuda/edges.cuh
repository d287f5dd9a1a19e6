// Edges that lie in GPU memory, or are spread there, and exact comparisons with them.
#pragma once

#include "histogram/axes/spread.h"
#include "histogram/cuda/fill.cuh"

namespace bty {

// An element of any type, as the nearest double and what that lacks. Rounding keeps the order, so
// these compare as the elements do.
struct Number {
    double nearest;
    int64_t rest;

    __device__ bool reaches(Number edge) const {
        return nearest > edge.nearest || (nearest == edge.nearest && rest >= edge.rest);
    }
};

__device__ inline Number number_of(bty_type type, uint64_t bits) {
    const double nearest = bty_real_value(type, bits);
    if (bty_class_of(type) != BTY_CLASS_I64 || fabs(nearest) < 0x1p53)
        return {nearest, 0};
    // Half of the double fits 64 bits even if the integer was rounded up to 2^64.
    const uint64_t half = type == BTY_U64 ? uint64_t(nearest / 2) : uint64_t(int64_t(nearest / 2));
    return {nearest, int64_t(bits - 2 * half)};
}

__device__ inline Number given_edge(const bty_edge_source &source, int64_t index) {
    const int size = bty_size_of(source.type);
    return number_of(source.type,
                     bty_load_bits(static_cast<const char *>(source.edges) + index * size, size));
}

// The bin of x, or -1. Edges that were spread over the samples hold them all, even where they are
// rounded integers. Edges that fall give some bin or none.
template <class EdgeAt>
__device__ int find_bin(Number x, int bins, bool holds_all, EdgeAt edge_at) {
    const Number first = edge_at(0);
    if (holds_all ? first.nearest != first.nearest : !x.reaches(first) || !edge_at(bins).reaches(x))
        return -1;
    int bin = 0;
    for (int count = bins; count > 1; count -= count / 2)
        bin += x.reaches(edge_at(bin + count / 2)) ? count / 2 : 0;
    return bin;
}

class EdgeWriter {
  public:
    __device__ explicit EdgeWriter(const bty_edge_source &source) : source_(source) {
        if (source.ends)
            spread_ = bty_spread_between(source.ends, source.end_type, source.type, source.bins);
    }

    __device__ Number edge(int64_t index) const {
        return source_.ends ? Number{bty_spread_edge(&spread_, index), 0}
                            : given_edge(source_, index);
    }

    // Checks the bin that starts at an edge, and writes that edge's copy.
    __device__ void write(int64_t index) const {
        const Number own = edge(index);
        bty_fault fault = BTY_NO_FAULT;
        if (index < source_.bins && source_.ends)
            fault = bty_spread_fault(&spread_, own.nearest, edge(index + 1).nearest, source_.flags);
        else if (index < source_.bins && !edge(index + 1).reaches(own))
            fault = BTY_FAULT_FALLING_EDGES;
        if (fault)
            *source_.fault = fault;
        write_copy(index, own);
    }

    __device__ void write_copy(int64_t index, Number edge) const {
        const int size = bty_size_of(source_.type);
        const uint64_t half =
            edge.nearest < 0 ? uint64_t(int64_t(edge.nearest / 2)) : uint64_t(edge.nearest / 2);
        const uint64_t integer = fabs(edge.nearest) < 0x1p53 ? uint64_t(int64_t(edge.nearest))
                                                             : 2 * half + uint64_t(edge.rest);
        if (source_.copy)
            bty_store_bits(static_cast<char *>(source_.copy) + index * size, size,
                           bty_is_float(source_.type) ? bty_edge_bits(source_.type, edge.nearest)
                                                      : integer);
    }

  private:
    const bty_edge_source &source_;
    bty_spread spread_;
};

} // namespace bty
