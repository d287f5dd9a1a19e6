/* Applies a binner to samples of one class. Compiled once per class and instruction set. */
#include "histogram/cpu/kernels/increment.h"

#include <math.h>

#include "histogram/axes/slot.h"
#include "histogram/cpu/kernels/top_bits.h"

BTY_INLINE sample_t sample_at(const bty_binner *binner, const bits_t *bits, int64_t index) {
    return sample_from_bits(bits[index], (bits_t)binner->flip);
}

/* settle_slot() for many samples. Their thresholds are fetched one by one, as gathers take several
 * times as long on AMD's cores, and on Intel's with the microcode against Downfall. */
BTY_OUTLINE void settle_even_block(const bty_binner *binner, const bits_t *restrict bits, int count,
                                   uint32_t *restrict slots) {
    const sample_t *thresholds = binner->lookup;
    const uint32_t base = binner->base;
    _Alignas(64) uint32_t indices[BTY_BLOCK];
    _Alignas(64) sample_t nearest[BTY_BLOCK];
    for (int i = 0; i < count; i++)
        indices[i] = is_doubtful(slots[i]) ? ~slots[i] - base : 0;
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        size_t index;
        load_group(indices, 4, 1, i, 1, &index);
        nearest[i] = thresholds[index];
    }
    for (int i = 0; i < count; i++) {
        const uint32_t settled = ~slots[i] + (sample_at(binner, bits, i) >= nearest[i]);
        slots[i] = is_doubtful(slots[i]) ? settled : slots[i];
    }
}

BTY_INLINE void map_block(bty_binner_kind kind, const bty_binner *binner,
                          const bits_t *restrict bits, int count, uint32_t *restrict slots) {
    uint32_t any = 0;
    for (int i = 0; i < count; i++) {
        slots[i] = guess_slot(kind, binner, binner->lookup, sample_at(binner, bits, i));
        any |= slots[i];
    }
    if (kind == BTY_BINNER_UNIT || __builtin_expect(!is_doubtful(any), 1))
        return;
    uint64_t doubtful = top_bits(slots, count);
    if (kind == BTY_BINNER_EVEN && __builtin_popcountll(doubtful) > BTY_BLOCK / 8) {
        settle_even_block(binner, bits, count, slots);
        return;
    }
    for (; doubtful; doubtful &= doubtful - 1) {
        const int i = __builtin_ctzll(doubtful);
        slots[i] = settle_slot(kind, binner, binner->lookup, sample_at(binner, bits, i), slots[i]);
    }
}

BTY_INLINE void map_by(bty_binner_kind kind, const bty_binner *binner, const bits_t *bits,
                       int count, uint32_t *slots) {
    int done = 0;
    for (; done + BTY_BLOCK <= count; done += BTY_BLOCK) {
        prefetch_ahead(bits + done, BTY_BLOCK * sizeof *bits);
        map_block(kind, binner, bits + done, BTY_BLOCK, slots + done);
    }
    if (done < count)
        map_block(kind, binner, bits + done, count - done, slots + done);
}

static void map(const bty_binner *shared_binner, const void *samples, int count, uint32_t *slots) {
    const bty_binner binner = *shared_binner; /* a copy cannot alias the slots */
    if (binner.kind == BTY_BINNER_UNIT && !BTY_FLOAT_CLASS)
        map_by(BTY_BINNER_UNIT, &binner, samples, count, slots);
    else if (binner.kind == BTY_BINNER_EVEN)
        map_by(BTY_BINNER_EVEN, &binner, samples, count, slots);
    else if (binner.kind == BTY_BINNER_TABLE)
        map_by(BTY_BINNER_TABLE, &binner, samples, count, slots);
    else
        map_by(BTY_BINNER_PERIODIC, &binner, samples, count, slots);
}

/* How many of the blocks, from the first on, lie wholly in `slot`. Sorted and constant data then
 * need two comparisons a sample, and no binner. */
