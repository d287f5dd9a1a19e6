/* The CPU's tuning numbers, each with its reason. Measured on AMD Zen and Intel Xeon. */
#ifndef BTY_DEVICE_CPU_TUNING_H
#define BTY_DEVICE_CPU_TUNING_H

enum {
    /* Samples mapped, then counted, at a time. Longer blocks keep the vector and the scalar work
     * from overlapping: 256 is a quarter slower. */
    BTY_BLOCK = 64,
    /* Samples between two looks at whether neighbours repeat. */
    BTY_STRETCH = 4096,
    /* With up to this many runs of equal slots in a block, adding their lengths beats
     * increments. */
    BTY_MAX_RUNS = 12,
    /* From this length, a look at whether a run has very few values costs under 1%. */
    BTY_MIN_SAMPLED_RUN = 1 << 15,
    /* Samples that pass through all stages together, when there are several operands. */
    BTY_BATCH = 256,
    /* How far ahead of the samples to prefetch, in bytes: about one memory latency. */
    BTY_PREFETCH_BYTES = 2048,
    /* The buffer that strided bytes are gathered into. Long enough to hide the byte counter's fixed
     * cost, short enough that three channels of it stay in the L2 cache. */
    BTY_GATHER_BYTES = 16384,
    /* Samples whose slots are counted together as bytes, while as many more arrive in the cache. */
    BTY_SLOT_BYTES = 4096,
    /* With fewer columns than this, a patch is walked down its rows. */
    BTY_SHORT_ROW = 32,

    /* Copies of the counters. An increment must wait some 7 cycles for the last one of the same
     * counter, so neighbouring samples use different copies. */
    BTY_COPIES = 8,
    /* From this many counters, all the copies would leave the L1 cache, so there are half. */
    BTY_HALF_COPIED_ROWS = 2048,
    /* Copies that fit here are always used; larger ones only where neighbours repeat. */
    BTY_L1_BYTES = 20 << 10,
    /* The counters of the slices that a thread works on at once, unless one slice needs more. */
    BTY_L2_BYTES = 512 << 10,
    /* From this many cells, scattered samples go to 8-bit counters, which stay in the cache. */
    BTY_NARROW_CELLS = 1 << 15,
    /* Keys that mostly stay within this many leave their 32-bit counters in the L1 cache. */
    BTY_CLUSTER_KEYS = 256,
    /* From this many cells, 256 evenly spaced keys would fall in too few sets of the L2 cache. */
    BTY_SCRAMBLED_CELLS = 1 << 17,
    /* The most private memory for one thread. Beyond it, threads share the histogram's table. */
    BTY_PRIVATE_BYTES = 12 << 20,
    /* Lanes are flushed every 2^20 samples, which for more rows costs what they save. */
    BTY_MAX_LANE_ROWS = 1 << 17,
    /* Rows in each thread's cache in front of a shared table. */
    BTY_CACHE_ROWS = 4096,
    /* Batches that skip that cache, after one that it did little for. */
    BTY_UNCACHED_BATCHES = 32,
    /* Buckets for such a table, unless their keys would pass 16 bits. The lines being written then
     * stay in the L1 cache, and threads seldom want the same part of the table. */
    BTY_FILL_BUCKETS = 256,
    /* More buckets would each hold too few keys to repay a lock. */
    BTY_MAX_FILL_BUCKETS = 1 << 13,
    /* With fewer cells or samples, a thread that needs no atomics is as quick without buckets. */
    BTY_MIN_BUCKETED_CELLS = 1 << 21,
    BTY_MIN_BUCKETED_SAMPLES = 1 << 19,
    /* How many samples ahead to prefetch counters of a table that does not fit the cache. */
    BTY_PREFETCH_CELLS = 32,

    /* Up to this many integers, or as many as there are bins, are counted straight into a result.
     * With weights, setting up the general sums pays later. */
    BTY_MAX_SHORT_SAMPLES = 1 << 12,
    BTY_MAX_SHORT_WEIGHTS = 1 << 17,
    /* Samples that make it worth waking a thread, at about 10 us. */
    BTY_SAMPLES_PER_THREAD = 1 << 16,
    /* Patches for each thread, so that a slow thread does not hold up the rest. */
    BTY_PATCHES_PER_THREAD = 16,
    /* Samples per flush that repay folding all 256 or 65,536 bit patterns into bins. */
    BTY_SAMPLES_FOR_BYTE_PATTERNS = 2048,
    BTY_SAMPLES_FOR_U16_PATTERNS = 1 << 19,
    /* Samples per counter that repay zeroing and flushing it. */
    BTY_SAMPLES_PER_COUNTER = 2,

