// How much more memory this process can use before Linux refuses it or kills it, and how many
// cores.
#include "host_limits.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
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
    if (left < room->bytes) *room = (gennc_room){left, place, .is_shared = false};
}

typedef uint64_t limit_reader(const char *folder);

// The limit of every group from this one up applies.
static uint64_t least_limit(const char *root, const char *mount, char *group, limit_reader *read) {
    uint64_t least = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, mount, group);
        const uint64_t limit = read(folder);
        least = MIN(least, limit);
    }
    return least;
}

static bool is_listed(const char *name, char *list) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, name) == 0) return true;
    return false;
}

// Version 2 of control groups has one line, with no controller; version 1 has one for each.
static uint64_t control_group_limit(const char *root, const char *controller, limit_reader *read) {
    FILE *groups = open_in(root, "proc/self/cgroup");
    uint64_t least = UINT64_MAX;
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !is_listed(controller, controllers))) continue;
        const uint64_t limit = least_limit(root, *controllers ? controller : "", group, read);
        least = MIN(least, limit);
    }
    if (groups) fclose(groups);
    return least;
}

static uint64_t memory_limit(const char *folder) {
    return read_number(folder, "memory.max", "",
                       read_number(folder, "memory.limit_in_bytes", "", UINT64_MAX));
}

// A quota of time in each period, as whole cores. Without one, the files say "max" or -1.
static uint64_t core_limit(const char *folder) {
    uint64_t quota = read_number(folder, "cpu.cfs_quota_us", "", UINT64_MAX);
    uint64_t period = read_number(folder, "cpu.cfs_period_us", "", 1);
    FILE *file = open_in(folder, "cpu.max");
    char line[64], *rest;
    if (file && fgets(line, sizeof line, file) && isdigit((unsigned char)*line)) {
        quota = strtoull(line, &rest, 10);
        period = strtoull(rest, NULL, 10);
    }
    if (file) fclose(file);
    return quota == UINT64_MAX || period == 0 ? UINT64_MAX : (quota + period / 2) / period;
}

unsigned gennc_host_cores(const char *root) {
    cpu_set_t allowed;
    const uint64_t quota = control_group_limit(root, "cpu", core_limit);
    const long cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)MAX(MIN(quota, (uint64_t)cores), 1);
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
                       "on this machine", .is_shared = true};
    narrow(&room, control_group_limit(root, "memory", memory_limit), own_use(root, "RssAnon:"),
           "within the limit of this job or container");
    narrow(&room, resource_limit(RLIMIT_AS), own_use(root, "VmSize:"), "within `ulimit -v`");
    narrow(&room, resource_limit(RLIMIT_DATA), own_use(root, "VmData:"), "within `ulimit -d`");
    return room;
}
