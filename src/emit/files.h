// The files of a generated folder, one function each.
#ifndef GENNC_EMIT_FILES_H
#define GENNC_EMIT_FILES_H

#include "ir/program.h"

const char *emit_tables(Arena *arena, const Program *program);
const char *emit_calls(Arena *arena, const Program *program);
// Declares the tables of that file, and gives the gennc_model its fields for them.
void refer_to_calls(Text *data, Text *fields, const Program *program);
const char *emit_host_code(Arena *arena, const Program *program);
const char *emit_manifest(Arena *arena, const Program *program);

// The fields of the gennc_model that checkpoints and the record of a run need, and their tables.
void print_description(Text *fields, const Program *program);
void print_kept(Text *data, Text *fields, const Program *program);

// The kernels of a step or of construction, and the table NAME_step_code or NAME_init_code.
const char *emit_c_kernels(Arena *arena, const Program *program, Unit unit);
const char *emit_cuda_kernels(Arena *arena, const Program *program, Unit unit);

// The places from which a kernel copies in the variables of the synapse at hand.
Exprs synapse_loads(Arena *arena, const Kernel *kernel);
// A kernel's accumulations with that aim, one for each array.
Block accumulations(Arena *arena, const Kernel *kernel, Aim aim);
const Symbol *accumulated_array(const Stmt *accumulation);
// The variable that gathers, along a row, what goes to one place.
const char *row_total(Arena *arena, const Stmt *accumulation);
// The initialiser of a gennc_site.
const char *site_literal(Arena *arena, Span span);
// "step" or "init"
const char *unit_name(Unit unit);
// "SUM"
const char *fold_name(Fold fold);
// "GENNC_FLOAT"
const char *api_type(Type type);

#endif
