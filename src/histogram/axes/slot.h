/* Value to slot: the one definition, for the CPU and the GPU. See histogram/axes/binner.h.
 *
 * A template without a guard: define BTY_CLASS, then include it in a C file or in a C++ struct.
 * <math.h> and histogram/axes/binner.h must already be included.
 *
 * guess_slot() has no branches, so loops over it vectorise. It gives the slot, or else a doubtful
 * value (top bit set) that settle_slot() turns into the slot. Planning checks the guess at every
 * threshold with this same arithmetic, which must therefore never be contracted or reordered. */

#if BTY_CLASS == BTY_CLASS_I32
typedef int32_t sample_t;
#define SAMPLE i32
#elif BTY_CLASS == BTY_CLASS_I64
typedef int64_t sample_t;
#define SAMPLE i64
#elif BTY_CLASS == BTY_CLASS_F32
typedef float sample_t;
#define SAMPLE f32
#else
typedef double sample_t;
#define SAMPLE f64
#endif

#if BTY_CLASS == BTY_CLASS_I32 || BTY_CLASS == BTY_CLASS_F32
typedef uint32_t bits_t;
typedef int32_t whole_t;
typedef uint64_t product_t;
typedef float real_t;
#define REAL f32
#else
typedef uint64_t bits_t;
typedef int64_t whole_t;
typedef bty_u128 product_t;
typedef double real_t;
#define REAL f64
#endif

#if BTY_CLASS == BTY_CLASS_F32
typedef int32_t order_t;
typedef uint32_t entry_t;
#else
typedef int64_t order_t;
typedef uint64_t entry_t;
#endif

#undef BTY_FLOAT_CLASS
#define BTY_FLOAT_CLASS (BTY_CLASS >= BTY_CLASS_F32)

enum { SAMPLE_BITS = 8 * sizeof(sample_t) };

BTY_INLINE sample_t sample_of(bty_value value) {
    return value.SAMPLE;
}

BTY_INLINE bty_value value_of_sample(sample_t sample) {
    bty_value value = {0};
    value.SAMPLE = sample;
    return value;
}

BTY_INLINE bty_value value_of_real(real_t real) {
    bty_value value = {0};
    value.REAL = real;
    return value;
}

BTY_INLINE bits_t top_bit(void) {
    return (bits_t)1 << (SAMPLE_BITS - 1);
}

/* The sample that an element's (widened) bits stand for. */
BTY_INLINE sample_t sample_from_bits(bits_t bits, bits_t flip) {
    sample_t sample;
    bits ^= BTY_FLOAT_CLASS ? 0 : flip;
    memcpy(&sample, &bits, sizeof sample);
    return sample;
}

BTY_INLINE uint32_t unless_missing(const bty_binner *binner, sample_t x, uint32_t slot) {
#if BTY_FLOAT_CLASS
    return x != x ? binner->bins + 2 : slot;
#else
    (void)binner, (void)x;
    return slot;
#endif
}

BTY_INLINE sample_t clamp_sample(const bty_binner *binner, sample_t x) {
    x = x < binner->first.SAMPLE ? binner->first.SAMPLE : x;
    return x > binner->last.SAMPLE ? binner->last.SAMPLE : x;
}

BTY_INLINE uint32_t unit_slot(const bty_binner *binner, sample_t x) {
    return (uint32_t)clamp_sample(binner, x) + (binner->base - (uint32_t)binner->first.SAMPLE);
}

/* Never decreases from the first threshold to the last. */
BTY_INLINE real_t even_position(const bty_binner *binner, sample_t x) {
#if BTY_FLOAT_CLASS
    const real_t offset = x - binner->first.SAMPLE;
#else
    const bits_t distance = (bits_t)x - (bits_t)binner->first.SAMPLE;
    const real_t offset = (real_t)(int32_t)(distance >> binner->as.even.offset_bits);
#endif
    return offset * binner->as.even.scale.REAL;
}

/* NaN gives `least`. Each processor has one instruction for its own way of saying that. */
BTY_INLINE real_t clamp_real(real_t x, real_t least, real_t most) {
#ifdef __CUDA_ARCH__
    return fmin(fmax(x, least), most);
#else
    x = x > least ? x : least;
    return x < most ? x : most;
#endif
}

/* The slot in fixed point, for a sample between the first and last thresholds. Any other sample
 * gets a sure place in one of the outer bins. */
