// Streams, events and graphs. Work runs as late as CUDA allows, so that a missing wait shows.
#include "executor.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PENDING = 4096 }; // A GPU's queue also holds the host back when it is full.

struct work {
    struct work *next;
    uint64_t ticket; // Its place in the order of submission.
    enum { LAUNCH, COPY, FILL } kind;
    void *to;
    const void *from;
    size_t size;
    int byte;
    struct simt_kernel kernel;
    max_align_t closure[];
};

struct queue {
    struct work *first, *last;
    size_t length;
};

struct CUgraph_st {
    struct queue work;
};

struct CUgraphExec_st {
    struct queue work;
};

struct CUstream_st {
    cudaStream_t next;
    bool blocking; // Whether it takes turns with the null stream.
    struct queue pending;
    cudaGraph_t capture;
    enum cudaStreamCaptureMode capture_mode;
    pthread_t capturer;
    bool capture_spoiled;
};

struct CUevent_st {
    cudaStream_t stream; // May since have been destroyed.
    uint64_t ticket;
    bool captured;
};

static struct CUstream_st null_stream; // Heads the list of streams.
static uint64_t last_ticket;

static cudaStream_t resolve(cudaStream_t stream) {
    return stream ? stream : &null_stream;
}

static void push_copy(struct queue *queue, const struct work *work) {
    struct work *copy = simt_allocate(sizeof *copy + work->kernel.closure_size);
    *copy = *work;
    copy->next = NULL;
    copy->ticket = ++last_ticket;
    if (work->kind == LAUNCH)
        copy->kernel.closure =
            memcpy(copy->closure, work->kernel.closure, work->kernel.closure_size);
    *(queue->length++ ? &queue->last->next : &queue->first) = copy;
    queue->last = copy;
}

static void drop_first(struct queue *queue) {
    struct work *work = queue->first;
    queue->first = work->next;
    queue->length--;
    free(work);
}

static void clear(struct queue *queue) {
    while (queue->first)
        drop_first(queue);
}

static void perform(const struct work *work) {
    switch (work->kind) {
    case LAUNCH: simt_run(&work->kernel); break;
    case COPY: memcpy(work->to, work->from, work->size); break;
    case FILL: memset(work->to, work->byte, work->size); break;
    }
}

static void run_until(cudaStream_t stream, uint64_t ticket) {
    struct queue *queue = &stream->pending;
    if (!queue->first) return;
    simt_expose_device_memory(true);
    for (; queue->first && queue->first->ticket <= ticket; drop_first(queue))
        perform(queue->first);
    simt_expose_device_memory(false);
}

static void finish(cudaStream_t stream) {
    run_until(stream, last_ticket);
}

void simt_finish_all_streams(void) {
    for (cudaStream_t s = &null_stream; s; s = s->next)
        finish(s);
}

// The null stream and the blocking streams each wait for what the other was given before.
static void take_turn(cudaStream_t stream) {
    if (stream->blocking) finish(&null_stream);
    if (stream != &null_stream) return;
    for (cudaStream_t s = null_stream.next; s; s = s->next)
        if (s->blocking) finish(s);
}

static cudaError_t submit(cudaStream_t stream, const struct work *work) {
    if (stream->capture_spoiled) return simt_error(cudaErrorStreamCaptureInvalidated);
    if (stream->capture) {
        push_copy(&stream->capture->work, work);
        return cudaSuccess;
    }
    take_turn(stream);
    if (stream->pending.length == MAX_PENDING) finish(stream);
    push_copy(&stream->pending, work);
    return cudaSuccess;
}

cudaError_t simt_launch(const struct simt_kernel *kernel, size_t dynamic_shared,
                        cudaStream_t stream) {
    SIMT_API_CALL;
    if (dynamic_shared) return simt_error(cudaErrorNotSupported);
    if (!kernel->blocks || kernel->blocks > INT_MAX || !kernel->threads ||
        kernel->threads > SIMT_MAX_THREADS)
        return simt_error(cudaErrorInvalidConfiguration);
    if (kernel->cooperative && kernel->blocks > SIMT_MULTIPROCESSORS)
        return simt_error(cudaErrorCooperativeLaunchTooLarge);
    return submit(resolve(stream), &(struct work){.kind = LAUNCH, .kernel = *kernel});
}

