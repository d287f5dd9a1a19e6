/* Chooses each part's digit, and shares its buckets out among the threads. */
#include "sort/cpu/radix.h"

#include "base/threads.h"

typedef struct copying {
    const bty_sorter *sorter;
    bty_pairs from, to;
} copying;

static void copy_share(void *shared, bty_share share) {
    const copying *job = shared;
    const bty_sorter *sorter = job->sorter;
    const bty_pairs from = bty_pairs_at(sorter, job->from, share.begin);
    const bty_pairs to = bty_pairs_at(sorter, job->to, share.begin);
    const size_t count = (size_t)(share.end - share.begin);
    if (sorter->keys_wanted && from.keys && to.keys && from.keys != to.keys)
        memcpy(to.keys, from.keys, count * (size_t)sorter->key_size);
    if (to.values && !from.values)
        sorter->for_values->number(share.begin, (int64_t)count, to.values);
    else if (to.values && from.values != to.values)
        memcpy(to.values, from.values, count * (size_t)sorter->value_size);
}

bool bty_is_in_order(const bty_sorter *sorter, const char *keys, int64_t length) {
    const size_t size = (size_t)sorter->key_size;
    BTY_ASSUME(keys);
    /* Comparing bits is quicker than making floats into keys. */
    const bool constant =
        !sorter->order.plain && memcmp(keys, keys + size, (size_t)(length - 1) * size) == 0;
    return constant || sorter->for_keys->is_in_order(&sorter->order, keys, length);
}

/* Returns false unless the part is already in order. */
static bool keep_order(const bty_sorter *sorter, const bty_part *part, int shares) {
    if (!bty_is_in_order(sorter, part->from.keys, part->length))
        return false;
    bty_run_shares((bty_sharing){sorter->context, part->length, 1, shares}, copy_share,
                   &(copying){sorter, part->from, part->to});
    return true;
}

/* Aims at buckets of which a few fill a square of the network. */
static int digit_bits(int64_t length, int varying) {
    const int wanted = bty_bit_length((uint64_t)length / (BTY_NETWORK_PADDING / 2));
    if (varying <= BTY_MAX_DIGIT_BITS)
        return varying;
    if (length <= BTY_MAX_RADIX_BUCKETS * BTY_LEAF_KEYS / 2)
        return (int)bty_min(bty_max(wanted, BTY_MIN_DIGIT_BITS), BTY_MAX_DIGIT_BITS);
    return (int)bty_min(bty_max((bty_min(wanted, varying) + 1) / 2, BTY_MIN_DIGIT_BITS),
                        BTY_MAX_DIGIT_BITS);
}

/* A part after its pass. */
typedef struct split {
    const bty_sorter *sorter;
    bty_part part;
    const int64_t *ends;
    int buckets; /* none if the pass has finished the sort, or was interrupted */
    int64_t task_length, next_task;
    int64_t max_alone; /* a longer bucket is left for all threads to sort together */
} split;

static split split_part(const bty_sorter *sorter, const bty_part *part, bty_key_stats keys,
                        int shares, int64_t *places, int64_t *ends) {
    const int varying = bty_high_bit(keys) - bty_low_bit(keys);
    const int bits = digit_bits(part->length, varying);
    const int shift = bty_high_bit(keys) - bits;
    const bool in_place = part->from.keys == part->to.keys ||
                          (part->to.values && part->from.values == part->to.values);
    split done = {sorter,
                  {in_place ? part->spare : part->to, part->to, part->spare, part->length},
                  ends,
                  .buckets = (int)((keys.most - keys.least) >> shift) + 1,
                  .max_alone = part->length};
    const bty_packing digit = {keys.least, shift, .max_top = (uint32_t)done.buckets - 1};
    bty_radix_pass pass = {sorter, part->from,   done.part.from, digit, done.buckets,
                           shares, part->length, places,         ends};
    if (bits == varying && !sorter->keys_wanted)
        pass.to.keys = NULL;
    bty_run_pass(&pass);
    if (bty_is_interrupted(sorter->context)) {
        done.buckets = 0;
    } else if (bits == varying) {
        bty_run_shares((bty_sharing){sorter->context, part->length, 1, shares}, copy_share,
                       &(copying){sorter, pass.to, part->to});
        done.buckets = 0;
    }
    return done;
}

/* Buckets that have reached `to` all use the same spare memory, which so stays in the cache. */
static bty_part stretch_of(const split *whole, int64_t begin, int64_t end, int64_t reused) {
    const bty_part *part = &whole->part;
    const int64_t spare = part->from.keys == part->spare.keys ? begin : reused;
    return (bty_part){bty_pairs_at(whole->sorter, part->from, begin),
                      bty_pairs_at(whole->sorter, part->to, begin),
                      bty_pairs_at(whole->sorter, part->spare, spare), end - begin};
}

static int64_t start_of(const split *whole, int bucket) {
    return bucket > 0 ? whole->ends[bucket - 1] : 0;
}

/* Sorts the buckets that start from `first` up to `last`. Short neighbours go together. */
static void sort_buckets(const split *whole, int64_t first, int64_t last) {
    int bucket = 0;
    while (bucket < whole->buckets && start_of(whole, bucket) < first)
        bucket++;
    const int64_t reused = start_of(whole, bucket);
    while (bucket < whole->buckets && start_of(whole, bucket) < last &&
           !bty_is_interrupted(whole->sorter->context)) {
        const int64_t begin = start_of(whole, bucket);
        const int64_t room = bty_round_up(whole->ends[bucket] - begin, BTY_NETWORK_PADDING);
        const int64_t limit = room <= BTY_LEAF_KEYS ? bty_min(begin + room, last) : 0;
        for (bucket++; bucket < whole->buckets && whole->ends[bucket] <= limit;)
            bucket++;
        const bty_part part = stretch_of(whole, begin, start_of(whole, bucket), reused);
        if (part.length > 0 && part.length <= whole->max_alone)
            bty_sort_part(whole->sorter, &part, true);
    }
}

