// Writes result files without mixing two runs or touching a file that gennc did not write.
#include "core.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static const char list_name[] = ".gennc-files", partial_name[] = GENNC_PARTIAL_FILE;

// One byte longer than any legal name, so that the system refuses one that was cut short.
typedef struct {
    char text[NAME_MAX + 2];
} file_name;

static file_name file_of(const char *name) {
    file_name file;
    snprintf(file.text, sizeof file.text, "%s.npy", name);
    return file;
}

static gennc_status fail_on(gennc_sim *sim, const char *verb, const char *file) {
    gennc_fail(sim, GENNC_ERROR_IO, "cannot %s %s/%s: %s", verb, sim->core->results.path, file,
               strerror(errno));
    return GENNC_ERROR_IO;
}

static int open_in(const gennc_results *results, const char *file, int flags) {
    return openat(results->folder, file, flags | O_CLOEXEC | O_NOFOLLOW, 0666);
}

static bool open_folder(gennc_results *results) {
    results->folder = open(results->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return results->folder >= 0;
}

// Whether the folder, or else the nearest one above it that exists, may be written.
static bool is_writable(const char *path) {
    if (access(path, W_OK | X_OK) == 0) return true;
    if (errno != ENOENT || !*path) return false;
    const char *parent = dirname(strdupa(path));
    return strcmp(parent, path) != 0 && is_writable(parent);
}

static bool make_folders(const char *path) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST) return true;
    if (errno != ENOENT) return false;
    const char *parent = dirname(strdupa(path));
    return strcmp(parent, path) != 0 && make_folders(parent) &&
           (mkdir(path, 0777) == 0 || errno == EEXIST);
}

static gennc_status refuse_busy_folder(gennc_sim *sim) {
    return gennc_fail(sim, GENNC_ERROR_IO, "another run is using %s; choose another folder",
                      sim->core->results.path);
}

// Some cluster file systems have no locks, which is no reason to refuse them.
static gennc_status lock_list(gennc_sim *sim) {
    const bool busy =
        flock(sim->core->results.list, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return busy ? refuse_busy_folder(sim) : GENNC_OK;
}

static gennc_status set_path(gennc_sim *sim, const char *path) {
    sim->core->results.path = strdup(path);
    return sim->core->results.path ? GENNC_OK : gennc_out_of_memory(sim, strlen(path), "a path");
}

static gennc_status read_list(gennc_sim *sim, const char *prefix, char **text) {
    const int list = sim->core->results.list;
    struct stat facts = {0};
    *text = NULL;
    if (list >= 0 && fstat(list, &facts) != 0) return fail_on(sim, "read", list_name);
    *text = gennc_allocate(sim, strlen(prefix) + (size_t)facts.st_size + 1, 1, list_name);
    if (!*text) return GENNC_ERROR_MEMORY;
    return gennc_read_at(list, stpcpy(*text, prefix), (size_t)facts.st_size, 0)
               ? GENNC_OK
               : fail_on(sim, "read", list_name);
}

gennc_status gennc_list_results(gennc_sim *sim, char **files) {
    return read_list(sim, "", files);
}

// Takes the next name off a list. A full disk may have cut the last one short, and that is none.
static bool next_listed(const char **list, file_name *file) {
    const char *end = strchr(*list, '\n');
    if (!end) return false;
    snprintf(file->text, sizeof file->text, "%.*s", (int)MIN(end - *list, NAME_MAX + 1), *list);
    *list = end + 1;
    return true;
}

static gennc_status refuse_earlier_run(gennc_sim *sim) {
    const gennc_results *results = &sim->core->results;
    const bool can_resume = faccessat(results->folder, GENNC_CHECKPOINT_FILE, F_OK, 0) == 0;
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                      "%s holds an earlier run; choose another folder, %sor replace that run with "
                      "--overwrite",
                      results->path, can_resume ? "go on with --resume, " : "");
}

static gennc_status open_earlier_run(gennc_sim *sim, const char *path) {
    gennc_results *results = &sim->core->results;
    GENNC_TRY(set_path(sim, path));
    if ((!open_folder(results) && errno != ENOENT) || !is_writable(path))
        return gennc_fail_io(sim, "write results to", *path ? path : "a folder without a name");
    if (results->folder < 0) return GENNC_OK;
    results->list = open_in(results, list_name, O_RDWR | O_APPEND);
    return results->list >= 0 || errno == ENOENT ? GENNC_OK : fail_on(sim, "open", list_name);
}

