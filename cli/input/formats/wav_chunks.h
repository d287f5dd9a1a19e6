/* What libsndfile does not tell of a WAV file, or passes over in silence. */
#ifndef CLI_INPUT_FORMATS_WAV_CHUNKS_H
#define CLI_INPUT_FORMATS_WAV_CHUNKS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct wav_chunks {
    size_t begin, end; /* of the samples. `begin` is 0 if the file ends before they do */
    bool streamed;     /* the header has only a placeholder for their size */
    int valid_bits;    /* of each sample, or 0 */
    bool has_others;   /* such as markers, or broadcast metadata */
} wav_chunks;

/* Of a whole file that starts with RIFF, RIFX or RF64 and its size and type. */
wav_chunks read_wav_chunks(const char *bytes, size_t length);

#endif
