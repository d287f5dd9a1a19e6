/* Exact comparisons need round-to-nearest, and subnormals that are not flushed to zero. A program
 * may have changed either, so every thread that does arithmetic for a call brackets it with
 * these. */
#ifndef BTY_BASE_FLOAT_MODE_H
#define BTY_BASE_FLOAT_MODE_H

#ifdef __x86_64__
#include <xmmintrin.h>

/* <fenv.h> would also save the x87 state, which takes as long as counting a hundred samples. */
typedef unsigned bty_float_mode;

static inline bty_float_mode bty_standard_floats(void) {
    const bty_float_mode saved = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return saved;
}

static inline void bty_restore_floats(bty_float_mode saved) {
    _mm_setcsr(saved);
}
#else
#include <fenv.h>

typedef fenv_t bty_float_mode;

static inline bty_float_mode bty_standard_floats(void) {
    bty_float_mode saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void bty_restore_floats(bty_float_mode saved) {
    fesetenv(&saved);
}
#endif

#endif
