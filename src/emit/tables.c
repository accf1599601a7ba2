// The tables of gennc/model.h, which describe a model to the runtime.
#include "emit/files.h"
#include "emit/printer.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena *arena;
    const Program *program;
    const Network *network;
    Text data;   // what the tables point to
    Text out;    // the tables
    Text fields; // of the gennc_model
    Map sites;   // their initialisers, by span
    unsigned lists;
    bool *has_columns; // of each synapse group
} Tables;

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static const char *quoted(Tables *tables, const char *text) {
    return c_string_literal(tables->arena, text);
}

static int call_index(const Call *call) {
    return call ? (int)call->index : -1;
}

static int buffer_index(const Buffer *buffer) {
    return buffer ? (int)buffer->index : -1;
}

// C has no empty arrays, so the model points to no table that would be one.
static bool open_table(Tables *tables, const char *type, const char *name, size_t count,
                       const char *count_field) {
    if (count == 0) return false;
    text_blank_line(&tables->out);
    text_line(&tables->out, "static const gennc_%s %s[] = {", type, name);
    text_line(&tables->fields, ".%s = %s,", name, name);
    if (count_field) text_line(&tables->fields, ".%s_count = %zu,", count_field, count);
    return true;
}

static void close_table(Tables *tables) {
    text_line(&tables->out, "};");
}

const char *site_literal(Arena *arena, Span span) {
    return arena_format(arena, "{%s, %s}", c_string_literal(arena, span_location(arena, span)),
                        c_string_literal(arena, span_excerpt(arena, span)));
}

// The groups that a loop declares all point to one copy of its lines.
static const char *site(Tables *tables, Span span) {
    Arena *arena = tables->arena;
    const char *key = arena_format(arena, "%p %zu %zu", (const void *)span.source,
                                   (size_t)span.begin, (size_t)span.end);
    char *literal = map_get(&tables->sites, key);
    if (literal) return literal;
    const size_t number = tables->sites.count;
    text_line(&tables->data, "static const char location%zu[] = %s;", number,
              quoted(tables, span_location(arena, span)));
    text_line(&tables->data, "static const char excerpt%zu[] = %s;", number,
              quoted(tables, span_excerpt(arena, span)));
    literal = arena_format(arena, "{location%zu, excerpt%zu}", number, number);
    map_put(arena, &tables->sites, key, literal);
    return literal;
}

static const char *list(Tables *tables, const char *type, Strings items, size_t per_line) {
    if (items.count == 0) return "NULL";
    const char *name = arena_format(tables->arena, "list%u", tables->lists++);
    text_line(&tables->data, "static const %s %s[] = {", type, name);
    for (size_t first = 0; first < items.count; first += per_line) {
        const size_t left = items.count - first;
        const Strings line = {items.items + first, left < per_line ? left : per_line, 0};
        text_line(&tables->data, "%s,", join_strings(tables->arena, line, ", "));
    }
    text_line(&tables->data, "};");
    return name;
}

static const char *number_list(Tables *tables, Type type, Numbers numbers) {
    Strings literals = {0};
    EACH (number, numbers)
        PUSH(tables->arena, literals, c_literal(tables->arena, *number));
    return list(tables, type_name(type), literals, 8);
}

static const char *source(Tables *tables, const Origin *origin, Type type) {
    static const char *const kinds[] = {"ZEROS", "CONSTANT", "LIST", "FILE", "KERNEL", "HOST"};
    Text text = {.arena = tables->arena};
    text_append(&text, "{.origin = GENNC_FROM_%s", kinds[origin->kind]);
    if (origin->values.count > 0)
        text_append(&text, ", %s, %zu", number_list(tables, type, origin->values),
                    origin->values.count);
    if (origin->path) text_append(&text, ", .path = %s", quoted(tables, origin->path));
    if (origin->call) text_append(&text, ", .call = %u", origin->call->index);
    if (origin->span.source && origin->kind >= FROM_LIST && !origin->call)
        text_append(&text, ", .site = %s", site(tables, origin->span));
    text_append(&text, "}");
    return text_string(&text);
}

