// Launches steps and updates. Short runs of steps are put off until they can go together.
#include "engine.h"

enum { STEPS_WORTH_LAUNCHING = 4 * GPU_GRAPH_STEPS };

static gennc_status launch_phase(gennc_sim *sim, gennc_launch_kind kind, gennc_phase phase,
                                 gennc_launch launch) {
    const gennc_gpu_code *code = sim->model->step_code;
    launch.phase = phase;
    if (phase.count > 0)
        GPU_TRY(sim,
                code->launch(kind, launch, phase.count, ((const gpu_engine *)sim->engine)->stream));
    return GENNC_OK;
}

static gennc_status run_host_pass(gennc_sim *sim, const gennc_pass *pass, gennc_clock now) {
    void *const *buffers = ((const gpu_engine *)sim->engine)->buffers;
    if (pass->kind == GENNC_PASS_FOLD_RANKS)
        return sim->portion->fold_on_device(sim, pass->reductions,
                                            buffers[pass->reductions->buffer]);
    GENNC_TRY(gpu_wait(sim));
    return gennc_update_on_host(sim, pass->call, now.step, now.update_tick);
}

static gennc_status launch_update(gennc_sim *sim, uint32_t group, gennc_launch launch) {
    const gpu_update *update = &((const gpu_engine *)sim->engine)->updates[group];
    for (uint32_t i = 0; i < update->phase_count; i++) {
        GENNC_TRY(launch_phase(sim, GENNC_LAUNCH_UPDATE, update->phases[i], launch));
        if (update->host_passes[i])
            GENNC_TRY(run_host_pass(sim, update->host_passes[i], launch.now));
    }
    return GENNC_OK;
}

static void advance(gennc_clock *clock, uint64_t steps) {
    *clock = (gennc_clock){clock->step + steps, clock->tick + steps, clock->update_tick + steps,
                           clock->record_row + steps};
}

static gennc_status launch_phases(gennc_sim *sim, gennc_launch launch, uint64_t steps) {
    const gpu_engine *engine = sim->engine;
    for (; steps > 0; steps--, advance(&launch.now, 1)) {
        for (uint32_t stage = 0; stage < engine->stage_count; stage++)
            GENNC_TRY(launch_phase(sim, GENNC_LAUNCH_DELIVERY, engine->stages[stage], launch));
        GENNC_TRY(launch_phase(sim, GENNC_LAUNCH_NEURONS, engine->neurons, launch));
        gennc_launch after = launch;
        after.now.step++;
        after.now.tick++;
        if (gpu_phases_after_step(sim) > 0)
            GENNC_TRY(launch_update(sim, (uint32_t)sim->model->after_step, after));
    }
    return GENNC_OK;
}

// The graph's kernels count their time from a clock on the device.
gennc_status gpu_capture_steps(gennc_sim *sim) {
    gpu_engine *engine = sim->engine;
    GENNC_TRY(gpu_allocate(sim, &engine->graph_clock, sizeof *engine->graph_clock, "tables"));
    GPU_TRY(sim, cudaStreamBeginCapture(engine->stream, cudaStreamCaptureModeThreadLocal));
    const gennc_status status =
        launch_phases(sim, (gennc_launch){.clock = engine->graph_clock}, GPU_GRAPH_STEPS);
    cudaGraph_t graph;
    GPU_TRY(sim, cudaStreamEndCapture(engine->stream, &graph));
    const cudaError_t made = cudaGraphInstantiateWithFlags(&engine->graph, graph, 0);
    GPU_TRY(sim, cudaGraphDestroy(graph));
    return made == cudaSuccess ? status : gpu_fail(sim, made, "cudaGraphInstantiateWithFlags");
}

static gennc_status launch_from_graph(gennc_sim *sim, gennc_clock now, uint64_t steps) {
    const gpu_engine *engine = sim->engine;
    for (; engine->graph && steps >= GPU_GRAPH_STEPS;
         steps -= GPU_GRAPH_STEPS, advance(&now, GPU_GRAPH_STEPS)) {
        GENNC_TRY(launch_phase(sim, GENNC_LAUNCH_SET_CLOCK, (gennc_phase){.count = 1},
                               (gennc_launch){.now = now, .clock = engine->graph_clock}));
        GPU_TRY(sim, cudaGraphLaunch(engine->graph, engine->stream));
    }
    return launch_phases(sim, (gennc_launch){.now = now}, steps);
}

static gennc_status launch_persistent(gennc_sim *sim, gennc_clock now, uint64_t steps) {
    const gennc_model *model = sim->model;
    const gpu_engine *engine = sim->engine;
    const gennc_gpu_code *code = model->step_code;
    const gennc_launch launch = {.now = now,
                                 .phase = engine->neurons,
                                 .delivery = engine->stages[0],
                                 .later_stages = engine->later_stages,
                                 .later_stage_count =
                                     engine->stage_count - (engine->stage_count > 0),
                                 .after_step = engine->after_step,
                                 .after_step_count = gpu_phases_after_step(sim),
                                 .steps = (uint32_t)steps,
                                 .window = model->window};
    GPU_TRY(sim, code->launch(GENNC_LAUNCH_STEPS, launch, engine->grid, engine->stream));
    return GENNC_OK;
}

static gennc_status launch_deferred(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    gpu_recorder *recorder = &engine->recorder;
    uint64_t left = engine->deferred_steps;
    engine->deferred_steps = 0;
    while (left > 0) {
        const uint64_t steps = gpu_clamp(left, 0, recorder->capacity - recorder->open_steps);
        const uint64_t update_tick =
            model->after_step == GENNC_NONE ? 0 : sim->update_ticks[model->after_step] - left;
        const gennc_clock now = {sim->step - left, sim->tick - left, update_tick,
                                 gpu_record_row(recorder)};
        GENNC_TRY((model->persistent ? launch_persistent : launch_from_graph)(sim, now, steps));
        left -= steps;
        recorder->open_steps += steps;
        if (recorder->open_steps == recorder->capacity)
            GENNC_TRY(gpu_close_lot(sim, sim->step - left));
    }
    return GENNC_OK;
}

gennc_status gpu_step(gennc_sim *sim, uint64_t steps) {
    gpu_engine *engine = sim->engine;
    sim->step += steps;
    sim->tick += steps;
    if (sim->model->after_step != GENNC_NONE) sim->update_ticks[sim->model->after_step] += steps;
    engine->deferred_steps += steps;
    return engine->deferred_steps < STEPS_WORTH_LAUNCHING ? GENNC_OK : launch_deferred(sim);
}

gennc_status gpu_run_update(gennc_sim *sim, uint32_t group) {
    GENNC_TRY(launch_deferred(sim));
    return launch_update(sim, group,
                         (gennc_launch){.now = {.step = sim->step,
                                                .tick = sim->tick,
                                                .update_tick = sim->update_ticks[group]++}});
}

gennc_status gpu_finish(gennc_sim *sim) {
    const gpu_engine *engine = sim->engine;
    GENNC_TRY(launch_deferred(sim));
    if (engine->recorder.open_steps > 0) GENNC_TRY(gpu_close_lot(sim, sim->step));
    GENNC_TRY(gpu_hand_over_lot(sim));
    return gpu_wait(sim);
}
