#include "pipeline/inputs.h"

#include "app/progress.h"
#include "pipeline/ranks.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Each holds some megabytes of decoded samples. */
enum { MAX_OPEN_INPUTS = 16 };
/* Plain arrays need no decoding, so those this large are better counted on all threads in turn. */
enum { LARGE_ARRAY_BYTES = 8 << 20 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool sharing;
static _Thread_local int pauses;

source *list_inputs(options *given) {
    if (given->file_count == 0)
        given->files[given->file_count++] = "-";
    source *inputs = allocate((size_t)given->file_count, sizeof *inputs);
    for (int i = 0; i < given->file_count; i++)
        inputs[i] = source_for(given->files[i]);
    share_inputs(inputs, given->file_count);
    return inputs;
}

void let_others_run(void) {
    if (sharing && pauses++ == 0)
        pthread_mutex_unlock(&turn);
}

void resume_turn(void) {
    if (sharing && --pauses == 0)
        pthread_mutex_lock(&turn);
}

int thread_allowance(const options *given) {
    return sharing ? 1
                   : (int)count_option("--threads", given->threads, 1, 4096, omp_get_max_threads());
}

static int threads_for(const options *given, const source *inputs, int count) {
    const int allowed = thread_allowance(given);
    const int threads = allowed < MAX_OPEN_INPUTS ? allowed : MAX_OPEN_INPUTS;
    struct stat status;
    const bool large = stat(inputs->path, &status) == 0 && status.st_size > LARGE_ARRAY_BYTES;
    const bool plain =
        given->dtype || has_extension(inputs->path, (const char *const[]){"npy", NULL});
    const bool text =
        has_extension(inputs->path, (const char *const[]){"csv", "tsv", "txt", "log", "dat", NULL});
    if (large && (plain || text))
        return 1;
    return count < threads ? count : threads;
}

void visit_inputs(const options *given, const source *inputs, int count, bool in_turn,
                  void (*visit)(void *visitor, int index), void *visitor) {
    const int threads = in_turn ? 1 : threads_for(given, inputs, count);
    int next = 0;
    while (threads == 1 && next < count)
        visit(visitor, next++);
    if (threads > 1) {
#pragma omp parallel num_threads(threads)
        {
            pthread_mutex_lock(&turn);
            sharing = true;
            while (next < count)
                visit(visitor, next++);
            sharing = false;
            pthread_mutex_unlock(&turn);
        }
    }
    if (!sharing)
        clear_progress();
}
