// Fibers. A ucontext starts each once; from then on the compiler's own setjmp and longjmp switch,
// which unlike libc's neither touch the signal mask nor pass through ASan's interceptors.
#include "executor.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_SIZE = 256 << 10, GUARD_SIZE = 64 << 10 };

static struct {
    void *jump[5];
    const void *stack;
    size_t stack_size;
    void (*entry)(void);
    unsigned fibers_started;
} host;

bool simt_on_fiber_stack(const struct simt_fiber *fiber, const void *address) {
    return simt_within(address, fiber->stack, STACK_SIZE);
}

// __builtin_longjmp may not share a function with __builtin_setjmp.
__attribute__((noinline, no_sanitize_address)) static void jump_to(void **jump) {
    __builtin_longjmp(jump, 1);
}

static void enter(void) {
    __sanitizer_finish_switch_fiber(NULL, &host.stack, &host.stack_size);
    host.entry();
}

static void start(struct simt_fiber *fiber, void (*entry)(void)) {
    static ucontext_t context;
    getcontext(&context);
    // Staggered, or the tops of all stacks would compete for the same few cache sets.
    size_t stagger = host.fibers_started++ % 64 * 576;
    context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_SIZE - stagger};
    host.entry = entry;
    makecontext(&context, enter, 0);
    setcontext(&context);
}

void simt_fiber_resume(struct simt_fiber *fiber, void (*entry)(void)) {
    bool fresh = !fiber->stack;
    if (fresh) {
        fiber->stack = (char *)simt_reserve(GUARD_SIZE + STACK_SIZE) + GUARD_SIZE;
        simt_protect(fiber->stack, STACK_SIZE, true);
    }
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, fiber->stack, STACK_SIZE);
    if (!__builtin_setjmp(host.jump)) fresh ? start(fiber, entry) : jump_to(fiber->jump);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

void simt_fiber_suspend(struct simt_fiber *fiber) {
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, host.stack, host.stack_size);
    if (!__builtin_setjmp(fiber->jump)) jump_to(host.jump);
    __sanitizer_finish_switch_fiber(fake_stack, &host.stack, &host.stack_size);
}

void simt_fiber_release(struct simt_fiber *fiber) {
    if (!fiber->stack) return;
    __asan_unpoison_memory_region(fiber->stack, STACK_SIZE);
    munmap(fiber->stack - GUARD_SIZE, GUARD_SIZE + STACK_SIZE);
    fiber->stack = NULL;
}
