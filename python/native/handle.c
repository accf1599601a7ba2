// Locking, errors and the life of a simulation. No thread waits for the lock while it has the GIL,
// or runs Python while it has the lock, so even a signal handler may use the simulation.
#include "handle.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

// Getting the GIL back from a busy thread takes 5 ms, so strides must be much longer than that.
#define LONGEST_STRIDE_SECONDS 0.1

bool raise_failure(int status, const char *message) {
    PyObject *errors = PyImport_ImportModule("gennc.errors");
    PyObject *error = errors ? PyObject_CallMethod(errors, "failure", "iy", status, message) : NULL;
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    return false;
}

// A lone mutex is unfair: a thread that steps would take it again before a waiting one woke.
static void lock(Handle *self) {
    PyThreadState *visitor = PyEval_SaveThread();
    pthread_mutex_lock(&self->next_in_line);
    pthread_mutex_lock(&self->lock);
    pthread_mutex_unlock(&self->next_in_line);
    self->visitor = visitor;
}

// Takes over `message`.
static bool unlock(Handle *self, int status, char *message) {
    PyThreadState *visitor = self->visitor;
    self->fault_was_raised |= status == GENNC_ERROR_MODEL;
    pthread_mutex_unlock(&self->lock);
    fflush(stdout); // what the model printed
    PyEval_RestoreThread(visitor);
    if (status != GENNC_OK) raise_failure(status, message ? message : "out of memory");
    free(message);
    return status == GENNC_OK;
}

static char *copy_message(const Handle *self, int status) {
    return status == GENNC_OK ? NULL : strdup(self->api.error(self->sim));
}

static bool leave_closed(Handle *self) {
    return unlock(self, CLOSED, strdup("the simulation is closed"));
}

bool enter(Handle *self) {
    lock(self);
    return !self->is_closed || leave_closed(self);
}

bool leave(Handle *self, int status) {
    return unlock(self, status, copy_message(self, status));
}

static void destroy_if_unused(Handle *self) {
    if (!self->is_closed || self->run_blocks > 0) return;
    self->api.destroy(self->sim);
    self->sim = NULL;
}

static bool close_and_leave(Handle *self, gennc_status status) {
    char *message = copy_message(self, status);
    self->is_closed = true;
    destroy_if_unused(self);
    return unlock(self, status, message);
}

bool create_simulation(Handle *self, const gennc_options *options) {
    self->stride = 1;
    lock(self);
    const gennc_status status = self->api.create(self->api.model(), options, &self->sim);
    return status ? close_and_leave(self, status) : leave(self, GENNC_OK);
}

// A fault is raised once, so that it does not stand in the way of reading results and closing.
static gennc_status flush(Handle *self) {
    const gennc_status status = self->api.flush(self->sim);
    return status == GENNC_ERROR_MODEL && self->fault_was_raised ? GENNC_OK : status;
}

bool flush_simulation(Handle *self) {
    return enter(self) && leave(self, flush(self));
}

bool close_simulation(Handle *self) {
    lock(self);
    return self->is_closed ? leave(self, GENNC_OK) : close_and_leave(self, flush(self));
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Strides are powers of two, which keeps a GPU's graphs of steps whole.
static void adjust_stride(Handle *self, uint64_t taken, double seconds) {
    if (taken == self->stride && 2 * seconds < LONGEST_STRIDE_SECONDS) self->stride *= 2;
    for (; seconds > LONGEST_STRIDE_SECONDS && self->stride > 1; seconds /= 2)
        self->stride /= 2;
}

static gennc_status take_stride(Handle *self, uint64_t *remaining) {
    // A negative count goes whole, for the runtime to refuse.
    const uint64_t steps = (int64_t)*remaining < 0 ? *remaining : Py_MIN(*remaining, self->stride);
    const double start = seconds_now();
    const gennc_status status = self->api.step(self->sim, steps);
    if (status == GENNC_OK) adjust_stride(self, steps, seconds_now() - start);
    *remaining -= steps;
    return status;
}

bool take_steps(Handle *self, uint64_t steps) {
    do {
        if (!enter(self) || !leave(self, take_stride(self, &steps))) return false;
    } while (steps > 0 && PyErr_CheckSignals() == 0);
    return steps == 0;
}

typedef struct {
    Handle *handle;
    double last_pause;
    bool is_interrupted; // a signal's exception is set
} RunBlock;

// Gives signal handlers and other threads their turn. Returns whether the block may go on.
static bool pause_if_due(RunBlock *block) {
    if (2 * (seconds_now() - block->last_pause) < LONGEST_STRIDE_SECONDS) return true;
    leave(block->handle, GENNC_OK);
    block->is_interrupted = PyErr_CheckSignals() < 0;
    lock(block->handle);
    block->last_pause = seconds_now();
    return !block->is_interrupted && !block->handle->is_closed;
}

static gennc_status step_for_run_block(void *context, uint64_t steps) {
    RunBlock *block = context;
    gennc_status status;
    do
        status = pause_if_due(block) ? take_stride(block->handle, &steps) : GENNC_ERROR_ARGUMENT;
    while (status == GENNC_OK && steps > 0);
    return status;
}

bool perform_run_block(Handle *self) {
    if (!enter(self)) return false;
    RunBlock block = {.handle = self, .last_pause = seconds_now()};
    self->run_blocks++;
    const gennc_status status = self->api.run_with(self->sim, step_for_run_block, &block);
    self->run_blocks--;
    destroy_if_unused(self);
    if (!block.is_interrupted) return self->is_closed ? leave_closed(self) : leave(self, status);
    leave(self, GENNC_OK);
    return false;
}
