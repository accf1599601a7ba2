// The pipeline.
#include "ir/lint/lint.h"
#include "ir/program.h"

#include <string.h>
#include <strings.h>

Program *compile(Diagnostics *diagnostics, const CompileOptions *options, Strings *sources) {
    Arena *arena = diagnostics->arena;
    Program *program = NEW(arena, Program, .options = *options, .arena = arena,
                           .network.evaluator = {.arena = arena, .diagnostics = diagnostics});
    if (!elaborate(&program->network, options, sources)) return NULL;
    check_network(&program->network);
    if (diagnostics->error_count > 0) return NULL;
    lint_network(&program->network);

    choose_split(program);
    plan_samples(program);
    choose_launch(program);
    plan_storage(program);
    share_inputs(program);
    plan_projections(program);
    lower_synapses(program);
    lower_neurons(program);
    lower_updates(program);
    lower_run_block(program);
    lower_construction(program);
    split_batch(program);
    enforce_warnings(diagnostics);
    if (diagnostics->error_count > 0) return NULL;

    simplify_kernels(program);
    choose_schedules(program);
    defer_dynamics(program);
    fuse_passes(program);
    merge_kernels(program);
    return program;
}

const char *program_name(const Program *program) {
    return program->network.name;
}

static bool is_csv(const Origin *origin) {
    if (origin->kind != FROM_FILE) return false;
    const char *extension = strrchr(origin->path, '.');
    return !extension || strcasecmp(extension, ".npy") != 0;
}

bool program_reads_csv(const Program *program) {
    EACH (buffer, program->network.buffers)
        if (is_csv(&(*buffer)->origin)) return true;
    EACH (group, program->network.synapses)
        if (is_csv(&(*group)->edge_pre) || is_csv(&(*group)->edge_post)) return true;
    return false;
}
