// Parallel regions, and waiting within them.
#include "engine.h"

#include <omp.h>
#include <sched.h>

// A wait between cores takes a few hundred cycles, and is worth it for several thousand.
#define CYCLES_WORTH_A_THREAD 4000.0
enum { SPINS_BEFORE_YIELDING = 400 };

#if defined(__x86_64__)
// Decaying traces reach denormal numbers, on which arithmetic is many times slower.
static unsigned flush_denormals(void) {
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    const unsigned mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(mode | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
    return mode;
}
#define restore_denormals __builtin_ia32_ldmxcsr
#define relax __builtin_ia32_pause
#else
#define flush_denormals() 0
#define restore_denormals(mode) (void)(mode)
#define relax() (void)0
#endif

static void run_task(const cpu_thread *thread, void (*task)(const cpu_thread *, void *),
                     void *context) {
    const unsigned mode = flush_denormals();
    task(thread, context);
    restore_denormals(mode);
}

gennc_status cpu_parallel(gennc_sim *sim, unsigned threads,
                          void (*task)(const cpu_thread *, void *), void *context) {
    cpu_engine *engine = sim->engine;
    if (threads <= 1) {
        run_task(&(cpu_thread){sim, engine, 0, 1}, task, context);
    } else {
#pragma omp parallel num_threads(threads)
        run_task(&(cpu_thread){sim, engine, (unsigned)omp_get_thread_num(),
                               (unsigned)omp_get_num_threads()},
                 task, context);
    }
    if (!engine->has_failed) return GENNC_OK;
    engine->has_failed = false;
    return engine->fault.site ? gennc_fail_with(sim, &engine->fault)
                              : gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory");
}

// OpenMP's own barrier spins for long enough to starve a thread that shares the core.
bool cpu_wait(const cpu_thread *thread) {
    cpu_engine *engine = thread->engine;
    if (thread->count == 1) return !engine->has_failed;
    cpu_barrier *barrier = &engine->barrier;
    const unsigned round = barrier->round;
    if (++barrier->arrived == thread->count) {
        const bool must_stop = engine->has_failed;
        atomic_store_explicit(&barrier->arrived, 0, memory_order_relaxed);
        atomic_store_explicit(&barrier->round, (round | 1) + 1 + must_stop, memory_order_release);
        return !must_stop;
    }
    for (unsigned spins = 0; barrier->round == round; spins++) {
        if (spins < SPINS_BEFORE_YIELDING)
            relax();
        else
            sched_yield();
    }
    return barrier->round % 2 == 0;
}

void cpu_note_failure(cpu_engine *engine, gennc_fault fault, uint64_t order) {
#pragma omp critical(gennc_failure)
    if (!engine->has_failed || order < engine->fault_order) {
        engine->fault = fault;
        engine->fault_order = order;
        engine->has_failed = true;
    }
}

uint64_t cpu_share_begin(const cpu_thread *thread, uint64_t count) {
    return count * thread->index / thread->count;
}

uint64_t cpu_share_end(const cpu_thread *thread, uint64_t count) {
    return count * (thread->index + 1) / thread->count;
}

unsigned cpu_threads_for(const cpu_engine *engine, double cycles) {
    const double worthwhile = cycles / CYCLES_WORTH_A_THREAD;
    if (engine->threads_are_fixed || worthwhile >= engine->cores) return engine->cores;
    return worthwhile < 1 ? 1 : (unsigned)worthwhile;
}
