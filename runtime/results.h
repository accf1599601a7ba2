// The folder of a run's results.
#ifndef GENNC_RESULTS_H
#define GENNC_RESULTS_H

#include <gennc/backend.h>

typedef struct {
    char *path;          // NULL if the run keeps no results
    bool numbered;       // whether the folder is yet to be made, as the next number under `path`
    int folder;          // negative until it exists
    int list;            // of the files that gennc wrote there, locked; negative until there is one
    bool continues;      // an earlier run
    char *inherited;     // that run's list, after a newline
    bool has_checkpoint; // in its list
} gennc_results;

#define GENNC_NO_RESULTS ((gennc_results){.folder = -1, .list = -1})

#define GENNC_CHECKPOINT_FILE "checkpoint.gennc"
// A file is written under this name, and then renamed.
#define GENNC_PARTIAL_FILE ".gennc-partial"

typedef struct {
    const void *data;
    size_t size;
} gennc_bytes;

// Checks that the folder, if there is one, can take this run. Changes nothing on disk.
gennc_status gennc_choose_results(gennc_sim *sim, const gennc_options *options);
// Chooses a new numbered folder under `parent`.
gennc_status gennc_number_results(gennc_sim *sim, const char *parent);
// Unless this run continues it.
gennc_status gennc_remove_earlier_run(gennc_sim *sim);
void gennc_close_results(gennc_results *results);

// The run's files so far, one on each line. The caller frees the text, even after a failure.
gennc_status gennc_list_results(gennc_sim *sim, char **files);
// Waits until they are all on the disk.
gennc_status gennc_sync_results(gennc_sim *sim);
// For a run that continues, with the list that it had at its checkpoint.
bool gennc_results_began_with(const gennc_sim *sim, const char *files);
gennc_status gennc_remove_results_after(gennc_sim *sim, const char *files);

// Makes the folder if need be, and lists the file as this run's, unless it is somebody else's.
gennc_status gennc_claim_file(gennc_sim *sim, const char *file);
// Replaces a claimed file atomically.
gennc_status gennc_replace_file(gennc_sim *sim, const char *file, gennc_bytes header,
                                gennc_bytes body);

// From here on, files are named without their ".npy".

gennc_status gennc_claim_result(gennc_sim *sim, const char *name);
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
// Takes over such a file from an earlier run, with no more than `body_bytes` under this header.
gennc_status gennc_cut_result(gennc_sim *sim, const char *name, gennc_growing_result *result,
                              gennc_bytes header, uint64_t body_bytes);

// What such a file holds.
typedef struct {
    const char *name;
    bool has_file;
    uint64_t items, most_items; // the second by now
    size_t item_bytes;
} gennc_log_view;

gennc_status gennc_read_result(gennc_sim *sim, const char *name, void *data, size_t size,
                               uint64_t offset);

// Each transfers everything, or sets errno.
bool gennc_write_at(int file, gennc_bytes bytes, uint64_t offset);
bool gennc_read_at(int file, void *data, size_t size, uint64_t offset);
// Waits until a file or a folder is on the disk, or sets errno.
bool gennc_sync(int file);

#endif
