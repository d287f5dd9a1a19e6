#include "commands/partial.h"

#include "app/launch.h"
#include "app/live.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool reads_one_pipe(const read_settings *given) {
    const char *path = given->files.count > 0 ? given->files.items[0] : "-";
    struct stat status;
    return given->files.count <= 1 &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* A launcher answers Ctrl-C itself, by ending its ranks. A preview must not read a second file, as
 * it would share its place in that file with the process that goes on. */
void allow_partial_result(const read_settings *input, const output_settings *output,
                          bool is_for_the_eye) {
    const char *terminal = getenv("TERM");
    if (!launch.forwarded)
        follow_pipes(is_for_the_eye && !output->path && is_terminal(STDOUT_FILENO) &&
                     !(terminal && strcmp(terminal, "dumb") == 0) && reads_one_pipe(input) &&
                     !input->mask && (!input->weight || access(input->weight, F_OK) != 0) &&
                     input->device.choice.kind != BTY_DEVICE_CUDA);
}

void divert_partial_result(output_settings *output, FILE **stream) {
    if (!was_interrupted() || *stream == stdout)
        return;
    abandon_output(*stream);
    *stream = stdout;
    *output = (output_settings){0};
}
