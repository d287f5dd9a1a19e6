/* A step is one call of the library, as plain data. A program is the steps of a public function,
 * which the package has recorded for one kind of arguments (_arrays/tracer.py).
 *
 * The arrays of a program's steps lie in slots: their `data` is a slot's number and an offset, and
 * a frame says where each slot is this time. So a program is only bytes, and runs without Python.
 */
#ifndef PYTHON_STEPS_H
#define PYTHON_STEPS_H

#include "native.h"

enum {
    /* An address is slot << SLOT_BITS, plus half of that for offset 0. Slot 0 is no array. */
    SLOT_BITS = 48,
    CONSTANT_SLOT = 1,    /* the bytes that follow the steps, in host memory */
    FOUND_SLOT = 2,       /* the frame's `found`, in host memory */
    FIRST_ARRAY_SLOT = 3, /* the arguments, and after them what the program allocates */
    MAX_SLOTS = 64,
    /* A first dimension of either length stands for the frame's own. They are as long as they can
     * be without a sum of 32-bit integers overflowing, so what holds for them holds for any less.
     */
    ANY_LENGTH = INT32_MAX,
    FOUND_LENGTH = INT32_MAX - 0xffff
};

enum { MAX_NUMBERS = 5, MAX_OPERANDS = 3 * BTY_MAX_AXES + 3 };

/* Its inputs follow it, and then its outputs. An operand that is left out has no type. */
typedef struct step {
    int32_t operation; /* its row of the table in operations.c */
    int16_t inputs, outputs;
    int64_t numbers[MAX_NUMBERS];
    bty_array operands[];
} step;

/* The first row. Its one output is the array to make, and its number says whether to zero that. */
enum { ALLOCATION = 0 };
/* What a step returns for data that it leaves to the package, to raise or to warn about. Its
 * outputs are then as they were. */
#define DECLINED ((bty_status)-1)

typedef bty_status operation(bty_context *context, const bty_array *in, const bty_array *out,
                             const int64_t *numbers);

typedef struct named_operation {
    const char *name;
    operation *run;
} named_operation;

/* It ends with a null name. */
extern const named_operation operations[];

/* Its steps follow it, and then its constants. */
typedef struct program {
    uint64_t step_bytes;
} program;

typedef struct frame {
    char *slots[MAX_SLOTS];
    bty_space space; /* of the array slots */
    int64_t length, found;
} frame;

static inline const step *first_step(const program *whole) {
    return (const step *)(whole + 1);
}

static inline const step *end_of_steps(const program *whole) {
    return (const step *)((const char *)(whole + 1) + whole->step_bytes);
}

static inline const step *next_step(const step *own) {
    return (const step *)(own->operands + own->inputs + own->outputs);
}

static inline int slot_of(const bty_array *operand) {
    return (int)((uintptr_t)operand->data >> SLOT_BITS);
}

static inline int64_t length_in(const frame *places, int64_t length) {
    return length == ANY_LENGTH ? places->length : length == FOUND_LENGTH ? places->found : length;
}

/* Leaves the array slots for the caller to set. */
void start_frame(frame *places, const program *whole, bty_space space);
bty_status run_step(bty_context *context, const step *own, const frame *places);

#endif
