/* Chooses and calibrates the rule for one class of samples. Compiled once per class. */
#include "histogram/axes/axis.h"
#include "histogram/axes/binner.h"

#include <math.h>

#include "histogram/axes/slot.h"

/* A table starts as fine as its closest thresholds need, and is coarsened to at most this many
 * cells, or this many per threshold if that is more. Both keep 1,000 bins within 64 KiB. */
enum { TABLE_CELLS = 8192, TABLE_CELLS_PER_THRESHOLD = 8 };

/* A larger table misses the caches so often that a line, found sample by sample, is quicker. */
enum { MOST_CELLS_BEFORE_LINE = 1 << 21 };

typedef enum reach { REACHED_BY_ALL, REACHED_BY_SOME, REACHED_BY_NONE } reach;

#if BTY_FLOAT_CLASS
static sample_t step_towards(sample_t x, sample_t direction) {
    return _Generic(x, float : nextafterf, double : nextafter)(x, direction);
}

static sample_t previous_sample(sample_t x) {
    return step_towards(x, -INFINITY);
}

/* Finds the least sample that is at least `edge`, or with `strictly` is greater. */
static reach find_threshold(const bty_rule *rule, bty_edge edge, bool strictly, sample_t *least) {
    (void)rule;
    const sample_t nearest = (sample_t)bty_edge_to_double(edge);
    const bool below = edge.is_integer ? (bty_i128)nearest < edge.integer : nearest < edge.real;
    const bool equal = edge.is_integer ? (bty_i128)nearest == edge.integer : nearest == edge.real;
    if (equal && strictly && nearest == INFINITY)
        return REACHED_BY_NONE;
    *least = below || (equal && strictly) ? step_towards(nearest, INFINITY) : nearest;
    return *least == -INFINITY ? REACHED_BY_ALL : REACHED_BY_SOME;
}
#else
static sample_t previous_sample(sample_t x) {
    return x - 1;
}

static reach find_threshold(const bty_rule *rule, bty_edge edge, bool strictly, sample_t *least) {
    bty_i128 whole = edge.integer + strictly;
    if (!edge.is_integer) {
        const double bounded = fmin(fmax(edge.real, -0x1p65), 0x1p65);
        whole = strictly ? (bty_i128)floor(bounded) + 1 : (bty_i128)ceil(bounded);
    }
    whole -= rule->flip;
    *least = (sample_t)whole;
    if (whole <= -(bty_i128)top_bit())
        return REACHED_BY_ALL;
    return whole < (bty_i128)top_bit() ? REACHED_BY_SOME : REACHED_BY_NONE;
}
#endif

static reach threshold_at(const bty_rule *rule, const bty_axis *axis, int64_t edge,
                          sample_t *least) {
    const bool strictly = edge == axis->bins && bty_axis_is_closed(axis);
    return find_threshold(rule, bty_axis_edge(axis, edge), strictly, least);
}

static sample_t threshold(const bty_rule *rule, const bty_axis *axis, uint32_t index) {
    sample_t least = 0;
    threshold_at(rule, axis, rule->base + index, &least);
    return least;
}

