// Finds by trial how many threads a step repays. That depends on how far apart the cores are and on
// what else they are doing, which no table can know; and the results are the same on any number.
#ifndef GENNC_CPU_TUNER_H
#define GENNC_CPU_TUNER_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { TUNER_RESTING, TUNER_MEASURING, TUNER_WARMING, TUNER_TRYING } cpu_tuner_phase;

typedef struct {
    unsigned threads; // for the next stint
    unsigned usual, most;
    cpu_tuner_phase phase;
    uint64_t stints, steps; // so far in this phase
    double seconds;
    double usual_pace; // seconds a step
    double rest;       // seconds between trials
    bool tries_more;
} cpu_tuner;

cpu_tuner cpu_start_tuner(unsigned most);
// A stint is the steps between two waits. While the tuner rests, it need not be timed.
void cpu_note_stint(cpu_tuner *tuner, uint64_t steps, double seconds);

#endif
