/* What becomes of the metadata that a form cannot hold. */
#ifndef CLI_OUTPUT_ARRAYS_HERITAGE_H
#define CLI_OUTPUT_ARRAYS_HERITAGE_H

#include "output/arrays/array.h"

/* Has the writer take whole pages, and gives its array the shape that they have when upright. */
void plan_turn(array_writer *self);
/* In place. */
void turn_page(const array_writer *self, char *page);
/* Names in one remark all that the form has not kept. */
void mention_losses(const array_writer *self);

#endif
