// Takes any text through the whole compiler. A form feed ends the model; what follows it is the
// text of every import.
#include "emit/emit.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>

static const char model_path[] = "fuzzed.gdl";
static const char *input;
static size_t input_length;

// Stands in for the one in libcompiler.a, so that no input reaches the disk.
const char *read_file(Arena *arena, const char *path, size_t *length) {
    const char *end = input + input_length, *cut = memchr(input, '\f', input_length);
    if (!cut) cut = end;
    const bool is_model = strcmp(path, model_path) == 0;
    *length = (size_t)(is_model ? cut - input : end - cut);
    return arena_substring(arena, is_model ? input : cut, *length);
}

static bool compile_for(Backend backend) {
    Diagnostics diagnostics = {.arena = arena_create(), .style = input_length % 3};
    const CompileOptions options = {.model_path = model_path, .backend = backend};
    const Program *program = compile(&diagnostics, &options, &(Strings){0});
    if (!program && diagnostics.error_count == 0) abort();
    if (program) {
        emit_sources(diagnostics.arena, program);
        explain_program(diagnostics.arena, program);
        draw_program(diagnostics.arena, program);
    }
    diagnostics_render(&diagnostics);
    arena_destroy(diagnostics.arena);
    return program != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input = (const char *)data;
    input_length = size;
    if (compile_for(BACKEND_C)) compile_for(BACKEND_CUDA);
    return 0;
}
