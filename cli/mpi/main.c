/* bintally-mpi: chooses, for each command, whether the ranks can share its input. */
#include "app/cleanup.h"
#include "commands/tool.h"
#include "input/reader.h"
#include "mpi/commands.h"
#include "mpi/world.h"

#include <strings.h>
#include <sys/stat.h>

static bool is_pipe(const char *path) {
    struct stat status;
    return path &&
           (strcmp(path, "-") == 0 ||
            (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)));
}

/* What one rank has read from a pipe, no other can. */
static bool reads_a_pipe(const options *given) {
    int64_t pipes = given->file_count == 0 || is_pipe(given->weight) || is_pipe(given->mask) ||
                    is_pipe(given->like);
    for (int i = ranks.rank; i < given->file_count; i += ranks.count)
        pipes += is_pipe(given->files[i]);
    sum_over_ranks(&pipes, 1);
    return pipes > 0;
}

static bool reads_one_divisible_file(const options *given) {
    if (reads_a_pipe(given) || given->file_count > 1 || given->column_count > 1)
        return false;
    source in = source_for(given->files[0]);
    int64_t refusals = !describe_input(&in, given, 0).divisible;
    source_close(&in);
    sum_over_ranks(&refusals, 1);
    return refusals == 0;
}

static void run_alone(const command *plain, options *given, const char *reason) {
    if (!is_first_rank())
        return;
    if (ranks.count > 1)
        note("rank 0 works alone, as %s", reason);
    ranks.count = 1;
    plain->run(given);
}

static void run_reduction(const command *plain, options *given) {
    share_node(given);
    if (reads_a_pipe(given))
        run_alone(plain, given, "a pipe cannot be shared");
    else
        plain->run(given);
}

static void run_spread(const command *plain, options *given) {
    share_node(given);
    if (ranks.count == 1 || !reads_one_divisible_file(given))
        run_alone(plain, given, "only an uncompressed raw or .npy file can be divided");
    else if (given->mode && strcasecmp(given->mode, "full") == 0)
        run_alone(plain, given, "the result of --mode full is longer than its input");
    else if (plain == &sort_command)
        sort_on_ranks(given);
    else
        filter_on_ranks(given, plain == &convolve_command);
}

static void run(const command *chosen, options *given) {
    if (chosen == &bench_on_ranks)
        chosen->run(given);
    else if (chosen == &hist_command || chosen == &count_command || chosen == &stats_command)
        run_reduction(chosen, given);
    else
        run_spread(chosen, given);
}

int main(int argc, char **argv) {
    static const command *const commands[] = {
        &hist_command,      &count_command,    &stats_command,  &sort_command,
        &correlate_command, &convolve_command, &bench_on_ranks, NULL};
    start_janitor();
    join_world(&argc, &argv);
    const int status = run_tool(&(tool){"mpirun -np N bintally-mpi", commands, run}, argc, argv);
    leave_world();
    return status;
}
