/* Every hook starts with a call on the team, so a rank that has failed can meet any of them. */
#include "mpi/world.h"

#include "app/cleanup.h"
#include "app/launch.h"

#include <omp.h>
#include <stdlib.h>

enum { RELAYED_ELEMENTS = 1 << 21, SUMMED_AT_ONCE = 1 << 27 };

bty_mpi_team *world;
bty_context *world_context;

/* The reduction also keeps the launcher from killing the first rank before it has cleaned up. */
static _Noreturn void end_together(int exit_status) {
    if (is_first_rank())
        say("bintally-mpi: ", bty_mpi_error(world));
    remove_unfinished_file();
    fflush(stdout);
    MPI_Allreduce(MPI_IN_PLACE, &exit_status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    int on_main_thread = 0;
    MPI_Is_thread_main(&on_main_thread);
    if (on_main_thread)
        MPI_Finalize();
    _exit(exit_status);
}

void check_world(bty_status status) {
    if (status == BTY_ERROR_MPI) {
        say("bintally-mpi: ", bty_mpi_error(world));
        remove_unfinished_file();
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (status != BTY_OK)
        end_together(1);
}

static void fail_everywhere(int exit_status, const char *text) {
    bty_mpi_agree(world, BTY_ERROR_ARGUMENT, text);
    end_together(exit_status);
}

static void sum(int64_t *numbers, int64_t count) {
    check_world(bty_mpi_agree(world, BTY_OK, NULL));
    for (int64_t done = 0; done < count; done += SUMMED_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, numbers + done,
                      (int)(count - done < SUMMED_AT_ONCE ? count - done : SUMMED_AT_ONCE),
                      MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
}

static void *gather(const void *own, size_t bytes) {
    void *all = allocate((size_t)ranks.count, bytes);
    check_world(bty_mpi_agree(world, BTY_OK, NULL));
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    return all;
}

static void broadcast(const bty_array *vector, int root) {
    check_world(bty_mpi_broadcast(world, vector, root));
}

static void sum_histograms(bty_histogram **histogram, bool everywhere) {
    bty_histogram *own = *histogram;
    check_world(bty_mpi_histogram_sum(world, own, everywhere ? BTY_ALL_RANKS : 0, histogram));
    bty_histogram_destroy(world_context, own);
}

static void replace(bty_array *vector, bty_array *with) {
    const size_t size = bty_type_size(with->type);
    vector->shape[0] = with->shape[0];
    vector->data = reallocate(vector->data, (size_t)with->shape[0], size);
    if (with->data)
        memcpy(vector->data, with->data, (size_t)with->shape[0] * size);
    bty_mpi_release(world, with);
}

static void merge_distinct(bty_array *values, bty_array *counts) {
    const bty_distinct_options how = {sizeof how, counts};
    bty_array merged[2];
    check_world(bty_mpi_distinct(world, values, &how, 0, &merged[0], &merged[1]));
    replace(values, &merged[0]);
    replace(counts, &merged[1]);
}

static void relay(const bty_array *own, void (*take)(void *taker, const bty_array *part),
                  void *taker) {
    const int64_t length = own->shape[0];
    int64_t first = 0;
    int64_t total = 0;
    check_world(bty_mpi_locate(world, length, &first, &total));
    void *buffer = allocate(is_first_rank() ? RELAYED_ELEMENTS : 0, bty_type_size(own->type));
    for (int64_t begin = 0, end = 0; begin < total; begin = end) {
        end = total - begin > RELAYED_ELEMENTS ? begin + RELAYED_ELEMENTS : total;
        const bty_array sent =
            cut(*own, 0, within(begin - first, length), within(end - first, length));
        const bty_array part = bty_vector(buffer, own->type, BTY_HOST, end - begin);
        check_world(bty_mpi_gather(world, &sent, 0, &part));
        if (is_first_rank())
            take(taker, &part);
    }
    free(buffer);
}

void join_world(int *argc, char ***argv) {
    /* Any decoding thread may be the one that fails. */
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &provided);
    bty_context_create(NULL, &world_context);
    const bty_status status = bty_mpi_create(world_context, MPI_COMM_WORLD, NULL, &world);
    if (status != BTY_OK)
        fail("cannot start the ranks: %s", bty_status_text(status));
    bty_mpi_info info = BTY_INIT(info);
    bty_mpi_describe(world, &info);
    ranks = (rank_group){info.rank,      info.ranks,     sum,  gather, broadcast,
                         sum_histograms, merge_distinct, relay};
    launch = (launch_settings){!is_first_rank(), .forwarded = true, .fail = fail_everywhere};
    if (launch.silent && !freopen("/dev/null", "w", stdout))
        fail("cannot open /dev/null");
}

void leave_world(void) {
    check_world(bty_mpi_agree(world, BTY_OK, NULL));
    bty_mpi_destroy(world);
    bty_context_destroy(world_context);
    MPI_Finalize();
}

void share_node(const device_settings *given) {
    const bty_device device = given->choice.kind;
    bty_mpi_info info = BTY_INIT(info);
    bty_cpu_info cpu = BTY_INIT(cpu);
    check_world(bty_mpi_share_node(world, device));
    bty_mpi_describe(world, &info);
    launch.gpu = info.gpu > 0 ? info.gpu : 0;
    check(world_context, bty_context_set_device(world_context, device, gpu_of(given)));
    check(world_context, bty_describe_cpu(world_context, &cpu));
    omp_set_num_threads(cpu.threads);
    check(world_context, bty_context_set_threads(world_context, (int)given->threads));
}
