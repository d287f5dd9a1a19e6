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

template <bty_rule_kind Kind>
struct KindOfRule {
    static constexpr bty_rule_kind value = Kind;
};

// Calls run(KindOfRule). All threads take the same branch, so one kernel serves every kind.
template <class Class, class Run>
__device__ void with_kind(const bty_rule &rule, Run run) {
    if constexpr (typename Class::sample_t(0.5) == 0)
        if (rule.kind == BTY_RULE_UNIT)
            return run(KindOfRule<BTY_RULE_UNIT>());
    if (rule.kind == BTY_RULE_EVEN)
        run(KindOfRule<BTY_RULE_EVEN>());
    else if (rule.kind == BTY_RULE_TABLE)
        run(KindOfRule<BTY_RULE_TABLE>());
    else
        run(KindOfRule<BTY_RULE_PERIODIC>());
}

template <class Class, bty_rule_kind Kind, int N>
__device__ void find_slots(KindOfRule<Kind>, const bty_rule &rule, const void *lookup,
                           const typename Class::bits_t (&bits)[N], typename Class::bits_t flip,
                           uint32_t (&slots)[N]) {
    uint32_t any = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const auto sample = Class::sample_from_bits(bits[i], flip);
        slots[i] = Kind == BTY_RULE_EVEN ? Class::even_slot_settled(&rule, lookup, sample, false)
                                         : Class::guess_slot(Kind, &rule, lookup, sample);
        any |= slots[i];
    }
    if (Kind != BTY_RULE_UNIT && Kind != BTY_RULE_EVEN && Class::is_doubtful(any)) {
#pragma unroll
        for (int i = 0; i < N; i++)
            if (Class::is_doubtful(slots[i]))
                slots[i] = Class::settle_slot(Kind, &rule, lookup,
                                              Class::sample_from_bits(bits[i], flip), slots[i]);
    }
}

} // namespace bty
