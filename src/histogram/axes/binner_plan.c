/* Plans the binner for one class of samples. Compiled once per class.
 *
 * First each edge becomes a threshold: the least sample of the type that reaches it. The quickest
 * kind of binner that suits them is then chosen. Consecutive integers need only a subtraction.
 * Evenly spaced thresholds need a multiplication, whose rounding is measured at every threshold to
 * find how near one a sample must be to need checking. Any others get a table that is indexed by a
 * sample's leading bits. */
#include "histogram/axes/axis.h"
#include "histogram/axes/binner.h"

#include <math.h>

#include "histogram/axes/slot.h"

/* A table starts as fine as its closest thresholds need, and is coarsened to at most this many
 * cells, or this many per threshold if that is more. Both keep 1,000 bins within 64 KiB. */
enum { TABLE_CELLS = 8192, TABLE_CELLS_PER_THRESHOLD = 8 };

/* A larger table misses the caches so often that a bty_linear_guess is quicker. */
enum { MAX_CELLS_BEFORE_LINE = 1 << 21 };
enum { LINE_BYTES = (BTY_GUESS_OFFSET + sizeof(bty_linear_guess) + 15) / 16 * 16 };

typedef enum reach { REACHED_BY_ALL, REACHED_BY_SOME, REACHED_BY_NONE } reach;

#if BTY_FLOAT_CLASS
/* The float above x if `steps` is true, for an x that is below infinity. Unlike nextafter(), it has
 * no branches, which millions of edges would mispredict. */
BTY_INLINE sample_t step_up(sample_t x, bool steps) {
    const sample_t no_negative_zero = x + (sample_t)0;
    bits_t bits;
    memcpy(&bits, &no_negative_zero, sizeof bits);
    bits += (bits_t)steps - 2 * ((bits_t)steps & bits >> (SAMPLE_BITS - 1));
    memcpy(&x, &bits, sizeof x);
    return x;
}

BTY_INLINE sample_t previous_sample(sample_t x) {
    return -step_up(-x, true);
}

/* Finds the least sample that is at least `edge`, or with `strictly` is greater. */
static reach find_threshold(const bty_binner *binner, bty_edge edge, bool strictly,
                            sample_t *least) {
    (void)binner;
    const sample_t nearest = (sample_t)bty_edge_to_double(edge);
    const bool below = edge.is_integer ? (bty_i128)nearest < edge.integer : nearest < edge.real;
    const bool equal = edge.is_integer ? (bty_i128)nearest == edge.integer : nearest == edge.real;
    if (equal && strictly && nearest == INFINITY)
        return REACHED_BY_NONE;
    *least = step_up(nearest, below || (equal && strictly));
    return *least == -INFINITY ? REACHED_BY_ALL : REACHED_BY_SOME;
}
#else
static sample_t previous_sample(sample_t x) {
    return x - 1;
}

static reach find_threshold(const bty_binner *binner, bty_edge edge, bool strictly,
                            sample_t *least) {
    bty_i128 whole = edge.integer + strictly;
    if (!edge.is_integer) {
        const double bounded = fmin(fmax(edge.real, -0x1p65), 0x1p65);
        whole = strictly ? (bty_i128)floor(bounded) + 1 : (bty_i128)ceil(bounded);
    }
    whole -= binner->flip;
    *least = (sample_t)whole;
    if (whole <= -(bty_i128)top_bit())
        return REACHED_BY_ALL;
    return whole < (bty_i128)top_bit() ? REACHED_BY_SOME : REACHED_BY_NONE;
}
#endif

static reach threshold_at(const bty_binner *binner, const bty_axis *axis, int64_t edge,
                          sample_t *least) {
    const bool strictly = edge == axis->bins && bty_axis_is_closed(axis);
    return find_threshold(binner, bty_axis_edge(axis, edge), strictly, least);
}

static sample_t threshold(const bty_binner *binner, const bty_axis *axis, uint32_t index) {
    sample_t least = 0;
    threshold_at(binner, axis, binner->base + index, &least);
    return least;
}

static void list_thresholds(const bty_binner *binner, const bty_axis *axis, sample_t *thresholds) {
    const int64_t count = binner->count;
    int64_t done = 0;
#if BTY_FLOAT_CLASS
    /* The last edge may be closed, and is left to the general loop. */
    if (axis->kind != BTY_AXIS_INTEGER && axis->edge_type == BTY_F64) {
        const double *edges = (const double *)axis->edges + binner->base;
        for (; done + 1 < count; done++)
            thresholds[done] = step_up((sample_t)edges[done], (sample_t)edges[done] < edges[done]);
    }
#endif
    for (; done < count; done++)
        thresholds[done] = threshold(binner, axis, (uint32_t)done);
}

