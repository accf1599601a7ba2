// A simulation's threads, and waiting among them.
//
// OpenMP's threads spin for milliseconds at the end of each region. Beside any other busy process
// that made short updates a hundred times slower, so these yield the core almost at once.
#include "engine.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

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

typedef struct {
    pthread_t id;
    struct cpu_pool *pool;
    unsigned index;
    uint64_t last_order;
} cpu_worker;

struct cpu_pool {
    // Orders given so far, times 2^32, plus the threads that the last one is for: none to end them.
    _Alignas(64) _Atomic uint64_t order;
    gennc_sim *sim;
    cpu_task *task;
    void *context;
    _Alignas(64) atomic_uint busy;
    _Alignas(64) atomic_uint sleeping;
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

static void run_task(gennc_sim *sim, unsigned index, unsigned count, cpu_task *task,
                     void *context) {
    const unsigned mode = flush_denormals();
    task(&(cpu_thread){sim, sim->engine, index, count}, context);
    restore_denormals(mode);
}

static uint64_t await_order(struct cpu_pool *pool, uint64_t last) {
    for (unsigned waits = 0; waits < WAITS_BEFORE_SLEEPING && pool->order == last; waits++)
        pause_once(waits);
    if (pool->order != last) return pool->order;
    pthread_mutex_lock(&pool->lock);
    pool->sleeping++;
    while (pool->order == last)
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleeping--;
    pthread_mutex_unlock(&pool->lock);
    return pool->order;
}

static void *work(void *argument) {
    cpu_worker *worker = argument;
    struct cpu_pool *pool = worker->pool;
    for (;;) {
        worker->last_order = await_order(pool, worker->last_order);
        const unsigned threads = (uint32_t)worker->last_order;
        if (threads == 0) return NULL;
        if (worker->index >= threads) continue;
        run_task(pool->sim, worker->index, threads, pool->task, pool->context);
        pool->busy--;
    }
}

static void give_order(struct cpu_pool *pool, unsigned threads) {
    pool->order = ((pool->order >> 32) + 1) << 32 | threads;
    if (pool->sleeping == 0) return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

// Returns how many threads there are, the caller among them. Any number gives the same results.
static unsigned start_workers(struct cpu_pool *pool, unsigned threads) {
    if (pool->worker_count + 1 >= threads) return threads;
    // Signals are the calling program's business.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    for (; pool->worker_count + 1 < threads; pool->worker_count++) {
        cpu_worker *worker = &pool->workers[pool->worker_count];
        *worker =
            (cpu_worker){.pool = pool, .index = pool->worker_count + 1, .last_order = pool->order};
        if (pthread_create(&worker->id, NULL, work, worker) != 0) break;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return pool->worker_count + 1;
}

gennc_status cpu_make_pool(gennc_sim *sim) {
    cpu_engine *engine = sim->engine;
    cpu_set_t allowed;
    engine->threads_are_fixed = sim->threads > 0;
    engine->cores = sim->threads > 0 ? sim->threads
                    : sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? (unsigned)CPU_COUNT(&allowed)
                        : 1;
    const size_t bytes = sizeof(struct cpu_pool) + engine->cores * sizeof(cpu_worker);
    engine->pool = cpu_allocate(1, bytes, false);
    if (!engine->pool) return gennc_out_of_memory(sim, bytes, "threads");
    engine->pool->sim = sim;
    pthread_mutex_init(&engine->pool->lock, NULL);
    pthread_cond_init(&engine->pool->wake, NULL);
    return GENNC_OK;
}

void cpu_free_pool(struct cpu_pool *pool) {
    if (!pool) return;
    give_order(pool, 0);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i].id, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    cpu_free(pool);
}

gennc_status cpu_parallel(gennc_sim *sim, unsigned threads, cpu_task *task, void *context) {
    cpu_engine *engine = sim->engine;
    struct cpu_pool *pool = engine->pool;
    threads = start_workers(pool, threads);
    if (threads > 1) {
        pool->task = task;
        pool->context = context;
        pool->busy = threads - 1;
        give_order(pool, threads);
    }
    run_task(sim, 0, threads, task, context);
    for (unsigned waits = 0; pool->busy > 0; waits++)
        pause_once(waits);

    if (!engine->has_failed) return GENNC_OK;
    engine->has_failed = false;
    return engine->fault.site ? gennc_fail_with(sim, &engine->fault)
                              : gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory");
}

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
    for (unsigned waits = 0; barrier->round == round; waits++)
        pause_once(waits);
    return barrier->round % 2 == 0;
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