static bool is_on_side(enum simt_space space, bool device) {
    return space != SIMT_OUT_OF_BOUNDS && (space == SIMT_DEVICE) == device;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    SIMT_API_CALL;
    if (kind < cudaMemcpyHostToDevice || kind > cudaMemcpyDeviceToDevice)
        return simt_error(cudaErrorInvalidMemcpyDirection);
    if (size == 0) return cudaSuccess;
    enum simt_space target = simt_space_of(to, size), source = simt_space_of(from, size);
    if (!to || !from || !is_on_side(target, kind != cudaMemcpyDeviceToHost) ||
        !is_on_side(source, kind != cudaMemcpyHostToDevice))
        return simt_error(cudaErrorInvalidValue);

    stream = resolve(stream);
    struct work copy = {.kind = COPY, .to = to, .from = from, .size = size};
    cudaError_t error = submit(stream, &copy);
    if (!stream->capture && (target == SIMT_PAGEABLE || source == SIMT_PAGEABLE)) finish(stream);
    return error;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream) {
    SIMT_API_CALL;
    if (size == 0) return cudaSuccess;
    if (simt_space_of(to, size) != SIMT_DEVICE) return simt_error(cudaErrorInvalidValue);
    struct work fill = {.kind = FILL, .to = to, .byte = byte, .size = size};
    return submit(resolve(stream), &fill);
}

// Streams

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    SIMT_API_CALL;
    if (flags & ~cudaStreamNonBlocking) return simt_error(cudaErrorInvalidValue);
    *stream = simt_allocate(sizeof **stream);
    (*stream)->blocking = flags == cudaStreamDefault;
    (*stream)->next = null_stream.next;
    null_stream.next = *stream;
    return cudaSuccess;
}

static cudaError_t spoil_capture(cudaStream_t stream) {
    stream->capture_spoiled = true;
    return simt_error(cudaErrorStreamCaptureUnsupported);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    SIMT_API_CALL;
    stream = resolve(stream);
    if (stream->capture) return spoil_capture(stream);
    take_turn(stream);
    finish(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    SIMT_API_CALL;
    cudaStream_t *link = &null_stream.next;
    while (*link && *link != stream)
        link = &(*link)->next;
    if (!*link) return simt_error(cudaErrorInvalidResourceHandle);
    if (stream->capture) return spoil_capture(stream);
    finish(stream);
    *link = stream->next;
    free(stream);
    return cudaSuccess;
}

// Events

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    SIMT_API_CALL;
    if (flags & ~(cudaEventBlockingSync | cudaEventDisableTiming))
        return simt_error(cudaErrorInvalidValue);
    *event = simt_allocate(sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    SIMT_API_CALL;
    stream = resolve(stream);
    if (!stream->capture) take_turn(stream);
    *event = (struct CUevent_st){stream, last_ticket, .captured = stream->capture != NULL};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    SIMT_API_CALL;
    if (event->captured) return simt_error(cudaErrorCapturedEvent);
    for (cudaStream_t s = &null_stream; s; s = s->next)
        if (s == event->stream) run_until(s, event->ticket);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    SIMT_API_CALL;
    if (!event) return simt_error(cudaErrorInvalidResourceHandle);
    free(event);
    return cudaSuccess;
}

// Graphs

cudaError_t simt_check_not_capturing(void) {
    for (cudaStream_t s = &null_stream; s; s = s->next) {
        if (!s->capture || s->capture_mode == cudaStreamCaptureModeRelaxed) continue;
        if (s->capture_mode == cudaStreamCaptureModeGlobal ||
            pthread_equal(s->capturer, pthread_self()))
            return spoil_capture(s);
    }
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    SIMT_API_CALL;
    if (!stream) return simt_error(cudaErrorStreamCaptureUnsupported);
    if (stream->capture) return simt_error(cudaErrorIllegalState);
    stream->capture = simt_allocate(sizeof *stream->capture);
    stream->capture_mode = mode;
    stream->capturer = pthread_self();
    return cudaSuccess;
}

static void destroy_graph(cudaGraph_t graph) {
    clear(&graph->work);
    free(graph);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    SIMT_API_CALL;
    if (!stream || !stream->capture) return simt_error(cudaErrorIllegalState);
    *graph = stream->capture;
    stream->capture = NULL;
    if (!stream->capture_spoiled) return cudaSuccess;
    stream->capture_spoiled = false;
    destroy_graph(*graph);
    *graph = NULL;
    return simt_error(cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                          unsigned long long flags) {
    SIMT_API_CALL;
    if (!graph || flags) return simt_error(cudaErrorInvalidValue);
    *exec = simt_allocate(sizeof **exec);
    for (const struct work *work = graph->work.first; work; work = work->next)
        push_copy(&(*exec)->work, work);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    SIMT_API_CALL;
    if (!exec) return simt_error(cudaErrorInvalidValue);
    stream = resolve(stream);
    if (stream->capture) return spoil_capture(stream);
    for (const struct work *work = exec->work.first; work; work = work->next)
        submit(stream, work);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    SIMT_API_CALL;
    if (!graph) return simt_error(cudaErrorInvalidValue);
    destroy_graph(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
    SIMT_API_CALL;
    if (!exec) return simt_error(cudaErrorInvalidValue);
    clear(&exec->work);
    free(exec);
    return cudaSuccess;
}
