/* MPI, OpenMP and CUDA together. Rank 0 makes values and scatters them, each rank counts its slice
 * on its GPU or else on its cores, and rank 0 checks and prints the summed counts.
 *
 *     mpirun -np 3 hybrid_histogram
 */
#include <bintally_mpi.h>

#include <inttypes.h>
#include <stdio.h>

enum { LENGTH = 300000, BINS = 256 };

static int32_t values[LENGTH];

static void make_values(void) {
#pragma omp parallel for
    for (int i = 0; i < LENGTH; i++)
        values[i] = (int32_t)((uint32_t)i * (uint32_t)i * 2654435761U >> 24);
}

static bty_status count(bty_context *context, bty_mpi_team *team, bty_space space,
                        bty_histogram **sum) {
    const bty_array whole = bty_vector(values, BTY_I32, BTY_HOST, LENGTH);
    const bty_axis axis = bty_integer_axis(BINS, 0, 1);
    bty_array slice;
    bty_histogram *own = NULL;
    bty_status status = bty_mpi_allocate(team, BTY_I32, space, LENGTH, &slice);
    if (status == BTY_OK)
        status = bty_mpi_scatter(team, &whole, 0, &slice);
    if (status == BTY_OK) {
        /* Each rank does this alone, so the ranks then agree on how it went. */
        status = bty_histogram_create(context, &axis, 1, NULL, &own);
        if (status == BTY_OK)
            status = bty_histogram_fill(context, own, &slice, NULL);
        status = bty_mpi_agree(team, status, NULL);
    }
    if (status == BTY_OK)
        status = bty_mpi_histogram_sum(team, own, 0, sum);
    bty_histogram_destroy(context, own);
    bty_mpi_release(team, &slice);
    return status;
}

static int check_and_print(bty_context *context, bty_histogram *sum) {
    uint64_t counts[BINS];
    uint64_t expected[BINS] = {0};
    const bty_array out = bty_vector(counts, BTY_U64, BTY_HOST, BINS);
    int wrong = bty_histogram_read(context, sum, BTY_COUNTS, 0, &out) != BTY_OK;
    for (int i = 0; i < LENGTH; i++)
        expected[values[i]]++;
    for (int bin = 0; !wrong && bin < BINS; bin++) {
        printf("%d\t%" PRIu64 "\n", bin, counts[bin]);
        wrong = counts[bin] != expected[bin];
    }
    puts(wrong ? "WRONG" : "verified");
    return wrong;
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    bty_context *context = NULL;
    bty_mpi_team *team = NULL;
    bty_mpi_info info = BTY_INIT(info);
    bty_context_create(NULL, &context);
    if (bty_mpi_create(context, MPI_COMM_WORLD, NULL, &team) ||
        bty_mpi_share_node(team, BTY_DEVICE_AUTO) || bty_mpi_describe(team, &info))
        MPI_Abort(MPI_COMM_WORLD, 1);
    fprintf(stderr, "rank %d counts on its %s\n", info.rank, info.gpu >= 0 ? "GPU" : "cores");

    if (info.rank == 0)
        make_values();
    bty_histogram *sum = NULL;
    int failed = count(context, team, info.gpu >= 0 ? BTY_CUDA : BTY_HOST, &sum) != BTY_OK;
    if (info.rank == 0 && failed)
        fprintf(stderr, "%s\n", bty_mpi_error(team));
    else if (info.rank == 0)
        failed = check_and_print(context, sum);

    bty_histogram_destroy(context, sum);
    bty_mpi_destroy(team);
    bty_context_destroy(context);
    MPI_Finalize();
    return failed;
}
