/* The job's ranks, as the one team that does all the talking. */
#ifndef CLI_MPI_WORLD_H
#define CLI_MPI_WORLD_H

#include "app/device.h"
#include "pipeline/ranks.h"

#include "bintally_mpi.h"

extern bty_mpi_team *world;
extern bty_context *world_context;

/* Starts MPI, and sets `ranks` and `launch`. */
void join_world(int *argc, char ***argv);
/* Waits for every rank to succeed, and ends MPI. */
void leave_world(void);

/* Gives every context this rank's share of the node, unless the options say otherwise. */
void share_node(const device_settings *given);
/* Ends all ranks unless the status of a call on the team is BTY_OK. */
void check_world(bty_status status);

#endif