static void print_buffer(Tables *tables, const Buffer *buffer) {
    const Shape shape = buffer->shape;
    const char *extent = shape.axes & AXES_SYNAPSE  ? "PER_SYNAPSE"
                         : shape.axes & AXIS_KERNEL ? "PER_ENTRY"
                         : shape.axes & AXIS_NEURON ? "PER_NEURON"
                                                    : "PER_INSTANCE";
    int owner = shape.axes & (AXES_SYNAPSE | AXIS_KERNEL) ? (int)shape.synapses->index : -1;
    uint64_t elements = shape_elements(shape);
    if (buffer->kind == BUFFER_ARRAY) {
        extent = "ARRAY";
        owner = buffer_is_bits(buffer) ? (int)buffer->owner->index : -1;
        elements = buffer->length;
    } else if (buffer->kind == BUFFER_HISTORY) {
        extent = "HISTORY";
        owner = (int)buffer->remembered->index;
        elements = buffer->length;
    } else if (buffer->kind == BUFFER_SLOTS || buffer->kind == BUFFER_PROCEDURAL) {
        extent = "SLOTS";
        elements = buffer->length;
    } else if (buffer->kind != BUFFER_VARIABLE) {
        extent = buffer->kind == BUFFER_INPUT ? "INPUT" : "DELAY_RING";
        owner = (int)buffer->owner->target->index;
        elements = buffer->kind == BUFFER_INPUT ? elements : 0;
    }
    text_line(&tables->out,
              "{%s, %s.type = %s, GENNC_%s, .owner = %d, .batches = %" PRIu32
              ", .elements = %" PRIu64 ",",
              quoted(tables, buffer->name), buffer->hidden ? ".hidden = true, " : "",
              api_type(buffer->type), extent, owner, shape_batches(tables->network, shape),
              elements);
    const char *derivation = buffer->parametrises
                                 ? arena_format(tables->arena, ", .is_parameter = true, %d",
                                                buffer->parametrises->derivation)
                             : buffer->is_frozen ? ", .is_frozen = true"
                                                 : "";
    const Origin *origin = buffer->kind == BUFFER_PROCEDURAL ? &(Origin){0} : &buffer->origin;
    const bool is_watched = buffer->kind == BUFFER_VARIABLE && buffer->is_written &&
                            !buffer->hidden && type_is_real(buffer->type) &&
                            !tables->network->allows_nan;
    const char *slots =
        buffer->kind == BUFFER_HISTORY
            ? arena_format(tables->arena, ", .slots = %" PRIu64, buffer->length / shape.neurons)
            : "";
    const char *partial =
        buffer->is_partial && splits_by_neuron(tables->program)
            ? arena_format(tables->arena, ", .is_partial = true, GENNC_%s", fold_name(buffer->fold))
            : "";
    text_line(&tables->out, " %s%s%s%s%s},", source(tables, origin, buffer->type), derivation,
              is_watched ? ", .is_watched = true" : "", slots, partial);
}

static void print_population(Tables *tables, const Group *population) {
    const Block body = population->step ? population->step->kernel->body : (Block){0};
    bool is_fused = false;
    EACH (fused, tables->program->fused_populations)
        is_fused |= *fused == population;
    text_line(&tables->out, "{%s, .size = %" PRIu32 ", .call = %d, .cost = %u, .lists = %u%s},",
              quoted(tables, population->name), population->shape.neurons,
              call_index(population->step), block_cost(body),
              population->step ? kernel_list_count(population->step->kernel) : 0,
              is_fused ? ", .is_fused = true" : "");
}

static void print_storage(Tables *tables, const Group *group) {
    static const char *const storages[] = {"DENSE", "BITS", "SPARSE", "PADDED", "MADE", "DIAGONAL"};
    Text text = {.arena = tables->arena};
    text_append(&text, " .storage = GENNC_ROWS_%s,", storages[group->storage]);
    if (tables->has_columns[group->index]) text_append(&text, " .has_columns = true,");
    if (group->bits) text_append(&text, " .bits = %u,", group->bits->index);
    if (strategy_is(group->bitmask, BITMASK_AS_ROWS)) text_append(&text, " .drops_repeats = true,");
    if (group->storage == ROWS_PADDED)
        text_append(&text, " .posts = %u, .row_lengths = %u, .has_changed = %u,",
                    group->stored_ids[BUILTIN_ID_POST]->index, group->row_lengths->index,
                    group->has_changed->index);
    if (expected_synapses(group) > 0)
        text_append(&text, " .expected = %.9g,", fmin(expected_synapses(group), 1e30));
    if (group->rebuild) text_append(&text, " .rebuild = %u,", group->rebuild->index);
    if (group->diagonals) text_append(&text, " .diagonals = %" PRIu32 ",", group->diagonals);
    if (group->part_size) text_append(&text, " .part_size = %" PRIu32 ",", group->part_size);
    if (group->spike_count) text_append(&text, " .spike_count = %u,", group->spike_count->index);
    if (group->row_shifts)
        text_append(&text, " .has_row_shifts = true, %u,", group->row_shifts->index);
    Strings lengths = {0};
    EACH (length, group->kernel_size)
        PUSH(tables->arena, lengths, arena_format(tables->arena, "%" PRIu64, *length));
    if (lengths.count > 0)
        text_append(&text, " .kernel_size = %s, %zu,", list(tables, "uint32_t", lengths, 8),
                    lengths.count);
    text_line(&tables->out, "%s", text_string(&text));
}

