/* The variance between classes is greatest where the sum of their scores is, and a class's score is
 * the square of its levels' sum over their count.
 *
 * The best split of the levels from i on into c classes is a first class, and then the best split
 * of the rest into c - 1. The later i is, the later the second class starts. So the start is
 * searched for the middle i, and bounds the searches on both sides of it. With L levels, that takes
 * L log L steps for each class, where trying every split would take a further factor of L for each.
 *
 * Scores are compared as doubles, and as exact fractions where doubles cannot tell. */
#include "image/otsu_classes.h"

#include "base/big.h"

bty_status bty_check_classes(bty_context *context, int classes) {
    if (classes >= 2 && classes <= BTY_MAX_CLASSES)
        return BTY_OK;
    return BTY_FAIL(context, classes < 2 ? BTY_ERROR_ARGUMENT : BTY_ERROR_LIMIT,
                    "classes is %d; it must be from 2 to %d", classes, BTY_MAX_CLASSES);
}

bty_status bty_acquire_classifiers(bty_work *work, int classes, int64_t capacity, int count,
                                   bty_classifier *classifiers) {
    if (capacity >= UINT32_MAX)
        return BTY_FAIL(work->context, BTY_ERROR_LIMIT,
                        "more than two classes need fewer than 2^32 - 1 levels");
    const int64_t entries = bty_round_up(capacity + 1, 4);
    const int64_t bytes = entries * ((int64_t)sizeof(bty_moments) + 8 + 2 * 8 + 4 * (classes - 1));
    char *room = NULL;
    BTY_TRY(bty_acquire(work, count * bytes, "Otsu's classes", &room));
    for (bty_classifier *each = classifiers; each < classifiers + count; each++, room += bytes) {
        *each = (bty_classifier){classes, capacity, .before = (bty_moments *)room};
        each->labels = (uint64_t *)(each->before + entries);
        each->scores = (double *)(each->labels + entries);
        each->starts = (uint32_t *)(each->scores + 2 * entries);
        each->before[0] = (bty_moments){0};
    }
    return BTY_OK;
}

static bty_moments class_of(const bty_classifier *self, int64_t begin, int64_t end) {
    return (bty_moments){self->before[end].count - self->before[begin].count,
                         self->before[end].sum - self->before[begin].sum};
}

static double score_of(bty_moments of_class) {
    const double sum = of_class.sum >> 63 ? (double)of_class.sum : (double)(int64_t)of_class.sum;
    return sum * sum / (double)(int64_t)of_class.count;
}

static uint32_t *starts_for(const bty_classifier *self, int classes) {
    return self->starts + (classes - 2) * self->length;
}

/* Two splits have twice the classes, and each count adds two digits to the denominator. */
enum { MAX_DIGITS = 4 * BTY_MAX_CLASSES + 16 };

typedef struct fraction {
    bty_big top, bottom;
    uint32_t top_digits[MAX_DIGITS], bottom_digits[MAX_DIGITS];
} fraction;

static bty_big big_of(bty_u128 value, uint32_t *digits) {
    for (int i = 0; i < 4; i++)
        digits[i] = (uint32_t)(value >> 32 * i);
    return bty_big_of(digits, BTY_UNIT_DIGIT, 4, false);
}

static bty_big moved_to(bty_big number, uint32_t *digits) {
    BTY_ASSUME(number.digits);
    number.digits = memcpy(digits, number.digits, (size_t)number.count * sizeof *digits);
    return number;
}

static void add_score(fraction *to, bty_moments of_class, bool subtracts) {
    uint32_t small[2][4], square[8], room[3][MAX_DIGITS];
    const bty_big sum = big_of((bty_u128)of_class.sum, small[0]);
    const bty_big count = big_of(of_class.count, small[1]);
    const bty_big term = bty_big_multiply(bty_big_multiply(sum, sum, square), to->bottom, room[0]);
    to->top = moved_to(bty_big_add(bty_big_multiply(to->top, count, room[1]),
                                   subtracts ? bty_big_negated(term) : term, room[2]),
                       to->top_digits);
    to->bottom = moved_to(bty_big_multiply(to->bottom, count, room[0]), to->bottom_digits);
}

/* Whether the levels from `first` on are better split with the second class starting at `start`
 * than at `other`. Once the two splits meet, the rest of them is the same. */
static bool is_exactly_better(const bty_classifier *self, int classes, int64_t first, int64_t start,
                              int64_t other) {
    fraction gain;
    gain.top = big_of(0, gain.top_digits);
    gain.bottom = big_of(1, gain.bottom_digits);
    for (int64_t other_first = first;;) {
        add_score(&gain, class_of(self, first, start), false);
        add_score(&gain, class_of(self, other_first, other), true);
        if (start == other)
            return gain.top.count > 0 && !gain.top.negative;
        classes--;
        first = start;
        other_first = other;
        start = classes > 1 ? starts_for(self, classes)[start] : self->length;
        other = classes > 1 ? starts_for(self, classes)[other] : self->length;
    }
}

typedef struct span {
    int64_t least, most;
} span;

/* Splits the levels from each of `firsts` on. Their second classes start within `starts`. */
static void split_all(const bty_context *context, const bty_classifier *self, int classes,
                      span firsts, span starts) {
    /* Each score is off by a few units in its last place, and so is each addition. */
    const double slack = 0x1p-51 * (classes + 4);
    const int64_t count = firsts.most - firsts.least + 1, first = firsts.least + count / 2;
    if (count <= 0 || (count > BTY_SAMPLES_PER_POLL >> 8 && bty_is_interrupted(context)))
        return;
    const double *rest = self->scores + (classes - 1) % 2 * self->length;
    int64_t best = bty_max(starts.least, first + 1);
    double highest = score_of(class_of(self, first, best)) + rest[best];
    for (int64_t start = best + 1; start <= starts.most; start++) {
        const double score = score_of(class_of(self, first, start)) + rest[start];
        if (score > highest * (1 + slack) ||
            (score >= highest * (1 - slack) &&
             is_exactly_better(self, classes, first, start, best))) {
            best = start;
            highest = score;
        }
    }
    self->scores[classes % 2 * self->length + first] = highest;
    starts_for(self, classes)[first] = (uint32_t)best;
    split_all(context, self, classes, (span){firsts.least, first - 1}, (span){starts.least, best});
    split_all(context, self, classes, (span){first + 1, firsts.most}, (span){best, starts.most});
}

void bty_classify(const bty_context *context, bty_classifier *self, uint64_t *labels) {
    const int64_t length = self->length;
    const int classes = (int)bty_min(self->classes, length);
    for (int64_t first = 0; first < length; first++)
        self->scores[length + first] = score_of(class_of(self, first, length));
    for (int count = 2; count <= classes; count++) {
        split_all(context, self, count,
                  (span){classes - count, count < classes ? length - count : 0},
                  (span){1, length - count + 1});
        if (length > BTY_SAMPLES_PER_POLL >> 8 && bty_is_interrupted(context))
            return;
    }
    int64_t start = 0;
    for (int i = 0; i < self->classes - 1; i++) {
        start = classes - i > 1 ? starts_for(self, classes - i)[start] : length;
        labels[i] = self->labels[start - 1];
    }
    self->length = 0;
}
