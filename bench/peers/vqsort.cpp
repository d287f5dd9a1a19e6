// Highway's VQSort as a peer. It sorts in place, with the best instruction set that the CPU has.
#include "bintally.h"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

namespace {

template <class Key>
void sort(void *keys, size_t length) {
    static const hwy::Sorter sorter;
    sorter(static_cast<Key *>(keys), length, hwy::SortAscending());
}

} // namespace

// Highway numbers its targets from the newest down.
extern "C" void peer_vqsort_keep_to_avx2() {
    hwy::DisableTargets(HWY_AVX2 - 1);
}

// It has no sort for bytes.
extern "C" void peer_vqsort(bty_type type, void *keys, size_t length) {
    switch (type) {
    case BTY_U16: return sort<uint16_t>(keys, length);
    case BTY_I32: return sort<int32_t>(keys, length);
    case BTY_I64: return sort<int64_t>(keys, length);
    case BTY_F32: return sort<float>(keys, length);
    case BTY_F64: return sort<double>(keys, length);
    default: return;
    }
}