static void print_synapses(Tables *tables, const Group *group) {
    static const char *const wirings[] = {"DENSE", "BY_ROW", "BY_COLUMN", "EDGES"};
    Text *out = &tables->out;
    text_line(out, "{%s, %s,", quoted(tables, group->name), site(tables, group->span));
    text_line(out, " .source = %u, .target = %u, GENNC_%s, .host_init = %d, .build = %d,",
              group->source->index, group->target->index, wirings[group->wiring],
              call_index(group->host_init), call_index(group->build));
    print_storage(tables, group);
    if (group->wiring == WIRING_EDGES) {
        text_line(out, " .edge_pre = %s,", source(tables, &group->edge_pre, TYPE_U32));
        text_line(out, " .edge_post = %s,", source(tables, &group->edge_post, TYPE_U32));
    }
    text_line(out,
              " .max_connections = %" PRIu32
              ", .input = %u, .ring = %d, .delay = %d, .delay_limit = %" PRIu32 "},",
              group->max_connections, group->input->index, buffer_index(group->ring),
              buffer_index(group->stored_delay), group->delay_limit);
}

static const char *delivery_name(const Strategy *delivery) {
    static const char *const names[] = {"WHEN_DUE", "ON_ARRIVAL", "BY_SOURCE", "BY_TARGET"};
    return names[delivery->id - DELIVER_WHEN_DUE];
}

static void print_projection(Tables *tables, const Projection *projection) {
    Strings members = {0};
    EACH (member, projection->members)
        PUSH(tables->arena, members, arena_format(tables->arena, "%u", (*member)->index));
    text_line(&tables->out, "{%s, %zu, GENNC_%s},", list(tables, "uint32_t", members, 16),
              members.count, delivery_name(projection->delivery));
}

static const char *deferral_fields(Tables *tables, const Route *route) {
    if (!route_is_deferred(route)) return "";
    Strings items = {0};
    EACH (logged, route->logged)
        PUSH(tables->arena, items,
             arena_format(tables->arena, "{%u, %u}", logged->argument, logged->population->index));
    return arena_format(tables->arena, ",\n     .is_deferred = true, %s, %zu",
                        list(tables, "gennc_logged", items, 8), items.count);
}

static void print_route(Tables *tables, const Route *route) {
    static const char *const triggers[] = {"EVERY_STEP", "PRE", "POST"};
    text_line(&tables->out,
              "{.projection = %u, GENNC_ON_%s, .list = %u, .delay = %" PRIu32 ", .slack = %" PRIu32
              "u, .stage = %u, .call = %u%s},",
              route->projection, triggers[route->trigger], route->list, route->delay, route->slack,
              route->stage, route->call->index, deferral_fields(tables, route));
}

static void print_reductions(Tables *tables, Text *text, const Call *call) {
    Strings reductions = {0};
    EACH (reduction, call->reductions)
        PUSH(tables->arena, reductions,
             arena_format(tables->arena, "{%u, GENNC_%s, .over_batch = %s, .over_elements = %s}",
                          reduction->target->index, fold_name(reduction->fold),
                          truth(reduction->over_batch), truth(reduction->over_elements)));
    if (reductions.count == 0) return;
    const Kernel *kernel = call->kernel;
    text_append(text, ",\n     .reductions = %s, %zu",
                list(tables, "gennc_reduction", reductions, 1), reductions.count);
    if (tables->program->options.backend == BACKEND_CUDA)
        text_append(text, ", .team = %u, .split_elements = %s, .split_batch = %s",
                    kernel_team(kernel), truth(kernel_splits_elements(kernel)),
                    truth(strategy_is(kernel->strategies[DECIDE_BATCH_REDUCTION], BATCH_SPLIT)));
}

