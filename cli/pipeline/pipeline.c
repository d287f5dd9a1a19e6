#include "pipeline/pipeline.h"

#include "app/progress.h"
#include "pipeline/ranks.h"

#include <omp.h>
#include <pthread.h>
#include <sys/stat.h>

/* Each open input holds some megabytes of decoded samples. */
enum { MAX_OPEN_INPUTS = 16 };
/* Arrays and tables this large are read one after another, as each keeps all threads busy. */
enum { LARGE_INPUT_BYTES = 8 << 20 };

/* Threads hold this lock at all times, except while they decode. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

input_list list_inputs(const read_settings *given) {
    const int count = given->files.count ? given->files.count : 1;
    const input_list inputs = {given, allocate((size_t)count, sizeof(source)), count};
    for (int i = 0; i < count; i++)
        inputs.sources[i] = source_for(given->files.count ? given->files.items[i] : "-");
    share_inputs(inputs.sources, count);
    return inputs;
}

/* Whether the library or the parser can share the first input out, as no decoder stands before it.
 */
static bool keeps_all_threads_busy(const input_list *inputs) {
    source *first = inputs->sources;
    struct stat status;
    if (first->recording)
        return true;
    if (stat(first->path, &status) != 0 || status.st_size <= LARGE_INPUT_BYTES)
        return false;
    const format *found = choose_format(first, inputs->given);
    return first->mapped && (found == &text_format || found == &lines_format ||
                             found == &npy_format || found == &raw_format);
}

static int threads_for(const input_list *inputs) {
    if (inputs->count < 2 || keeps_all_threads_busy(inputs))
        return 1;
    const int allowed = thread_allowance(&inputs->given->device);
    return (int)within(inputs->count, allowed < MAX_OPEN_INPUTS ? allowed : MAX_OPEN_INPUTS);
}

static void take_turns(int threads, int count, void (*work)(void *state, int index), void *state) {
    int next = 0;
    if (threads > 1) {
#pragma omp parallel num_threads(threads)
        {
            pthread_mutex_lock(&turn);
            while (omp_in_parallel() && next < count)
                work(state, next++);
            pthread_mutex_unlock(&turn);
        }
    }
    while (next < count)
        work(state, next++);
    if (!omp_in_parallel())
        clear_progress();
}

void for_each_input(const input_list *inputs, void (*work)(void *state, int index), void *state) {
    take_turns(threads_for(inputs), inputs->count, work, state);
}

static bool decode(reader *from, chunk *rows) {
    if (omp_in_parallel())
        pthread_mutex_unlock(&turn);
    const bool any = next_chunk(from, rows);
    if (omp_in_parallel())
        pthread_mutex_lock(&turn);
    show_progress(from->in->name, source_share_read(from->in));
    return any;
}

typedef struct pass {
    const input_list *inputs;
    const consumer *taker;
    void *state;
} pass;

static void read_input(void *argument, int index) {
    const pass *self = argument;
    const consumer *taker = self->taker;
    source *in = &self->inputs->sources[index];
    /* Every rank opens the first input, which the others must be like. */
    if (index > 0 && is_shared(in) && in->share.begin == in->share.end && !taker->starts_all)
        return;
    in->keep = taker->afterwards == THEN_REWIND;
    feed input = {index, .from = open_reader(in, self->inputs->given, taker->reader_flags)};
    if (!taker->start || taker->start(self->state, &input)) {
        for (chunk rows; decode(&input.from, &rows);)
            taker->add(self->state, &input, &rows);
        if (taker->finish)
            taker->finish(self->state, &input);
    }
    close_reader(&input.from);
    if (taker->afterwards == THEN_REWIND)
        rewind_input(in, &input.from);
    else if (taker->afterwards == THEN_CLOSE)
        close_input(in);
}

void run_pipeline(const input_list *inputs, const consumer *taker, void *state) {
    take_turns(taker->one_at_a_time ? 1 : threads_for(inputs), inputs->count, read_input,
               &(pass){inputs, taker, state});
    if (taker->merge && is_shared(inputs->sources))
        taker->merge(state);
}
