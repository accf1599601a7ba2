// Takes the samples. Each thread has a timer of its own, whose signal only that thread receives.
#include "profile.h"

#include "gennc/backend.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef struct watch {
    struct watch *next;
    int timer;
    volatile uint32_t activity;
    gennc_tally tallies[]; // [phase][activity]
} watch;

struct gennc_profile {
    const gennc_model *model;
    size_t activities;
    _Atomic gennc_phase phase;
    watch *_Atomic watches;
    atomic_int failure; // an errno
};

struct gennc_profile *gennc_profile;
static _Thread_local watch *own_watch;

static gennc_tally *tally_now(watch *thread) {
    return &thread->tallies[gennc_profile->phase * gennc_profile->activities + thread->activity];
}

// A thread that has lost its core misses signals, which count towards what it was doing.
static void take_sample(int number, siginfo_t *signal, void *context) {
    (void)number;
    (void)context;
    if (signal->si_code == SI_TIMER)
        tally_now(signal->si_value.sival_ptr)->samples += 1 + (uint64_t)signal->si_overrun;
}

// Before glibc 2.34, the functions for these calls would add a library to every model's link.
static bool start_timer(watch *thread) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGPROF,
                             .sigev_value.sival_ptr = thread,
                             ._sigev_un._tid = (pid_t)syscall(SYS_gettid)};
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &thread->timer) != 0) return false;
    const struct timespec period = {.tv_nsec = 1000000000 / GENNC_SAMPLES_A_SECOND};
    syscall(SYS_timer_settime, thread->timer, 0, &(struct itimerspec){period, period}, NULL);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGPROF);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    return true;
}

static watch *watch_this_thread(void) {
    struct gennc_profile *profile = gennc_profile;
    if (profile->failure) return NULL;
    watch *thread = calloc(1, sizeof *thread +
                                  (GENNC_FINISHED + 1) * profile->activities * sizeof(gennc_tally));
    if (!thread || !start_timer(thread)) {
        profile->failure = errno;
        free(thread);
        return NULL;
    }
    thread->next = atomic_exchange(&profile->watches, thread);
    return own_watch = thread;
}

uint32_t gennc_begin_activity(uint32_t activity) {
    watch *thread = own_watch ? own_watch : watch_this_thread();
    if (!thread) return GENNC_IN_RUNTIME;
    const uint32_t interrupted = thread->activity;
    thread->activity = activity;
    tally_now(thread)->calls++;
    return interrupted;
}

void gennc_resume_activity(uint32_t activity) {
    if (own_watch) own_watch->activity = activity;
}

bool gennc_start_profile(const gennc_model *model) {
    if (strcmp(model->backend->name, "C") != 0) {
        fprintf(stderr,
                "%s: error: --profile is for the C back end. On a GPU the groups share launches, "
                "which Nsight Systems can time: nsys profile --stats=true --cuda-graph-trace=node "
                "PROGRAM\n",
                model->name);
        return false;
    }
    static struct gennc_profile profile;
    profile = (struct gennc_profile){model, .activities = GENNC_IN_CALL + model->call_count};
    gennc_profile = &profile;
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    watch_this_thread();
    return true;
}

void gennc_enter_phase(gennc_phase phase) {
    if (gennc_profile) gennc_profile->phase = phase;
}

// Leaves the tallies of all threads in one watch.
static watch *gather_watches(struct gennc_profile *profile) {
    watch *total = profile->watches;
    for (const watch *thread = total; thread; thread = thread->next)
        syscall(SYS_timer_delete, thread->timer);
    for (watch *thread; total && (thread = total->next); free(thread)) {
        for (size_t i = 0; i < GENNC_FINISHED * profile->activities; i++) {
            total->tallies[i].samples += thread->tallies[i].samples;
            total->tallies[i].calls += thread->tallies[i].calls;
        }
        total->next = thread->next;
    }
    return total;
}

bool gennc_finish_profile(void) {
    struct gennc_profile *profile = gennc_profile;
    if (!profile) return true;
    watch *total = gather_watches(profile);
    gennc_profile = NULL;
    own_watch = NULL;
    if (!profile->failure && !gennc_print_profile(profile->model, total->tallies))
        profile->failure = ENOMEM;
    free(total);
    if (profile->failure)
        fprintf(stderr, "%s: error: cannot profile the run: %s\n", profile->model->name,
                strerror(profile->failure));
    return !profile->failure;
}
