// Reading the limits on memory and cores, from a made-up /proc and /sys.
#include "host_limits.h"
#include "suites.h"
#include "test_runtime.h"

#include <sys/stat.h>

static void put(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *folder = strndup(path, (size_t)(slash - path));
        mkdir(folder, 0700);
        free(folder);
    }
    put_file(path, text, strlen(text));
}

static void put_machine(const char *groups) {
    put("proc/meminfo", "MemTotal:  9000 kB\nMemFree:  100 kB\nMemAvailable:  8000 kB\n");
    put("proc/self/status", "Name:\tmodel\nRssAnon:\t  10 kB\n");
    put("proc/self/cgroup", groups);
}

MOCK_TEST(a_group_without_a_limit_leaves_what_is_available) {
    put_machine("0::/user\n");
    put("sys/fs/cgroup/user/memory.max", "max\n");
    ck_assert_uint_eq(gennc_host_room(m->folder).bytes, 8192000);
}

MOCK_TEST(the_least_limit_above_a_group_counts) {
    put_machine("0::/job/step/task\n");
    put("sys/fs/cgroup/job/step/task/memory.max", "max\n");
    put("sys/fs/cgroup/job/step/memory.max", "3000000\n");
    put("sys/fs/cgroup/job/memory.max", "2000000\n");
    ck_assert_uint_eq(gennc_host_room(m->folder).bytes, 2000000 - 10240);
}

// A container sees its own group at the top, whatever the path says.
MOCK_TEST(version_1_is_read_too) {
    put_machine("5:cpu:/elsewhere\n4:memory:/docker/1f\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000\n");
    const gennc_room room = gennc_host_room(m->folder);
    ck_assert_uint_eq(room.bytes, 1000000 - 10240);
    ck_assert(strstr(room.place, "container"));
}

MOCK_TEST(a_quota_limits_the_cores) {
    put_machine("3:cpuset:/\n2:cpuacct,cpu:/job\n0::/pod/box\n");
    const unsigned cores = gennc_host_cores(m->folder);
    put("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
    ck_assert_uint_eq(gennc_host_cores(m->folder), cores);
    put("sys/fs/cgroup/pod/cpu.max", "20000 100000\n");
    ck_assert_uint_eq(gennc_host_cores(m->folder), 1);
    put("sys/fs/cgroup/pod/cpu.max", "200000 100000\n");
    ck_assert_uint_eq(gennc_host_cores(m->folder), cores < 2 ? cores : 2);
    put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
    ck_assert_uint_eq(gennc_host_cores(m->folder), 1);
}

Suite *host_limits_suite(void) {
    TCase *tests = tcase_create("host_limits");
    tcase_add_test(tests, a_group_without_a_limit_leaves_what_is_available);
    tcase_add_test(tests, the_least_limit_above_a_group_counts);
    tcase_add_test(tests, version_1_is_read_too);
    tcase_add_test(tests, a_quota_limits_the_cores);
    Suite *suite = suite_create("host_limits");
    suite_add_tcase(suite, tests);
    return suite;
}
