#include "app/temporary.h"

#include "app/report.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *folder(void) {
    return getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
}

static _Noreturn void cannot_keep(const char *owner) {
    fail("%s: cannot keep a copy in %s: %s; set TMPDIR to another folder", owner, folder(),
         strerror(errno));
}

int create_temporary(const char *owner) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bintally-XXXXXX", folder());
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    const int descriptor = mkstemp(path);
    if (descriptor == NO_FILE)
        cannot_keep(owner);
    unlink(path);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return descriptor;
}

bool write_at(int descriptor, const void *bytes, size_t length, uint64_t offset) {
    for (size_t done = 0; done < length;) {
        const ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

void write_temporary(int descriptor, const char *owner, const void *bytes, size_t length,
                     uint64_t offset) {
    if (!write_at(descriptor, bytes, length, offset))
        cannot_keep(owner);
}

void read_temporary(int descriptor, const char *owner, void *bytes, size_t length,
                    uint64_t offset) {
    for (size_t done = 0; done < length;) {
        const ssize_t got =
            pread(descriptor, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got <= 0)
            fail("%s: cannot read its temporary copy: %s", owner, strerror(errno));
        done += (size_t)got;
    }
}

void *map_temporary(int descriptor, const char *owner, size_t length) {
    void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        fail("%s: cannot read its temporary copy: %s", owner, strerror(errno));
    return bytes;
}
