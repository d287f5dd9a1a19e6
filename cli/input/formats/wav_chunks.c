#include "input/formats/wav_chunks.h"

#include "input/elements.h"

#include <string.h>

enum { CHUNK_HEADER = 8, EXTENSIBLE = 0xfffe, LONGEST_TRAILER = 1 << 12 };

/* A program that writes to a pipe cannot know the size, and gives one near 2^31 or 2^32. */
static bool is_placeholder(uint64_t size) {
    const uint64_t margin = 1 << 17;
    return size == UINT64_MAX ||
           (size <= UINT32_MAX && (size + margin) % (UINT64_C(1) << 31) < 2 * margin &&
            size > 2 * margin);
}

/* Some such programs still add a list of tags after the samples. */
static size_t end_of_stream(const char *bytes, size_t begin, size_t length, bool big_endian) {
    for (size_t size = 4; size < LONGEST_TRAILER && size + CHUNK_HEADER <= length - begin; size++) {
        const char *chunk = bytes + length - size - CHUNK_HEADER;
        if (memcmp(chunk, "LIST", 4) == 0 && load_unsigned(chunk + 4, 4, big_endian) == size)
            return (size_t)(chunk - bytes);
    }
    return length;
}

/* A size of 0 in a header that is otherwise finished may hide samples or other chunks. */
static void place_samples(wav_chunks *out, const char *bytes, size_t length, size_t begin,
                          uint64_t size, uint64_t whole) {
    const bool finished = whole + CHUNK_HEADER == length;
    const bool ends_here =
        begin == length || (length - begin >= 4 && memcmp(bytes + begin, "LIST", 4) == 0);
    out->streamed = size == 0
                        ? !ends_here && (whole + CHUNK_HEADER <= begin || is_placeholder(whole))
                        : is_placeholder(size) && !(finished && size <= length - begin);
    if (!out->streamed && (size > length - begin || (size == 0 && !ends_here)))
        return;
    out->begin = begin;
    out->end = out->streamed ? end_of_stream(bytes, begin, length, bytes[3] == 'X') : begin + size;
}

wav_chunks read_wav_chunks(const char *bytes, size_t length) {
    const bool big_endian = bytes[3] == 'X';
    wav_chunks found = {0};
    for (size_t at = 12; at + CHUNK_HEADER <= length;) {
        const char name[5] = {bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3], 0};
        uint64_t size = load_unsigned(bytes + at + 4, 4, big_endian);
        at += CHUNK_HEADER;
        if (strcmp(name, "fmt ") == 0 && size >= 16 && size <= length - at) {
            const bool extensible =
                size >= 20 && load_unsigned(bytes + at, 2, big_endian) == EXTENSIBLE;
            found.valid_bits =
                (int)load_unsigned(bytes + at + (extensible ? 18 : 14), 2, big_endian);
        }
        if (strcmp(name, "data") == 0 && !found.begin) {
            const bool wide = bytes[3] == '4' && at >= 44;
            place_samples(&found, bytes, length, at,
                          wide ? load_unsigned(bytes + 28, 8, false) : size,
                          load_unsigned(bytes + (wide ? 20 : 4), wide ? 8 : 4, big_endian));
            if (!found.begin)
                return found;
            size = found.end - found.begin;
        }
        found.has_others |= !strstr("fmt |data|fact|ds64|LIST|PEAK|JUNK|PAD |FLLR", name);
        at += size + size % 2;
    }
    return found;
}
