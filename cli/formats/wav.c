/* WAV, through libsndfile. Integers keep their stored values: 8 bits unsigned, 24 bits unshifted.
 */
#include "formats/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return (starts_with(head, length, "RIFF") || starts_with(head, length, "RIFX") ||
            starts_with(head, length, "RF64")) &&
           length >= 12 && starts_with(head + 8, 4, "WAVE");
}

#ifndef HAVE_LIBSNDFILE
const format wav_format = {"WAV", "libsndfile1-dev", recognises, NULL, NULL, NULL};
#else
#include <sndfile.h>

typedef struct decoder {
    SNDFILE *file;
    SF_INFO info;
    sf_count_t frames_left;
    void *band, *decoded;
} decoder;

static sf_count_t length_of_source(void *in) {
    return (sf_count_t)((source *)in)->end;
}

static sf_count_t position_in(void *in) {
    return (sf_count_t)((source *)in)->start;
}

static sf_count_t seek_in(sf_count_t offset, int whence, void *in) {
    const sf_count_t base = whence == SEEK_CUR   ? position_in(in)
                            : whence == SEEK_END ? length_of_source(in)
                                                 : 0;
    source_seek(in, (size_t)base + (size_t)offset);
    return position_in(in);
}

static sf_count_t read_from(void *out, sf_count_t bytes, void *in) {
    return (sf_count_t)source_read(in, out, (size_t)bytes);
}

static uint64_t size_at(const unsigned char *bytes, int length, bool big_endian) {
    uint64_t size = 0;
    for (int i = 0; i < length; i++)
        size = size << 8 | bytes[big_endian ? i : length - 1 - i];
    return size;
}

/* libsndfile would read what there is, and say nothing. Programs that write to a pipe cannot know
 * the size, and give one near 2^31 or 2^32. */
static bool is_cut_short(const source *in) {
    const unsigned char *bytes = (const unsigned char *)in->buffer;
    for (size_t at = 12; at + 8 <= in->end;) {
        uint64_t size = size_at(bytes + at + 4, 4, bytes[3] == 'X');
        const bool is_data = starts_with(in->buffer + at, 4, "data");
        if (is_data && bytes[3] == '4' && at >= 36)
            size = size_at(bytes + 28, 8, false);
        else if (is_data && (size | 0x80000fff) == UINT32_MAX)
            return false;
        if (is_data)
            return size > in->end - at - 8 ||
                   (size == 0 && in->end - at > 8 &&
                    !starts_with(in->buffer + at + 8, in->end - at - 8, "LIST"));
        at += 8 + size + size % 2;
    }
    return true;
}

static void open_wav(reader *self) {
    static SF_VIRTUAL_IO access = {length_of_source, seek_in, read_from, NULL, position_in};
    decoder *state = self->state = allocate(1, sizeof *state);
    source_load_all(self->in);
    if (is_cut_short(self->in))
        fail("%s: the WAV file is cut short, or its header was never finished", self->in->name);
    state->file = sf_open_virtual(&access, SFM_READ, &state->info, self->in);
    if (!state->file)
        fail("%s: damaged or unsupported WAV: %s", self->in->name, sf_strerror(NULL));
    const int encoding = state->info.format & SF_FORMAT_SUBMASK;
    bty_type type = BTY_I16;
    if (encoding == SF_FORMAT_PCM_24 || encoding == SF_FORMAT_PCM_32 ||
        encoding == SF_FORMAT_PCM_U8)
        type = encoding == SF_FORMAT_PCM_U8 ? BTY_U8 : BTY_I32;
    if (encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE)
        type = encoding == SF_FORMAT_FLOAT ? BTY_F32 : BTY_F64;
    const int channels = state->info.channels;
    static const char *const sides[] = {"left", "right"};
    pick_columns(self, (column_list){channels, 0, channels == 2 ? sides : NULL, type});
    self->sample_bits = encoding == SF_FORMAT_PCM_24 ? 24 : 8 * (int)bty_type_size(type);
    self->rate = state->info.samplerate;
    self->ndim = 1;
    self->shape[0] = state->frames_left = state->info.frames;
}

/* libsndfile gives integers of any depth as signed, and in the top bits of 32. */
static sf_count_t read_integers(const reader *self, sf_count_t frames) {
    const decoder *state = self->state;
    int *decoded = state->decoded;
    frames = sf_readf_int(state->file, decoded, frames);
    for (int64_t i = 0; i < frames * state->info.channels; i++) {
        const int value =
            (decoded[i] >> (32 - self->sample_bits)) + (self->sample_bits == 8 ? 128 : 0);
        store_integer(self->stored_type, state->band, i, (uint64_t)value);
    }
    return frames;
}

static bool next_frames(reader *self, chunk *out) {
    decoder *state = self->state;
    const size_t frame_bytes = sizeof(double) * (size_t)state->info.channels;
    const sf_count_t most = (sf_count_t)(BAND_BYTES / frame_bytes) + 1;
    const sf_count_t frames = state->frames_left < most ? state->frames_left : most;
    if (!state->band) {
        state->band = allocate((size_t)frames, frame_bytes);
        state->decoded = allocate((size_t)frames, frame_bytes);
    }
    const bty_type type = self->stored_type;
    const sf_count_t got = type == BTY_F32   ? sf_readf_float(state->file, state->band, frames)
                           : type == BTY_F64 ? sf_readf_double(state->file, state->band, frames)
                           : type == BTY_I16 ? sf_readf_short(state->file, state->band, frames)
                                             : read_integers(self, frames);
    if (got != frames)
        fail("%s: the WAV file is damaged or cut short", self->in->name);
    state->frames_left -= frames;
    *out = interleaved_chunk(self, state->band, state->info.channels, frames);
    return frames > 0;
}

static void close_wav(reader *self) {
    const decoder *state = self->state;
    sf_close(state->file);
    free(state->band);
    free(state->decoded);
}

const format wav_format = {"WAV", NULL, recognises, open_wav, next_frames, close_wav};
#endif
