// Starts make, and holds back its output.
#include "driver/make.h"

#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

char **as_vector(Arena *arena, Strings strings) {
    PUSH(arena, strings, NULL);
    return (char **)strings.items;
}

// Ours, less what a make that started gennc would pass down.
static char **environment_for(Arena *arena, const MakeJob *job) {
    Strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "MAKE") && !starts_with(*variable, "GNUMAKEFLAGS=") &&
            !starts_with(*variable, "MFLAGS="))
            PUSH(arena, variables, *variable);
    if (job->emulator)
        PUSH(arena, variables, arena_format(arena, "GENNC_EMULATOR=%s", job->emulator));
    return as_vector(arena, variables);
}

static int usable_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

static char **command_for(Arena *arena, const MakeJob *job) {
    Strings words = {0};
    PUSH(arena, words, "make");
    PUSH(arena, words, "--silent");
    PUSH(arena, words, arena_format(arena, "--jobs=%d", usable_cores()));
    PUSH(arena, words, arena_format(arena, "--directory=%s", job->folder));
    EACH (file, job->finished)
        PUSH(arena, words, arena_format(arena, "--assume-old=%s", *file));
    // The path goes by way of the environment, so that neither make nor the shell interprets it.
    if (job->emulator) PUSH(arena, words, "NVCC=\"$$GENNC_EMULATOR/nvcc\"");
    PUSH(arena, words, job->target);
    return as_vector(arena, words);
}

static bool start_make(Diagnostics *diagnostics, const MakeJob *job, int log, pid_t *make) {
    Arena *arena = diagnostics->arena;
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, log, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // If our parent ignored this signal, there would be no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    const int failure = posix_spawnp(make, "make", &streams, NULL, command_for(arena, job),
                                     environment_for(arena, job));
    posix_spawn_file_actions_destroy(&streams);
    errno = failure;
    return !failure || report_system_error(diagnostics, "start", "make");
}

static bool succeeds(Diagnostics *diagnostics, pid_t make) {
    int status;
    return (waitpid(make, &status, 0) == make ||
            report_system_error(diagnostics, "wait for", "make")) &&
           status == 0;
}

static void show_log(int log) {
    char bytes[BUFSIZ];
    lseek(log, 0, SEEK_SET);
    for (ssize_t count; (count = read(log, bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, (size_t)count, stderr);
}

// The log is kept in memory, as it may have to say that the disk is full.
bool run_make(Diagnostics *diagnostics, const MakeJob *job) {
    const int log = memfd_create("make.log", MFD_CLOEXEC);
    if (log < 0) return report_system_error(diagnostics, "keep the output of", "make");
    pid_t make;
    const bool is_made = start_make(diagnostics, job, log, &make) && succeeds(diagnostics, make);
    if (!is_made) show_log(log);
    close(log);
    return is_made;
}