/* The number of edges whose reach comes before `end`. */
static uint32_t count_edges_before(const bty_rule *rule, const bty_axis *axis, reach end) {
    uint32_t low = 0;
    uint32_t high = rule->bins + 1;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        sample_t unused = 0;
        if (threshold_at(rule, axis, middle, &unused) < end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void plan_periodic(const bty_axis *axis, bty_rule *rule) {
    const bty_i128 period = (bty_i128)axis->width * axis->bins;
    const bty_i128 first = bty_axis_edge(axis, 0).integer - rule->flip;
    rule->kind = BTY_RULE_PERIODIC;
    rule->as.periodic.period = (uint64_t)period;
    rule->as.periodic.width = axis->width;
    rule->as.periodic.period_reciprocal = (bits_t)-1 / (uint64_t)period;
    rule->as.periodic.width_reciprocal = (bits_t)-1 / axis->width;
    rule->as.periodic.zero_phase = (uint64_t)((-first % period + period) % period);
    rule->as.periodic.least_phase = (uint64_t)(((-first - top_bit()) % period + period) % period);
}

static bool has_unit_steps(const bty_axis *axis, const bty_rule *rule) {
    if (BTY_FLOAT_CLASS || axis->kind == BTY_AXIS_INTEGER)
        return !BTY_FLOAT_CLASS && axis->width == 1;
    for (uint32_t i = 1; i < rule->count; i++)
        if (previous_sample(threshold(rule, axis, i)) != threshold(rule, axis, i - 1))
            return false;
    return true;
}

/* The fixed-point position of x, or a hopeless one if it does not fit. */
static int64_t raw_position(const bty_rule *rule, sample_t x) {
    const real_t position = even_position(rule, x);
    return position >= 0 && position < (real_t)0x1p31 ? (int32_t)position : INT64_C(1) << 40;
}

/* Measures how far the multiplication strays at every threshold. As it is monotonic, that bounds
 * it for every sample, whatever the spacing. Returns false if too many samples would be in doubt.
 */
static bool plan_even(const bty_axis *axis, const sample_t *thresholds, bty_rule *rule) {
    if (rule->count < 2 || thresholds[0] == thresholds[1])
        return false;
    const uint32_t steps = rule->count - 1;
    const int fraction_bits = 31 - bty_bit_length(rule->bins + 2);
    const int64_t one = INT64_C(1) << fraction_bits;
#if !BTY_FLOAT_CLASS
    const bits_t span = (bits_t)thresholds[steps] - (bits_t)thresholds[0];
    rule->as.even.offset_bits = (uint32_t)bty_max(bty_bit_length(span) - 31, 0);
#endif
    const double length = bty_axis_distance(axis, rule->base, rule->base + steps);
    const double scale = ldexp(steps, fraction_bits + (int)rule->as.even.offset_bits) / length;
    rule->as.even.scale = value_of_real((real_t)scale);

    int64_t lag = 0;     /* the most that a threshold's position falls short of its slot */
    int64_t lead = -one; /* the most that the sample before a threshold runs into that slot */
    for (uint32_t i = 1; i < steps; i++) {
        lag = bty_max(lag, i * one - raw_position(rule, thresholds[i]));
        lead = bty_max(lead, raw_position(rule, previous_sample(thresholds[i])) - i * one);
    }
    const int64_t doubt = bty_max(lag + lead + 1, 0);
    if (lag >= one || doubt > one / 4)
        return false;

    /* Clamping to sure places in the outer bins keeps samples at the ends out of doubt. */
    const int64_t sure = (doubt + one) / 2 - lag;
    const real_t least = (real_t)sure;
    real_t most = (real_t)((steps - 1) * one + sure);
    if ((int64_t)most + lag >= steps * one) /* it was rounded up, out of the last bin */
        most = (real_t)((steps - 1) * one + doubt - lag);
    const int64_t last_fraction = (int64_t)most + lag - (steps - 1) * one;
    const int64_t first_fraction = (int64_t)least + lag;
    rule->kind = BTY_RULE_EVEN;
    rule->as.even.least = value_of_real(least);
    rule->as.even.most = value_of_real(most);
    rule->as.even.bias = (uint32_t)((rule->base + 1) * one + lag);
    rule->as.even.fraction_bits = (uint32_t)fraction_bits;
    rule->as.even.doubt = (uint32_t)doubt;
    return bty_min(first_fraction, last_fraction) >= doubt &&
           bty_max(first_fraction, last_fraction) < one;
}

/* Sets the range and the shift that go with the rule's floor, and returns the number of cells. */
static size_t shape_table(const sample_t *thresholds, bty_rule *rule) {
    const order_t least = table_order(rule, previous_sample(thresholds[0]));
    const order_t most = table_order(rule, thresholds[rule->count - 1]);
    entry_t gap = (entry_t)-1;
    for (uint32_t i = 1; i < rule->count; i++) {
        const entry_t step = (entry_t)table_order(rule, thresholds[i]) -
                             (entry_t)table_order(rule, thresholds[i - 1]);
        gap = step > 0 && step < gap ? step : gap;
    }
    /* An entry must have room for a slot and a sign above the bits that are shifted out. */
    const int widest = 8 * (int)sizeof(entry_t) - 1 - bty_bit_length(rule->base + rule->count);
    const int64_t limit = bty_max(TABLE_CELLS, TABLE_CELLS_PER_THRESHOLD * (int64_t)rule->count);
    int shift = (int)bty_min(bty_bit_length(gap) - 1, widest);
    while (shift < widest && ((entry_t)most - (entry_t)least) >> shift >= (uint64_t)limit)
        shift++;
    rule->as.table.shift = (uint32_t)shift;
    rule->as.table.least = (order_t)((entry_t)least >> shift << shift);
    rule->as.table.most = most;
    return (size_t)(((entry_t)most - (entry_t)rule->as.table.least) >> shift) + 1;
}

static entry_t table_key(const bty_rule *rule, sample_t x) {
    return (entry_t)table_order(rule, x) - (entry_t)rule->as.table.least;
}

/* Whether the key alone tells the samples that reach a threshold from those that do not. */
static bool key_separates(const bty_rule *rule, sample_t threshold) {
    return table_order(rule, previous_sample(threshold)) < table_order(rule, threshold);
}

static void write_table(const sample_t *thresholds, const bty_rule *rule, entry_t *table,
                        size_t cells) {
    const uint32_t shift = rule->as.table.shift;
    uint32_t next = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        const entry_t start = (entry_t)cell << shift;
        while (next < rule->count && table_key(rule, thresholds[next]) == start &&
               key_separates(rule, thresholds[next]))
            next++;
        const uint32_t inside = next;
        while (next < rule->count && table_key(rule, thresholds[next]) >> shift == cell)
            next++;
        const entry_t slot = rule->base + inside;
        if (next == inside)
            table[cell] = (slot << shift) - start;
        else if (next == inside + 1 && key_separates(rule, thresholds[inside]))
            table[cell] = ((slot + 1) << shift) - table_key(rule, thresholds[inside]);
        else
            table[cell] = (~slot << shift) - start;
    }
}

/* Floats crowd round zero, where most axes have few edges. The floor lies a binade under the least
 * threshold that matters. One that is a thousand times less than the next, such as the 1e-17 that
 * rounding leaves in place of a zero, is cheaper to search for than to give cells. */
static uint64_t choose_floor(const sample_t *thresholds, uint32_t count) {
    double least = INFINITY;
    double second = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        const double magnitude = fabs((double)thresholds[i]);
        if (magnitude > 0) {
            second = fmin(second, fmax(least, magnitude));
            least = fmin(least, magnitude);
        }
    }
    const real_t floor = (real_t)(isfinite(second) && least < second / 1024 ? second : least) / 2;
    bits_t bits = 0;
    memcpy(&bits, &floor, sizeof bits);
    return bits;
}

