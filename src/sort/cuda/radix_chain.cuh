// Tells each tile of a radix pass how many keys of each digit the tiles before it have. A tile
// publishes its own count early, and its running count once it has added up those of earlier tiles,
// back to one that is running (the decoupled look-back of Adinets and Merrill's Onesweep).
#pragma once

#include "sort/cuda/radix_totals.cuh"

namespace bty {

// A thread's view of the chain of its digit.
class DigitChain {
  public:
    // `links` is [tile][digit], and zeros before the first pass. A link's top byte marks its kind,
    // and rises with every pass, so what earlier passes left reads as unpublished.
    __device__ DigitChain(uint64_t *links, uint32_t pass)
        : links_(links + threadIdx.x), own_(MARK * (2 * pass + 1)), running_(own_ + MARK) {}

    __device__ void publish_own(uint32_t count) const {
        publish((blockIdx.x > 0 ? own_ : running_) + count);
    }

    // Returns the count before this tile.
    __device__ uint64_t join(uint32_t count) const {
        if (blockIdx.x == 0)
            return 0;
        uint64_t before = 0;
        bool done = false;
        for (int tile = int(blockIdx.x) - 1; !done;) {
            uint64_t links[RADIX_LOOK_BACK];
#pragma unroll
            for (int i = 0; i < RADIX_LOOK_BACK; i++)
                links[i] = read(max(tile - i, 0));
            bool unbroken = true;
#pragma unroll
            for (const uint64_t link : links) {
                unbroken &= !done && link >= own_;
                before += unbroken ? link % MARK : 0;
                tile -= unbroken;
                done |= unbroken && link >= running_;
            }
        }
        publish(running_ + before + count);
        return before;
    }

  private:
    static constexpr uint64_t MARK = uint64_t(1) << 56;

    __device__ void publish(uint64_t link) const {
        asm volatile(
            "st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(links_ + int64_t(blockIdx.x) * DIGITS),
            "l"(link));
    }
    __device__ uint64_t read(int64_t tile) const {
        uint64_t link;
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                     : "=l"(link)
                     : "l"(links_ + tile * DIGITS));
        return link;
    }

    uint64_t *links_;
    uint64_t own_, running_;
};

} // namespace bty
