// A simulation's threads. The calling thread offers each of the others a share of a task, does its
// own, and then does any share that has not been taken: a thread that has lost its core holds
// nothing up.
//
// OpenMP waits for every thread, and spins while it does. Beside other busy processes that made
// short updates a hundred times slower.
#include "../host_limits.h"
#include "engine.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

// A wait between cores takes a few hundred cycles, and is worth it for several thousand.
#define CYCLES_WORTH_A_THREAD 4000.0
enum { SPINS_BEFORE_YIELDING = 200, WAITS_BEFORE_SLEEPING = 2000 };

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

typedef enum { SHARE_DONE, SHARE_OFFERED, SHARE_TAKEN, WORKER_DISMISSED } cpu_offer;

// An offer crosses between cores as one cache line.
typedef struct {
    _Alignas(64) _Atomic cpu_offer offer;
    cpu_share share;
    cpu_task *task;
    void *context;
    pthread_t id;
    bool is_running;
} cpu_worker;

struct cpu_pool {
    atomic_uint sleeping;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    unsigned worker_count;
    cpu_worker workers[];
};

static void pause_once(unsigned waits) {
    if (waits < SPINS_BEFORE_YIELDING)
        relax();
    else
        sched_yield();
}

static void take_if_offered(cpu_worker *worker) {
    cpu_offer expected = SHARE_OFFERED;
    if (worker->offer != expected ||
        !atomic_compare_exchange_strong(&worker->offer, &expected, SHARE_TAKEN))
        return;
    // The caller has just written these, and each would be a wait of its own.
    __builtin_prefetch(worker->context);
    __builtin_prefetch(&worker->share.sim->tick);
    worker->task(&worker->share, worker->context);
    atomic_store_explicit(&worker->offer, SHARE_DONE, memory_order_release);
}

static bool is_called(const cpu_worker *worker) {
    const cpu_offer offer = worker->offer;
    return offer == SHARE_OFFERED || offer == WORKER_DISMISSED;
}

static void await_call(struct cpu_pool *pool, const cpu_worker *worker) {
    for (unsigned waits = 0; waits < WAITS_BEFORE_SLEEPING; waits++) {
        if (is_called(worker)) return;
        pause_once(waits);
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleeping++;
    if (!is_called(worker)) pthread_cond_wait(&pool->wake, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void wake_sleepers(struct cpu_pool *pool) {
    atomic_thread_fence(
        memory_order_seq_cst); // either a sleeper sees its call, or this sees the sleeper
    if (pool->sleeping == 0) return;
    pthread_mutex_lock(&pool->lock);
    pool->sleeping = 0;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

static void *work(void *argument) {
    cpu_worker *worker = argument;
    struct cpu_pool *pool = worker->share.engine->pool;
    (void)flush_denormals();
    while (worker->offer != WORKER_DISMISSED) {
        GENNC_PROFILE_AS(GENNC_WAITING, await_call(pool, worker));
        take_if_offered(worker);
    }
    return NULL;
}

// The shares of a thread that cannot be started fall to the caller.
static void start_workers(gennc_sim *sim, unsigned count) {
    struct cpu_pool *pool = ((cpu_engine *)sim->engine)->pool;
    // Signals are the calling program's business.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    for (; pool->worker_count < count; pool->worker_count++) {
        cpu_worker *worker = &pool->workers[pool->worker_count];
        worker->share = (cpu_share){sim, sim->engine, pool->worker_count + 1, 0};
        worker->is_running = pthread_create(&worker->id, NULL, work, worker) == 0;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static unsigned usable_cores(const gennc_sim *sim) {
    const gennc_ranks *ranks = sim->portion ? sim->portion->whole->ranks : sim->ranks;
    const unsigned cores = gennc_host_cores("") / (ranks ? ranks->core_sharers : 1);
    return cores > 0 ? cores : 1;
}

gennc_status cpu_make_pool(gennc_sim *sim) {
    cpu_engine *engine = sim->engine;
    engine->threads_are_fixed = sim->threads > 0;
    engine->cores = sim->threads > 0 ? sim->threads : usable_cores(sim);
    const size_t bytes = sizeof(struct cpu_pool) + engine->cores * sizeof(cpu_worker);
    engine->pool = cpu_allocate(1, bytes, false);
    if (!engine->pool) return gennc_out_of_memory(sim, bytes, "threads");
    pthread_mutex_init(&engine->pool->lock, NULL);
    pthread_cond_init(&engine->pool->wake, NULL);
    return GENNC_OK;
}

void cpu_free_pool(struct cpu_pool *pool) {
    if (!pool) return;
    for (unsigned i = 0; i < pool->worker_count; i++)
        pool->workers[i].offer = WORKER_DISMISSED;
    wake_sleepers(pool);
    for (unsigned i = 0; i < pool->worker_count; i++)
        if (pool->workers[i].is_running) pthread_join(pool->workers[i].id, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    cpu_free(pool);
}

gennc_status cpu_parallel(gennc_sim *sim, unsigned shares, cpu_task *task, void *context) {
    cpu_engine *engine = sim->engine;
    struct cpu_pool *pool = engine->pool;
    cpu_worker *const end = pool->workers + (shares - 1);
    if (pool->worker_count < shares - 1) start_workers(sim, shares - 1);
    for (cpu_worker *worker = pool->workers; worker < end; worker++) {
        worker->share.count = shares;
        worker->task = task;
        worker->context = context;
        atomic_store_explicit(&worker->offer, SHARE_OFFERED, memory_order_release);
    }
    if (shares > 1) wake_sleepers(pool);

    const unsigned mode = flush_denormals();
    task(&(cpu_share){sim, engine, 0, shares}, context);
    for (cpu_worker *worker = pool->workers; worker < end; worker++)
        take_if_offered(worker);
    restore_denormals(mode);
    for (const cpu_worker *worker = pool->workers; worker < end; worker++)
        for (unsigned waits = 0; worker->offer != SHARE_DONE; waits++)
            GENNC_PROFILE_AS(GENNC_WAITING, pause_once(waits));

    if (!engine->has_failed) return GENNC_OK;
    engine->has_failed = false;
    return engine->fault.site ? gennc_fail_with(sim, &engine->fault)
                              : gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory");
}

void cpu_note_failure(cpu_engine *engine, gennc_fault fault, uint64_t order) {
    pthread_mutex_lock(&engine->pool->lock);
    if (!engine->has_failed || order < engine->fault_order) {
        engine->fault = fault;
        engine->fault_order = order;
        engine->has_failed = true;
    }
    pthread_mutex_unlock(&engine->pool->lock);
}

unsigned cpu_threads_for(const cpu_engine *engine, double cycles) {
    const double worthwhile = cycles / CYCLES_WORTH_A_THREAD;
    if (engine->threads_are_fixed || worthwhile >= engine->cores) return engine->cores;
    return worthwhile < 1 ? 1 : (unsigned)worthwhile;
}