gennc_status gennc_choose_results(gennc_sim *sim, const gennc_options *options) {
    gennc_results *results = &sim->core->results;
    results->continues = options->resume;
    if (options->resume && (!options->results || options->overwrite))
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "to resume a run, name its results folder, and do not overwrite it");
    if (!gennc_is_first_rank(sim))
        return options->results ? set_path(sim, options->results) : GENNC_OK;
    if (options->results) GENNC_TRY(open_earlier_run(sim, options->results));
    if (results->list < 0 && options->resume)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "%s holds no run to resume", results->path);
    if (results->list < 0) return GENNC_OK;
    GENNC_TRY(lock_list(sim));
    if (options->resume) return read_list(sim, "\n", &results->inherited);
    return options->overwrite ? GENNC_OK : refuse_earlier_run(sim);
}

gennc_status gennc_number_results(gennc_sim *sim, const char *parent) {
    sim->core->results.numbered = true;
    return set_path(sim, parent);
}

static gennc_status remove_listed(gennc_sim *sim, const char *list) {
    const int folder = sim->core->results.folder;
    for (file_name file; next_listed(&list, &file);)
        if (!strchr(file.text, '/') && unlinkat(folder, file.text, 0) != 0 && errno != ENOENT)
            return fail_on(sim, "remove", file.text);
    unlinkat(folder, partial_name, 0);
    return GENNC_OK;
}

gennc_status gennc_remove_earlier_run(gennc_sim *sim) {
    gennc_results *results = &sim->core->results;
    if (results->list < 0 || results->continues) return GENNC_OK;
    char *list;
    gennc_status status = gennc_list_results(sim, &list);
    if (!status) status = remove_listed(sim, list);
    free(list);
    GENNC_TRY(status);
    if (unlinkat(results->folder, list_name, 0) != 0) return fail_on(sim, "remove", list_name);
    close(results->list);
    results->list = -1;
    return GENNC_OK;
}

bool gennc_results_began_with(const gennc_sim *sim, const char *files) {
    const char *list = sim->core->results.inherited;
    return strncmp(list + 1, files, strlen(files)) == 0 && list[strlen(files)] == '\n';
}

gennc_status gennc_remove_results_after(gennc_sim *sim, const char *files) {
    gennc_results *results = &sim->core->results;
    char *later = results->inherited + 1 + strlen(files);
    GENNC_TRY(remove_listed(sim, later));
    *later = '\0';
    return ftruncate(results->list, (off_t)strlen(files)) == 0 ? GENNC_OK
                                                               : fail_on(sim, "write", list_name);
}

// Some file systems cannot, which is no reason to refuse them.
bool gennc_sync(int file) {
    return fsync(file) == 0 || errno == EINVAL;
}

static gennc_status sync_listed(gennc_sim *sim, const char *list) {
    for (file_name file; next_listed(&list, &file);) {
        const int descriptor = open_in(&sim->core->results, file.text, O_RDONLY | O_NONBLOCK);
        const bool is_safe = descriptor < 0 ? errno == ENOENT : gennc_sync(descriptor);
        const gennc_status status = is_safe ? GENNC_OK : fail_on(sim, "write", file.text);
        if (descriptor >= 0) close(descriptor);
        GENNC_TRY(status);
    }
    return GENNC_OK;
}

gennc_status gennc_sync_results(gennc_sim *sim) {
    const gennc_results *results = &sim->core->results;
    if (results->list < 0) return GENNC_OK;
    char *list;
    gennc_status status = gennc_list_results(sim, &list);
    if (!status) status = sync_listed(sim, list);
    free(list);
    GENNC_TRY(status);
    return gennc_sync(results->list) && gennc_sync(results->folder)
               ? GENNC_OK
               : fail_on(sim, "write", list_name);
}

void gennc_close_results(gennc_results *results) {
    if (results->list >= 0) close(results->list);
    if (results->folder >= 0) close(results->folder);
    free(results->path);
    free(results->inherited);
}

static unsigned long last_number(const char *parent) {
    unsigned long last = 0;
    DIR *folder = opendir(parent);
    if (!folder) return last;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *end;
        const unsigned long number = strtoul(entry->d_name, &end, 10);
        if (*end == '\0' && number < INT_MAX) last = MAX(last, number);
    }
    closedir(folder);
    return last;
}

// Of several runs that try one number, mkdir lets only one succeed.
static bool make_numbered_folder(gennc_results *results) {
    for (unsigned long number = last_number(results->path) + 1;; number++) {
        char *path;
        if (asprintf(&path, "%s/%04lu", results->path, number) < 0) return false;
        if (mkdir(path, 0777) == 0) {
            free(results->path);
            results->path = path;
            results->numbered = false;
            return true;
        }
        const int cause = errno;
        free(path);
        if (cause != EEXIST) return false;
    }
}

static gennc_status begin_run(gennc_sim *sim) {
    gennc_results *results = &sim->core->results;
    if (results->folder < 0 &&
        !(make_folders(results->path) && (!results->numbered || make_numbered_folder(results)) &&
          open_folder(results)))
        return gennc_fail_io(sim, "make the folder", results->path);
    results->list = open_in(results, list_name, O_RDWR | O_APPEND | O_CREAT | O_EXCL);
    if (results->list < 0)
        return errno == EEXIST ? refuse_busy_folder(sim) : fail_on(sim, "write", list_name);
    GENNC_TRY(lock_list(sim));
    return gennc_write_run_record(sim);
}

