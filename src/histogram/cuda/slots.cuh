// histogram/axes/slot.h for the GPU: a struct per class of samples.
#pragma once

#include "histogram/axes/binner.h"

#include <math.h>
#include <type_traits>

namespace bty {

struct I32 {
#define BTY_CLASS BTY_CLASS_I32
#include "histogram/axes/slot.h"
#undef BTY_CLASS
};

struct I64 {
#define BTY_CLASS BTY_CLASS_I64
#include "histogram/axes/slot.h"
#undef BTY_CLASS
};

struct F32 {
#define BTY_CLASS BTY_CLASS_F32
#include "histogram/axes/slot.h"
#undef BTY_CLASS
};

struct F64 {
#define BTY_CLASS BTY_CLASS_F64
#include "histogram/axes/slot.h"
#undef BTY_CLASS
};

template <bty_binner_kind Kind>
struct KindOfBinner {
    static constexpr bty_binner_kind value = Kind;
};

// Calls run(KindOfBinner). All threads take the same branch, so one kernel serves every kind.
template <class Class, class Run>
__device__ void with_kind(const bty_binner &binner, Run run) {
    if constexpr (typename Class::sample_t(0.5) == 0)
        if (binner.kind == BTY_BINNER_UNIT)
            return run(KindOfBinner<BTY_BINNER_UNIT>());
    if (binner.kind == BTY_BINNER_EVEN)
        run(KindOfBinner<BTY_BINNER_EVEN>());
    else if (binner.kind == BTY_BINNER_TABLE)
        run(KindOfBinner<BTY_BINNER_TABLE>());
    else
        run(KindOfBinner<BTY_BINNER_PERIODIC>());
}

// Few samples are near an edge or outside the axis, so each of those cases is one branch for all N
// samples.
template <class Class, int N>
__device__ void find_even_slots(const bty_binner &binner, const void *lookup,
                                const typename Class::sample_t (&samples)[N],
                                uint32_t (&slots)[N]) {
    bool doubtful = false, inside = true;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const uint32_t fixed = Class::even_fixed(&binner, samples[i]);
        slots[i] = fixed >> binner.as.even.fraction_bits;
        doubtful |= Class::even_in_doubt(&binner, fixed);
        inside &= samples[i] >= Class::sample_of(binner.first);
        inside &= samples[i] < Class::sample_of(binner.last);
    }
    if (doubtful) {
#pragma unroll
        for (int i = 0; i < N; i++)
            slots[i] = Class::even_checked(&binner, lookup, samples[i], slots[i]);
    }
    if (!inside) {
#pragma unroll
        for (int i = 0; i < N; i++)
            slots[i] = Class::unless_outside(&binner, samples[i], slots[i]);
    }
}

template <class Class, bty_binner_kind Kind, int N>
__device__ void find_slots(KindOfBinner<Kind>, const bty_binner &binner, const void *lookup,
                           const typename Class::bits_t (&bits)[N], typename Class::bits_t flip,
                           uint32_t (&slots)[N]) {
    typename Class::sample_t samples[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        samples[i] = Class::sample_from_bits(bits[i], flip);
    if (Kind == BTY_BINNER_EVEN)
        return find_even_slots<Class>(binner, lookup, samples, slots);
    uint32_t any = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        slots[i] = Class::guess_slot(Kind, &binner, lookup, samples[i]);
        any |= slots[i];
    }
    if (Kind != BTY_BINNER_UNIT && Class::is_doubtful(any)) {
#pragma unroll
        for (int i = 0; i < N; i++)
            if (Class::is_doubtful(slots[i]))
                slots[i] = Class::settle_slot(Kind, &binner, lookup, samples[i], slots[i]);
    }
}

// For any binner, and the widened bits of any type.
template <class Bits, int N>
__device__ void find_slots(bty_type type, const bty_binner &binner, const void *lookup,
                           const Bits (&bits)[N], uint32_t (&slots)[N]) {
    using Integers = std::conditional_t<sizeof(Bits) == 8, I64, I32>;
    using Floats = std::conditional_t<sizeof(Bits) == 8, F64, F32>;
    if (bty_is_float(type))
        with_kind<Floats>(
            binner, [&](auto kind) { find_slots<Floats>(kind, binner, lookup, bits, 0, slots); });
    else
        with_kind<Integers>(binner, [&](auto kind) {
            find_slots<Integers>(kind, binner, lookup, bits, Bits(binner.flip), slots);
        });
}

} // namespace bty
