// Finds and reads IDX files of bytes. zlib reads them alike whether or not they are compressed.
#include "idx.h"

#include <arpa/inet.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

enum { UNSIGNED_BYTES = 0x800 }; // an IDX file starts with this plus its rank

typedef struct {
    char path[PATH_MAX];
    gzFile stream;
    size_t count, item_size;
} IdxFile;

static void find_file(IdxFile *file, const char *folder, const char *part, const char *kind,
                      unsigned rank) {
    for (int variant = 0; variant < 4; variant++) {
        snprintf(file->path, sizeof file->path, "%s/%s-%s%cidx%u-ubyte%s", folder, part, kind,
                 "-."[variant / 2], rank, variant % 2 ? ".gz" : "");
        struct stat status;
        if (stat(file->path, &status) == 0 && !S_ISDIR(status.st_mode)) return;
    }
    errx(1, "%s has no file %s-%s-idx%u-ubyte, with or without .gz", folder, part, kind, rank);
}

static size_t read_some(IdxFile *file, void *bytes, size_t size) {
    const size_t got = gzfread(bytes, 1, size, file->stream);
    int error;
    const char *message = gzerror(file->stream, &error); // it starts with the path
    if (error != Z_OK) errx(1, "%s", message);
    return got;
}

static void read_exactly(IdxFile *file, void *bytes, size_t size) {
    if (read_some(file, bytes, size) < size) errx(1, "%s: unexpected end of file", file->path);
}

static uint32_t read_word(IdxFile *file) {
    uint32_t word;
    read_exactly(file, &word, sizeof word);
    return ntohl(word);
}

static IdxFile open_idx(const char *folder, const char *part, const char *kind, unsigned rank) {
    IdxFile file = {.item_size = 1};
    find_file(&file, folder, part, kind, rank);
    file.stream = gzopen(file.path, "rb");
    if (!file.stream) err(1, "%s", file.path);
    if (read_word(&file) != UNSIGNED_BYTES + rank)
        errx(1, "%s: not an IDX file of %s", file.path, kind);
    file.count = read_word(&file);
    if (file.count == 0) errx(1, "%s: holds no %s", file.path, kind);
    for (unsigned axis = 1; axis < rank; axis++)
        file.item_size *= read_word(&file);
    return file;
}

static uint8_t *read_items_and_close(IdxFile *file) {
    uint8_t *items = calloc(file->count, file->item_size);
    if (!items) err(1, "%s: %zu items", file->path, file->count);
    read_exactly(file, items, file->count * file->item_size);
    // Reading on to the end also has zlib test the checksum.
    if (read_some(file, &(char){0}, 1)) errx(1, "%s: longer than its header says", file->path);
    gzclose(file->stream);
    return items;
}

Dataset read_dataset(const char *folder, const char *part, size_t pixels, size_t classes) {
    IdxFile images = open_idx(folder, part, "images", 3);
    IdxFile labels = open_idx(folder, part, "labels", 1);
    if (images.item_size != pixels)
        errx(1, "%s: images have %zu pixels, but the model's PIXELS is %zu", images.path,
             images.item_size, pixels);
    if (labels.count != images.count)
        errx(1, "%s: %zu labels for %zu images", labels.path, labels.count, images.count);

    const Dataset data = {images.count, pixels, read_items_and_close(&images),
                          read_items_and_close(&labels)};
    for (size_t i = 0; i < data.count; i++)
        if (data.labels[i] >= classes)
            errx(1, "%s: image %zu has the label %d, but the model's CLASSES is %zu", labels.path,
                 i, data.labels[i], classes);
    return data;
}

void free_dataset(Dataset *data) {
    free(data->images);
    free(data->labels);
}