static bool is_inherited(const gennc_results *results, const char *file) {
    char line[sizeof(file_name) + 2];
    snprintf(line, sizeof line, "\n%s\n", file);
    return results->inherited && strstr(results->inherited, line);
}

// A name that is cut short would run into the next.
static gennc_status add_to_list(gennc_sim *sim, const char *file) {
    const int list = sim->core->results.list;
    const off_t length = lseek(list, 0, SEEK_END);
    if (dprintf(list, "%s\n", file) >= 0) return GENNC_OK;
    const gennc_status status = fail_on(sim, "write", list_name);
    return ftruncate(list, length) == 0 ? status : gennc_halt(sim, status);
}

gennc_status gennc_claim_file(gennc_sim *sim, const char *file) {
    const gennc_results *results = &sim->core->results;
    if (results->list < 0) GENNC_TRY(begin_run(sim));
    if (is_inherited(results, file)) return GENNC_OK;
    struct stat facts;
    if (fstatat(results->folder, file, &facts, AT_SYMLINK_NOFOLLOW) == 0)
        return gennc_fail(sim, GENNC_ERROR_IO,
                          "%s/%s exists and gennc did not write it; move it, or choose another "
                          "folder",
                          results->path, file);
    return errno == ENOENT ? add_to_list(sim, file) : fail_on(sim, "write", file);
}

gennc_status gennc_claim_result(gennc_sim *sim, const char *name) {
    const file_name file = file_of(name);
    return gennc_claim_file(sim, file.text);
}

bool gennc_write_at(int file, gennc_bytes bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(pwrite(
            file, (const char *)bytes.data + done, bytes.size - done, (off_t)(offset + done)));
        if (written < 0) return false;
        done += (size_t)written;
    }
    return true;
}

bool gennc_read_at(int file, void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(
            pread(file, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got == 0) errno = ENODATA;
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

// The file ends with the body, or if that could not be written, where the body would have begun.
static bool write_file(const gennc_results *results, const char *name, int flags,
                       gennc_bytes header, gennc_bytes body, uint64_t offset) {
    const int file = open_in(results, name, O_WRONLY | flags);
    if (file < 0) return false;
    const bool is_written = gennc_write_at(file, body, offset) && gennc_write_at(file, header, 0);
    const bool is_cut = (is_written && body.size > 0) || ftruncate(file, (off_t)offset) == 0;
    return close(file) == 0 && is_written && is_cut;
}

gennc_status gennc_replace_file(gennc_sim *sim, const char *file, gennc_bytes header,
                                gennc_bytes body) {
    const gennc_results *results = &sim->core->results;
    if (write_file(results, partial_name, O_CREAT | O_TRUNC, header, body, header.size) &&
        renameat(results->folder, partial_name, results->folder, file) == 0)
        return GENNC_OK;
    const gennc_status status = fail_on(sim, "write", file);
    unlinkat(results->folder, partial_name, 0);
    return status;
}

gennc_status gennc_write_result(gennc_sim *sim, const char *name, gennc_bytes header,
                                gennc_bytes body) {
    const file_name file = file_of(name);
    return gennc_replace_file(sim, file.text, header, body);
}

gennc_status gennc_extend_result(gennc_sim *sim, const char *name, gennc_growing_result *result,
                                 gennc_bytes header, gennc_bytes body) {
    if (!result->claimed) GENNC_TRY(gennc_claim_result(sim, name));
    result->claimed = true;
    const file_name file = file_of(name);
    if (!result->exists)
        GENNC_TRY(gennc_write_result(sim, name, header, body));
    else if (!write_file(&sim->core->results, file.text, 0, header, body,
                         header.size + result->body_bytes))
        return fail_on(sim, "write", file.text);
    result->exists = true;
    result->body_bytes += body.size;
    return GENNC_OK;
}

gennc_status gennc_cut_result(gennc_sim *sim, const char *name, gennc_growing_result *result,
                              gennc_bytes header, uint64_t body_bytes) {
    *result = (gennc_growing_result){.claimed = true, .exists = true, body_bytes};
    return gennc_extend_result(sim, name, result, header, (gennc_bytes){0});
}

gennc_status gennc_read_result(gennc_sim *sim, const char *name, void *data, size_t size,
                               uint64_t offset) {
    const file_name file = file_of(name);
    const int descriptor = open_in(&sim->core->results, file.text, O_RDONLY);
    if (descriptor < 0) return fail_on(sim, "read", file.text);
    const gennc_status status =
        gennc_read_at(descriptor, data, size, offset) ? GENNC_OK : fail_on(sim, "read", file.text);
    close(descriptor);
    return status;
}