static const char *pass_literal(Tables *tables, const UpdateGroup *group, const Pass *pass) {
    static const char *const kinds[] = {"FLAT",         "ROWS",        "HOST",
                                        "COUNT_SPIKES", "DROP_SPIKES", "REINDEX",
                                        "FOLD_RANKS",   "GATHER_TEXT", "PICK_TEXT"};
    const Call *call = pass->call;
    Text text = {.arena = tables->arena};
    text_append(&text, "{GENNC_PASS_%s, .call = %d, .group = %d", kinds[pass->kind],
                call_index(call), pass->synapses ? (int)pass->synapses->index : -1);
    if (pass->site) text_append(&text, ", .site = %u", pass->site);
    if (pass_is_shared_out(tables->program, group, pass))
        text_append(&text, ", .is_shared_out = true");
    if (pass->target)
        text_append(&text,
                    ", .reductions = &(const gennc_reduction){%u, GENNC_%s, .over_batch = true}",
                    pass->target->index, fold_name(pass->fold));
    if (pass_is_fused(pass)) text_append(&text, ", .is_fused = true");
    if (call && strategy_is(call->kernel->strategies[DECIDE_LANES], LANES_BATCH))
        text_append(&text, ", .is_one_list = true");
    if (pass->kind <= PASS_ROWS) {
        text_append(&text, ", .batches = %" PRIu32 ", .elements = %" PRIu64 ", .cost = %.0f",
                    shape_batches(tables->network, call->shape), shape_elements(call->shape),
                    fmin(block_cost(call->kernel->body) * fmax(pass->trips, 1), INT32_MAX));
        print_reductions(tables, &text, call);
    }
    if (pass->kind == PASS_ROWS)
        text_append(&text, ", .parts = %" PRIu32 ", .cuts_columns = %s, .holds_batch = %s",
                    pass->parts, truth(pass->cuts_columns), truth(pass->holds_batch));
    text_append(&text, "}");
    return text_string(&text);
}

static void print_update_group(Tables *tables, size_t index) {
    const UpdateGroup *group = &tables->network->update_groups.items[index];
    Strings passes = {0};
    EACH (pass, tables->program->passes[index])
        PUSH(tables->arena, passes, pass_literal(tables, group, pass));
    text_line(&tables->out, "{%s, %s, %zu, .hidden = %s, .derives = %s%s},",
              quoted(tables, group->name), list(tables, "gennc_pass", passes, 1), passes.count,
              truth(group->hidden), truth(group->derives || group->surveys),
              group->awaits_dynamics ? ", .awaits_dynamics = true" : "");
}

static void print_tables(Tables *tables) {
    const Program *program = tables->program;
    const Network *network = tables->network;
    if (open_table(tables, "buffer", "buffers", network->buffers.count, "buffer")) {
        EACH (buffer, network->buffers)
            print_buffer(tables, *buffer);
        close_table(tables);
    }
    if (open_table(tables, "population", "populations", network->populations.count, "population")) {
        EACH (population, network->populations)
            print_population(tables, *population);
        close_table(tables);
    }
    if (open_table(tables, "synapses", "synapses", network->synapses.count, "synapse_group")) {
        EACH (group, network->synapses)
            print_synapses(tables, *group);
        close_table(tables);
    }
    if (open_table(tables, "projection", "projections", program->projections.count, "projection")) {
        EACH (projection, program->projections)
            print_projection(tables, *projection);
        close_table(tables);
    }
    if (open_table(tables, "route", "routes", program->routes.count, "route")) {
        EACH (route, program->routes)
            print_route(tables, route);
        close_table(tables);
    }
    if (open_table(tables, "update_group", "update_groups", network->update_groups.count,
                   "update_group")) {
        for (size_t index = 0; index < network->update_groups.count; index++)
            print_update_group(tables, index);
        close_table(tables);
    }
    if (open_table(tables, "sampling", "samplings", network->samplings.count, "sampling")) {
        EACH (sampling, network->samplings)
            text_line(&tables->out,
                      "{%u, .every = %" PRIu64 ", %s, %zu, .capacity = %" PRIu32
                      ", .ring = %d, .places = %d},",
                      sampling->buffer->index, sampling->every,
                      number_list(tables, TYPE_U32, sampling->neurons), sampling->neurons.count,
                      sampling->capacity, buffer_index(sampling->ring),
                      buffer_index(sampling->places));
        close_table(tables);
    }
    if (open_table(tables, "recording", "recordings", network->recordings.count, "recording")) {
        EACH (recording, network->recordings)
            text_line(&tables->out, "{%s, .population = %u, .list = %u},",
                      quoted(tables, recording->name), recording->population->index,
                      recording->list);
        close_table(tables);
    }
    if (open_table(tables, "fault_site", "faults", program->faults.count, NULL)) {
        EACH (fault, program->faults)
            text_line(&tables->out, "{%s, %s},", site(tables, fault->span),
                      quoted(tables, fault->message));
        close_table(tables);
    }
}