/* The number of edges whose reach comes before `end`. */
static uint32_t count_edges_before(const bty_binner *binner, const bty_axis *axis, reach end) {
    uint32_t low = 0;
    uint32_t high = binner->bins + 1;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        sample_t unused = 0;
        if (threshold_at(binner, axis, middle, &unused) < end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void plan_periodic(const bty_axis *axis, bty_binner *binner) {
    const bty_i128 period = (bty_i128)axis->width * axis->bins;
    const bty_i128 first = bty_axis_edge(axis, 0).integer - binner->flip;
    binner->kind = BTY_BINNER_PERIODIC;
    binner->as.periodic.period = (uint64_t)period;
    binner->as.periodic.width = axis->width;
    binner->as.periodic.period_reciprocal = (bits_t)-1 / (uint64_t)period;
    binner->as.periodic.width_reciprocal = (bits_t)-1 / axis->width;
    binner->as.periodic.zero_phase = (uint64_t)((-first % period + period) % period);
    binner->as.periodic.min_phase = (uint64_t)(((-first - top_bit()) % period + period) % period);
}

static bool has_unit_steps(const bty_axis *axis, const bty_binner *binner) {
    if (BTY_FLOAT_CLASS || axis->kind == BTY_AXIS_INTEGER)
        return !BTY_FLOAT_CLASS && axis->width == 1;
    for (uint32_t i = 1; i < binner->count; i++)
        if (previous_sample(threshold(binner, axis, i)) != threshold(binner, axis, i - 1))
            return false;
    return true;
}

/* The fixed-point position of x, or a hopeless one if it does not fit. */
static int64_t raw_position(const bty_binner *binner, sample_t x) {
    const real_t position = even_position(binner, x);
    return position >= 0 && position < (real_t)0x1p31 ? (int32_t)position : INT64_C(1) << 40;
}

/* Measures how far the multiplication strays at every threshold. As it is monotonic, that bounds it
 * for every sample, whatever the spacing. Returns false if too many samples would be in doubt. */
static bool plan_even(const bty_axis *axis, const sample_t *thresholds, bty_binner *binner) {
    if (binner->count < 2 || thresholds[0] == thresholds[1])
        return false;
    const uint32_t steps = binner->count - 1;
    const int fraction_bits = 31 - bty_bit_length(binner->bins + 2);
    const int64_t one = INT64_C(1) << fraction_bits;
#if !BTY_FLOAT_CLASS
    const bits_t span = (bits_t)thresholds[steps] - (bits_t)thresholds[0];
    binner->as.even.offset_bits = (uint32_t)bty_max(bty_bit_length(span) - 31, 0);
#endif
    const double length = bty_axis_distance(axis, binner->base, binner->base + steps);
    const double scale = ldexp(steps, fraction_bits + (int)binner->as.even.offset_bits) / length;
    binner->as.even.scale = value_of_real((real_t)scale);

    int64_t lag = 0;     /* the most that a threshold's position falls short of its slot */
    int64_t lead = -one; /* the most that the sample before a threshold runs into that slot */
    for (uint32_t i = 1; i < steps && lag < one && lag + lead < one / 4; i++) {
        lag = bty_max(lag, i * one - raw_position(binner, thresholds[i]));
        lead = bty_max(lead, raw_position(binner, previous_sample(thresholds[i])) - i * one);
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
    binner->kind = BTY_BINNER_EVEN;
    binner->as.even.least = value_of_real(least);
    binner->as.even.most = value_of_real(most);
    binner->as.even.bias = (uint32_t)((binner->base + 1) * one + lag);
    binner->as.even.fraction_bits = (uint32_t)fraction_bits;
    binner->as.even.doubt = (uint32_t)doubt;
    return bty_min(first_fraction, last_fraction) >= doubt &&
           bty_max(first_fraction, last_fraction) < one;
}

/* Sets the range and the shift that go with the binner's floor, and returns the number of cells. */
static size_t shape_table(const sample_t *thresholds, bty_binner *binner) {
    const order_t least = table_order(binner, previous_sample(thresholds[0]));
    const order_t most = table_order(binner, thresholds[binner->count - 1]);
    entry_t gap = (entry_t)-1;
    for (uint32_t i = 1; i < binner->count; i++) {
        const entry_t step = (entry_t)table_order(binner, thresholds[i]) -
                             (entry_t)table_order(binner, thresholds[i - 1]);
        gap = step > 0 && step < gap ? step : gap;
    }
    /* An entry must have room for a slot and a sign above the bits that are shifted out. */
    const int widest = 8 * (int)sizeof(entry_t) - 1 - bty_bit_length(binner->base + binner->count);
    const int64_t limit = bty_max(TABLE_CELLS, TABLE_CELLS_PER_THRESHOLD * (int64_t)binner->count);
    int shift = (int)bty_min(bty_bit_length(gap) - 1, widest);
    while (shift < widest && ((entry_t)most - (entry_t)least) >> shift >= (uint64_t)limit)
        shift++;
    binner->as.table.shift = (uint32_t)shift;
    binner->as.table.least = (order_t)((entry_t)least >> shift << shift);
    binner->as.table.most = most;
    return (size_t)(((entry_t)most - (entry_t)binner->as.table.least) >> shift) + 1;
}

static entry_t table_key(const bty_binner *binner, sample_t x) {
    return (entry_t)table_order(binner, x) - (entry_t)binner->as.table.least;
}

/* Whether the key alone tells the samples that reach a threshold from those that do not. */
static bool key_separates(const bty_binner *binner, sample_t threshold) {
    return table_order(binner, previous_sample(threshold)) < table_order(binner, threshold);
}

static void write_table(const sample_t *thresholds, const bty_binner *binner, entry_t *table,
                        size_t cells) {
    const uint32_t shift = binner->as.table.shift;
    uint32_t next = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        const entry_t start = (entry_t)cell << shift;
        while (next < binner->count && table_key(binner, thresholds[next]) == start &&
               key_separates(binner, thresholds[next]))
            next++;
        const uint32_t inside = next;
        while (next < binner->count && table_key(binner, thresholds[next]) >> shift == cell)
            next++;
        const entry_t slot = binner->base + inside;
        if (next == inside)
            table[cell] = (slot << shift) - start;
        else if (next == inside + 1 && key_separates(binner, thresholds[inside]))
            table[cell] = ((slot + 1) << shift) - table_key(binner, thresholds[inside]);
        else
            table[cell] = (~slot << shift) - start;
    }
}

/* Half of all floats lie close to zero, where most axes have few edges, so a table treats all
 * magnitudes below a floor as one. The floor lies a binade under the least threshold that matters.
 * A threshold a thousand times less than the next, such as the 1e-17 that rounding leaves in place
 * of a zero, does not matter: searching for it costs less than the cells that it would need. */
static uint64_t choose_floor(const sample_t *thresholds, uint32_t count) {
    double least = INFINITY;
    double second = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        const double magnitude = fabs((double)thresholds[i]);
        if (magnitude > 0 && magnitude < second) {
            second = fmin(second, fmax(least, magnitude));
            least = fmin(least, magnitude);
        }
    }
    const real_t floor = (real_t)(isfinite(second) && least < second / 1024 ? second : least) / 2;
    bits_t bits = 0;
    memcpy(&bits, &floor, sizeof bits);
    return bits;
}

/* Compilers vectorise no running maximum of floats, so each lane has its own. */
enum { ERROR_LANES = 64 };

typedef struct line_errors {
    double lags[ERROR_LANES], leads[ERROR_LANES];
} line_errors;

static void measure_line(bty_linear_guess line, const sample_t *restrict thresholds, int32_t first,
                         int32_t count, line_errors *restrict errors) {
    const sample_t start = thresholds[0];
    thresholds += first;
    for (int32_t i = 0; i < count; i++) {
        const double lag = (first + i) - line_position(&line, start, thresholds[i]);
        const double lead =
            line_position(&line, start, previous_sample(thresholds[i])) - (first + i);
        errors->lags[i] = lag > errors->lags[i] ? lag : errors->lags[i];
        errors->leads[i] = lead > errors->leads[i] ? lead : errors->leads[i];
    }
}

/* As plan_even(), in doubles. The margin covers the rounding of the sums with the lag. */
static bool plan_line(const bty_axis *axis, const bty_binner *binner, bty_linear_guess *line) {
    const double margin = 0x1p-18;
    const sample_t *thresholds = binner->lookup;
    const uint32_t steps = binner->count - 1;
    const double slope = steps / bty_axis_distance(axis, binner->base, binner->base + steps);
    const bty_linear_guess bare = {slope, 0, 0};
    line_errors errors;
    for (int lane = 0; lane < ERROR_LANES; lane++)
        errors.lags[lane] = errors.leads[lane] = -INFINITY;
    for (int32_t first = 1; first < (int32_t)steps; first += ERROR_LANES)
        measure_line(bare, thresholds, first, (int32_t)bty_min((int32_t)steps - first, ERROR_LANES),
                     &errors);
    double lag = -INFINITY;
    double lead = -INFINITY;
    for (int lane = 0; lane < ERROR_LANES; lane++) {
        lag = fmax(lag, errors.lags[lane]);
        lead = fmax(lead, errors.leads[lane]);
    }
    *line = (bty_linear_guess){slope, lag + margin, lag + lead + 2 * margin};
    const double length = line_position(&bare, thresholds[0], thresholds[steps]);
    return length < 0x1p31 && fabs(lag) < 0x1p30 && line->doubt < 0.5;
}

static void write_line(const bty_linear_guess *line, bty_binner *binner, entry_t *table) {
    binner->kind = BTY_BINNER_TABLE;
    binner->table_offset = threshold_bytes(binner->count);
    memset(&binner->as, 0, sizeof binner->as);
    memset(table, 0, LINE_BYTES);
    table[0] = ~(entry_t)(binner->base + binner->count + 1);
    memcpy((char *)table + BTY_GUESS_OFFSET, line, sizeof *line);
}

/* So many thresholds would need a huge table, so they are given room for a line from the start. */
static bool expects_line(const bty_binner *binner) {
    return binner->count > MAX_CELLS_BEFORE_LINE;
}

/* Replaces a lookup that holds only the thresholds by one with the table too. */
static bty_status plan_table(bty_context *context, const bty_allocator *allocator,
                             const bty_axis *axis, bty_binner *binner) {
    const sample_t *thresholds = binner->lookup;
    const size_t old_bytes = binner->lookup_bytes;
    bty_linear_guess line;
    if (!BTY_FLOAT_CLASS)
        binner->first = value_of_sample(previous_sample(thresholds[0]));
    if (expects_line(binner) && plan_line(axis, binner, &line)) {
        write_line(&line, binner, (entry_t *)((char *)thresholds + old_bytes - LINE_BYTES));
        return BTY_OK;
    }
    binner->kind = BTY_BINNER_TABLE;
    memset(&binner->as, 0, sizeof binner->as);
    if (BTY_FLOAT_CLASS)
        binner->as.table.floor = choose_floor(thresholds, binner->count);
    const size_t cells = binner->count ? shape_table(thresholds, binner) : 1;
    const bool has_line =
        cells > MAX_CELLS_BEFORE_LINE && !expects_line(binner) && plan_line(axis, binner, &line);
    const size_t bytes = has_line ? LINE_BYTES : cells * sizeof(entry_t);

    binner->table_offset = threshold_bytes(binner->count);
    binner->lookup_bytes = binner->table_offset + (size_t)bty_round_up((int64_t)bytes, 16);
    char *lookup = bty_allocate(context, allocator, binner->lookup_bytes, "a table of edges");
    if (lookup) {
        entry_t *table = (entry_t *)(lookup + binner->table_offset);
        memset(lookup + binner->lookup_bytes - 16, 0, 16);
        memcpy(lookup, thresholds, binner->table_offset);
        if (has_line)
            write_line(&line, binner, table);
        else
            write_table(thresholds, binner, table, cells);
    }
    bty_release(allocator, (void *)thresholds, old_bytes);
    binner->lookup = lookup;
    return lookup ? BTY_OK : BTY_ERROR_MEMORY;
}

bty_status BTY_JOIN(bty_binner_plan, BTY_CLASS_NAME)(bty_context *context,
                                                     const bty_allocator *allocator,
                                                     const bty_axis *axis, bty_binner *binner) {
    if (axis->flags & BTY_AXIS_PERIODIC) {
        plan_periodic(axis, binner);
        return BTY_OK;
    }
    binner->base = count_edges_before(binner, axis, REACHED_BY_SOME);
    binner->count = count_edges_before(binner, axis, REACHED_BY_NONE) - binner->base;
    if (binner->count > 0) {
        binner->first = value_of_sample(threshold(binner, axis, 0));
        binner->last = value_of_sample(threshold(binner, axis, binner->count - 1));
    }
    if (!BTY_FLOAT_CLASS && (binner->count <= 1 || has_unit_steps(axis, binner))) {
        binner->kind = BTY_BINNER_UNIT;
        if (binner->count > 0)
            binner->first = value_of_sample(previous_sample(sample_of(binner->first)));
        return BTY_OK;
    }

    const size_t spare = expects_line(binner) ? LINE_BYTES : 0;
    binner->lookup_bytes = threshold_bytes(binner->count) + spare;
    sample_t *thresholds = bty_allocate(context, allocator, binner->lookup_bytes, "thresholds");
    if (!thresholds)
        return BTY_ERROR_MEMORY;
    memset((char *)thresholds + binner->lookup_bytes - spare - 16, 0, spare + 16);
    list_thresholds(binner, axis, thresholds);
    binner->lookup = thresholds;
    return plan_even(axis, thresholds, binner) ? BTY_OK
                                               : plan_table(context, allocator, axis, binner);
}
