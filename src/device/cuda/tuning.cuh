// The GPU's tuning numbers, each with its reason. Measured on an H100.
#pragma once

#include <stdint.h>

namespace bty {

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

// Threads on a multiprocessor, in one block or two. With 64 registers each they fill it.
constexpr int RESIDENT_THREADS = 1024;
// 16-byte loads in flight per thread: 64 KiB a multiprocessor covers the latency of memory.
constexpr int VECTORS_IN_FLIGHT = 4;
// The general kernel has half the threads and twice the registers, which it needs. Each takes this
// many samples of an operand at a time, so that deciding how to read them costs little.
constexpr int BATCH_THREADS = RESIDENT_THREADS / 2;
constexpr int BATCH = 16;
// A short job runs in smaller blocks, down to this size, so that it reaches more multiprocessors.
constexpr int MIN_THREADS = 256;
// Rows shorter than this many bytes are mostly ragged ends, and go to the general kernel.
constexpr int MIN_VECTOR_ROW_BYTES = 128;
// Samples per launch. Counters and indices then fit 32 bits.
constexpr int64_t MAX_SAMPLES_PER_LAUNCH = 3 << 29;

// Shared memory per multiprocessor that copies of counters may take. The rest is left to the L1
// cache, which loads in flight need.
constexpr int COPIES_BYTES = 136 << 10;
// The most that thresholds and tables may take of it.
constexpr int LOOKUP_BYTES = 96 << 10;
// Samples per counter that repay zeroing and flushing it; below this they go to global memory.
constexpr double MIN_SAMPLES_PER_COUNTER = 0.25;

// Samples per block that repay folding 16-bit patterns into bins.
constexpr int MIN_SAMPLES_FOR_PATTERNS = 1 << 18;

// Packed counters serialise where many lanes of a warp have the same pattern. A probe finds the
// size of the largest such group in each of four vectors. If the sizes add up to this, split
// counters are used instead. On a photograph they take 0.42 ms against 0.74.
constexpr int MIN_CROWDS = 9;
// The two blocks of a split counter wait for each other after this many trips. What one has read
// and the other has not then fits the L2 cache, for all pairs at once.
constexpr int TRIPS_PER_MEETING = 8;

// Narrow counters pay from this many samples, as every block writes out its whole table.
constexpr int64_t MIN_SAMPLES_FOR_NARROW = 1 << 22;
// Fewer lanes than this on their hot cells take no more turns than conflicts of banks do.
constexpr int MIN_HOT_LANES = 6;
// Where their cells are split among blocks, each of those sides reads all the samples. Beyond this
// many, partitioning is quicker.
constexpr int MAX_NARROW_SIDES = 3;

// A warp changes its hot cell when another has this many more of its 32 lanes. A change flushes the
// old cell, which costs more for sums than for counts.
constexpr int HOT_LEAD_FOR_COUNTS = 4;
constexpr int HOT_LEAD_FOR_SUMS = 8;
// 32-bit limbs per sum in shared memory. Six take f64 weights across at least 96 binades.
constexpr int MAX_LIMBS = 6;
// The shared memory for more of them, where those do not do. It leaves the L1 cache as much as
// COPIES_BYTES does, since the two share the hardware in steps.
constexpr int WIDE_LIMB_BYTES = 163 << 10;
// Rows of the cache in front of global memory, and the batches after which it is emptied.
constexpr int MAX_CACHE_ROWS = 8192;
constexpr int BATCHES_PER_REVIEW = 64;

// Partitioning pays from this many samples, and sorts this many at a time (256 MiB of keys).
constexpr int64_t MIN_PARTITION_SAMPLES = 1 << 21;
constexpr int64_t PARTITION_SAMPLES = 1 << 27;
// Bands of f32 take up to this many words of scratch (128 MiB).
constexpr int64_t MAX_BAND_WORDS = 1 << 24;

// Host data is packed by several threads, as one core copies about a fifth of what PCIe carries. A
// buffer is long enough for the cost of its copy's and its kernel's launches to be small.
constexpr int MAX_STAGING_THREADS = 16;
constexpr int STAGING_BYTES = 4 << 20;

// Threads in a block of each stage of a counting sort.
constexpr int RANGE_THREADS = RESIDENT_THREADS / 2;
constexpr int SCAN_THREADS = 512;
constexpr int FILL_THREADS = 256;
// Registers of values that a thread of a scan holds. Large tiles keep the look-back short.
constexpr int SCAN_WORDS = 32;
// How far ahead a scan prefetches. From 16 MiB, lines leave the L2 cache before they are used.
constexpr int SCAN_PREFETCH_BYTES = 6 << 20;
// 16-byte stores for each thread of a fill, which repay its block's search for its bins.
constexpr int FILL_VECTORS = 8;
// Beyond this range, counting can no longer partition and is slower than radix passes.
constexpr int64_t MAX_COUNTED_KEYS = 1 << 24;
// The stores of a radix pass coalesce only within one digit of one tile, so tiles are as large as
// 128 registers a thread allow. The rows below are for keys of up to 4 bytes and of 8, and the
// columns for values of 0, 4 and 8. No tile is a multiple of 4,096 keys, as evenly spread digits
// would then all start in two banks of shared memory.
constexpr int RADIX_THREADS = 512, RADIX_THREADS_STEP = 128;
constexpr int RADIX_KEYS_PER_THREAD[2][3] = {{52, 44, 28}, {36, 28, 20}};
// For short arrays, and for 48 KiB of shared memory.
constexpr int RADIX_FEW_KEYS_PER_THREAD = 8;
// Tiles whose counts a later one reads at a time. The nearest few nearly always have the answer.
constexpr int RADIX_LOOK_BACK = 2;
// A warp accumulates about this many cells in the time that it takes to queue a scan.
constexpr int CELLS_PER_SCAN = 512;
// Items that a warp searches for the ends of runs.
constexpr int RUN_STRETCH = 1024;
// Up to this many intervals of a selection, trying each beats a binary search.
constexpr int MAX_TRIED_INTERVALS = 32;

// Threads in a block of the kernels on lines.
constexpr int LINE_THREADS = 256;
// Elements that a thread of a sum or a scan of lines loads at a time, and the fewest that repay
// giving it a part of a line of its own.
constexpr int LINE_LOADS = 8, MIN_PART_ELEMENTS = 32;
// The same for a reduction, whose parts cost more, as they meet in a record of every digit.
constexpr int MIN_REDUCED_ELEMENTS = 128;
// The last block of a short reduction rounds up to this many records, which saves a launch.
constexpr int MAX_RECORDS_IN_A_BLOCK = 32;
// Up to this many in all, a thread loads only once, as latency costs more than the parts' atomics.
constexpr int MAX_ELEMENTS_IN_ONE_TRIP = 1 << 17;
// The longest lines that a thread and a team of lanes sort in their registers to pick quantiles,
// and of 32-bit keys, that a warp searches in its own.
constexpr int MAX_THREAD_LINE = 64, MAX_TEAM_LINE = 1024, MAX_WARP_LINE = 4096;
// Up to this length, even one quantile is found sooner by sorting than by searching.
constexpr int MAX_UNSEARCHED_LINE = 256;
// Searching for this many quantiles takes about as long as sorting a copy of the lines.
constexpr int MAX_SEARCHED_QUANTILES = 8;
// A class of ragged lines joins the next longer one if, at that length, it has fewer elements than
// this, which take as long as a launch, or fewer than this share of the other's.
constexpr int MIN_BATCH_ELEMENTS = 1 << 20, MIN_BATCH_SHARE = 4;
// Keys that are sorted at a time for many quantiles or a rank filter, unless one line has more.
constexpr int64_t SORTED_KEYS_AT_ONCE = 1 << 24;
// Keys for each thread of a radix pass over lines. Smaller tiles than a whole array's waste less at
// the lines' ends.
constexpr int RADIX_LINE_KEYS_PER_THREAD = 16;

// A thread that sorts windows takes up to this many, which repays finding its place in the image,
// unless that leaves fewer threads than this.
constexpr int MAX_NETWORK_WINDOWS = 8, MIN_NETWORK_THREADS = 1 << 19;
// Bit sets beat that sort for more elements in a window than this, if there are enough windows to
// repay their several launches.
constexpr int MIN_BIT_SET_VOLUME = 32, MIN_BIT_SET_WINDOWS = 1 << 20;
// Where tiles are so large that few make a batch, it may grow to this many keys.
constexpr int64_t MAX_TILE_KEYS_AT_ONCE = 1 << 26;
// A tile of a wavelet matrix has up to this many windows for each element of their longest side.
// Longer tiles overlap less, but take more levels.
constexpr int WAVELET_TILE_SIZES = 3;
// A key of a wavelet matrix takes about as long as this many do in bit sets, with their sorts.
constexpr double WAVELET_KEY_COST = 2;
// The most keys in a tile of bit sets, which bounds their scratch.
constexpr double MAX_BIT_SET_KEYS = 1 << 27;

// CLAHE keeps the counts and tables of as many tiles as fit this many bytes, or of two rows of
// them.
constexpr int64_t CLAHE_SCRATCH_BYTES = 128 << 20;

// A direct filter's block, those on a multiprocessor, and the most shared memory for each.
constexpr int DIRECT_THREADS = 256, DIRECT_BLOCKS = 5;
constexpr int DIRECT_SHARED_BYTES = 40 << 10;
// Long transforms are done this many bytes at a time, which makes their launches cost little.
constexpr int64_t FFT_SCRATCH_BYTES = 64 << 20;
// The guard of long transforms. Its kernel has this many threads on a multiprocessor, which leaves
// them the registers to run any pass. A stretch of its marks has at most 2^STRETCH_BITS samples, so
// that atomics spread over many, unless a half would then have more than 2^STRETCH_COUNT_BITS to
// search. It first looks at 2^SAMPLED_WORD_BITS words of each stretch.
constexpr int GUARD_THREADS = 512;
constexpr int STRETCH_BITS = 13, STRETCH_COUNT_BITS = 6, SAMPLED_WORD_BITS = 2;
// What a filter's method is chosen by, in nanoseconds of the whole GPU: a launch, a byte to or from
// memory, a tap in a block of the direct filter, and a byte of a transform's points. The last is
// for a pass over scratch memory, and for the fused kernel from its longest transform down.
constexpr double LAUNCH_COST = 3000, BYTE_COST = 3.6e-4, DIRECT_TAP_COST = 0.115;
constexpr double PASS_BYTE_COST = 6e-4;
constexpr double FUSED_BYTE_COSTS[] = {11.3e-4, 9e-4, 7.4e-4, 7e-4, 6.6e-4};

// The first streams to make a short call each get this many zeros for its kernels to meet in:
// enough for exact f64 sums in 256 bins.
constexpr int MAX_STREAMS_WITH_ZEROS = 40;
constexpr uint64_t STREAM_ZERO_BYTES = 144 << 10;
// A block of a short count takes at least this many samples, and this many for each of its bins.
// Up to MAX_LONE_BLOCK_SAMPLES, one block is done before several could have met.
constexpr int MIN_SHORT_BLOCK_SAMPLES = 1024, SHORT_SAMPLES_PER_BIN = 4;
constexpr int MAX_LONE_BLOCK_SAMPLES = 2048;

// The share of the GPU's memory that the default pool keeps for reuse once it is freed. Mapping a
// sort's spare arrays afresh would take longer than the sort.
constexpr int POOL_KEEPS_ONE_IN = 8;

} // namespace bty
