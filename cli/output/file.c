#include "output/file.h"

#include "ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *output_name = "standard output";
static char destination[PATH_MAX];
static char temporary[PATH_MAX + 8];
static volatile sig_atomic_t temporary_exists;
static char *set_aside; /* the output of a rank that is not the first */
static size_t bytes_set_aside;

void discard_output(void) {
    if (temporary_exists)
        unlink(temporary);
}

static void on_signal(int caught) {
    discard_output();
    signal(caught, SIG_DFL);
    raise(caught);
}

static _Noreturn void cannot_write(void) {
    fail("cannot write %s: %s", output_name, strerror(errno));
}

static FILE *open_temporary(const char *path, mode_t mode) {
    /* Through a symbolic link, it is the file at the far end that is replaced. */
    if (!realpath(path, destination))
        snprintf(destination, sizeof destination, "%s", path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", destination);
    const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], on_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int descriptor = mkstemp(temporary);
    temporary_exists = descriptor >= 0;
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, mode);
    return fdopen(descriptor, "wb");
}

static FILE *open_aside(void) {
    FILE *stream = open_memstream(&set_aside, &bytes_set_aside);
    if (!stream)
        cannot_write();
    return stream;
}

FILE *open_output(const char *path) {
    if (!is_first_rank())
        return open_aside();
    if (!path || strcmp(path, "-") == 0)
        return stdout;
    output_name = path;
    const mode_t mask = umask(0);
    umask(mask);
    struct stat existing;
    FILE *stream = NULL;
    if (stat(path, &existing) != 0)
        stream = open_temporary(path, 0666 & ~mask);
    else if (!S_ISREG(existing.st_mode))
        stream = fopen(path, "wb");
    else if (access(path, W_OK) == 0)
        stream = open_temporary(path, existing.st_mode & 0777);
    if (!stream)
        cannot_write();
    return stream;
}

void check_output(FILE *stream) {
    if (ferror(stream))
        cannot_write();
}

static void append(void *stream, const bty_array *bytes) {
    fwrite(bytes->data, 1, (size_t)bytes->shape[0], stream);
    check_output(stream);
}

void collect_output(FILE *stream) {
    fflush(stream);
    check_output(stream);
    const bty_array own = bty_vector(set_aside, BTY_U8, BTY_HOST, (int64_t)bytes_set_aside);
    if (ranks.count > 1)
        ranks.relay(&own, append, stream);
}

const char *unfinished_output(void) {
    return temporary_exists ? temporary : NULL;
}

void check_seekable(FILE *stream, const char *format) {
    if (lseek(fileno(stream), 0, SEEK_CUR) != 0 || fcntl(fileno(stream), F_GETFL) & O_APPEND)
        misuse("%s cannot be written to a pipe; name a file with -o", format);
}

void close_output(FILE *stream) {
    fflush(stream);
    check_output(stream);
    if ((temporary_exists && fsync(fileno(stream)) != 0) ||
        (stream != stdout && fclose(stream) != 0) ||
        (temporary_exists && rename(temporary, destination) != 0))
        cannot_write();
    temporary_exists = false;
    free(set_aside);
    set_aside = NULL;
}

int output_format(const options *given, const char *const *names) {
    if (given->format)
        return choice_option("--format", given->format, names);
    const char *dot = given->output ? strrchr(given->output, '.') : NULL;
    if (!dot || strchr(dot, '/'))
        return -1;
    return choice_option("without --format, the extension of -o", dot + 1, names);
}
