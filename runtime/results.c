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

static const char list_name[] = ".gennc-files", partial_name[] = ".gennc-partial";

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
    return gennc_fail(sim, GENNC_ERROR_IO, "cannot %s %s/%s: %s", verb, sim->core->results.path,
                      file, strerror(errno));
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

gennc_status gennc_choose_results(gennc_sim *sim, const char *path, bool overwrite) {
    gennc_results *results = &sim->core->results;
    if (!path) return GENNC_OK;
    GENNC_TRY(set_path(sim, path));
    if ((!open_folder(results) && errno != ENOENT) || !is_writable(path))
        return gennc_fail_io(sim, "write results to", *path ? path : "a folder without a name");
    if (results->folder < 0) return GENNC_OK;
    results->list = open_in(results, list_name, O_RDWR | O_APPEND);
    if (results->list < 0) return errno == ENOENT ? GENNC_OK : fail_on(sim, "open", list_name);
    if (!overwrite)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "%s holds an earlier run; choose another folder, or replace that run "
                          "with --overwrite",
                          path);
    return lock_list(sim);
}

gennc_status gennc_number_results(gennc_sim *sim, const char *parent) {
    sim->core->results.numbered = true;
    return set_path(sim, parent);
}

static gennc_status remove_listed(gennc_sim *sim, FILE *list) {
    const int folder = sim->core->results.folder;
    for (file_name file; fgets(file.text, sizeof file.text, list);) {
        file.text[strcspn(file.text, "\n")] = '\0';
        if (!strchr(file.text, '/') && unlinkat(folder, file.text, 0) != 0 && errno != ENOENT)
            return fail_on(sim, "remove", file.text);
    }
    unlinkat(folder, partial_name, 0);
    if (ferror(list) || unlinkat(folder, list_name, 0) != 0)
        return fail_on(sim, "remove", list_name);
    return GENNC_OK;
}

gennc_status gennc_remove_earlier_run(gennc_sim *sim) {
    gennc_results *results = &sim->core->results;
    if (results->list < 0) return GENNC_OK;
    FILE *list = fdopen(results->list, "r");
    if (!list) return fail_on(sim, "read", list_name);
    const gennc_status status = remove_listed(sim, list);
    fclose(list);
    results->list = -1;
    return status;
}

void gennc_close_results(gennc_results *results) {
    if (results->list >= 0) close(results->list);
    if (results->folder >= 0) close(results->folder);
    free(results->path);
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
    results->list = open_in(results, list_name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL);
    if (results->list >= 0) return lock_list(sim);
    return errno == EEXIST ? refuse_busy_folder(sim) : fail_on(sim, "write", list_name);
}

gennc_status gennc_claim_result(gennc_sim *sim, const char *name) {
    const gennc_results *results = &sim->core->results;
    if (results->list < 0) GENNC_TRY(begin_run(sim));
    const file_name file = file_of(name);
    struct stat facts;
    if (fstatat(results->folder, file.text, &facts, AT_SYMLINK_NOFOLLOW) == 0)
        return gennc_fail(sim, GENNC_ERROR_IO,
                          "%s/%s exists and gennc did not write it; move it, or choose another "
                          "folder",
                          results->path, file.text);
    if (errno != ENOENT) return fail_on(sim, "write", file.text);
    return dprintf(results->list, "%s\n", file.text) < 0 ? fail_on(sim, "write", list_name)
                                                         : GENNC_OK;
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

static bool write_file(const gennc_results *results, const char *name, int flags,
                       gennc_bytes header, gennc_bytes body, uint64_t offset) {
    const int file = open_in(results, name, O_WRONLY | flags);
    if (file < 0) return false;
    const bool written = gennc_write_at(file, body, offset) && gennc_write_at(file, header, 0);
    return close(file) == 0 && written;
}

gennc_status gennc_write_result(gennc_sim *sim, const char *name, gennc_bytes header,
                                gennc_bytes body) {
    const gennc_results *results = &sim->core->results;
    const file_name file = file_of(name);
    if (write_file(results, partial_name, O_CREAT | O_TRUNC, header, body, header.size) &&
        renameat(results->folder, partial_name, results->folder, file.text) == 0)
        return GENNC_OK;
    const gennc_status status = fail_on(sim, "write", file.text);
    unlinkat(results->folder, partial_name, 0);
    return status;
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