BTY_INLINE int64_t blocks_within(const bty_binner *binner, const bits_t *bits, int64_t blocks,
                                 uint32_t slot) {
    const uint32_t reached = slot - binner->base;
    if (!binner->lookup || reached == 0 || reached >= binner->count)
        return 0;
    const sample_t least = ((const sample_t *)binner->lookup)[reached - 1];
    const sample_t end = ((const sample_t *)binner->lookup)[reached];
    for (int64_t block = 0; block < blocks; block++, bits += BTY_BLOCK) {
        prefetch_ahead(bits, BTY_BLOCK * sizeof *bits);
        bits_t inside = 0;
        for (int i = 0; i < BTY_BLOCK; i++) {
            inside += sample_at(binner, bits, i) >= least;
            inside += sample_at(binner, bits, i) < end;
        }
        if (inside < 2 * BTY_BLOCK)
            return block;
    }
    return blocks;
}

BTY_INLINE void place_block(bty_binner_kind kind, const bty_binner *binner, const bits_t *bits,
                            bool scrambled, uint32_t *places) {
    map_block(kind, binner, bits, BTY_BLOCK, places);
    for (int i = 0; scrambled && i < BTY_BLOCK; i++)
        places[i] = bty_place_of(places[i], true);
}

/* Returns false, having added nothing, if the block has too many runs of equal places. Reads one
 * place past the block. */
BTY_INLINE bool add_runs(const uint32_t *places, uint32_t *wide) {
    _Alignas(64) uint32_t differs[BTY_BLOCK];
    for (int i = 0; i < BTY_BLOCK; i++)
        differs[i] = places[i] != places[i + 1] ? UINT32_MAX : 0;
    uint64_t ends = top_bits(differs, BTY_BLOCK) | 1ULL << (BTY_BLOCK - 1);
    if (__builtin_popcountll(ends) > BTY_MAX_RUNS)
        return false;
    for (int previous = -1; ends; ends &= ends - 1) {
        const int last = __builtin_ctzll(ends);
        wide[places[last]] += (uint32_t)(last - previous);
        previous = last;
    }
    return true;
}

/* Each block is counted while the next is mapped, so that its slots have left the store buffer. */
BTY_INLINE void count_blocks(bty_binner_kind kind, const bty_binner *binner, const bits_t *bits,
                             int64_t blocks, bty_counters counters) {
    _Alignas(64) uint32_t buffers[2][BTY_BLOCK + 16];
    buffers[0][BTY_BLOCK] = buffers[1][BTY_BLOCK] = 0;
    uint32_t *mapped = buffers[0];
    uint32_t *spare = buffers[1];
    increment_style style = INCREMENT_SPREAD;
    bool in_runs = false;
    place_block(kind, binner, bits, counters.scrambled, mapped);
    for (int64_t block = 0; block < blocks; block++) {
        bits += BTY_BLOCK;
        prefetch_ahead(bits, BTY_BLOCK * sizeof *bits);
        if (block + 1 < blocks)
            place_block(kind, binner, bits, counters.scrambled, spare);
        if (block % (BTY_STRETCH / BTY_BLOCK) == 0) {
            style = choose_style(mapped, 4, counters);
            in_runs = style == INCREMENT_SPREAD;
        }
        if (style == INCREMENT_SPREAD && all_equal(mapped, 4, BTY_BLOCK)) {
            /* The blocks after the one that is mapped already. */
            const int64_t more =
                blocks_within(binner, bits + BTY_BLOCK, bty_max(blocks - block - 2, 0),
                              bty_place_of(mapped[0], counters.scrambled));
            counters.wide[mapped[0]] += (uint32_t)(1 + more) * BTY_BLOCK;
            block += more;
            bits += more * BTY_BLOCK;
        } else if (!in_runs || !add_runs(mapped, counters.wide)) {
            in_runs = false;
            increment_block(mapped, 4, counters, style);
        }
        uint32_t *const counted = mapped;
        mapped = spare;
        spare = counted;
    }
}

