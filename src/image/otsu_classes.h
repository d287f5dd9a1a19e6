/* Otsu's method for more than two classes. */
#ifndef BTY_IMAGE_OTSU_CLASSES_H
#define BTY_IMAGE_OTSU_CLASSES_H

#include "array/work.h"
#include "image/otsu.h"

typedef struct bty_classifier {
    int classes;
    int64_t capacity, length;
    bty_moments *before; /* of the levels below each, and last of all of them */
    uint64_t *labels;
    double *scores;   /* two rows */
    uint32_t *starts; /* a row for each number of classes from 2 on */
} bty_classifier;

bty_status bty_check_classes(bty_context *context, int classes);
/* Makes `count` empty classifiers, each for up to `capacity` levels. */
bty_status bty_acquire_classifiers(bty_work *work, int classes, int64_t capacity, int count,
                                   bty_classifier *classifiers);

/* Takes each level that occurs, in ascending order. The label is the caller's name for it. */
static inline void bty_append_level(bty_classifier *self, bty_i128 level, uint64_t count,
                                    uint64_t label) {
    /* There are more levels than expected only if the caller's array has changed meanwhile. */
    if (self->length == self->capacity)
        return;
    self->labels[self->length] = label;
    self->before[self->length + 1] = self->before[self->length];
    bty_add_level(&self->before[++self->length], level, count);
}

/* Writes the label of the greatest level of each class but the last, and empties the classifier,
 * which has at least one level. After an interrupt, it may write nothing. */
void bty_classify(const bty_context *context, bty_classifier *self, uint64_t *labels);

#endif