    /* Outputs from this size would push everything else out of the cache, so they bypass it. */
    BTY_STREAMED_BYTES = 16 << 20,
    /* Wider ranges need more than a thread's private counters. */
    BTY_MAX_COUNTED_KEYS = 1 << 21,
    /* From this many keys, a sample that may show them to have few values is worth taking. */
    BTY_MIN_SAMPLED_KEYS = 1000,
    /* Keys whose digits or cells are found, then used, at a time. */
    BTY_KEY_BATCH = 512,
    /* Sorting a key takes about as long as counting this many samples. */
    BTY_SAMPLES_PER_SORTED_KEY = 4,
    /* Groups of buckets for each thread, so that the last to finish is not far behind. */
    BTY_TASKS_PER_THREAD = 8,
    /* Bits of a radix pass. With more, its streams of stores fall out of the L2 cache; with fewer,
     * a pass is no quicker. */
    BTY_MAX_DIGIT_BITS = 11,
    BTY_MIN_DIGIT_BITS = 8,
    /* Up to this many keys, the sorting network beats a further pass. */
    BTY_LEAF_KEYS = 2048,
    /* A vector holds few 64-bit integers, so once they leave the L2 cache a radix pass beats
     * splitting in two. Floats' top bits are too skewed for that. */
    BTY_MAX_QUICKSORT_WIDE_KEYS = 1 << 17,
    /* With fewer keys, one thread that splits in two beats two that start with a radix pass. */
    BTY_MIN_SHARED_KEYS = 1 << 18,
    /* Floats and lopsided keys need several radix passes. Up to this many threads, quicksort is
       sooner done. */
    BTY_MAX_QUICKSORT_THREADS = 3,
    /* Up to this many lopsided keys, one thread quicksorts them sooner than 16 do the radix
     * passes. */
    BTY_MAX_QUICKSORT_LOPSIDED_KEYS = 1 << 20,
    /* Up to this many keys that a leaf left tied, comparing all pairs beats another leaf. */
    BTY_MAX_RANKED_KEYS = 12,
    /* Fewer words are not worth padding to a square of vectors. */
    BTY_MAX_INSERTED_WORDS = 12,
    /* Up to this many intervals of a selection, trying each on vectors beats a search. */
    BTY_MAX_TRIED_INTERVALS = 28,
    /* The buckets that start such a search. Floats use a few hundredths of them, which stay in the
     * L1 cache. */
    BTY_MAX_DIRECTORY_BITS = 16,

    /* A bundle of lines that lie one after another stays in the L1 cache. One of columns needs wide
     * rows, as each may be in a page of its own, and so only stays in the L2 cache. */
    BTY_ROW_BUNDLE_BYTES = 8 << 10,
    BTY_COLUMN_BUNDLE_BYTES = 128 << 10,
    BTY_BUNDLE_ROW_BYTES = 1024,
    /* Elements and lines in a thread's task of ragged lines. */
    BTY_RAGGED_TASK = 1 << 14,
    /* How much of a short ragged line is fetched while it waits for its block to fill. */
    BTY_RAGGED_PREFETCH_BYTES = 384,
    /* Shorter lines are never worth splitting among threads. */
    BTY_MIN_SHARED_LINE = 1 << 16,
    /* The longest lines that one thread sorts or selects from. Its tiles must hold them. */
    BTY_MAX_SORTED_ALONE = 1 << 22,
    BTY_MAX_SELECTED_ALONE = 1 << 20,
    /* The longest lines that a network across lanes sorts, without and with their order, or selects
     * from. A block of 512 rows fills the L1 cache. Narrow keys have so many lanes that they gain
     * even beyond it. */
    BTY_MAX_SORTED_IN_LANES = 512,
    BTY_MAX_RANKED_IN_LANES = 128,
    /* From this length, a line of 16-bit integers repays going over 65,536 counters. */
    BTY_MIN_COUNTED_LINE = 1 << 16,
    /* Up to this many keys of a line, sorting them beats a further split. */
    BTY_MAX_SELECTED_BY_SORTING = 64,
    /* The outputs of a direct filter's tile. With its samples, they stay in the L2 cache. */
    BTY_TILE_BYTES = 96 << 10,
    /* How many of a tile's rows ahead to prefetch, where they lie apart in memory. */
    BTY_PREFETCH_ROWS = 12,
    /* Lines this short are filtered side by side, a vector lane each. */
    BTY_SHORT_LINE = 48,
    /* The most samples that a thread holds so as to read neighbouring lines together. */
    BTY_BUNDLE_BYTES = 4 << 20
};

#endif
