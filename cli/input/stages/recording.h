/* The chunks of an input that is costly to decode, kept as binary values for later passes. */
#ifndef CLI_INPUT_STAGES_RECORDING_H
#define CLI_INPUT_STAGES_RECORDING_H

#include "input/reader.h"

/* Keeps a chunk in the source's recording, which it starts if need be. A null chunk ends it. */
void record_chunk(const reader *from, const chunk *rows);

/* Of a source that has been recorded. */
void open_replay(reader *self);
bool next_replayed_chunk(reader *self, chunk *out);
void close_replay(const reader *self);

/* NULL is allowed. */
void free_recording(struct recording *self);

#endif
