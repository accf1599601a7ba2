// Cuts the run block's steps into strides, between which it can stop, take a checkpoint or show its
// progress. No result depends on the cuts.
#include "pacing.h"

#include "core.h"
#include "progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>

// A cut costs as much as fetching the model's state into the cache once more.
#define LONGEST_STRIDE_SECONDS 1.0
// Some programs, such as `timeout`, send a signal twice at once.
#define ECHO_SECONDS 1.0

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
enum { SIGNAL_COUNT = sizeof stop_signals / sizeof *stop_signals };

static atomic_int caught;
static _Atomic double caught_at;

// Whoever asks again will not wait.
static void ask_to_stop(int number) {
    const double now = gennc_seconds_now();
    if (!caught) {
        caught_at = now;
        caught = number;
    } else if (now - caught_at > ECHO_SECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

// A signal that the shell has had ignored, as `nohup` does, stays so.
static void catch_signals(struct sigaction *earlier) {
    caught = 0;
    const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    for (unsigned i = 0; i < SIGNAL_COUNT; i++)
        if (sigaction(stop_signals[i], NULL, &earlier[i]) == 0 && earlier[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &action, NULL);
}

static void release_signals(const struct sigaction *earlier) {
    for (unsigned i = 0; i < SIGNAL_COUNT; i++)
        sigaction(stop_signals[i], &earlier[i], NULL);
}

typedef struct {
    gennc_sim *sim;
    uint64_t every, next_checkpoint; // a tick
    uint64_t stride;                 // steps between two looks at the clock
    uint64_t last_tick;              // at the last look
    double last_look;
    gennc_progress progress;
    int signal, stopped_by; // that some rank has caught, and that the run has stopped for
} pacer;

// Strides are powers of two, which keeps a GPU's graphs of steps whole.
static void look_at_clock(pacer *pace) {
    const double now = gennc_seconds_now();
    const double affordable = (double)(pace->sim->tick - pace->last_tick) * LONGEST_STRIDE_SECONDS /
                              (now - pace->last_look);
    for (pace->stride *= 4; pace->stride > 1 && (double)pace->stride > affordable;)
        pace->stride /= 2;
    pace->last_tick = pace->sim->tick;
    pace->last_look = now;
    gennc_show_progress(&pace->progress, pace->sim, now);
}

// Each rank has a clock and signals of its own, but all must cut the steps alike.
static gennc_status agree(pacer *pace) {
    gennc_sim *sim = pace->sim;
    int64_t greatest[] = {caught, -(int64_t)pace->stride};
    if (sim->ranks) GENNC_TRY(sim->ranks->fold(sim, greatest, 2, GENNC_INT64, GENNC_MAX));
    pace->signal = (int)greatest[0];
    pace->stride = (uint64_t)-greatest[1];
    return GENNC_OK;
}

static void make_way(void *pace) {
    gennc_hide_progress(&((pacer *)pace)->progress);
}

static gennc_status flush_output(pacer *pace) {
    make_way(pace);
    GENNC_TRY(gennc_flush(pace->sim));
    return fflush(stdout) == 0 && !ferror(stdout)
               ? GENNC_OK
               : gennc_fail_io(pace->sim, "write to", "standard output");
}

static void plan_checkpoint(pacer *pace) {
    pace->next_checkpoint =
        pace->every ? (pace->sim->tick / pace->every + 1) * pace->every : UINT64_MAX;
}

// What has been printed will not be printed again, so it must be out first.
static gennc_status take_checkpoint(pacer *pace) {
    const bool was_shown = pace->progress.is_shown;
    GENNC_TRY(flush_output(pace));
    if (was_shown) gennc_show_progress(&pace->progress, pace->sim, gennc_seconds_now());
    plan_checkpoint(pace);
    return gennc_checkpoint(pace->sim, NULL);
}

// The signal may have ended the reader of standard output too, which must not cost the run. The
// failure that this returns is the way to end the block.
static gennc_status stop(pacer *pace) {
    if (flush_output(pace) != GENNC_OK && !pace->sim->core->halted &&
        gennc_is_first_rank(pace->sim))
        fprintf(stderr, "%s: warning: %s\n", pace->sim->model->name, gennc_error(pace->sim));
    GENNC_TRY(gennc_checkpoint(pace->sim, NULL));
    pace->stopped_by = pace->signal;
    return gennc_fail(pace->sim, GENNC_ERROR_ARGUMENT, "the run was stopped by a signal");
}

static gennc_status take_steps(void *context, uint64_t steps) {
    pacer *pace = context;
    gennc_sim *sim = pace->sim;
    for (;;) {
        GENNC_TRY(agree(pace));
        if (pace->signal) return stop(pace);
        if (sim->tick == pace->next_checkpoint) GENNC_TRY(take_checkpoint(pace));
        if (steps == 0) return GENNC_OK;
        const uint64_t part = MIN(MIN(steps, pace->stride), pace->next_checkpoint - sim->tick);
        GENNC_TRY(gennc_step(sim, part));
        steps -= part;
        if (sim->tick - pace->last_tick >= pace->stride) look_at_clock(pace);
    }
}

// A last checkpoint keeps an earlier one from taking a finished run back.
static gennc_status finish(pacer *pace) {
    struct gennc_core *core = pace->sim->core;
    core->place.site = GENNC_RUN_IS_OVER;
    return pace->every || core->results.continues ? take_checkpoint(pace) : flush_output(pace);
}

gennc_status gennc_run_paced(gennc_sim *sim, uint64_t checkpoint_every, bool shows_progress,
                             int *stopped_by) {
    pacer pace = {sim, checkpoint_every, .stride = 1, .last_tick = sim->tick};
    if (shows_progress) pace.progress = gennc_begin_progress(sim);
    pace.last_look = gennc_seconds_now();
    plan_checkpoint(&pace);
    struct sigaction earlier[SIGNAL_COUNT];
    catch_signals(earlier);
    gennc_status status = gennc_perform((gennc_host){
        .sim = sim, .take_steps = take_steps, make_way, &pace, .pauses_at_updates = true});
    if (!status) status = finish(&pace);
    make_way(&pace);
    release_signals(earlier);
    *stopped_by = pace.stopped_by;
    return pace.stopped_by ? GENNC_OK : status;
}
