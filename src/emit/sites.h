// What makes the run block more than host code: it can be resumed, and its steps forecast.
#ifndef GENNC_EMIT_SITES_H
#define GENNC_EMIT_SITES_H

#include "emit/printer.h"

// A call of `step` or `update`, and the locals that are needed after it.
typedef struct {
    const Stmt *call;
    LIST(Symbol *) locals;
} Site;
typedef LIST(Site) Sites;

// sites.c
// In the order of the code. Their locals count as written from then on.
Sites find_sites(Arena *arena, const Kernel *kernel);
// The kernel's code, after a jump to the site at which it resumes.
void print_resumable(Printer *printer, Sites sites);
void print_site(Printer *printer, Sites sites, const Stmt *call);

// forecast.c
// Prints the function `forecast`, unless the block's steps depend on variables that it reads.
bool print_forecast(Text *out, const Kernel *kernel, double dt);

// host.c
void begin_host_code(Printer *printer);

#endif
