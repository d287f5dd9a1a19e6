/* Tables of bytes, held in registers. */
#include "device/cpu/kernel.h"
#include "image/cpu/kernels.h"

#include <immintrin.h>

enum { MAX_VECTOR_CHANNELS = 4 };

/* Two permutes look up 64 bytes. Returns how many pixels it has done. */
BTY_INLINE int64_t look_up_vectors(int channels, const uint8_t *tables, const uint8_t *from,
                                   uint8_t *to, int64_t pixels) {
    uint64_t first_channel = 0;
    for (int byte = 0; byte < 64; byte += channels)
        first_channel |= UINT64_C(1) << byte;
    __m512i quarters[MAX_VECTOR_CHANNELS][4];
    memcpy(quarters, tables, (size_t)channels * 256);
    /* Whole pixels only, so that the channels keep their lanes. */
    const int step = 64 / channels * channels;
    const uint64_t inside = UINT64_MAX >> (64 - step);
    int64_t done = 0;
    __m512i next = _mm512_maskz_loadu_epi8(pixels * channels >= 64 ? inside : 0, from);
    for (; done + step + 64 <= pixels * channels; done += step) {
        prefetch_ahead(from + done, 64);
        const __m512i bytes = next;
        next = _mm512_loadu_si512(from + done + step);
        __m512i low = bytes;
        __m512i high = bytes;
        for (int channel = 0; channel < channels; channel++) {
            const __m512i *table = quarters[channel];
            low = _mm512_mask2_permutex2var_epi8(table[0], low, first_channel << channel, table[1]);
            high =
                _mm512_mask2_permutex2var_epi8(table[2], high, first_channel << channel, table[3]);
        }
        _mm512_mask_storeu_epi8(to + done, inside,
                                _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), low, high));
    }
    return done / channels;
}

int64_t bty_look_up_by_permutes(int64_t channels, const uint8_t *tables, const uint8_t *from,
                                uint8_t *to, int64_t pixels) {
    switch (channels) {
    case 1: return look_up_vectors(1, tables, from, to, pixels);
    case 2: return look_up_vectors(2, tables, from, to, pixels);
    case 3: return look_up_vectors(3, tables, from, to, pixels);
    case 4: return look_up_vectors(4, tables, from, to, pixels);
    default: return 0;
    }
}