/* As plan_even(), in doubles. The margin covers the rounding of the sums with the lag. */
static bool plan_line(const bty_axis *axis, const bty_rule *rule, bty_line *line) {
    const double margin = 0x1p-18;
    const sample_t *thresholds = rule->lookup;
    const uint32_t steps = rule->count - 1;
    const double slope = steps / bty_axis_distance(axis, rule->base, rule->base + steps);
    const bty_line bare = {slope, 0, 0};
    double lag = -INFINITY;
    double lead = -INFINITY;
    for (uint32_t i = 1; i < steps; i++) {
        const double short_by = i - line_position(&bare, thresholds[0], thresholds[i]);
        const double over_by =
            line_position(&bare, thresholds[0], previous_sample(thresholds[i])) - i;
        lag = short_by > lag ? short_by : lag;
        lead = over_by > lead ? over_by : lead;
    }
    *line = (bty_line){slope, lag + margin, lag + lead + 2 * margin};
    const double length = line_position(&bare, thresholds[0], thresholds[steps]);
    return length < 0x1p31 && fabs(lag) < 0x1p30 && line->doubt < 0.5;
}

static void write_line(const bty_line *line, bty_rule *rule, entry_t *table) {
    memset(&rule->as, 0, sizeof rule->as);
    memset(table, 0, BTY_LINE_OFFSET);
    table[0] = ~(entry_t)(rule->base + rule->count + 1);
    memcpy((char *)table + BTY_LINE_OFFSET, line, sizeof *line);
}

