// The list of generated files, and the two smallest: the header and the program.
#include "emit/emit.h"

#include "emit/files.h"
#include "emit/printer.h"

#include <inttypes.h>
#include <string.h>

Exprs synapse_loads(Arena *arena, const Kernel *kernel) {
    Exprs loads = {0};
    EACH (stmt, kernel->body) {
        Expr *value = (*stmt)->kind == STMT_DECLARE ? (*stmt)->operands.items[0] : NULL;
        if (value && value->kind == EXPR_LOAD &&
            expr_is_coordinate(value->operands[2], COORDINATE_ELEMENT))
            PUSH(arena, loads, value);
    }
    return loads;
}

typedef struct {
    Arena *arena;
    Aim aim;
    Block found;
} Search;

static void note_accumulation(void *context, Stmt *stmt) {
    Search *search = context;
    if (stmt->kind != STMT_EFFECT || stmt->effect != EFFECT_ACCUMULATE ||
        stmt->index != search->aim)
        return;
    EACH (known, search->found)
        if (accumulated_array(*known) == accumulated_array(stmt)) return;
    PUSH(search->arena, search->found, stmt);
}

Block accumulations(Arena *arena, const Kernel *kernel, Aim aim) {
    Search search = {.arena = arena, .aim = aim};
    block_visit(kernel->body, note_accumulation, &search);
    return search.found;
}

const Symbol *accumulated_array(const Stmt *accumulation) {
    return accumulation->operands.items[0]->operands[0]->symbol;
}

const char *row_total(Arena *arena, const Stmt *accumulation) {
    return arena_format(arena, "row_total%u", accumulated_array(accumulation)->index);
}

const char *unit_name(Unit unit) {
    return unit == UNIT_STEP ? "step" : "init";
}

const char *fold_name(Fold fold) {
    return fold == FOLD_SUM ? "SUM" : fold == FOLD_MAX ? "MAX" : "MIN";
}

const char *api_type(Type type) {
    static const char *const names[] = {
        "GENNC_BOOL",   "GENNC_INT8",  "GENNC_UINT8",  "GENNC_INT16", "GENNC_UINT16", "GENNC_INT32",
        "GENNC_UINT32", "GENNC_INT64", "GENNC_UINT64", "GENNC_FLOAT", "GENNC_DOUBLE"};
    return names[type];
}

// 0 if only the runtime can tell, or if C has no array that long.
static uint64_t declared_length(const Network *network, const Buffer *buffer) {
    const uint64_t batches = shape_batches(network, buffer->shape),
                   elements = shape_elements(buffer->shape);
    const bool fits = elements <= PTRDIFF_MAX / type_bytes(buffer->type) / batches;
    return buffer->kind != BUFFER_ARRAY && fits ? batches * elements : 0;
}

// "Syn.psm.V" gives Syn_psm_V. Of variables that come out alike, the first gets the name.
static void print_accessors(Text *out, const Network *network, const Buffer *buffer, Map *taken) {
    char *stem = arena_format(out->arena, "%s", buffer->name);
    for (char *dot = stem; (dot = strchr(dot, '.'));)
        *dot = '_';
    if (buffer->hidden || map_get(taken, stem)) return;
    map_put(out->arena, taken, stem, stem);
    const uint64_t known = declared_length(network, buffer);
    const char *length = known ? arena_format(out->arena, "%" PRIu64, known) : "";
    text_blank_line(out);
    for (int is_setter = 0; is_setter < 2; is_setter++) {
        const char *verb = is_setter ? "set" : "get";
        text_line(out, "static inline gennc_status %s_%s_%s(gennc_sim *sim, %s%s values[%s]%s) {",
                  network->name, verb, stem, is_setter ? "const " : "", type_name(buffer->type),
                  length, known ? "" : ", size_t count");
        text_line(out, "return gennc_%s(sim, \"%s\", %s, values, %s);", verb, buffer->name,
                  api_type(buffer->type), known ? length : "count");
        text_line(out, "}");
    }
}

static const char *emit_header(Arena *arena, const Program *program) {
    const Network *network = &program->network;
    Text out = begin_file(arena, program, "its entry point, and typed access to its variables");
    text_append(&out,
                "#pragma once\n\n#include \"gennc-runtime/gennc.h\"\n\n"
                "#ifdef __cplusplus\nextern \"C\"\n#endif\n"
                "const gennc_model *%s_model(void);\n",
                network->name);
    Map taken = {0};
    EACH (buffer, network->buffers)
        print_accessors(&out, network, *buffer, &taken);
    return text_string(&out);
}

static const char *emit_main(Arena *arena, const Program *program) {
    const char *name = program->network.name;
    Text out = begin_file(arena, program, "the program that performs its run block");
    text_append(
        &out,
        "#include \"%s.h\"\n\nconst gennc_model *%s_model(void);\n\n"
        "int main(int argc, char **argv) {\n    return gennc_%smain(%s_model(), argc, argv);\n}\n",
        program->split ? "gennc/transport" : "gennc", name, program->split ? "mpi_" : "", name);
    return text_string(&out);
}

static void add(Arena *arena, OutputFiles *files, const char *path, const char *text) {
    PUSH(arena, *files, (OutputFile){path, text, strlen(text)});
}

OutputFiles emit_sources(Arena *arena, const Program *program) {
    const char *name = program->network.name;
    const bool is_cuda = program->options.backend == BACKEND_CUDA;
    OutputFiles files = {0};
    add(arena, &files, arena_format(arena, "%s.h", name), emit_header(arena, program));
    add(arena, &files, arena_format(arena, "%s.json", name), emit_manifest(arena, program));
    // Sources are compiled in this order, so the slowest come first.
    for (Unit unit = UNIT_STEP; unit <= UNIT_INIT; unit++)
        add(arena, &files,
            arena_format(arena, "model-src/%s.%s", unit_name(unit), is_cuda ? "cu" : "c"),
            (is_cuda ? emit_cuda_kernels : emit_c_kernels)(arena, program, unit));
    add(arena, &files, "model-src/model.c", emit_tables(arena, program));
    add(arena, &files, "model-src/calls.c", emit_calls(arena, program));
    add(arena, &files, "model-src/host.c", emit_host_code(arena, program));
    add(arena, &files, "model-src/main.c", emit_main(arena, program));
    return files;
}
