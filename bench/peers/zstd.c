/* zstd's byte counter as a peer. It is in libzstd.a, but in no public header. */
#include <stddef.h>

size_t HIST_countFast(unsigned *counts, unsigned *greatest, const void *bytes, size_t length);
void peer_zstd_count(const void *bytes, size_t length, unsigned *counts);

void peer_zstd_count(const void *bytes, size_t length, unsigned *counts) {
    unsigned greatest = 255;
    HIST_countFast(counts, &greatest, bytes, length);
}
