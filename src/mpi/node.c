/* Shares out a node's cores and GPUs among its ranks. */
#include "mpi/team.h"

#include <sched.h>

/* A core that k ranks may run on counts as 1/k for each. That is right whether the launcher has
 * bound ranks to cores, to sockets or to nothing. */
static int share_cores(MPI_Comm node, int *threads) {
    cpu_set_t allowed;
    int sharers[CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed); /* the machine has more cores than the set */
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        sharers[core] = CPU_ISSET(core, &allowed) != 0;
    const int code = MPI_Allreduce(MPI_IN_PLACE, sharers, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    double share = 1e-6; /* so that thirds add up to a whole */
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &allowed) ? 1.0 / sharers[core] : 0;
    *threads = share < 1 ? 1 : (int)share;
    return code;
}

static bty_status take_share(bty_mpi_team *team, bty_device device, int node_rank, int threads) {
    bty_context *context = team->context;
    bty_cpu_info cpu = BTY_INIT(cpu);
    bty_gpu_info gpu = BTY_INIT(gpu);
    int gpus = 0;
    while (device != BTY_DEVICE_CPU && gpus <= node_rank &&
           bty_describe_gpu(context, gpus, &gpu) == BTY_OK)
        gpus++;
    const int chosen = gpus > 0 ? node_rank % gpus : 0;
    BTY_TRY(bty_context_set_device(context, device, chosen));
    team->gpu = gpus > 0 ? chosen : -1;
    BTY_TRY(bty_describe_cpu(context, &cpu));
    return bty_context_set_threads(context, (int)bty_min(threads, cpu.threads));
}

bty_status bty_mpi_share_node(bty_mpi_team *team, bty_device device) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    BTY_TRY(bty_team_agree(team, BTY_OK, &(bty_terms){.call = "bty_mpi_share_node"}));
    MPI_Comm node = MPI_COMM_NULL;
    int node_rank = 0;
    int threads = 1;
    BTY_TRY(bty_team_check_mpi(team, MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED,
                                                         team->rank, MPI_INFO_NULL, &node)));
    MPI_Comm_rank(node, &node_rank);
    const int code = share_cores(node, &threads);
    MPI_Comm_free(&node);
    BTY_TRY(bty_team_check_mpi(team, code));
    return bty_team_agree(team, bty_local(team, take_share(team, device, node_rank, threads)),
                          NULL);
}
