// core/slot.h for the GPU: a struct per class of samples.
#pragma once

#include "core/rule.h"

#include <math.h>

namespace bty {

struct I32 {
#define BTY_CLASS BTY_CLASS_I32
#include "core/slot.h"
#undef BTY_CLASS
};

struct I64 {
#define BTY_CLASS BTY_CLASS_I64
#include "core/slot.h"
#undef BTY_CLASS
};

struct F32 {
#define BTY_CLASS BTY_CLASS_F32
#include "core/slot.h"
#undef BTY_CLASS
};

struct F64 {
#define BTY_CLASS BTY_CLASS_F64
#include "core/slot.h"
#undef BTY_CLASS
};

template <class Class, bty_rule_kind Kind, int N>
__device__ void find_slots_by(const bty_rule &rule, const void *lookup,
                              const typename Class::sample_t (&samples)[N], uint32_t (&slots)[N]) {
    uint32_t any = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        slots[i] = Class::guess_slot(Kind, &rule, lookup, samples[i]);
        any |= slots[i];
    }
    if (Kind != BTY_RULE_UNIT && Class::is_doubtful(any)) {
#pragma unroll
        for (int i = 0; i < N; i++)
            if (Class::is_doubtful(slots[i]))
                slots[i] = Class::settle_slot(Kind, &rule, lookup, samples[i], slots[i]);
    }
}

// All threads take the same branch, so one kernel serves every kind of rule at little cost.
template <class Class, int N>
__device__ void find_slots(const bty_rule &rule, const void *lookup,
                           const typename Class::bits_t (&bits)[N], typename Class::bits_t flip,
                           uint32_t (&slots)[N]) {
    using Sample = typename Class::sample_t;
    constexpr bool INTEGER = Sample(0.5) == 0;
    Sample samples[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        samples[i] = Class::sample_from_bits(bits[i], flip);
    if (INTEGER && rule.kind == BTY_RULE_UNIT)
        find_slots_by<Class, BTY_RULE_UNIT>(rule, lookup, samples, slots);
    else if (rule.kind == BTY_RULE_EVEN)
        find_slots_by<Class, BTY_RULE_EVEN>(rule, lookup, samples, slots);
    else if (rule.kind == BTY_RULE_TABLE)
        find_slots_by<Class, BTY_RULE_TABLE>(rule, lookup, samples, slots);
    else
        find_slots_by<Class, BTY_RULE_PERIODIC>(rule, lookup, samples, slots);
}

} // namespace bty