/* Replaces a lookup that holds only the thresholds by one with the table too. */
static bty_status plan_table(bty_context *context, const bty_allocator *allocator,
                             const bty_axis *axis, bty_rule *rule) {
    const sample_t *thresholds = rule->lookup;
    rule->kind = BTY_RULE_TABLE;
    memset(&rule->as, 0, sizeof rule->as);
    if (BTY_FLOAT_CLASS)
        rule->as.table.floor = choose_floor(thresholds, rule->count);
    else
        rule->first = value_of_sample(previous_sample(thresholds[0]));
    const size_t cells = rule->count ? shape_table(thresholds, rule) : 1;
    bty_line line;
    const bool has_line = cells > MOST_CELLS_BEFORE_LINE && plan_line(axis, rule, &line);
    const size_t bytes = has_line ? BTY_LINE_OFFSET + sizeof line : cells * sizeof(entry_t);

    rule->table_offset = rule->lookup_bytes;
    rule->lookup_bytes += (size_t)bty_round_up((int64_t)bytes, 16);
    char *lookup = bty_allocate(context, allocator, rule->lookup_bytes, "a table of edges");
    if (lookup) {
        entry_t *table = (entry_t *)(lookup + rule->table_offset);
        memset(lookup + rule->lookup_bytes - 16, 0, 16);
        memcpy(lookup, thresholds, rule->table_offset);
        if (has_line)
            write_line(&line, rule, table);
        else
            write_table(thresholds, rule, table, cells);
    }
    bty_release(allocator, (void *)thresholds, rule->table_offset);
    rule->lookup = lookup;
    return lookup ? BTY_OK : BTY_ERROR_MEMORY;
}

bty_status BTY_JOIN(bty_rule_plan, BTY_CLASS_NAME)(bty_context *context,
                                                   const bty_allocator *allocator,
                                                   const bty_axis *axis, bty_rule *rule) {
    if (axis->flags & BTY_AXIS_PERIODIC) {
        plan_periodic(axis, rule);
        return BTY_OK;
    }
    rule->base = count_edges_before(rule, axis, REACHED_BY_SOME);
    rule->count = count_edges_before(rule, axis, REACHED_BY_NONE) - rule->base;
    if (rule->count > 0) {
        rule->first = value_of_sample(threshold(rule, axis, 0));
        rule->last = value_of_sample(threshold(rule, axis, rule->count - 1));
    }
    if (!BTY_FLOAT_CLASS && (rule->count <= 1 || has_unit_steps(axis, rule))) {
        rule->kind = BTY_RULE_UNIT;
        if (rule->count > 0)
            rule->first = value_of_sample(previous_sample(sample_of(rule->first)));
        return BTY_OK;
    }

    rule->lookup_bytes = threshold_bytes(rule->count);
    sample_t *thresholds = bty_allocate(context, allocator, rule->lookup_bytes, "thresholds");
    if (!thresholds)
        return BTY_ERROR_MEMORY;
    memset((char *)thresholds + rule->lookup_bytes - 16, 0, 16);
    for (uint32_t i = 0; i < rule->count; i++)
        thresholds[i] = threshold(rule, axis, i);
    rule->lookup = thresholds;
    return plan_even(axis, thresholds, rule) ? BTY_OK : plan_table(context, allocator, axis, rule);
}