static void print_settings(Tables *tables) {
    const Program *program = tables->program;
    const Network *network = tables->network;
    const char *name = network->name;
    const UpdateGroup *after_step = network_update_group(network, "after_step");
    const bool is_cuda = program->options.backend == BACKEND_CUDA;
    Text *fields = &tables->fields;
    text_line(fields, ".name = %s,", quoted(tables, name));
    text_line(fields, ".dt = %s,",
              c_literal(tables->arena, number_from_real(TYPE_F64, network->dt)));
    text_line(fields, ".batch_size = %" PRIu32 ",", network->batch_size);
    text_line(fields, ".seed = %" PRIu64 "u,", network->seed);
    if (strategy_is(program->targets, TARGETS_WIDE)) text_line(fields, ".wide_targets = true,");
    text_line(fields, ".window = %u,", program->window);
    if (is_cuda && !strategy_is(program->launch, LAUNCH_GRAPH))
        text_line(fields, ".persistent = true,");
    if (program->fuses_after_step) text_line(fields, ".fuses_after_step = true,");
    text_line(fields, ".after_step = %d,",
              after_step ? (int)(after_step - network->update_groups.items) : -1);
    text_line(fields, ".run = %d,", call_index(program->run));
    if (program_reads_csv(program)) text_line(fields, ".read_csv = gennc_read_csv,");
    if (program->split)
        text_line(fields, ".split = GENNC_SPLIT_%s, .join_ranks = gennc_join_%s,",
                  strategy_is(program->split, SPLIT_BATCH) ? "BATCH" : "NEURON",
                  is_cuda ? "devices" : "ranks");
    if (instances_print(program)) text_line(fields, ".instances_print = true,");
    text_line(fields, ".backend = &gennc_%s_backend,", is_cuda ? "cuda" : "cpu");
    text_line(fields, ".host_kernels = %s_host_code,", name);
    for (Unit unit = UNIT_STEP; unit <= UNIT_INIT; unit++) {
        text_line(fields, ".%s_code = %s%s_%s_code,", unit_name(unit), is_cuda ? "&" : "", name,
                  unit_name(unit));
        text_line(&tables->data,
                  is_cuda ? "extern const gennc_gpu_code %s_%s_code;"
                          : "extern gennc_kernel *const %s_%s_code[];",
                  name, unit_name(unit));
    }
    text_line(&tables->data, "extern gennc_host_kernel *const %s_host_code[];", name);
    refer_to_calls(&tables->data, fields, program);
    text_blank_line(&tables->data);
}

static bool *find_columns(Arena *arena, const Program *program) {
    bool *has_columns = arena_allocate(arena, program->network.synapses.count * sizeof(bool));
    EACH (route, program->routes)
        if (route->trigger == ON_POST)
            has_columns[program->projections.items[route->projection]->members.items[0]->index] =
                true;
    return has_columns;
}

const char *emit_tables(Arena *arena, const Program *program) {
    Tables tables = {.arena = arena,
                     .program = program,
                     .network = &program->network,
                     .data =
                         begin_file(arena, program, "the tables that describe it to the runtime"),
                     .out = {.arena = arena},
                     .has_columns = find_columns(arena, program),
                     .fields = {.arena = arena, .depth = 1}};
    text_line(&tables.data, "#include \"gennc/%s.h\"",
              program->options.backend == BACKEND_CUDA ? "gpu" : "cpu");
    text_line(&tables.data, "#include \"gennc/model.h\"");
    text_blank_line(&tables.data);
    text_line(&tables.data, "#include <math.h>");
    text_blank_line(&tables.data);
    print_settings(&tables);
    print_tables(&tables);
    print_description(&tables.fields, program);
    print_kept(&tables.out, &tables.fields, program);
    return arena_format(arena,
                        "%s%s\nstatic const gennc_model model = {\n%s};\n\n"
                        "const gennc_model *%s_model(void) {\n    return &model;\n}\n",
                        text_string(&tables.data), text_string(&tables.out),
                        text_string(&tables.fields), program->network.name);
}
