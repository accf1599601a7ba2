// NAME.json: what a tool needs to know about a compiled model without reading GDL.
#include "emit/files.h"

#include <jansson.h>
#include <stdlib.h>

static json_t *describe_variable(const Network *network, const Buffer *buffer) {
    json_t *shape = json_array();
    Dimensions dimensions = shape_dimensions(network, buffer->shape);
    if (buffer->kind == BUFFER_ARRAY) PUSH(network->evaluator.arena, dimensions, buffer->length);
    EACH (length, dimensions)
        json_array_append_new(shape, *length ? json_integer((json_int_t)*length) : json_null());
    return json_pack("{s:s, s:s, s:o, s:s*}", "name", buffer->name, "type", type_name(buffer->type),
                     "shape", shape, "mode",
                     buffer->member->mode ? buffer->member->mode->name : NULL);
}

static json_t *describe_recordings(const Network *network) {
    json_t *recordings = json_array();
    EACH (sampling, network->samplings) {
        json_t *neurons = sampling->neurons.count ? json_array() : json_null();
        EACH (neuron, sampling->neurons)
            json_array_append_new(neurons, json_integer(neuron->integer));
        json_array_append_new(recordings,
                              json_pack("{s:s, s:I, s:o}", "name", sampling->buffer->name, "every",
                                        (json_int_t)sampling->every, "neurons", neurons));
    }
    return recordings;
}

const char *emit_manifest(Arena *arena, const Program *program) {
    const Network *network = &program->network;
    json_t *populations = json_array(), *synapses = json_array();
    json_t *variables = json_array(), *update_groups = json_array();
    EACH (group, network->populations)
        json_array_append_new(
            populations,
            json_pack("{s:s, s:I, s:s, s:b}", "name", (*group)->name, "size",
                      (json_int_t)(*group)->shape.neurons, "model",
                      (*group)->model->definition->name.text, "recorded",
                      network_recording(network,
                                        arena_format(arena, "%s.spikes", (*group)->name)) != NULL));
    EACH (group, network->synapses)
        json_array_append_new(synapses,
                              json_pack("{s:s, s:s, s:s, s:s}", "name", (*group)->name, "source",
                                        (*group)->source->name, "target", (*group)->target->name,
                                        "matrix", (*group)->matrix->name));
    EACH (buffer, network->buffers)
        if (!(*buffer)->hidden)
            json_array_append_new(variables, describe_variable(network, *buffer));
    EACH (group, network->update_groups)
        if (!group->hidden) json_array_append_new(update_groups, json_string(group->name));

    json_t *manifest = json_pack(
        "{s:i, s:s, s:s, s:s, s:f, s:I, s:I, s:o, s:o, s:o, s:o}", "format", 1, "name",
        network->name, "backend", program->options.backend == BACKEND_CUDA ? "cuda" : "c",
        "precision", type_name(network->evaluator.scalar), "dt", network->dt, "batch_size",
        (json_int_t)network->batch_size, "seed", (json_int_t)network->seed, "populations",
        populations, "synapses", synapses, "variables", variables, "update_groups", update_groups);
    json_object_set_new(manifest, "recordings", describe_recordings(network));
    char *dumped = json_dumps(manifest, JSON_INDENT(2));
    const char *text = arena_format(arena, "%s\n", dumped);
    free(dumped);
    json_decref(manifest);
    return text;
}
