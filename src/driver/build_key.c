// Files, compilers, flags and hardware. No program is started, as that would slow a cached run.
#include "driver/build_key.h"

#include "driver/files.h"

#include <fts.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static void digest_environment(Digest *digest) {
    static const char *const names[] = {
        "CC",
        "CFLAGS",
        "LDFLAGS",
        "NVCC",
        "MPICC",
        "CPATH",
        "C_INCLUDE_PATH",
        "LIBRARY_PATH",
        "LD_RUN_PATH",
        "COMPILER_PATH",
        "GCC_EXEC_PREFIX",
        "NVCC_CCBIN",
        "NVCC_APPEND_FLAGS",
        "NVCC_PREPEND_FLAGS",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        digest_string(digest, variable_or(names[i], ""));
}

static void digest_version_of(Digest *digest, const char *path, const struct stat *status) {
    digest_string(digest, path);
    digest_bytes(digest, &status->st_size, sizeof status->st_size);
    digest_bytes(digest, &status->st_mtim, sizeof status->st_mtim);
}

// Every match along PATH counts, since the first may be a wrapper, such as ccache, for the next.
static void digest_program(Arena *arena, Digest *digest, const char *name) {
    char *folders = arena_format(arena, "%s", strchr(name, '/') ? "" : variable_or("PATH", ""));
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = *folder ? join_path(arena, folder, name) : name;
        struct stat status;
        char target[PATH_MAX];
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && realpath(path, target))
            digest_version_of(digest, target, &status);
    }
}

static void digest_command(Arena *arena, Digest *digest, const char *command) {
    char *words = arena_format(arena, "%s", command);
    for (const char *word; (word = strsep(&words, " "));)
        digest_program(arena, digest, word);
}

// Takes the lines of a file's first paragraph that say what kind of processor it describes.
static void digest_processor(Digest *digest, const char *path) {
    static const char *const fields[] = {"vendor_id", "cpu family", "model", "flags",
                                         "Features",  "CPU ",       "isa",   "Model"};
    FILE *stream = fopen(path, "r");
    if (!stream) return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stream) > 1;)
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            if (starts_with(line, fields[i])) digest_string(digest, line);
    free(line);
    fclose(stream);
}

static void digest_gpus(Digest *digest) {
    digest_string(digest, variable_or("CUDA_VISIBLE_DEVICES", "all"));
    digest_string(digest, access("/dev/nvidiactl", F_OK) == 0 ? "driver" : "no driver");
    glob_t found;
    if (glob("/proc/driver/nvidia/gpus/*/information", 0, NULL, &found) != 0) return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        digest_processor(digest, found.gl_pathv[i]);
    globfree(&found);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void digest_emulator(Digest *digest, const char *folder) {
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
    if (!walk) return;
    for (FTSENT *found; (found = fts_read(walk));) {
        bool is_test_log = ends_with(found->fts_name, ".log") || ends_with(found->fts_name, ".trs");
        if (found->fts_info == FTS_F && !is_test_log)
            digest_version_of(digest, found->fts_path, found->fts_statp);
    }
    fts_close(walk);
}

static void digest_file(Digest *digest, const OutputFile *file) {
    digest_string(digest, file->path);
    digest_bytes(digest, file->bytes, file->length);
}

// NAME.h, which is at the top, is only for the model's clients.
static bool is_included(const char *path) {
    return strchr(path, '/') && (ends_with(path, ".h") || ends_with(path, ".cuh"));
}

Digest digest_toolchain(Arena *arena, const Package *package, const char *emulator) {
    Digest digest = digest_start();
    digest_string(&digest, package->recipe);
    EACH (file, package->files)
        if (is_included(file->path)) digest_file(&digest, file);
    digest_environment(&digest);
    digest_command(arena, &digest, variable_or("CC", "cc"));
    if (package->mpi) digest_command(arena, &digest, variable_or("MPICC", "mpicc"));
    digest_command(arena, &digest, "as ld");
    digest_processor(&digest, "/proc/cpuinfo");
    if (emulator) {
        digest_emulator(&digest, emulator);
    } else if (package->backend == BACKEND_CUDA) {
        digest_command(arena, &digest, variable_or("NVCC", "nvcc"));
        digest_command(arena, &digest, variable_or("NVCC_CCBIN", "gcc"));
        digest_gpus(&digest);
    }
    return digest;
}

const char *package_key(Arena *arena, Digest toolchain, const Package *package) {
    EACH (file, package->files)
        if (!is_included(file->path)) digest_file(&toolchain, file);
    return digest_digits(arena, toolchain);
}

const char *object_key(Arena *arena, Digest toolchain, const OutputFile *source) {
    digest_file(&toolchain, source);
    return digest_digits(arena, toolchain);
}