BTY_INLINE uint32_t even_fixed(const bty_binner *binner, sample_t x) {
    const real_t position =
        clamp_real(even_position(binner, x), binner->as.even.least.REAL, binner->as.even.most.REAL);
    return (uint32_t)(int32_t)position + binner->as.even.bias;
}

BTY_INLINE bool even_in_doubt(const bty_binner *binner, uint32_t fixed) {
    return (int32_t)(fixed & ((1U << binner->as.even.fraction_bits) - 1)) <
           (int32_t)binner->as.even.doubt;
}

BTY_INLINE uint32_t unless_outside(const bty_binner *binner, sample_t x, uint32_t slot) {
    slot = x < binner->first.SAMPLE ? binner->base : slot;
    slot = x >= binner->last.SAMPLE ? binner->base + binner->count : slot;
    return unless_missing(binner, x, slot);
}

BTY_INLINE uint32_t even_slot(const bty_binner *binner, sample_t x) {
    const uint32_t fixed = even_fixed(binner, x);
    const uint32_t slot = fixed >> binner->as.even.fraction_bits;
    return unless_outside(binner, x, even_in_doubt(binner, fixed) ? 0 - slot : slot);
}

/* Checks the slot of even_fixed() against its threshold. Needed when in doubt, and always right. */
BTY_INLINE uint32_t even_checked(const bty_binner *binner, const void *lookup, sample_t x,
                                 uint32_t slot) {
    return slot - (x < ((const sample_t *)lookup)[(int32_t)(slot - binner->base - 1)]);
}

/* An integer that never decreases with x, and grows about as its logarithm does. */
BTY_INLINE order_t table_order(const bty_binner *binner, sample_t x) {
#if BTY_FLOAT_CLASS
    const sample_t no_negative_zero = x + (sample_t)0;
    order_t bits;
    memcpy(&bits, &no_negative_zero, sizeof bits);
    const order_t above_floor = (bits & (order_t)~top_bit()) - (order_t)binner->as.table.floor;
    return (above_floor < 0 ? 0 : above_floor) ^ (bits >> (SAMPLE_BITS - 1));
#else
    const bits_t distance = (bits_t)clamp_sample(binner, x) - (bits_t)binner->first.SAMPLE;
    return (order_t)bty_f64_bits((double)distance + 1);
#endif
}

BTY_INLINE uint32_t table_slot(const bty_binner *binner, const void *lookup, sample_t x) {
    const entry_t *table = (const entry_t *)((const char *)lookup + binner->table_offset);
    order_t order = table_order(binner, x);
    order = order < (order_t)binner->as.table.least ? (order_t)binner->as.table.least : order;
    order = order > (order_t)binner->as.table.most ? (order_t)binner->as.table.most : order;
    const entry_t key = (entry_t)order - (entry_t)binner->as.table.least;
    const entry_t sum = table[(order_t)(key >> binner->as.table.shift)] + key;
    return unless_missing(binner, x, (uint32_t)((order_t)sum >> binner->as.table.shift));
}

/* value mod modulus, for value < 2 * modulus. */
BTY_INLINE bits_t reduce_once(bits_t value, bits_t modulus) {
    return value - modulus < value ? value - modulus : value;
}

BTY_INLINE uint32_t periodic_slot(const bty_binner *binner, sample_t x) {
    bool fits = binner->as.periodic.period <= top_bit();
#if BTY_FLOAT_CLASS
    fits &= x > -(sample_t)top_bit();
    fits &= x < (sample_t)top_bit();
    const sample_t fitting = fits ? x : 0;
    const whole_t truncated = (whole_t)fitting;
    const whole_t whole = truncated - ((sample_t)truncated > fitting);
#else
    const whole_t whole = x;
#endif
    /* Multiplying by a reciprocal gives the quotient or one less. */
    const bits_t period = (bits_t)binner->as.periodic.period;
    const bits_t width = (bits_t)binner->as.periodic.width;
    bits_t phase = (bits_t)whole ^ top_bit();
    phase -= period * (bits_t)((product_t)phase * (bits_t)binner->as.periodic.period_reciprocal >>
                               SAMPLE_BITS);
    phase = reduce_once(reduce_once(phase, period) + (bits_t)binner->as.periodic.min_phase, period);
    const bits_t bin =
        (bits_t)((product_t)phase * (bits_t)binner->as.periodic.width_reciprocal >> SAMPLE_BITS);
    return fits ? (uint32_t)bin + (phase - bin * width >= width) + 1 : UINT32_MAX;
}