#ifdef __AVX512F__
/* With up to 256 bins there are up to three slots past 255, which as bytes look like the first
 * three. They are counted apart while the slots are narrowed, and subtracted afterwards. */
enum { BYTE_VALUES = 256, MAX_ALIASES = 3 };

BTY_INLINE void count_as_bytes(bty_binner_kind kind, const bty_binner *binner, const bits_t *bits,
                               uint32_t *wide) {
    uint32_t counts[BYTE_VALUES + MAX_ALIASES] = {0};
    _Alignas(64) uint8_t bytes[BTY_SLOT_BYTES];
    for (int done = 0; done < BTY_SLOT_BYTES; done += BTY_BLOCK) {
        _Alignas(64) uint32_t slots[BTY_BLOCK];
        map_block(kind, binner, bits + done, BTY_BLOCK, slots);
        for (int i = 0; i < BTY_BLOCK; i++)
            bytes[done + i] = (uint8_t)slots[i];
        if (binner->bins + 2 < BYTE_VALUES)
            continue;
        uint32_t aliases = 0; /* a byte for each */
        for (int i = 0; i < BTY_BLOCK; i++)
            aliases += slots[i] >> 8 << (8 * slots[i] & 31);
        for (int i = 0; i < MAX_ALIASES; i++) {
            counts[i] -= aliases >> 8 * i & 0xff;
            counts[BYTE_VALUES + i] += aliases >> 8 * i & 0xff;
        }
    }
    bty_count_bytes_by_bits(bytes, BTY_SLOT_BYTES, counts, (uintptr_t)(bits + BTY_SLOT_BYTES),
                            sizeof *bits);
    for (size_t slot = 0; slot < binner->bins + 3; slot++)
        wide[slot] += counts[slot];
}

BTY_INLINE bool looks_constant(bty_binner_kind kind, const bty_binner *binner, const bits_t *bits) {
    uint32_t slots[BTY_BLOCK];
    map_block(kind, binner, bits, BTY_BLOCK, slots);
    return all_equal(slots, 4, BTY_BLOCK);
}
#endif

BTY_INLINE void count_by(bty_binner_kind kind, const bty_binner *binner, const bits_t *bits,
                         int64_t length, bty_counters counters) {
    for (int64_t done = 0, taken = 0; done + BTY_BLOCK <= length; done += taken) {
        taken = length - done;
#ifdef __AVX512F__
        if (binner->bins <= BYTE_VALUES && taken >= BTY_SLOT_BYTES && bty_has_byte_instructions()) {
            taken = BTY_SLOT_BYTES;
            if (!looks_constant(kind, binner, bits + done)) {
                count_as_bytes(kind, binner, bits + done, counters.wide);
                continue;
            }
        }
#endif
        count_blocks(kind, binner, bits + done, taken / BTY_BLOCK, counters);
    }
}

static void count(const bty_binner *shared_binner, const void *samples, int64_t length,
                  bty_counters counters) {
    const bty_binner binner = *shared_binner;
    if (binner.kind == BTY_BINNER_UNIT && !BTY_FLOAT_CLASS)
        count_by(BTY_BINNER_UNIT, &binner, samples, length, counters);
    else if (binner.kind == BTY_BINNER_EVEN)
        count_by(BTY_BINNER_EVEN, &binner, samples, length, counters);
    else if (binner.kind == BTY_BINNER_TABLE)
        count_by(BTY_BINNER_TABLE, &binner, samples, length, counters);
    else
        count_by(BTY_BINNER_PERIODIC, &binner, samples, length, counters);

    uint32_t slots[BTY_BLOCK];
    const int left = (int)(length % BTY_BLOCK);
    if (left > 0)
        map(shared_binner, (const bits_t *)samples + length - left, left, slots);
    for (int i = 0; i < left; i++)
        counters.wide[bty_place_of(slots[i], counters.scrambled)]++;
}

const bty_class_kernels BTY_JOIN(BTY_JOIN(bty, BTY_CLASS_NAME), BTY_ISA_NAME) = {map, count};
