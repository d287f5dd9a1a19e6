/* Builds selection networks that share their work between neighbouring windows, after Adams, "Fast
 * median filters using separable sorting networks" (2021).
 *
 * Each row is sorted once, for all the windows that hold it, and so is each run of 2, 4, 8 ...
 * rows. The rows that a group of windows has in common are merged into its core. Each half of the
 * group then merges the core with the further rows that it shares, and so on down to single
 * windows.
 *
 * A sorted list forgets the elements that cannot have the wanted rank, whatever the rest of the
 * window holds, so the lists shrink as they near the result. A backward pass drops the comparisons
 * that only forgotten elements needed, and a forward pass gives the values registers. */
#include "window/network.h"

#include "base/plans.h"

#include <math.h>

/* Node i makes the values 2i and 2i + 1: an input, or the lesser and the greater of two values. */
typedef struct node {
    int32_t opcode, a, b;
} node;

/* Some of a window's elements in ascending order, less those that are known not to be the result.
 */
typedef struct list {
    const int32_t *values;
    int32_t length;
    int32_t forgotten_below, seen;
} list;

typedef struct builder {
    bty_network_shape shape;
    node *nodes;
    int32_t *pool; /* the values of the lists */
    list *runs;    /* by the logarithm of their rows, and then their first row */
    int64_t capacity, node_count, pooled;
    bool is_full; /* nothing is valid then, and the caller tries a greater capacity */
} builder;

enum { POOL_PER_NODE = 2, MIN_CAPACITY = 1 << 10 };

static int32_t rows_of(bty_network_shape shape) {
    return shape.windows + shape.height - 1;
}

static int32_t add_node(builder *self, bty_opcode opcode, int32_t a, int32_t b) {
    self->is_full |= self->node_count == self->capacity;
    if (self->is_full)
        return 0;
    self->nodes[self->node_count] = (node){(int32_t)opcode, a, b};
    return (int32_t)(2 * self->node_count++);
}

static bool has_room(builder *self, int64_t values) {
    self->is_full |= self->pooled + values > POOL_PER_NODE * self->capacity;
    return !self->is_full;
}

/* Batcher's odd-even merge of m values of `a` with n of `b`. All three arrays have the same step,
 * and `out` has room for three times its length. */
static void merge_values(builder *self, const int32_t *a, int64_t m, const int32_t *b, int64_t n,
                         int64_t step, int32_t *out) {
    if (m == 0 || n == 0) {
        for (int64_t i = 0; i < m + n; i++)
            out[i * step] = (m ? a : b)[i * step];
        return;
    }
    if (m == 1 && n == 1) {
        out[0] = add_node(self, BTY_EXCHANGE, a[0], b[0]);
        out[step] = out[0] + 1;
        return;
    }
    merge_values(self, a, (m + 1) / 2, b, (n + 1) / 2, 2 * step, out);
    merge_values(self, m > 1 ? a + step : a, m / 2, n > 1 ? b + step : b, n / 2, 2 * step,
                 out + step);
    const bool has_two_more = m % 2 && n % 2;
    if (has_two_more)
        out[(m + n - 1) * step] = out[(m + n) * step];
    for (int64_t i = 1; i + 1 < m + n; i += 2) {
        out[i * step] = add_node(self, BTY_EXCHANGE, out[i * step], out[(i + 1) * step]);
        out[(i + 1) * step] = out[i * step] + 1;
    }
}

static list merge(builder *self, list a, list b) {
    const int32_t length = a.length + b.length, seen = a.seen + b.seen;
    if (!has_room(self, 3 * (int64_t)length))
        return a;
    int32_t *values = self->pool + self->pooled;
    merge_values(self, a.values, a.length, b.values, b.length, 1, values);
    const int32_t forgotten = a.forgotten_below + b.forgotten_below;
    const int32_t rank = self->shape.rank - forgotten;
    const int32_t unseen = self->shape.width * self->shape.height - seen;
    const int32_t begin = (int32_t)bty_max(rank - unseen, 0),
                  end = (int32_t)bty_min(rank + 1, length);
    self->pooled += end;
    return (list){values + begin, end - begin, forgotten + begin, seen};
}

