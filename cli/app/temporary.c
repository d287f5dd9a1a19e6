#include "app/temporary.h"

#include "app/report.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void append_temporary(int *descriptor, const char *owner, const void *bytes, size_t length) {
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    if (*descriptor == NO_FILE) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/bintally-XXXXXX", folder);
        sigset_t all;
        sigset_t usual;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &usual);
        *descriptor = mkstemp(path);
        if (*descriptor != NO_FILE)
            unlink(path);
        pthread_sigmask(SIG_SETMASK, &usual, NULL);
    }
    for (size_t done = 0; done < length;) {
        const ssize_t written = *descriptor == NO_FILE
                                    ? -1
                                    : write(*descriptor, (const char *)bytes + done, length - done);
        if (written < 0)
            fail("%s: cannot keep a copy in %s: %s; set TMPDIR to another folder", owner, folder,
                 strerror(errno));
        done += (size_t)written;
    }
}

void *map_temporary(int descriptor, const char *owner, size_t length) {
    void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        fail("%s: cannot read its temporary copy: %s", owner, strerror(errno));
    return bytes;
}
