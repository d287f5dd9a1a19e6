#include "commands/tool.h"

static void run(const command *chosen, const void *settings) {
    chosen->run(settings);
}

int main(int argc, char **argv) {
    static const command *const commands[] = {
        &hist_command,      &count_command,    &stats_command,  &sort_command,
        &equalize_command,  &stretch_command,  &median_command, &project_command,
        &correlate_command, &convolve_command, &merge_command,  &show_command,
        &generate_command,  &info_command,     &bench_command,  NULL};
    return run_tool(&(tool){"bintally", commands, run}, argc, argv);
}