static list sort_inputs(builder *self, int32_t row, int32_t first, int32_t count) {
    if (count > 1) {
        const list left = sort_inputs(self, row, first, count / 2);
        return merge(self, left, sort_inputs(self, row, first + count / 2, count - count / 2));
    }
    if (!has_room(self, 1))
        return (list){0};
    self->pool[self->pooled] = add_node(self, BTY_LOAD, row, first);
    return (list){&self->pool[self->pooled++], 1, 0, 1};
}

/* A run of a power of two is made only once. */
static list sort_rows(builder *self, int32_t first, int32_t count) {
    const int32_t whole = bty_windows_per_core(count);
    if (whole < count) {
        const list head = sort_rows(self, first, whole);
        return merge(self, head, sort_rows(self, first + whole, count - whole));
    }
    list *run = &self->runs[(bty_bit_length((uint64_t)count) - 1) * rows_of(self->shape) + first];
    if (run->seen == 0 && count == 1) {
        *run = sort_inputs(self, first, 0, self->shape.width);
    } else if (run->seen == 0) {
        const list upper = sort_rows(self, first, count / 2);
        *run = merge(self, upper, sort_rows(self, first + count / 2, count / 2));
    }
    return *run;
}

/* `core` has the rows that these windows all hold. */
static void select_in_windows(builder *self, int32_t first, int32_t count, list core) {
    if (self->is_full)
        return;
    if (count == 1) {
        (void)add_node(self, BTY_STORE, core.values[0], first);
        return;
    }
    const int32_t half = count / 2;
    const list above = sort_rows(self, first + half - 1, half);
    select_in_windows(self, first, half, merge(self, core, above));
    const list below = sort_rows(self, first + self->shape.height, half);
    select_in_windows(self, first + half, half, merge(self, core, below));
}

static bty_status build(bty_work *work, builder *self) {
    const bty_network_shape shape = self->shape;
    const int32_t group = bty_windows_per_core(shape.height);
    const int64_t run_bytes =
        (int64_t)sizeof(list) * bty_bit_length((uint64_t)shape.height) * rows_of(shape);
    BTY_TRY(bty_acquire(work, run_bytes, "a network", &self->runs));
    self->capacity = MIN_CAPACITY + (int64_t)(bty_network_cost(shape) * shape.windows);
    do {
        self->capacity *= 2;
        bty_drop(work, self->nodes);
        bty_drop(work, self->pool);
        BTY_TRY(
            bty_acquire(work, self->capacity * (int64_t)sizeof(node), "a network", &self->nodes));
        BTY_TRY(bty_acquire(work, self->capacity * POOL_PER_NODE * 4, "a network", &self->pool));
        memset(self->runs, 0, (size_t)run_bytes);
        self->node_count = self->pooled = self->is_full = false;
        for (int32_t first = 0; first < shape.windows; first += group)
            select_in_windows(self, first, group,
                              sort_rows(self, first + group - 1, shape.height - group + 1));
    } while (self->is_full);
    return BTY_OK;
}

/* Sets the last node that reads each value, or 0 if none that matters does. */
static void find_last_uses(const builder *self, int32_t *last_uses) {
    memset(last_uses, 0, (size_t)(2 * self->node_count) * sizeof *last_uses);
    for (int64_t i = self->node_count; i-- > 0;) {
        const node *each = &self->nodes[i];
        const bool compares =
            each->opcode == BTY_EXCHANGE && (last_uses[2 * i] || last_uses[2 * i + 1]);
        if ((compares || each->opcode == BTY_STORE) && !last_uses[each->a])
            last_uses[each->a] = (int32_t)i;
        if (compares && !last_uses[each->b])
            last_uses[each->b] = (int32_t)i;
    }
}

