// How bytes get from one rank to the others. Not a public interface.
#ifndef GENNC_TRANSPORT_H
#define GENNC_TRANSPORT_H

#include "ranks.h"

typedef struct gennc_transport gennc_transport;

// runtime/mpi, which is compiled with the model. A failure of MPI itself ends the job.

// Sets the numbers in `ranks`. NULL if MPI is not running.
gennc_transport *gennc_open_transport(const void *communicator, gennc_ranks *ranks);
void gennc_close_transport(gennc_transport *transport);
// Ends every rank, for want of the memory that it would take to tell them.
_Noreturn void gennc_abort_ranks(gennc_transport *transport);
void gennc_gather_equal(gennc_transport *transport, const void *own, int bytes, void *all);
void gennc_gather_unequal(gennc_transport *transport, const void *own, int bytes, void *all,
                          const int *sizes, const int *starts);
void gennc_send_from(gennc_transport *transport, int rank, void *values, int bytes);
void gennc_reduce(gennc_transport *transport, void *values, int count, gennc_type type,
                  gennc_fold fold);

// The generated program of a model that was compiled with --mpi.
int gennc_mpi_main(const gennc_model *model, int argc, char **argv);

#endif
