// Four levels of a Fourier transform on the 16 points that a thread holds.
//
// Going forward, a part of the transform is split in halves, with one root of unity for the whole
// part; the spectrum comes out in bit-reversed order. Going back, halves are joined with a root for
// each place in them, which takes that order. So nothing is ever reordered, and both directions
// are the same butterfly of six fused operations.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

namespace bty {

constexpr int POINTS = 16, LEVELS = 4;

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;
};

template <class Real>
__device__ __forceinline__ Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
    return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

template <class Real>
__device__ __forceinline__ Complex<Real> conjugate(Complex<Real> a) {
    return {a.re, -a.im};
}

// exp(i pi half_turns)
__device__ __forceinline__ Complex<float> unit(float half_turns) {
    Complex<float> root;
    sincospif(half_turns, &root.im, &root.re);
    return root;
}

__device__ __forceinline__ Complex<double> unit(double half_turns) {
    Complex<double> root;
    sincospi(half_turns, &root.im, &root.re);
    return root;
}

// exp(2 pi i sixteenths / 16), for up to three of them.
template <class Real>
__device__ __forceinline__ Complex<Real> fixed_root(int sixteenths) {
    constexpr double COSINES[] = {1, 0.92387953251128675613, 0.70710678118654752440,
                                  0.38268343236508977173, 0};
    return {Real(COSINES[sixteenths]), Real(COSINES[4 - sixteenths])};
}

__device__ constexpr int reversed(int index) {
    return (index & 1) << 3 | (index & 2) << 1 | (index & 4) >> 1 | (index & 8) >> 3;
}

// Does levels `from` to `to` - 1. Point j is first multiplied by exp(2 pi i j fraction / 16), or
// going forward by its conjugate. `Plain` promises that the fraction is 0.
template <bool Forward, bool Plain, class Real>
__device__ __forceinline__ void butterflies(Complex<Real> (&points)[POINTS], Real fraction,
                                            int from = 0, int to = LEVELS) {
    Complex<Real> bases[LEVELS];
    if (!Plain) {
        bases[3] = unit(fraction * Real(0.125));
        bases[2] = bases[3] * bases[3];
        bases[1] = unit(fraction * Real(0.5));
        bases[0] = bases[1] * bases[1];
    }
#pragma unroll
    for (int level = 0; level < LEVELS; level++) {
        if (level < from || level >= to)
            continue;
#pragma unroll
        for (int j = 0; j < POINTS; j++) {
            if (j & 1 << level)
                continue;
            Complex<Real> &a = points[Forward ? reversed(j) : j];
            Complex<Real> &b = points[Forward ? reversed(j | 1 << level) : j | 1 << level];
            const int sixteenths = j % (1 << level) * (8 >> level);
            const bool quarter = sixteenths >= 4;
            const Complex<Real> turned = !quarter  ? b
                                         : Forward ? Complex<Real>{b.im, -b.re}
                                                   : Complex<Real>{-b.im, b.re};
            if (Plain && sixteenths % 4 == 0) {
                b = {a.re - turned.re, a.im - turned.im};
                a = {a.re + turned.re, a.im + turned.im};
                continue;
            }
            const Complex<Real> fixed = fixed_root<Real>(sixteenths % 4);
            Complex<Real> root = Plain            ? fixed
                                 : sixteenths % 4 ? bases[level] * fixed
                                                  : bases[level];
            root = Forward ? conjugate(root) : root;
            const Complex<Real> sum = {fma(-turned.im, root.im, fma(turned.re, root.re, a.re)),
                                       fma(turned.im, root.re, fma(turned.re, root.im, a.im))};
            b = {fma(Real(2), a.re, -sum.re), fma(Real(2), a.im, -sum.im)};
            a = sum;
        }
    }
}

// Splits a part in 2^levels. The parts of each level are numbered in the order of their points.
template <bool Whole = false, class Real>
__device__ __forceinline__ void split(Complex<Real> (&points)[POINTS], uint32_t part,
                                      int levels = LEVELS) {
    butterflies<true, Whole>(points, Real(__brev(part)) * Real(0x1p-32), 0, levels);
}

// Joins 2^levels parts. The points are 2^stride_bits apart, and the first is at `place` in its
// part.
template <bool Adjacent = false, class Real>
__device__ __forceinline__ void join(Complex<Real> (&points)[POINTS], uint32_t place,
                                     int stride_bits, int levels = LEVELS) {
    butterflies<false, Adjacent>(points, Real(place << 1 << (31 - stride_bits)) * Real(0x1p-32),
                                 LEVELS - levels, LEVELS);
}

} // namespace bty
