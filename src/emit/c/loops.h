// What the files of the C back end offer each other.
#ifndef GENNC_EMIT_C_LOOPS_H
#define GENNC_EMIT_C_LOOPS_H

#include "emit/files.h"
#include "emit/printer.h"

// kernels.c
void read_coordinate(Printer *printer, Coordinate coordinate, const char *value);
// From `begin` to `end`. The second also prints the kernel's code, and closes the loop.
void open_element_loop(Printer *printer);
void print_element_loop(Printer *printer);

// synapses.c
void print_delivery(Printer *printer, const Program *program);
void print_accumulate(Printer *printer, const Stmt *stmt);

// updates.c
void print_update(Printer *printer);
void print_reduction(Printer *printer, const Stmt *stmt);

#endif
