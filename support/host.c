#include "bench.h"

#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

static void *allocate(size_t bytes) {
    return calloc(bytes, 1);
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static void generate(const workload *load, int64_t start, int64_t count, void *out) {
    const size_t size = bty_type_size(load->type);
#pragma omp parallel for if (count > 1 << 16)
    for (int64_t i = 0; i < count; i++)
        workload_store(load, start + i, size, (char *)out + (size_t)i * size);
}

/* Each thread counts a part in cells of its own. */
static void reference(const reference_job *job) {
    const int64_t words = job->weights ? REFERENCE_WEIGHTED_WORDS : 1;
    int64_t all_words = words * (job->slices > 1 ? job->slices : 1);
    for (int axis = 0; axis < job->axis_count; axis++)
        all_words *= job->bins[axis];
#pragma omp parallel if (job->length > 8 * all_words)
    {
        int64_t *own = calloc((size_t)all_words, sizeof *own);
        if (!own)
            abort();
#pragma omp for nowait
        for (int64_t i = 0; i < job->length; i++) {
            int64_t added[REFERENCE_WEIGHTED_WORDS];
            const int64_t cell = reference_cell(job, i, added);
            for (int64_t word = 0; cell >= 0 && word < words; word++)
                own[cell * words + word] += added[word];
        }
#pragma omp critical
        for (int64_t word = 0; word < all_words; word++)
            job->cells[word] += own[word];
        free(own);
    }
}

static double time_run(void (*run)(void *), void *argument) {
    const double start = bench_clock();
    run(argument);
    return bench_clock() - start;
}

typedef struct reading {
    const uint8_t *data;
    size_t bytes;
    int threads;
    volatile unsigned result;
} reading;

/* Memory moves in 64-byte lines, so touching a byte of each reads it all. */
static void read_lines(void *argument) {
    reading *job = argument;
    unsigned sum = 0;
#pragma omp parallel for num_threads(job->threads) reduction(+ : sum)
    for (size_t i = 0; i < job->bytes; i += 64)
        sum += job->data[i];
    job->result = sum;
}

static double read_floor(const void *data, size_t bytes, int threads) {
    reading job = {data, bytes, threads, 0};
    return bench_median(bench_platform_of(BTY_HOST, 0), read_lines, &job, 5);
}

void bench_stream_zeros(void *memory, size_t bytes, int threads) {
#pragma omp parallel for num_threads(threads)
    for (size_t i = 0; i < bytes / 16; i++) {
#ifdef __SSE2__
        _mm_stream_si128((__m128i *)memory + i, _mm_setzero_si128());
#else
        memset((char *)memory + 16 * i, 0, 16);
#endif
    }
}

#ifdef BENCH_HAS_CUDA
const bench_platform *bench_gpu_platform(int gpu);
#endif

const bench_platform *bench_platform_of(bty_space space, int gpu) {
    static const bench_platform host = {allocate,  free,     copy,      generate,
                                        reference, time_run, read_floor};
#ifdef BENCH_HAS_CUDA
    if (space == BTY_CUDA)
        return bench_gpu_platform(gpu);
#endif
    (void)gpu;
    return space == BTY_HOST ? &host : NULL;
}
