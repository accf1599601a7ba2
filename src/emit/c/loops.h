// What the files of the C back end offer each other.
#ifndef GENNC_EMIT_C_LOOPS_H
#define GENNC_EMIT_C_LOOPS_H

#include "emit/files.h"
#include "emit/printer.h"

// kernels.c
void read_coordinate(Printer *printer, Coordinate coordinate, const char *value);
// Whether copies of its code, each for a special case, gain more than they cost to compile.
bool is_short(const Kernel *kernel);
// Each goes up to `end`, over the lanes that `present` gives, if not NULL. The last also prints the
// kernel's code, and closes the loop.
void open_vector_loop(Printer *printer, const char *at, const char *first, const char *present);
void open_element_loop(Printer *printer, const char *present);
void print_element_loop(Printer *printer);
void open_batch_loop(Printer *printer);
// Such words are drawn for 64 elements at once, so the loop over those must be the innermost.
bool draws_site_words(const Kernel *kernel);

// synapses.c
// Whether all synapses of the neuron at that end mean the same place by it.
bool is_of_neuron(const Expr *place, Coordinate end);
// Prints the loads of such places, and returns the rest of the code.
Block hoist_loads(Printer *printer, Coordinate end);
void print_delivery(Printer *printer, const Program *program);
void print_accumulate(Printer *printer, const Stmt *stmt);

// folds.c
// A total that is kept in registers: in vector code, one for each lane.
typedef struct {
    const char *name;
    Fold fold;
    Type type;
    bool is_column; // each lane has a result of its own
} Running;
void start_running(Printer *printer, Running running, Number identity);
void start_running_from(Printer *printer, Running running, const Expr *start);
void add_to_running(Printer *printer, Running running, Expr *value);
const char *running_lanes(Printer *printer, Running running);
const char *running_result(Printer *printer, Running running);
const char *fold_scalars(Printer *printer, Fold fold, const char *total, const char *value);
const char *fold_lanes(Printer *printer, Fold fold, Type type, const char *total,
                       const char *value);

// bands.c
bool fits_bands(Printer *printer);
void print_bands(Printer *printer);
Running band_total(Printer *printer, const Stmt *stmt);

// updates.c
void print_update(Printer *printer);
void print_reduction(Printer *printer, const Stmt *stmt);

#endif
