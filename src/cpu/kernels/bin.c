/* Applies a rule to samples of one class. Compiled once per class and instruction set. */
#include "cpu/kernels/increment.h"

#include <math.h>

#include "core/slot.h"

BTY_INLINE sample_t sample_at(const bty_rule *rule, const bits_t *bits, int64_t index) {
    return sample_from_bits(bits[index], (bits_t)rule->flip);
}

BTY_OUTLINE void settle_even_block(const bty_rule *shared_rule, const bits_t *restrict bits,
                                   int count, uint32_t *restrict slots) {
    const bty_rule rule = *shared_rule;
    for (int i = 0; i < count; i++)
        slots[i] = even_slot_settled(&rule, rule.lookup, sample_at(&rule, bits, i), true);
}

BTY_INLINE void map_block(bty_rule_kind kind, const bty_rule *rule, const bits_t *restrict bits,
                          int count, uint32_t *restrict slots) {
    uint32_t any = 0;
    for (int i = 0; i < count; i++) {
        slots[i] = guess_slot(kind, rule, rule->lookup, sample_at(rule, bits, i));
        any |= slots[i];
    }
    if (kind == BTY_RULE_UNIT || __builtin_expect(!is_doubtful(any), 1))
        return;
    uint64_t doubtful = 0;
    for (int i = 0; i < count; i++)
        doubtful |= (uint64_t)(slots[i] >> 31) << (uint64_t)i;
    if (kind == BTY_RULE_EVEN && __builtin_popcountll(doubtful) > BTY_BLOCK / 8) {
        settle_even_block(rule, bits, count, slots);
        return;
    }
    for (; doubtful; doubtful &= doubtful - 1) {
        const int i = __builtin_ctzll(doubtful);
        slots[i] = settle_slot(kind, rule, rule->lookup, sample_at(rule, bits, i), slots[i]);
    }
}

BTY_INLINE void map_by(bty_rule_kind kind, const bty_rule *rule, const bits_t *bits, int count,
                       uint32_t *slots) {
    int done = 0;
    for (; done + BTY_BLOCK <= count; done += BTY_BLOCK) {
        prefetch_ahead(bits + done, BTY_BLOCK * sizeof *bits);
        map_block(kind, rule, bits + done, BTY_BLOCK, slots + done);
    }
    if (done < count)
        map_block(kind, rule, bits + done, count - done, slots + done);
}

static void map(const bty_rule *shared_rule, const void *samples, int count, uint32_t *slots) {
    const bty_rule rule = *shared_rule; /* a copy cannot alias the slots */
    if (rule.kind == BTY_RULE_UNIT && !BTY_FLOAT_CLASS)
        map_by(BTY_RULE_UNIT, &rule, samples, count, slots);
    else if (rule.kind == BTY_RULE_EVEN)
        map_by(BTY_RULE_EVEN, &rule, samples, count, slots);
    else if (rule.kind == BTY_RULE_TABLE)
        map_by(BTY_RULE_TABLE, &rule, samples, count, slots);
    else
        map_by(BTY_RULE_PERIODIC, &rule, samples, count, slots);
}

/* Each block is counted while the next is mapped, so that its slots have left the store buffer. */
BTY_INLINE void count_blocks(bty_rule_kind kind, const bty_rule *rule, const bits_t *bits,
                             int64_t blocks, bty_counters counters) {
    _Alignas(64) uint32_t buffers[2][BTY_BLOCK];
    uint32_t *mapped = buffers[0];
    uint32_t *spare = buffers[1];
    increment_style style = INCREMENT_SPREAD;
    map_block(kind, rule, bits, BTY_BLOCK, mapped);
    for (int64_t block = 0; block < blocks; block++) {
        bits += BTY_BLOCK;
        prefetch_ahead(bits, BTY_BLOCK * sizeof *bits);
        if (block + 1 < blocks)
            map_block(kind, rule, bits, BTY_BLOCK, spare);
        if (block % (BTY_STRETCH / BTY_BLOCK) == 0)
            style = choose_style(mapped, 4, counters);
        if (style == INCREMENT_SPREAD && all_equal(mapped, 4, BTY_BLOCK))
            counters.wide[mapped[0]] += BTY_BLOCK;
        else
            increment_block(mapped, 4, counters, style);
        uint32_t *const counted = mapped;
        mapped = spare;
        spare = counted;
    }
}

static void count(const bty_rule *shared_rule, const void *samples, int64_t length,
                  bty_counters counters) {
    const bty_rule rule = *shared_rule;
    const int64_t blocks = length / BTY_BLOCK;
    if (blocks > 0 && rule.kind == BTY_RULE_UNIT && !BTY_FLOAT_CLASS)
        count_blocks(BTY_RULE_UNIT, &rule, samples, blocks, counters);
    else if (blocks > 0 && rule.kind == BTY_RULE_EVEN)
        count_blocks(BTY_RULE_EVEN, &rule, samples, blocks, counters);
    else if (blocks > 0 && rule.kind == BTY_RULE_TABLE)
        count_blocks(BTY_RULE_TABLE, &rule, samples, blocks, counters);
    else if (blocks > 0)
        count_blocks(BTY_RULE_PERIODIC, &rule, samples, blocks, counters);

    uint32_t slots[BTY_BLOCK];
    const int left = (int)(length % BTY_BLOCK);
    if (left > 0)
        map(shared_rule, (const bits_t *)samples + blocks * BTY_BLOCK, left, slots);
    for (int i = 0; i < left; i++)
        counters.wide[slots[i]]++;
}

const bty_class_kernels BTY_JOIN(BTY_JOIN(bty, BTY_CLASS_NAME), BTY_ISA_NAME) = {map, count};
