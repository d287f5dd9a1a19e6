/* A sound as WAV, through libsndfile, with the input's rate and depth. */
#include "output/arrays/array.h"
#include "output/file.h"

#ifndef HAVE_LIBSNDFILE
const array_form wav_form = {.missing_package = "libsndfile1-dev"};
#else
#include <sndfile.h>
#include <stdlib.h>

typedef struct encoder {
    SNDFILE *file;
} encoder;

static int encoding_of(bty_type type, int bits) {
    if (is_float_type(type))
        return type == BTY_F32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE;
    const int by_bytes[] = {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32};
    return by_bytes[(bits - 1) / 8];
}

static void begin_wav(array_writer *self) {
    const reader *like = self->like;
    if (like->rate == 0)
        fail("a WAV file takes its sample rate from a WAV input, which %s is not", like->in->name);
    check_seekable(self->stream, "WAV");
    self->type = like->stored_type;
    self->bits = like->sample_bits;
    self->row_length = self->array.ndim > 1 ? self->array.shape[1] : 1;
    const record *speakers = picks_columns(like) ? NULL : keep_record(self, CHANNEL_MAP, 0);
    const bool big = (double)length_of(&self->array) * self->bits / 8 > UINT32_MAX - 0x1p20;
    SF_INFO info = {.samplerate = like->rate,
                    .channels = (int)self->row_length,
                    .format = (big        ? SF_FORMAT_RF64
                               : speakers ? SF_FORMAT_WAVEX
                                          : SF_FORMAT_WAV) |
                              encoding_of(self->type, self->bits)};
    encoder *state = self->state = allocate(1, sizeof *state);
    state->file = sf_open_fd(fileno(self->stream), SFM_WRITE, &info, SF_FALSE);
    if (!state->file)
        fail("cannot write the WAV: %s", sf_strerror(NULL));
    /* That chunk holds the time of writing, so equal results would differ. */
    sf_command(state->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    if (speakers)
        sf_command(state->file, SFC_SET_CHANNEL_MAP_INFO, speakers->data,
                   (int)(speakers->count * sizeof(int)));
    for (int kind = SF_STR_FIRST; kind <= SF_STR_LAST; kind++) {
        const record *tag = keep_record(self, SOUND_STRING, (uint32_t)kind);
        if (tag)
            sf_set_string(state->file, kind, tag->data);
    }
}

/* libsndfile takes integers of any depth as signed, and in the top bits of 32. */
static sf_count_t put_integers(const array_writer *self, SNDFILE *file, const void *samples,
                               int64_t count) {
    int *widened = allocate((size_t)count, sizeof *widened);
    for (int64_t i = 0; i < count; i++) {
        const i128 value = element_at(self->type, samples, i).integer - (self->bits == 8 ? 128 : 0);
        widened[i] = (int)((uint32_t)value << (32 - self->bits));
    }
    const sf_count_t written = sf_write_int(file, widened, count);
    free(widened);
    return written;
}

static void put_frames(array_writer *self, const void *samples, int64_t count) {
    SNDFILE *file = ((encoder *)self->state)->file;
    const sf_count_t written = self->type == BTY_F32   ? sf_write_float(file, samples, count)
                               : self->type == BTY_F64 ? sf_write_double(file, samples, count)
                                                       : put_integers(self, file, samples, count);
    if (written != count)
        fail("cannot write the WAV: %s", sf_strerror(file));
}

static void end_wav(array_writer *self) {
    const int status = sf_close(((encoder *)self->state)->file);
    if (status != SF_ERR_NO_ERROR)
        fail("cannot write the WAV: %s", sf_error_number(status));
}

const array_form wav_form = {"WAV", .begin = begin_wav, .put = put_frames, .end = end_wav};
#endif
