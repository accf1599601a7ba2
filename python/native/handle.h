// A simulation that any Python thread may call or close at any time.
#ifndef GENNC_PYTHON_HANDLE_H
#define GENNC_PYTHON_HANDLE_H

#include <Python.h>

#include "library.h"

#include <pthread.h>

typedef struct {
    PyObject ob_base;
    Library api;
    gennc_sim *sim;
    bool is_closed;
    unsigned run_blocks; // in progress; they need `sim` even after it is closed
    pthread_mutex_t lock, next_in_line;
    PyThreadState *visitor; // who holds the lock
    bool fault_was_raised;
    uint64_t stride; // how many steps to take between looks for a signal
} Handle;

// Beside those of gennc_status. errors.py has the exception for each.
enum { UNKNOWN_NAME = -1, CLOSED = -2 };

// Sets the exception for a status, and returns false.
bool raise_failure(int status, const char *message);

// Trades the GIL for the simulation's lock. If the simulation is closed, raises instead.
bool enter(Handle *self);
// Trades back, and raises the status of the calls made in between unless it is GENNC_OK.
bool leave(Handle *self, int status);

// Each of these enters and leaves.
bool create_simulation(Handle *self, const gennc_options *options);
bool take_steps(Handle *self, uint64_t steps);
bool perform_run_block(Handle *self);
bool flush_simulation(Handle *self);
// May be repeated. The simulation is gone even if completing its files fails.
bool close_simulation(Handle *self);

#endif