static void sort_with_stats(const bty_sorter *sorter, const bty_part *part, bty_key_stats keys) {
    int64_t places[BTY_MAX_RADIX_BUCKETS];
    int64_t ends[BTY_MAX_RADIX_BUCKETS];
    const split whole = split_part(sorter, part, keys, 1, places, ends);
    sort_buckets(&whole, 0, part->length);
}

void bty_sort_part(const bty_sorter *sorter, const bty_part *part, bool may_quicksort) {
    if (keep_order(sorter, part, 1))
        return;
    if (part->length <= BTY_LEAF_KEYS)
        bty_sort_leaf(sorter, part, NULL);
    else if (may_quicksort && bty_can_quicksort(sorter, part->length) &&
             bty_quicksort_pays(sorter, part, 1))
        bty_quicksort(sorter, part, false);
    else
        sort_with_stats(sorter, part,
                        sorter->for_keys->key_stats(&sorter->order, part->from.keys, part->length));
}

static void take_tasks(void *shared, int worker) {
    (void)worker;
    split *whole = shared;
    for (int64_t first;
         (first = bty_take_next(&whole->next_task) * whole->task_length) < whole->part.length;)
        sort_buckets(whole, first, first + whole->task_length);
}

/* All threads split the part. Then they take tasks of a few buckets each, and together split again
 * any bucket that is too long for one. `known` is null unless the part's range has been found. */
static void sort_together(bty_context *context, const bty_sorter *sorter, const bty_part *part,
                          const bty_key_stats *known, int64_t *places) {
    const bool may_quicksort = bty_can_quicksort(sorter, part->length);
    const int shares = may_quicksort && part->length < BTY_MIN_SHARED_KEYS
                           ? 1
                           : bty_shares_for(context, part->length * BTY_SAMPLES_PER_SORTED_KEY);
    if (keep_order(sorter, part, shares))
        return;
    if (part->length <= BTY_LEAF_KEYS) {
        bty_sort_leaf(sorter, part, known);
        return;
    }
    if (may_quicksort && bty_quicksort_pays(sorter, part, shares)) {
        bty_quicksort(sorter, part, shares > 1);
        return;
    }
    bty_key_stats keys = known ? *known : (bty_key_stats){0};
    if (!known &&
        bty_cpu_key_stats(context, &sorter->order, part->from.keys, part->length, &keys) != BTY_OK)
        return;
    if (shares == 1) {
        sort_with_stats(sorter, part, keys);
        return;
    }
    int64_t ends[BTY_MAX_RADIX_BUCKETS];
    split whole = split_part(sorter, part, keys, shares, places, ends);
    whole.task_length = bty_max(part->length / shares / BTY_TASKS_PER_THREAD, BTY_LEAF_KEYS);
    whole.max_alone = bty_max(whole.task_length, may_quicksort ? BTY_MIN_SHARED_KEYS - 1 : 0);
    bty_run_workers(context, shares, take_tasks, &whole);
    for (int bucket = 0; bucket < whole.buckets; bucket++) {
        const bty_part inner = stretch_of(&whole, start_of(&whole, bucket), ends[bucket], 0);
        if (inner.length > whole.max_alone && !bty_is_interrupted(context))
            sort_together(context, sorter, &inner, NULL, places);
    }
}

bty_sorter bty_sorter_for(const bty_context *context, bty_order order, int value_size,
                          bool keys_wanted) {
    const bty_sort_kernels *kernels = BTY_SORT_KERNELS(context);
    const int key_size = bty_size_of(order.type);
    return (bty_sorter){context,
                        kernels,
                        BTY_LOAD_KERNELS(context),
                        bty_histogram_kernels_for(context),
                        kernels->keys[key_size],
                        kernels->keys[value_size],
                        order,
                        key_size,
                        value_size,
                        keys_wanted};
}

static bty_status radix_sort(bty_context *context, const bty_sort_job *job) {
    bty_key_stats keys = job->keys;
    if (job->promised) {
        BTY_TRY(bty_cpu_key_stats(context, &job->order, job->from.keys, job->length, &keys));
        if (keys.least < job->keys.least || keys.most > job->keys.most)
            return bty_report(context, BTY_FAULT_KEY);
    }
    const int shares = bty_shares_for(context, job->length * BTY_SAMPLES_PER_SORTED_KEY);
    int64_t *places = bty_scratch(context, (size_t)shares * BTY_MAX_RADIX_BUCKETS * sizeof *places);
    if (!places)
        return BTY_ERROR_MEMORY;
    const bty_sorter sorter = bty_sorter_for(context, job->order, job->value_size, !job->indices);
    sort_together(context, &sorter, &(bty_part){job->from, job->to, job->spare, job->length},
                  job->range_unmeasured ? NULL : &keys, places);
    return bty_check_interrupt(context);
}

const bty_sort_backend bty_cpu_sort_backend = {bty_cpu_key_stats,  bty_cpu_expand,
                                               radix_sort,         bty_cpu_list_runs,
                                               bty_cpu_sort_lines, BTY_MAX_COUNTED_KEYS};
