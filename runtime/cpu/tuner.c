// Now and then, tries half or twice the usual threads for a moment, and keeps the faster.
#include "tuner.h"

#include <sys/param.h>

// In seconds. Beside a long stint, a wait between cores is nothing.
#define MEASUREMENT 0.0005
#define LONG_STINT 0.0005
#define SHORTEST_REST 0.008
#define LONGEST_REST 0.25
// Activity comes and goes, so a small lead may be chance.
#define CLEAR_LEAD 0.93
enum { LEAST_STINTS = 4 };

cpu_tuner cpu_start_tuner(unsigned most) {
    // The first rest is a few dozen steps, which wake the threads and fill the caches.
    return (cpu_tuner){most, most, most, .usual_pace = SHORTEST_REST / 64, .rest = SHORTEST_REST};
}

static void begin(cpu_tuner *tuner, cpu_tuner_phase phase, unsigned threads) {
    tuner->phase = phase;
    tuner->threads = threads;
    tuner->stints = tuner->steps = 0;
    tuner->seconds = 0;
}

static void begin_trial(cpu_tuner *tuner) {
    tuner->tries_more = tuner->usual == 1 || (tuner->usual < tuner->most && tuner->tries_more);
    begin(tuner, TUNER_WARMING,
          tuner->tries_more ? MIN(2 * tuner->usual, tuner->most) : tuner->usual / 2);
}

static void end_trial(cpu_tuner *tuner, double pace) {
    if (pace < CLEAR_LEAD * tuner->usual_pace) {
        tuner->usual = tuner->threads;
        tuner->usual_pace = pace;
        tuner->rest = SHORTEST_REST;
    } else {
        tuner->tries_more = !tuner->tries_more;
        tuner->rest = MIN(3 * tuner->rest, LONGEST_REST);
    }
    begin(tuner, TUNER_RESTING, tuner->usual);
}

void cpu_note_stint(cpu_tuner *tuner, uint64_t steps, double seconds) {
    tuner->stints++;
    tuner->steps += steps;
    tuner->seconds += seconds;
    if (tuner->phase == TUNER_RESTING) {
        if ((double)tuner->steps * tuner->usual_pace >= tuner->rest)
            begin(tuner, TUNER_MEASURING, tuner->usual);
        return;
    }
    if (tuner->seconds < MEASUREMENT || tuner->stints < LEAST_STINTS) return;
    const double pace = tuner->seconds / (double)tuner->steps;
    if (tuner->phase == TUNER_WARMING) {
        begin(tuner, TUNER_TRYING, tuner->threads);
    } else if (tuner->phase == TUNER_TRYING) {
        end_trial(tuner, pace);
    } else {
        tuner->usual_pace = pace;
        if (tuner->seconds < LONG_STINT * (double)tuner->stints)
            begin_trial(tuner);
        else
            begin(tuner, TUNER_RESTING, tuner->usual = tuner->most);
    }
}
