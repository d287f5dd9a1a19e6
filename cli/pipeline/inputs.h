/* Goes through many inputs, decoding several at once.
 *
 * Visits run on several threads but under one lock, which a thread lets go of only while it is in
 * next_chunk(). So they start in order, and share state as if they took turns. */
#ifndef CLI_PIPELINE_INPUTS_H
#define CLI_PIPELINE_INPUTS_H

#include "app/options.h"
#include "input/source.h"

/* One for each file, or for standard input if there are none. The caller frees them. */
source *list_inputs(options *given);

/* With `in_turn`, each visit ends before the next starts. A visit that calls this gets that too. */
void visit_inputs(const options *given, const source *inputs, int count, bool in_turn,
                  void (*visit)(void *visitor, int index), void *visitor);

/* Around work on one input alone. Pairs may nest. */
void let_others_run(void);
void resume_turn(void);

/* The threads that may work on one input. */
int thread_allowance(const options *given);

#endif
