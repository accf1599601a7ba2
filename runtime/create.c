// Builds a simulation from a model's tables, and takes it down again.
#include "core.h"

#include <stdlib.h>
#include <string.h>

static gennc_status allocate_state(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    struct gennc_core *core = sim->core;
#define ALLOCATE(table, count) (table = gennc_allocate(sim, count, sizeof *table, "tables"))
    return ALLOCATE(sim->update_ticks, model->update_group_count) &&
                   ALLOCATE(sim->buffers, model->buffer_count) &&
                   ALLOCATE(core->buffers, model->buffer_count) &&
                   ALLOCATE(sim->synapses, model->synapse_group_count) &&
                   ALLOCATE(core->groups, model->synapse_group_count)
               ? GENNC_OK
               : GENNC_ERROR_MEMORY;
}

static void take_notes(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    struct gennc_core *core = sim->core;
    for (uint32_t i = 0; i < model->synapse_group_count; i++) {
        core->groups[i].first_buffer = GENNC_NONE;
        if (model->synapses[i].delay != GENNC_NONE)
            core->buffers[model->synapses[i].delay].holds_delays = true;
    }
    for (uint32_t i = 0; i < model->buffer_count; i++) {
        const gennc_buffer *buffer = &model->buffers[i];
        sim->buffers[i].elements = buffer->extent == GENNC_PER_INSTANCE ? 1 : buffer->elements;
        core->buffers[i].awaited = buffer->source.origin == GENNC_FROM_HOST;
        core->awaited_arrays += core->buffers[i].awaited;
        core->buffers[i].next_history = GENNC_NONE;
        if (buffer->extent == GENNC_HISTORY) { // it comes after its variable
            core->buffers[i].next_history = core->buffers[buffer->owner].next_history;
            core->buffers[buffer->owner].next_history = (int32_t)i;
        }
        if (buffer->extent == GENNC_PER_SYNAPSE) {
            core->buffers[i].next_in_group = core->groups[buffer->owner].first_buffer;
            core->groups[buffer->owner].first_buffer = (int32_t)i;
        }
    }
}

static gennc_status check_arrays_of(gennc_sim *sim, int32_t index) {
    const gennc_model *model = sim->model;
    for (uint32_t slot = 0; index != GENNC_NONE && slot < model->calls[index].binding_count;
         slot++) {
        const gennc_binding *binding = &model->bindings[model->calls[index].first_binding + slot];
        const bool names_array =
            binding->kind == GENNC_BIND_ADDRESS || binding->kind == GENNC_BIND_LENGTH;
        if (!names_array || !sim->core->buffers[binding->index].awaited) continue;
        const gennc_buffer *array = &model->buffers[binding->index];
        gennc_fail_at(sim, array->source.site,
                      "`%s` is bound to host(), and is needed to build the network; give it in "
                      "gennc_options.arrays, or bind it to a list or a file",
                      array->name);
        return GENNC_ERROR_ARGUMENT;
    }
    return GENNC_OK;
}

static gennc_status check_construction_arrays(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    for (uint32_t i = 0; i < model->synapse_group_count; i++) {
        GENNC_TRY(check_arrays_of(sim, model->synapses[i].host_init));
        GENNC_TRY(check_arrays_of(sim, model->synapses[i].build));
    }
    for (const gennc_update_group *group = model->update_groups;
         group < model->update_groups + model->update_group_count; group++)
        for (uint32_t i = 0; group->derives && i < group->pass_count; i++)
            GENNC_TRY(check_arrays_of(sim, group->passes[i].call));
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].source.origin == GENNC_FROM_KERNEL)
            GENNC_TRY(check_arrays_of(sim, model->buffers[i].source.call));
    return GENNC_OK;
}

static gennc_status build_network(gennc_sim *sim, const gennc_options *options) {
    const gennc_model *model = sim->model;
    GENNC_TRY(gennc_load_arrays(sim, options));
    if (sim->core->awaited_arrays > 0) GENNC_TRY(check_construction_arrays(sim));
    for (uint32_t group = 0; group < model->synapse_group_count; group++) {
        GENNC_TRY(gennc_call_host((gennc_host){.sim = sim}, model->synapses[group].host_init));
        GENNC_TRY(gennc_wire(sim, group));
    }
    GENNC_TRY(model->backend->create(sim));
    GENNC_TRY(gennc_load_variables(sim));
    for (uint32_t group = 0; group < model->synapse_group_count; group++) {
        if (model->synapses[group].storage == GENNC_ROWS_BITS)
            GENNC_TRY(gennc_count_bits(sim, group));
        if (model->synapses[group].storage == GENNC_ROWS_PADDED)
            GENNC_TRY(gennc_pad_rows(sim, group));
    }
    GENNC_TRY(gennc_start_watch(sim));
    GENNC_TRY(gennc_restore_network(sim));
    GENNC_TRY(model->backend->prepare(sim));
    for (uint32_t i = 0; i < model->update_group_count; i++)
        if (model->update_groups[i].derives) GENNC_TRY(gennc_derive(sim, i));
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].extent != GENNC_HISTORY) GENNC_TRY(gennc_fill_histories(sim, i));
    return gennc_fit_initial_delays(sim);
}

