// How much more memory this process can use before Linux refuses it or kills it.
#include "budget.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

// The number after `key`, on the first line that starts with that; or else `otherwise`.
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t otherwise) {
    FILE *file = open_in(folder, name);
    if (!file) return otherwise;
    char line[256], *start = line + strlen(key), *end = start;
    uint64_t number = 0;
    while (end == start && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) number = strtoull(start, &end, 10);
    fclose(file);
    return end == start ? otherwise : strstr(end, "kB") ? 1024 * number : number;
}

static void narrow(gennc_room *room, uint64_t limit, uint64_t used, const char *place) {
    const uint64_t left = limit - MIN(limit, used);
    if (left < room->bytes) *room = (gennc_room){left, place};
}

// The limit of every group from this one up applies.
static uint64_t least_limit(const char *root, const char *mount, char *group, const char *file) {
    uint64_t least = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, mount, group);
        const uint64_t limit = read_number(folder, file, "", UINT64_MAX);
        least = MIN(least, limit);
    }
    return least;
}

// Version 2 of control groups has one line, with no controller; version 1 has one for `memory`.
static uint64_t control_group_limit(const char *root) {
    static const struct {
        const char *mark, *mount, *file;
    } versions[] = {{"::", "", "memory.max"}, {":memory:", "/memory", "memory.limit_in_bytes"}};
    FILE *groups = open_in(root, "proc/self/cgroup");
    uint64_t least = UINT64_MAX;
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
            char *mark = strstr(line, versions[i].mark);
            if (!mark) continue;
            const uint64_t limit = least_limit(root, versions[i].mount,
                                               mark + strlen(versions[i].mark), versions[i].file);
            least = MIN(least, limit);
        }
    }
    if (groups) fclose(groups);
    return least;
}

static uint64_t own_use(const char *root, const char *key) {
    return read_number(root, "proc/self/status", key, 0);
}

static uint64_t resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

gennc_room gennc_host_room(const char *root) {
    gennc_room room = {read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX),
                       "on this machine"};
    narrow(&room, control_group_limit(root), own_use(root, "RssAnon:"),
           "within the limit of this job or container");
    narrow(&room, resource_limit(RLIMIT_AS), own_use(root, "VmSize:"), "within `ulimit -v`");
    narrow(&room, resource_limit(RLIMIT_DATA), own_use(root, "VmData:"), "within `ulimit -d`");
    return room;
}
