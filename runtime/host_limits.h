// What the machine, a container or a batch system leaves to this process.
#ifndef GENNC_HOST_LIMITS_H
#define GENNC_HOST_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t bytes;
    const char *place; // completes "… are available"
    bool is_shared;    // with other processes
} gennc_room;

// Both read /proc and /sys below `root`.
gennc_room gennc_host_room(const char *root);
unsigned gennc_host_cores(const char *root);

#endif
