/* A call's signature is all that its program depends on: the form of each array, and the value of
 * every other argument. _calls/plans.py has the structures that Python gives for this. */
#ifndef PYTHON_SIGNATURES_H
#define PYTHON_SIGNATURES_H

#include "steps.h"

/* The fields of a Planner and of a Library. */
enum { PLANS, MAKE_PLAN, POSITIONAL_ROLES, KEYWORD_ROLES, LIBRARIES };
enum { EXPORT, CURRENT_STREAM, ADDRESS, NOTE_WRITE };
/* What a parameter is. A NumPy array in a setting, such as the edges, counts by its values. */
enum { SETTING, DATA, OUTPUT };

enum { MAX_SIGNATURE_BYTES = 1 << 14, MAX_ARRAYS = 2 * BTY_MAX_AXES + 4 };

typedef struct signature {
    PyObject *libraries;           /* from an array's type to its Library */
    PyObject *library;             /* of all the arrays; null for NumPy */
    int gpu;                       /* of all the arrays; -1 for host memory */
    int64_t length;                /* of the first, where the signature has ANY_LENGTH for that */
    int64_t elements;              /* of them all */
    int array_count, output;       /* the second is the index of `out`, or -1 */
    PyObject *objects[MAX_ARRAYS]; /* borrowed */
    bty_array arrays[MAX_ARRAYS];
    bool has_any_length[MAX_ARRAYS];
    size_t size;
    char bytes[MAX_SIGNATURE_BYTES];
} signature;

/* Returns false for a call that can have no plan. An exception is then set only if it is one that
 * must be raised, such as KeyboardInterrupt. */
bool read_signature(PyObject *planner, PyObject *arguments, PyObject *keywords, signature *own);

#endif