/* `kind` is the binner's, passed apart so that a caller can make it a constant. `lookup` is the
 * binner's, or a copy in faster memory. */
BTY_INLINE uint32_t guess_slot(bty_binner_kind kind, const bty_binner *binner, const void *lookup,
                               sample_t x) {
    if (kind == BTY_BINNER_UNIT && !BTY_FLOAT_CLASS)
        return unit_slot(binner, x);
    if (kind == BTY_BINNER_EVEN)
        return even_slot(binner, x);
    return kind == BTY_BINNER_TABLE ? table_slot(binner, lookup, x) : periodic_slot(binner, x);
}

/* Never empty, and in units of 16 bytes for the GPU's copy. */
BTY_INLINE size_t threshold_bytes(uint32_t count) {
    return (count * sizeof(sample_t) / 16 + 1) * 16;
}

BTY_INLINE double line_position(const bty_linear_guess *line, sample_t first, sample_t x) {
    return ((double)x - (double)first) * line->slope + line->lag;
}

BTY_INLINE uint32_t reached_on_line(const sample_t *thresholds, uint32_t count, sample_t x) {
    if (x < thresholds[0] || x >= thresholds[count - 1])
        return x < thresholds[0] ? 0 : count;
    const char *table = (const char *)thresholds + threshold_bytes(count);
    const bty_linear_guess *line = (const bty_linear_guess *)(table + BTY_GUESS_OFFSET);
    const double position = line_position(line, thresholds[0], x);
    const uint32_t last = (uint32_t)bty_min(bty_max((int64_t)position, 0), count - 2);
    return last + (position - last > line->doubt || x >= thresholds[last]);
}

/* The number of thresholds that x reaches, given that it reaches the first `reached`. More than
 * there are means that the binner has a line. */
BTY_OUTLINE uint32_t search_thresholds(const sample_t *thresholds, uint32_t count, uint32_t reached,
                                       sample_t x) {
    if (reached > count)
        return reached_on_line(thresholds, count, x);
    uint32_t step = 1;
    for (; reached + step <= count && x >= thresholds[reached + step - 1]; step *= 2)
        reached += step;
    for (step /= 2; step > 0; step /= 2)
        if (reached + step <= count && x >= thresholds[reached + step - 1])
            reached += step;
    return reached;
}

BTY_OUTLINE uint32_t periodic_slot_of_any(uint64_t period, uint64_t width, uint64_t zero_phase,
                                          uint32_t bins, sample_t x) {
#if BTY_FLOAT_CLASS
    if (x - x != 0)
        return x < 0 ? 0 : bins + (x > 0 ? 1 : 2);
    double magnitude = fabs(floor((double)x));
    int doublings = 0;
    for (; magnitude >= 0x1p63; doublings++)
        magnitude /= 2;
    uint64_t phase = (uint64_t)magnitude % period;
    for (; doublings > 0; doublings--)
        phase = 2 * phase % period;
#else
    (void)bins;
    const uint64_t phase = (x < 0 ? 0 - (uint64_t)x : (uint64_t)x) % period;
#endif
    return (uint32_t)(((x < 0 ? period - phase : phase) + zero_phase) % period / width) + 1;
}

/* The slot of x, given a doubtful guess. Where there are thresholds, the complement of that guess
 * is a slot that x is known to reach. */
BTY_INLINE uint32_t settle_slot(bty_binner_kind kind, const bty_binner *binner, const void *lookup,
                                sample_t x, uint32_t guess) {
    const sample_t *thresholds = (const sample_t *)lookup;
    if (kind == BTY_BINNER_EVEN)
        return ~guess + (x >= thresholds[~(int64_t)binner->base - (int32_t)guess]);
    if (kind == BTY_BINNER_TABLE)
        return binner->base +
               search_thresholds(thresholds, binner->count, ~guess - binner->base, x);
    return periodic_slot_of_any(binner->as.periodic.period, binner->as.periodic.width,
                                binner->as.periodic.zero_phase, binner->bins, x);
}

BTY_INLINE bool is_doubtful(uint32_t guess) {
    return (int32_t)guess < 0;
}

BTY_INLINE uint32_t slot_of(const bty_binner *binner, const void *lookup, sample_t x) {
    const uint32_t guess = guess_slot(binner->kind, binner, lookup, x);
    return is_doubtful(guess) ? settle_slot(binner->kind, binner, lookup, x, guess) : guess;
}

#undef SAMPLE
#undef REAL
