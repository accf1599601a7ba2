// The files of a generated folder, one function each.
#ifndef GENNC_EMIT_FILES_H
#define GENNC_EMIT_FILES_H

#include "ir/program.h"

const char *emit_tables(Arena *arena, const Program *program);
const char *emit_host_code(Arena *arena, const Program *program);
const char *emit_manifest(Arena *arena, const Program *program);

// The kernels of a step or of construction, and the table NAME_step_code or NAME_init_code.
const char *emit_c_kernels(Arena *arena, const Program *program, Unit unit);
const char *emit_cuda_kernels(Arena *arena, const Program *program, Unit unit);

// The places from which a kernel copies in the variables of the synapse at hand.
Exprs synapse_loads(Arena *arena, const Kernel *kernel);
// Where a kernel adds input for the neurons of one side, if it does.
const Expr *accumulated_place(const Kernel *kernel, SideKind side);
// The initialiser of a gennc_site.
const char *site_literal(Arena *arena, Span span);
// "step" or "init"
const char *unit_name(Unit unit);
// "SUM"
const char *fold_name(Fold fold);
// "GENNC_FLOAT"
const char *api_type(Type type);

#endif
