/* bintally-mpi: chooses, for each command, whether the ranks can share its input. */
#include "app/cleanup.h"
#include "commands/hist.h"
#include "commands/tool.h"
#include "mpi/commands.h"
#include "mpi/world.h"

#include <sys/stat.h>

static bool is_pipe(const char *path) {
    struct stat status;
    return path &&
           (strcmp(path, "-") == 0 ||
            (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)));
}

/* What one rank has read from a pipe, no other can. */
static bool reads_a_pipe(const read_settings *given, const char *also) {
    int64_t pipes =
        given->files.count == 0 || is_pipe(given->weight) || is_pipe(given->mask) || is_pipe(also);
    for (int i = ranks.rank; i < given->files.count; i += ranks.count)
        pipes += is_pipe(given->files.items[i]);
    sum_over_ranks(&pipes, 1);
    return pipes > 0;
}

static bool reads_one_divisible_file(const read_settings *given) {
    if (reads_a_pipe(given, NULL) || given->files.count > 1 || given->columns.count > 1)
        return false;
    source in = source_for(given->files.items[0]);
    int64_t refusals =
        choose_format(&in, given) == &text_format || !describe_input(&in, given, 0).divisible;
    source_close(&in);
    sum_over_ranks(&refusals, 1);
    return refusals == 0;
}

static void run_alone(const command *plain, const void *settings, const char *reason) {
    if (!is_first_rank())
        return;
    if (ranks.count > 1)
        note("rank 0 works alone, as %s", reason);
    ranks.count = 1;
    plain->run(settings);
}

/* The plain command serves, as the pipeline shares the input and merges the results. */
static void run_reduction(const command *plain, const void *settings) {
    const char *like = plain == &hist_command ? ((const hist_settings *)settings)->like : NULL;
    if (reads_a_pipe(settings, like))
        run_alone(plain, settings, "a pipe cannot be shared");
    else if (plain == &stats_command && ((const read_settings *)settings)->per.kind == PER_DIMS)
        run_alone(plain, settings, "the slices of --per DIM are taken whole");
    else
        plain->run(settings);
}

static void run_spread(const command *plain, const void *settings) {
    if (ranks.count == 1 || !reads_one_divisible_file(settings))
        run_alone(plain, settings, "only an uncompressed raw or .npy file can be divided");
    else if (plain == &sort_command)
        sort_on_ranks(settings);
    else if (((const filter_settings *)settings)->mode == MODE_FULL)
        run_alone(plain, settings, "the result of --mode full is longer than its input");
    else
        filter_on_ranks(settings, plain == &convolve_command);
}

static void run(const command *chosen, const void *settings) {
    if (chosen == &bench_on_ranks) {
        chosen->run(settings);
        return;
    }
    share_node(&((const read_settings *)settings)->device);
    if (chosen == &hist_command || chosen == &count_command || chosen == &stats_command)
        run_reduction(chosen, settings);
    else
        run_spread(chosen, settings);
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