static void drop_initial_values(gennc_sim *sim) {
    for (uint32_t i = 0; i < sim->model->buffer_count; i++) {
        free(sim->buffers[i].initial);
        sim->buffers[i].initial = NULL;
    }
}

static gennc_status build(gennc_sim *sim, const gennc_options *options) {
    GENNC_TRY(allocate_state(sim));
    take_notes(sim);
    gennc_size_rings(sim);
    GENNC_TRY(gennc_start_budget(sim));
    GENNC_TRY(gennc_index_names(sim));
    GENNC_TRY(gennc_start_recorder(sim));
    GENNC_TRY(GENNC_TOGETHER(sim, gennc_choose_results(sim, options)));
    GENNC_TRY(gennc_begin_restoring(sim, options));
    const gennc_status status = build_network(sim, options);
    drop_initial_values(sim);
    GENNC_TRY(status);
    GENNC_TRY(gennc_start_sampling(sim));
    GENNC_TRY(gennc_finish_restoring(sim));
    return GENNC_OK;
}

static gennc_status join_and_build(gennc_sim *sim, const gennc_options *options) {
    if (options->communicator && !sim->model->join_ranks)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "`%s` cannot use a communicator, since it was compiled without --mpi",
                          sim->model->name);
    if (options->communicator) GENNC_TRY(sim->model->join_ranks(sim, options->communicator));
    GENNC_TRY(GENNC_TOGETHER(sim, build(sim, options)));
    return GENNC_ON_FIRST_RANK(sim, gennc_remove_earlier_run(sim));
}

gennc_status gennc_create(const gennc_model *model, const gennc_options *options,
                          gennc_sim **created) {
    static const gennc_options defaults;
    if (!options) options = &defaults;
    struct {
        gennc_sim sim;
        struct gennc_core core;
    } *block = malloc(sizeof *block);
    gennc_sim *sim = *created = block ? &block->sim : NULL;
    if (!sim) return GENNC_ERROR_MEMORY;
    *sim = (gennc_sim){.model = model,
                       .seed = options->has_seed ? options->seed : model->seed,
                       .threads = options->threads,
                       .sound_steps = UINT64_MAX,
                       .core = &block->core};
    block->core = (struct gennc_core){
        .error = {strdup(""), false}, .results = GENNC_NO_RESULTS, .run = gennc_begin_run_record()};
    const gennc_status status = join_and_build(sim, options);
    gennc_close_checkpoint(sim);
    sim->core->built = status == GENNC_OK;
    return status ? gennc_halt(sim, status) : GENNC_OK;
}

static void free_synapses(gennc_sim *sim) {
    for (uint32_t i = 0; sim->core->groups && i < sim->model->synapse_group_count; i++) {
        free(sim->synapses[i].edges.start);
        free(sim->synapses[i].edges.post);
        free(sim->core->groups[i].fetched.start);
        free(sim->core->groups[i].fetched.post);
        free(sim->core->groups[i].place);
        free(sim->core->groups[i].slot);
    }
    free(sim->synapses);
    free(sim->core->groups);
}

void gennc_destroy(gennc_sim *sim) {
    if (!sim) return;
    struct gennc_core *core = sim->core;
    gennc_end_run_record(sim, "closed", gennc_flush(sim));
    gennc_forget_place(&core->place);
    sim->model->backend->destroy(sim);
    gennc_free_recorder(sim);
    gennc_free_samples(sim);
    gennc_close_results(&core->results);
    gennc_free_names(&core->variables);
    gennc_free_names(&core->recordings);
    gennc_free_names(&core->update_groups);
    free_synapses(sim);
    free(sim->update_ticks);
    free(sim->buffers);
    free(core->buffers);
    free(core->budget.synapses);
    free(core->watch.buffers);
    free(core->error.text);
    free(core->halt_reason.text);
    if (sim->ranks) sim->ranks->leave(sim);
    free(sim);
}
