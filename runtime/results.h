// The folder of a run's results.
#ifndef GENNC_RESULTS_H
#define GENNC_RESULTS_H

#include <gennc/backend.h>

typedef struct {
    char *path;    // NULL if the run keeps no results
    bool numbered; // whether the folder is yet to be made, as the next number under `path`
    int folder;    // negative until it exists
    int list;      // of the files that gennc wrote there, locked; negative until there is one
} gennc_results;

#define GENNC_NO_RESULTS ((gennc_results){.folder = -1, .list = -1})

typedef struct {
    const void *data;
    size_t size;
} gennc_bytes;

// Checks that `path`, unless NULL, can take this run. Changes nothing on disk.
gennc_status gennc_choose_results(gennc_sim *sim, const char *path, bool overwrite);
// Chooses a new numbered folder under `parent`.
gennc_status gennc_number_results(gennc_sim *sim, const char *parent);
gennc_status gennc_remove_earlier_run(gennc_sim *sim);
void gennc_close_results(gennc_results *results);

// Files are named without their ".npy".

// Makes the folder if need be, and lists the file as this run's, unless it is somebody else's.
gennc_status gennc_claim_result(gennc_sim *sim, const char *name);
// Replaces a claimed file atomically.
gennc_status gennc_write_result(gennc_sim *sim, const char *name, gennc_bytes header,
                                gennc_bytes body);
// A file that grows during the run. It is valid after each addition, and is not kept open, since
// there may be thousands.
typedef struct {
    bool claimed, exists;
    uint64_t body_bytes;
} gennc_growing_result;
// Adds `body`, and only then writes the header that counts it, whose size never changes.
gennc_status gennc_extend_result(gennc_sim *sim, const char *name, gennc_growing_result *result,
                                 gennc_bytes header, gennc_bytes body);

gennc_status gennc_read_result(gennc_sim *sim, const char *name, void *data, size_t size,
                               uint64_t offset);

// Each transfers everything, or sets errno.
bool gennc_write_at(int file, gennc_bytes bytes, uint64_t offset);
bool gennc_read_at(int file, void *data, size_t size, uint64_t offset);

#endif
