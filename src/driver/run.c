// A product is complete once it has been moved out of its build folder, into the cache entry.
#include "driver/run.h"

#include "driver/build_key.h"
#include "driver/cache.h"
#include "driver/folder.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const Package *package;
    const char *product;  // the target to make
    const char *emulator; // the folder of the stand-in for nvcc, or NULL
    const char *folder, *log;
} Build;

static bool find_emulator(Build *build) {
    const char *wish = getenv("GENNC_CUDA_EMULATE");
    if (build->package->backend != BACKEND_CUDA || !wish || strcmp(wish, "1") != 0) return true;

    char gennc[PATH_MAX];
    if (!realpath("/proc/self/exe", gennc))
        return report_system_error(build->diagnostics, "follow", "/proc/self/exe");
    build->emulator = join_path(build->arena, dirname(gennc), "tests/simt");
    const char *library = join_path(build->arena, build->emulator, "libsimt.a");
    if (access(library, R_OK) == 0) return true;
    report_error(build->diagnostics, (Span){0},
                 "GENNC_CUDA_EMULATE works only in gennc's build tree, and there is no `%s`",
                 library);
    report_help(build->diagnostics, "run `make tests/simt/libsimt.a` there, and use its gennc");
    return false;
}

static char **as_vector(Arena *arena, Strings strings) {
    PUSH(arena, strings, NULL);
    return (char **)strings.items;
}

// Ours, less what a make that started gennc would pass down.
static char **environment_for_make(const Build *build) {
    Strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "MAKE") && !starts_with(*variable, "GNUMAKEFLAGS=") &&
            !starts_with(*variable, "MFLAGS="))
            PUSH(build->arena, variables, *variable);
    if (build->emulator)
        PUSH(build->arena, variables,
             arena_format(build->arena, "GENNC_EMULATOR=%s", build->emulator));
    return as_vector(build->arena, variables);
}

static char **make_command(const Build *build) {
    Arena *arena = build->arena;
    Strings words = {0};
    PUSH(arena, words, "make");
    PUSH(arena, words, "--silent");
    PUSH(arena, words, arena_format(arena, "--jobs=%ld", sysconf(_SC_NPROCESSORS_ONLN)));
    PUSH(arena, words, arena_format(arena, "--directory=%s", build->folder));
    // The path goes by way of the environment, so that neither make nor the shell interprets it.
    if (build->emulator) PUSH(arena, words, "NVCC=\"$$GENNC_EMULATOR/nvcc\"");
    PUSH(arena, words, build->product);
    return as_vector(arena, words);
}

static bool start_make(const Build *build, pid_t *make) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, build->log, O_WRONLY | O_CREAT, 0666);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
    int failure = posix_spawnp(make, "make", &streams, NULL, make_command(build),
                               environment_for_make(build));
    posix_spawn_file_actions_destroy(&streams);
    errno = failure;
    return !failure || report_system_error(build->diagnostics, "start", "make");
}

static bool run_make(const Build *build) {
    pid_t make;
    int status;
    if (!start_make(build, &make)) return false;
    if (waitpid(make, &status, 0) < 0)
        return report_system_error(build->diagnostics, "wait for", "make");
    if (status == 0) return true;

    size_t length;
    const char *log = read_file(build->arena, build->log, &length);
    if (log) fputs(log, stderr);
    report_error(build->diagnostics, (Span){0}, "building `%s` failed; its sources are in `%s`",
                 build->package->name, build->folder);
    return false;
}

static bool keep(const Build *build, const char *entry, const char *file) {
    const char *kept = join_path(build->arena, entry, file);
    return rename(join_path(build->arena, build->folder, file), kept) == 0 ||
           report_system_error(build->diagnostics, "write", kept);
}

static bool build_product(Build *build, const char *entry) {
    build->folder = join_path(build->arena, entry, "being-built");
    build->log = join_path(build->arena, build->folder, "make.log");
    remove_tree(build->folder);
    Staging staging = {.diagnostics = build->diagnostics};
    if (!write_folder(&staging, build->folder, build->package) || !run_make(build)) return false;
    const char *manifest = arena_format(build->arena, "%s.json", build->package->name);
    if (!keep(build, entry, manifest) || !keep(build, entry, build->product)) return false;
    remove_tree(build->folder);
    return true;
}

// The path of the product, in an entry that is locked, or NULL.
static const char *cached_product(Diagnostics *diagnostics, const Package *package,
                                  const char *product) {
    Build *build = &(Build){.diagnostics = diagnostics,
                            .arena = diagnostics->arena,
                            .package = package,
                            .product = product};
    if (!find_emulator(build)) return NULL;
    const char *key = build_key(build->arena, build->package, build->emulator);
    const char *cache = cache_location(build->diagnostics);
    const char *entry = cache ? cache_lock_entry(build->diagnostics, cache, key) : NULL;
    if (!entry) {
        report_help(build->diagnostics, "set GENNC_CACHE to a folder that gennc may build in");
        return NULL;
    }
    const char *path = join_path(build->arena, entry, product);
    if (access(path, F_OK) == 0) return path;
    cache_trim(build->arena, cache);
    return build_product(build, entry) ? path : NULL;
}

void run_package(Diagnostics *diagnostics, const Package *package, Strings arguments) {
    const char *program = cached_product(diagnostics, package, package->name);
    if (!program) return;

    Strings words = {0};
    PUSH(diagnostics->arena, words, package->name);
    EACH (argument, arguments)
        PUSH(diagnostics->arena, words, *argument);
    execv(program, as_vector(diagnostics->arena, words));
    report_system_error(diagnostics, "start", program);
}

void print_library_path(Diagnostics *diagnostics, const Package *package) {
    const char *name = arena_format(diagnostics->arena, "lib%s.so", package->name);
    const char *library = cached_product(diagnostics, package, name);
    if (library) puts(library);
}
