/* WAV, through libsndfile. Integers keep the values of their valid bits, and those of 8 bits are
 * unsigned. */
#include "input/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return (starts_with(head, length, "RIFF") || starts_with(head, length, "RIFX") ||
            starts_with(head, length, "RF64")) &&
           length >= 12 && starts_with(head + 8, 4, "WAVE");
}

#ifndef HAVE_LIBSNDFILE
const format wav_format = {"WAV", "libsndfile1-dev", recognises, NULL, NULL, NULL};
#else
#include "input/formats/wav_chunks.h"

#include <sndfile.h>

typedef struct decoder {
    source *in;
    size_t begin, end; /* of the bytes that libsndfile is shown */
    SNDFILE *file;
    SF_INFO info;
    sf_count_t frames_left;
    void *band, *decoded;
} decoder;

static sf_count_t length_of_window(void *state) {
    const decoder *self = state;
    return (sf_count_t)(self->end - self->begin);
}

static sf_count_t position_in(void *state) {
    const decoder *self = state;
    return (sf_count_t)(self->in->start - self->begin);
}

static sf_count_t seek_in(sf_count_t offset, int whence, void *state) {
    const decoder *self = state;
    const sf_count_t base = whence == SEEK_CUR   ? position_in(state)
                            : whence == SEEK_END ? length_of_window(state)
                                                 : 0;
    source_seek(self->in, self->begin + (size_t)base + (size_t)offset);
    return position_in(state);
}

static sf_count_t read_from(void *out, sf_count_t bytes, void *state) {
    return (sf_count_t)source_read(((decoder *)state)->in, out, (size_t)bytes);
}

static void open_window(decoder *state, size_t begin, size_t end) {
    static SF_VIRTUAL_IO access = {length_of_window, seek_in, read_from, NULL, position_in};
    state->begin = begin;
    state->end = end;
    source_seek(state->in, begin);
    state->file = sf_open_virtual(&access, SFM_READ, &state->info, state);
    if (!state->file)
        fail("%s: damaged or unsupported WAV: %s", state->in->name, sf_strerror(NULL));
}

/* Or 0 if the samples are compressed in blocks. */
static int bytes_per_sample(int encoding) {
    switch (encoding) {
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW: return 1;
    case SF_FORMAT_PCM_16: return 2;
    case SF_FORMAT_PCM_24: return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT: return 4;
    case SF_FORMAT_DOUBLE: return 8;
    default: return 0;
    }
}

/* libsndfile would stop at the placeholder, so it is given the samples again, without their
 * header. */
static void reopen_as_stream(decoder *state, const wav_chunks *chunks) {
    const int encoding = state->info.format & SF_FORMAT_SUBMASK;
    const size_t frame_bytes = (size_t)bytes_per_sample(encoding) * (size_t)state->info.channels;
    if (frame_bytes == 0)
        return;
    const size_t bytes = chunks->end - chunks->begin;
    if (bytes % frame_bytes > (bytes + 1) % 2)
        fail("%s: the WAV file is cut short within a frame", state->in->name);
    sf_close(state->file);
    state->info.format =
        SF_FORMAT_RAW | encoding | (state->in->buffer[3] == 'X' ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    open_window(state, chunks->begin, chunks->end);
}

static void read_metadata(const decoder *state, const wav_chunks *chunks, metadata *out) {
    for (int kind = SF_STR_FIRST; kind <= SF_STR_LAST; kind++) {
        const char *text = kind == SF_STR_SOFTWARE ? NULL : sf_get_string(state->file, kind);
        if (text)
            add_record(out, SOUND_STRING, "tags", text, strlen(text), 1)->id = (uint32_t)kind;
    }
    const size_t channels = (size_t)state->info.channels;
    int *speakers = allocate(channels, sizeof *speakers);
    if (channels > 2 && sf_command(state->file, SFC_GET_CHANNEL_MAP_INFO, speakers,
                                   (int)(channels * sizeof *speakers)))
        add_record(out, CHANNEL_MAP, "speaker layout", speakers, channels, sizeof *speakers);
    free(speakers);
    if (chunks->has_others)
        add_record(out, NOT_KEPT, "markers and other chunks", NULL, 0, 0);
}

static void open_wav(reader *self) {
    decoder *state = self->state = allocate(1, sizeof *state);
    state->in = self->in;
    source_load_all(self->in);
    const wav_chunks chunks = read_wav_chunks(self->in->buffer, self->in->end);
    if (!chunks.begin)
        fail("%s: the WAV file is cut short, or its header was never finished", self->in->name);
    open_window(state, 0, self->in->end);
    if (self->about)
        read_metadata(state, &chunks, self->about);
    if (chunks.streamed)
        reopen_as_stream(state, &chunks);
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
    if (encoding >= SF_FORMAT_PCM_16 && encoding <= SF_FORMAT_PCM_32 && chunks.valid_bits > 8 &&
        chunks.valid_bits < self->sample_bits)
        self->sample_bits = chunks.valid_bits;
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
        if (self->sample_bits < 32 && (uint32_t)decoded[i] << self->sample_bits != 0)
            fail("%s says that %d bits of each sample are valid, but it uses the bits below them",
                 self->in->name, self->sample_bits);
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
                           : type == BTY_I16 && self->sample_bits == 16
                               ? sf_readf_short(state->file, state->band, frames)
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
