// The generated program's --profile. Each thread says what it is doing, and a timer takes samples
// of that: reading a clock around every kernel would cost as much as a small kernel does.
#ifndef GENNC_PROFILE_H
#define GENNC_PROFILE_H

#include "gennc/model.h"

// What a thread can be doing: one of these, or GENNC_IN_CALL plus the index of a call.
enum { GENNC_IN_RUNTIME, GENNC_WAITING, GENNC_IN_CALL };

// Like the timers' signal, this belongs to the process. Only a generated program sets it.
extern __attribute__((visibility("hidden"))) struct gennc_profile *gennc_profile;

// Returns what the thread was doing, to be resumed afterwards.
uint32_t gennc_begin_activity(uint32_t activity);
void gennc_resume_activity(uint32_t activity);

#define GENNC_PROFILE_AS(activity, statement)                                                      \
    do {                                                                                           \
        if (__builtin_expect(gennc_profile != NULL, 0)) {                                          \
            const uint32_t interrupted_ = gennc_begin_activity(activity);                          \
            statement;                                                                             \
            gennc_resume_activity(interrupted_);                                                   \
        } else {                                                                                   \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

typedef enum { GENNC_CONSTRUCTING, GENNC_SIMULATING, GENNC_FINISHED } gennc_phase;

// Comes before the simulation is created. It says so if the back end has no profile, and is false.
bool gennc_start_profile(const gennc_model *model);
// These two do nothing without a profile. The second comes once the simulation has been destroyed,
// and prints the table, or else why there is none, and is then false.
void gennc_enter_phase(gennc_phase phase);
bool gennc_finish_profile(void);

enum { GENNC_SAMPLES_A_SECOND = 1000 };

// Of one activity in one phase.
typedef struct {
    uint64_t samples, calls;
} gennc_tally;

// profile_table.c. There are tallies for each activity, phase after phase. False if memory runs
// out.
bool gennc_print_profile(const gennc_model *model, const gennc_tally *tallies);

#endif
