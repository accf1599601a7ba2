// A file is complete once it has been moved out of its build folder, into the cache. Builds share
// objects, so an edit costs only the sources that it changes.
#include "driver/run.h"

#include "driver/build_key.h"
#include "driver/cache.h"
#include "driver/folder.h"
#include "driver/make.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUILD_FOLDER "being-built-"

// An object's place in the build folder, and in the cache.
typedef struct {
    const char *built, *kept;
} Object;

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const Package *package;
    const char *cache;
    Digest toolchain;
    CacheEntry entry;
    MakeJob job;
    LIST(Object) objects;
} Build;

static bool find_emulator(Build *build) {
    const char *wish = getenv("GENNC_CUDA_EMULATE");
    if (build->package->backend != BACKEND_CUDA || !wish || strcmp(wish, "1") != 0) return true;

    char gennc[PATH_MAX];
    if (!realpath("/proc/self/exe", gennc))
        return report_system_error(build->diagnostics, "follow", "/proc/self/exe");
    build->job.emulator = join_path(build->arena, dirname(gennc), "tests/simt");
    const char *library = join_path(build->arena, build->job.emulator, "libsimt.a");
    if (access(library, R_OK) == 0) return true;
    report_error(build->diagnostics, (Span){0},
                 "GENNC_CUDA_EMULATE works only in gennc's build tree, and there is no `%s`",
                 library);
    report_help(build->diagnostics, "run `make tests/simt/libsimt.a` there, and use its gennc");
    return false;
}

// A machine that lost power may have kept a file's name but not its contents.
static bool is_kept(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

static void remove_build_folders(const Build *build) {
    DIR *entry = opendir(build->entry.path);
    if (!entry) return;
    for (const struct dirent *found; (found = readdir(entry));)
        if (starts_with(found->d_name, BUILD_FOLDER))
            remove_tree(join_path(build->arena, build->entry.path, found->d_name));
    closedir(entry);
}

// Each attempt has a new folder, since the compilers of a gennc that was killed may still be
// writing.
static bool write_sources(Build *build) {
    remove_build_folders(build);
    char *folder = arena_format(build->arena, "%s/" BUILD_FOLDER "XXXXXX", build->entry.path);
    build->job.folder = mkdtemp(folder);
    if (!build->job.folder)
        return report_system_error(build->diagnostics, "make a folder in", build->entry.path);
    return write_folder(&(Staging){.diagnostics = build->diagnostics}, folder, build->package) &&
           make_parents(build->diagnostics, join_path(build->arena, folder, OBJECT_FOLDER),
                        &(Strings){0});
}

// A link holds on to an object even if it is evicted meanwhile.
static void borrow_objects(Build *build) {
    Arena *arena = build->arena;
    EACH (compilation, build->package->compilations) {
        const char *key = object_key(arena, build->toolchain, &compilation->source);
        const Object object = {join_path(arena, build->job.folder, compilation->object),
                               cache_object_path(arena, build->cache, key)};
        PUSH(arena, build->objects, object);
        if (!is_kept(object.kept) || link(object.kept, object.built) != 0) continue;
        utimensat(AT_FDCWD, object.kept, NULL, 0);
        PUSH(arena, build->job.finished, compilation->object);
    }
}

// After a failure the objects are not trusted, so a damaged one cannot spoil every later build.
static bool make_product(Build *build) {
    borrow_objects(build);
    const bool is_made = run_make(build->diagnostics, &build->job);
    EACH (object, build->objects) {
        if (is_made)
            rename(object->built, object->kept);
        else
            unlink(object->kept);
    }
    if (!is_made)
        report_error(build->diagnostics, (Span){0}, "building `%s` failed; its sources are in `%s`",
                     build->package->name, build->job.folder);
    return is_made;
}

static bool keep(const Build *build, const char *file) {
    const char *kept = join_path(build->arena, build->entry.path, file);
    return rename(join_path(build->arena, build->job.folder, file), kept) == 0 ||
           report_system_error(build->diagnostics, "write", kept);
}

static bool advise_on_cache(const Build *build) {
    report_help(build->diagnostics, "set GENNC_CACHE to a folder that gennc may build in");
    return false;
}

static bool build_product(Build *build) {
    cache_trim(build->arena, build->cache);
    if (!write_sources(build)) return advise_on_cache(build);
    const char *manifest = arena_format(build->arena, "%s.json", build->package->name);
    if (!make_product(build) || !keep(build, manifest) || !keep(build, build->job.target))
        return false;
    remove_build_folders(build);
    return true;
}

static bool open_entry(Build *build) {
    build->toolchain = digest_toolchain(build->arena, build->package, build->job.emulator);
    const char *key = package_key(build->arena, build->toolchain, build->package);
    build->cache = cache_location(build->diagnostics);
    return (build->cache &&
            cache_open_entry(build->diagnostics, build->cache, key, &build->entry)) ||
           advise_on_cache(build);
}

// The path of the product, or NULL.
static const char *cached_product(Diagnostics *diagnostics, const Package *package,
                                  const char *product) {
    Build build = {.diagnostics = diagnostics,
                   .arena = diagnostics->arena,
                   .package = package,
                   .job.target = product};
    if (!find_emulator(&build) || !open_entry(&build)) return NULL;
    const char *path = join_path(build.arena, build.entry.path, product);
    const bool is_there = is_kept(path) || build_product(&build);
    cache_share_entry(&build.entry);
    return is_there ? path : NULL;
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
