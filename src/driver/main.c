// The gennc command.
#include "config.h"
#include "driver/files.h"
#include "driver/generate.h"
#include "driver/run.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static void process_model(Diagnostics *diagnostics, const Options *options) {
    Strings sources = {0};
    const Program *program = compile(diagnostics, &options->compile, &sources);
    if (!program) return;
    fputs(diagnostics_render(diagnostics), stderr); // warnings come before the build and the run
    if (options->command == COMMAND_EXPLAIN) {
        fputs((options->draws ? draw_program : explain_program)(diagnostics->arena, program),
              stdout);
        return;
    }

    Package package = {.name = program_name(program),
                       .backend = options->compile.backend,
                       .arch = options->arch,
                       .mpi = options->compile.mpi,
                       .reads_csv = program_reads_csv(program)};
    if (!check_package_name(diagnostics, package.name) || options->command == COMMAND_CHECK) return;
    package.files = emit_sources(diagnostics->arena, program);
    complete_package(diagnostics->arena, &package);
    if (options->command == COMMAND_RUN)
        run_package(diagnostics, &package, options->program_arguments);
    else if (options->command == COMMAND_BUILD)
        print_library_path(diagnostics, &package);
    else
        generate(diagnostics, options, &package, sources);
}

static int perform(Diagnostics *diagnostics, int argc, char **argv) {
    Options options;
    if (!parse_options(diagnostics, argc, argv, &options)) {
        report_help(diagnostics, "`gennc --help` lists the commands and options");
        return EXIT_USAGE;
    }
    if (options.command == COMMAND_HELP)
        fputs(usage, stdout);
    else if (options.command == COMMAND_VERSION)
        puts(PACKAGE_STRING);
    else
        process_model(diagnostics, &options);

    if (fflush(stdout) != 0 || ferror(stdout))
        report_system_error(diagnostics, "write to", "standard output");
    return diagnostics->error_count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    Diagnostics diagnostics = {.arena = arena_create(), .style = default_style()};
    int status = perform(&diagnostics, argc, argv);
    fputs(diagnostics_render(&diagnostics), stderr);
    arena_destroy(diagnostics.arena);
    return status;
}
