// Draws the progress bar.
#include "progress.h"

#include "core.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, USUAL_COLUMNS = 80 };

// A run that is over in this time needs no bar.
#define QUIET_SECONDS 0.2

// Kernels that print would write into the bar's line, without a warning.
static bool steps_may_print(const gennc_model *model) {
    for (uint32_t i = 0; i < model->call_count; i++)
        if (model->calls[i].serial && !model->calls[i].in_init_code && (int32_t)i != model->run)
            return true;
    return false;
}

gennc_progress gennc_begin_progress(gennc_sim *sim) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0) ||
        (isatty(STDOUT_FILENO) && steps_may_print(sim->model)))
        return (gennc_progress){0};
    const uint64_t last_tick = gennc_forecast_steps(sim);
    return (gennc_progress){true, .first_tick = sim->tick, last_tick, gennc_seconds_now()};
}

static gennc_digits format_duration(double duration) {
    const unsigned seconds = (unsigned)fmin(ceil(duration), UINT32_MAX), hours = seconds / 3600;
    gennc_digits digits;
    if (hours >= 48)
        snprintf(digits.text, sizeof digits.text, "%u days %u h", hours / 24, hours % 24);
    else if (hours > 0)
        snprintf(digits.text, sizeof digits.text, "%u:%02u:%02u", hours, seconds / 60 % 60,
                 seconds % 60);
    else
        snprintf(digits.text, sizeof digits.text, "%u:%02u", seconds / 60, seconds % 60);
    return digits;
}

static void compose(char *line, size_t size, const gennc_progress *progress, const gennc_sim *sim,
                    double elapsed) {
    const double rate = (double)(sim->tick - progress->first_tick) / elapsed;
    const double speed = rate * sim->model->dt / 1000;
    if (progress->last_tick < sim->tick) {
        snprintf(line, size, "step %" PRIu64 " after %s, %.3g times real time", sim->tick,
                 format_duration(elapsed).text, speed);
        return;
    }
    const double done = (double)sim->tick / (double)progress->last_tick;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 1 <= done * BAR_WIDTH ? '#' : '-';
    snprintf(line, size, "[%s] %3d%%  %s left, %.3g times real time", bar, (int)(100 * done),
             format_duration((double)(progress->last_tick - sim->tick) / rate).text, speed);
}

static bool is_in_background(void) {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void gennc_show_progress(gennc_progress *progress, const gennc_sim *sim, double now) {
    if (!progress->is_wanted || now - progress->began < QUIET_SECONDS || is_in_background()) return;
    char line[128];
    compose(line, sizeof line, progress, sim, now - progress->began);
    // A line that wraps could not be cleared.
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
    progress->is_shown = true;
}

void gennc_hide_progress(gennc_progress *progress) {
    if (progress->is_shown) fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
