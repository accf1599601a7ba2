// Labelled images from a folder of IDX files, as MNIST and its relatives are published.
#ifndef IDX_H
#define IDX_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count, pixels;
    uint8_t *images; // [count][pixels]
    uint8_t *labels; // [count]
} Dataset;

// Reads the part "train" or "t10k", whose images must have `pixels` pixels and whose labels must be
// below `classes`. A fault ends the program with a message.
Dataset read_dataset(const char *folder, const char *part, size_t pixels, size_t classes);
void free_dataset(Dataset *data);

#endif