/* The register that was freed last is taken first, as it is still in the cache. */
typedef struct allocator {
    const int32_t *last_uses;
    uint16_t *homes, *free;
    int64_t free_count, registers;
} allocator;

static uint16_t read_value(allocator *self, int32_t value, int64_t reader) {
    if (self->last_uses[value] == reader)
        self->free[self->free_count++] = self->homes[value];
    return self->homes[value];
}

static uint16_t write_value(allocator *self, int64_t value) {
    if (!self->last_uses[value])
        return 0;
    self->homes[value] =
        self->free_count > 0 ? self->free[--self->free_count] : (uint16_t)self->registers++;
    return self->homes[value];
}

static bty_status assemble(bty_work *work, const builder *from, bty_network *network) {
    int32_t *last_uses = from->pool;
    find_last_uses(from, last_uses);
    allocator places = {.last_uses = last_uses};
    bty_instruction *out = NULL;
    BTY_TRY(bty_acquire(work, from->node_count * 8, "a network", &places.homes));
    const size_t bytes = (size_t)(from->node_count + BTY_INSTRUCTIONS_AHEAD) * sizeof *out;
    BTY_TRY(bty_acquire(work, (int64_t)bytes, "a network", &out));
    memset(out, 0, bytes);
    places.free = places.homes + 2 * from->node_count;
    int64_t length = 0;
    for (int64_t i = 0; i < from->node_count; i++) {
        const node each = from->nodes[i];
        const int kept =
            (last_uses[2 * i] ? BTY_KEEP_LOW : 0) | (last_uses[2 * i + 1] ? BTY_KEEP_HIGH : 0);
        if (!kept && each.opcode != BTY_STORE)
            continue;
        int fields[BTY_OPCODE + 1] = {[BTY_OPCODE] =
                                          each.opcode == BTY_EXCHANGE ? kept : each.opcode};
        fields[BTY_A] = each.opcode == BTY_LOAD ? each.a : read_value(&places, each.a, i);
        fields[BTY_B] = each.opcode == BTY_EXCHANGE ? read_value(&places, each.b, i) : each.b;
        fields[BTY_LOW] = write_value(&places, 2 * i);
        fields[BTY_HIGH] = write_value(&places, 2 * i + 1);
        for (int field = 0; field <= BTY_OPCODE; field++)
            out[length] |= (bty_instruction)fields[field] << BTY_FIELD_BITS * field;
        length++;
    }
    *network =
        (bty_network){out, places.registers >> BTY_FIELD_BITS ? 0 : length, places.registers};
    return BTY_OK;
}

double bty_network_cost(bty_network_shape shape) {
    const int32_t volume = shape.width * shape.height;
    const int64_t longest = 2 * bty_min(shape.rank, volume - 1 - shape.rank) + 1;
    const double row_depth = log2((double)bty_min(shape.width, 2 * longest));
    const double rows = (double)rows_of(shape) / shape.windows;
    const double sorts = shape.width * rows * (1.5 + row_depth * row_depth / 4);
    return sorts + (double)bty_min(shape.width, longest) * log2(shape.height) *
                       (1 + 0.7 * log2((double)longest));
}

bty_status bty_make_network(bty_work *work, bty_network_shape shape, bty_network *network) {
    static const char tag[32] = "a selection network"; /* whole words keep the plan aligned */
    const bty_record key = {tag, &shape, sizeof tag, sizeof shape};
    bty_record plan;
    if (bty_recall_plan(work->context, key, &plan)) {
        memcpy(network, plan.head, sizeof *network);
        network->instructions = plan.tail;
        return BTY_OK;
    }
    builder self = {.shape = shape};
    BTY_TRY(build(work, &self));
    BTY_TRY(assemble(work, &self, network));
    bty_remember_plan(
        work->context, key,
        (bty_record){network, network->instructions, sizeof *network,
                     (size_t)(network->length + BTY_INSTRUCTIONS_AHEAD) * sizeof(bty_instruction)});
    return BTY_OK;
}
