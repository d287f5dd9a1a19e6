#include "output/file.h"

#include "app/cleanup.h"
#include "app/launch.h"
#include "app/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_LINKS = 40, COPIED_BYTES = 1 << 16 };

static const char *output_name = "standard output";
static char destination[PATH_MAX];
/* If not NO_FILE, the existing file, into which the result is copied in place of being renamed. */
static int original = NO_FILE;

static _Noreturn void cannot_write(void) {
    fail("cannot write %s: %s", output_name, strerror(errno));
}

/* The length of the path up to and including its last slash. */
static int folder_length(const char *path) {
    return strrchr(path, '/') ? (int)(strrchr(path, '/') + 1 - path) : 0;
}

/* Sets `destination` to the far end of any symbolic links, which need not exist. Returns the
 * descriptor that they lead to, as /dev/stdout does, or else NO_FILE. */
static int follow_links(const char *path) {
    char next[2 * PATH_MAX];
    snprintf(next, sizeof next, "%s", path);
    for (int links = 0; links < MAX_LINKS; links++) {
        errno = ENAMETOOLONG;
        if (strlen(next) >= sizeof destination)
            cannot_write();
        memcpy(destination, next, strlen(next) + 1);
        const int folder = folder_length(destination);
        if (strncmp(next, "/dev/fd/", 8) == 0 || strncmp(next, "/proc/self/fd/", 14) == 0)
            return (int)strtol(next + folder, NULL, 10);
        char target[PATH_MAX] = "";
        if (readlink(destination, target, sizeof target - 1) < 0)
            return NO_FILE;
        snprintf(next, sizeof next, "%.*s%s", *target == '/' ? 0 : folder, destination, target);
    }
    errno = ELOOP;
    cannot_write();
}

/* Its name is short, as the destination's may be as long as names can be. */
static int create_beside_destination(void) {
    char pattern[PATH_MAX + 32];
    snprintf(pattern, sizeof pattern, "%.*s.bintally-XXXXXX", folder_length(destination),
             destination);
    return create_unfinished_file(pattern);
}

/* A new file would lose the other names and the access lists of the old, and perhaps its owner. */
static bool can_stand_in(int descriptor, const struct stat *existing) {
    char names[1024];
    const ssize_t length = listxattr(destination, names, sizeof names);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1)
        if (strncmp(names + at, "security.", 9) != 0)
            return false;
    return existing->st_nlink == 1 && fchown(descriptor, existing->st_uid, existing->st_gid) == 0 &&
           fchmod(descriptor, existing->st_mode & 0777) == 0;
}

static int open_file(const char *path) {
    const int inherited = follow_links(path);
    if (inherited != NO_FILE)
        return dup(inherited);
    struct stat existing;
    if (stat(destination, &existing) != 0) {
        const mode_t mask = umask(0);
        umask(mask);
        const int descriptor = errno == ENOENT ? create_beside_destination() : NO_FILE;
        if (descriptor != NO_FILE)
            fchmod(descriptor, 0666 & ~mask);
        return descriptor;
    }
    original = open(destination, O_WRONLY);
    if (original == NO_FILE || !S_ISREG(existing.st_mode)) {
        const int direct = original;
        original = NO_FILE;
        return direct;
    }
    int descriptor = create_beside_destination();
    if (descriptor == NO_FILE) {
        descriptor = create_temporary(path);
    } else if (can_stand_in(descriptor, &existing)) {
        close(original);
        original = NO_FILE;
    }
    return descriptor;
}

/* Room is found first, and signals wait, so that the old contents are not left half overwritten. */
static void copy_into_original(int descriptor) {
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    const off_t length = lseek(descriptor, 0, SEEK_END);
    const off_t old_length = lseek(original, 0, SEEK_END);
    const int status =
        length > old_length ? posix_fallocate(original, old_length, length - old_length) : 0;
    if (status != 0) {
        (void)!ftruncate(original, old_length);
        errno = status;
        cannot_write();
    }
    for (off_t done = 0, got = 0; done < length; done += got) {
        char bytes[COPIED_BYTES];
        got = pread(descriptor, bytes, sizeof bytes, done);
        if (got <= 0 || !write_at(original, bytes, (size_t)got, (uint64_t)done))
            cannot_write();
    }
    if (ftruncate(original, length) != 0 || fsync(original) != 0 || close(original) != 0)
        cannot_write();
    original = NO_FILE;
    remove_unfinished_file();
    forget_unfinished_file();
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

FILE *open_output(const output_settings *given) {
    const char *path = given->path;
    if (launch.silent || !path || strcmp(path, "-") == 0)
        return stdout;
    output_name = path;
    const int descriptor = open_file(path);
    FILE *stream = descriptor == NO_FILE ? NULL : fdopen(descriptor, "wb");
    if (!stream)
        cannot_write();
    return stream;
}

void check_output(FILE *stream) {
    if (ferror(stream))
        cannot_write();
}

void check_seekable(FILE *stream, const char *format) {
    if (lseek(fileno(stream), 0, SEEK_CUR) != 0 || fcntl(fileno(stream), F_GETFL) & O_APPEND)
        misuse("%s cannot be written to a pipe; name a file with -o", format);
}

void close_output(FILE *stream) {
    fflush(stream);
    check_output(stream);
    if (original != NO_FILE)
        copy_into_original(fileno(stream));
    const char *temporary = unfinished_file();
    if ((temporary && fsync(fileno(stream)) != 0) || (stream != stdout && fclose(stream) != 0) ||
        (temporary && rename(temporary, destination) != 0))
        cannot_write();
    forget_unfinished_file();
}

void abandon_output(FILE *stream) {
    fclose(stream);
    if (original != NO_FILE)
        close(original);
    original = NO_FILE;
    remove_unfinished_file();
    forget_unfinished_file();
    output_name = "standard output";
}

int output_format(const output_settings *given, const char *const *names) {
    if (given->format)
        return choice_option("--format", given->format, names);
    const char *dot = given->path ? strrchr(given->path, '.') : NULL;
    if (!dot || strchr(dot, '/'))
        return -1;
    return choice_option("without --format, the extension of -o", dot + 1, names);
}
