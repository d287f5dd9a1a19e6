/* Circular correlation in five timed steps: allocate, scatter, compute, gather and free.
 *
 *     mpirun -np 4 distributed_correlation
 */
#include <bintally_mpi.h>

#include <stdio.h>

enum { LENGTH = 1000003, TAPS = 5 };

static double samples[LENGTH], result[LENGTH], taps[TAPS];
static bty_mpi_team *team;
static int rank;

/* Every rank gets the same status, so all stop together. */
static int step(const char *name, bty_status status) {
    static double last;
    const double now = MPI_Wtime();
    if (rank == 0 && status != BTY_OK)
        fprintf(stderr, "%s\n", bty_mpi_error(team));
    else if (rank == 0 && name)
        printf("%-9s %.3f ms\n", name, 1000 * (now - last));
    last = now;
    return status == BTY_OK;
}

static bty_status allocate(bty_array *in, bty_array *out) {
    const bty_status status = bty_mpi_allocate(team, BTY_F64, BTY_HOST, LENGTH, in);
    return status ? status : bty_mpi_allocate(team, BTY_F64, BTY_HOST, LENGTH, out);
}

static bty_status scatter(bty_context *context, const bty_array *in, bty_filter **filter) {
    const bty_array whole = bty_vector(samples, BTY_F64, BTY_HOST, LENGTH);
    const bty_array weights = bty_vector(taps, BTY_F64, BTY_HOST, TAPS);
    bty_status status = bty_mpi_scatter(team, &whole, 0, in);
    if (status == BTY_OK)
        status = bty_mpi_broadcast(team, &weights, 0);
    return status ? status
                  : bty_mpi_agree(team, bty_filter_create(context, &weights, filter), NULL);
}

static int is_right(void) {
    for (int i = 0; i < LENGTH; i++) {
        double sum = 0;
        for (int p = 0; p < TAPS; p++)
            sum += samples[(i + p) % LENGTH] * taps[p];
        if (result[i] != sum)
            return 0;
    }
    return 1;
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bty_context *context = NULL;
    bty_context_create(NULL, &context);
    if (bty_mpi_create(context, MPI_COMM_WORLD, NULL, &team) != BTY_OK)
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (int i = 0; rank == 0 && i < LENGTH; i++)
        samples[i] = i % 1009;
    for (int p = 0; rank == 0 && p < TAPS; p++)
        taps[p] = p + 1;

    const bty_array whole = bty_vector(result, BTY_F64, BTY_HOST, LENGTH);
    bty_array in = {0};
    bty_array out = {0};
    bty_filter *filter = NULL;
    int ok = step(NULL, bty_mpi_share_node(team, BTY_DEVICE_CPU)) &&
             step("allocate", allocate(&in, &out)) &&
             step("scatter", scatter(context, &in, &filter)) &&
             step("compute", bty_mpi_correlate(team, &in, filter, NULL, &out)) &&
             step("gather", bty_mpi_gather(team, &out, 0, &whole));
    bty_mpi_release(team, &in);
    bty_mpi_release(team, &out);
    bty_filter_destroy(context, filter);
    step("free", BTY_OK);
    if (rank == 0 && ok) {
        ok = is_right();
        puts(ok ? "verified" : "WRONG");
    }

    bty_mpi_destroy(team);
    bty_context_destroy(context);
    MPI_Finalize();
    return !ok;
}
