// `gennc explain`: a model's memory, its kernels and the strategy behind each.
#include "emit/emit.h"
#include "ir/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    Text out;
    Arena *arena;
    const Program *program;
    double bytes;
    double batched_bytes, synapse_bytes; // among those
    bool is_incomplete;
} Explainer;

static const char *size_text(Arena *arena, double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    return arena_format(arena, "%.3g %s", bytes, units[unit]);
}

// `count` is negative if it is unknown.
static void list_memory(Explainer *explainer, const char *name, const char *type, const char *shape,
                        double count, unsigned bytes_each) {
    explainer->is_incomplete |= count < 0;
    explainer->bytes += fmax(count, 0) * bytes_each;
    text_line(&explainer->out, "  %-28s %-9s %-22s %s", name, type, shape,
              count < 0 ? "known at start" : size_text(explainer->arena, count * bytes_each));
}

// Only a snippet's formula knows its synapses beforehand.
static const char *shape_text(Explainer *explainer, Shape shape, Dimensions dimensions) {
    const char *text = dimensions_text(explainer->arena, dimensions);
    const double count = shape.axes & AXES_SYNAPSE && shape.synapses->snippet
                             ? expected_synapses(shape.synapses)
                             : -1;
    return count < 0 ? text
                     : arena_format(explainer->arena, "%.*sabout %.0f]", (int)strcspn(text, "?"),
                                    text, count);
}

static bool is_folded_into_rows(const Buffer *buffer) {
    const Group *synapses = buffer->shape.axes & AXES_SYNAPSE ? buffer->shape.synapses : NULL;
    return synapses && synapses->stored_delay == buffer && !synapses->ring;
}

static double stored_synapses(const Group *group) {
    if (group->storage == ROWS_PADDED && group->max_connections > 0)
        return (double)group->source->shape.neurons * group->max_connections;
    return expected_synapses(group);
}

static void explain_buffer(Explainer *explainer, const Buffer *buffer) {
    const Network *network = &explainer->program->network;
    const Shape shape = buffer->shape;
    Dimensions dimensions = shape_dimensions(network, shape);
    double count =
        shape.axes & AXES_SYNAPSE ? stored_synapses(shape.synapses) : (double)shape_elements(shape);
    if (buffer->kind == BUFFER_ARRAY) {
        PUSH(explainer->arena, dimensions, buffer->length);
        count = buffer->length ? (double)buffer->length : -1;
    } else if (buffer->kind == BUFFER_HISTORY || buffer->kind == BUFFER_SLOTS) {
        count = (double)buffer->length;
    } else if (buffer->kind == BUFFER_DELAY_RING) {
        const Group *owner = buffer->owner;
        const double slots = fmax(owner->delay_limit, 1) + explainer->program->window - 1;
        count *= owner->stored_delay && !owner->delay_limit ? -1 : exp2(ceil(log2(slots)));
    }
    const double before = explainer->bytes;
    list_memory(explainer, buffer->name, type_name(buffer->type),
                shape_text(explainer, shape, dimensions), count * shape_batches(network, shape),
                is_folded_into_rows(buffer) || buffer->kind == BUFFER_PROCEDURAL
                    ? 0
                    : type_bytes(buffer->type));
    if (shape_batches(network, shape) > 1) explainer->batched_bytes += explainer->bytes - before;
    if ((shape.axes & AXES_SYNAPSE) || buffer_is_bits(buffer))
        explainer->synapse_bytes += explainer->bytes - before;
}

static void explain_memory(Explainer *explainer) {
    const Program *program = explainer->program;
    Text *out = &explainer->out;
    text_line(out, "Memory");
    EACH (buffer, program->network.buffers)
        explain_buffer(explainer, *buffer);
    const Type target = strategy_is(program->targets, TARGETS_NARROW) ? TYPE_U16 : TYPE_U32;
    EACH (group, program->network.synapses) {
        if ((*group)->storage != ROWS_SPARSE) continue;
        const Shape shape = {.axes = AXES_SYNAPSE, .synapses = *group};
        list_memory(explainer, arena_format(explainer->arena, "%s.post", (*group)->name),
                    type_name(target),
                    shape_text(explainer, shape, shape_dimensions(&program->network, shape)),
                    expected_synapses(*group), type_bytes(target));
        explainer->synapse_bytes += fmax(expected_synapses(*group), 0) * type_bytes(target);
    }
    text_line(out, "  total: %s%s, apart from row tables and spike queues",
              explainer->is_incomplete ? "at least " : "",
              size_text(explainer->arena, explainer->bytes));
}

static void explain_strategy(Explainer *explainer, const Strategy *strategy) {
    if (!strategy) return;
    text_line(&explainer->out, "      %s=%s: %s", decision_name(strategy->decision), strategy->name,
              strategy->summary);
    if (strategy->ruled_out)
        text_line(&explainer->out, "        not %s, since %s", strategy->ruled_out->name,
                  strategy->reason);
}

static void explain_call(Explainer *explainer, const Call *call) {
    if (!call) return;
    const Kernel *kernel = call->kernel;
    text_line(&explainer->out, "  %s: %s%s", call->name, kernel->name,
              kernel->calls.count > 1
                  ? arena_format(explainer->arena, ", shared by %zu", kernel->calls.count)
                  : "");
    EACH (reduction, call->reductions)
        text_line(
            &explainer->out, "      reduces into %s along %s", reduction->target->name,
            axes_description(explainer->arena, call->shape.axes & ~reduction->target->shape.axes));
    if (kernel->is_serial)
        text_line(&explainer->out, "      on one thread, since it prints or writes an array");
    for (Decision decision = 0; decision < DECISION_COUNT; decision++)
        explain_strategy(explainer, kernel->strategies[decision]);
}

static void explain_rows(Explainer *explainer, const Group *group) {
    static const char *const ways[] = {
        [ROWS_PADDED] = "rows have room to be rewired, and are not sorted",
        [ROWS_MADE] = "each row is made again when its spike arrives",
        [ROWS_DIAGONAL] = "each diagonal works out its own target"};
    explain_strategy(explainer, group->bitmask);
    if (ways[group->storage]) text_line(&explainer->out, "      %s", ways[group->storage]);
    if (group->part_size > 0)
        text_line(&explainer->out,
                  "      sums across targets are taken in %" PRIu32 " fixed part%s",
                  part_count(group), part_count(group) == 1 ? "" : "s");
}

static void explain_pass(Explainer *explainer, const Pass *pass) {
    static const char *const deeds[] = {[PASS_COUNT_SPIKES] = "counts the spikes of its source",
                                        [PASS_DROP_SPIKES] = "drops the spikes beyond that count",
                                        [PASS_REINDEX] = "renews any index by target"};
    explain_call(explainer, pass->call);
    if (pass->kind == PASS_FOLD_RANKS)
        text_line(&explainer->out, "      then all ranks reduce %s together", pass->target->name);
    else if (!pass->call && pass->synapses)
        text_line(&explainer->out, "  %s: %s", pass->synapses->name, deeds[pass->kind]);
    if (pass->kind == PASS_HOST) text_line(&explainer->out, "      on the host");
    if (pass->kind == PASS_ROWS)
        text_line(&explainer->out, "      along rows, in %" PRIu32 " part%s", pass->parts,
                  pass->parts == 1 ? "" : "s");
    explain_strategy(explainer, pass->fusion);
}

static void explain_step(Explainer *explainer) {
    const Program *program = explainer->program;
    text_line(&explainer->out, "A step");
    if (program->launch || program->projections.count > 0)
        text_line(&explainer->out, "  as a whole");
    explain_strategy(explainer, program->launch);
    if (program->projections.count > 0) explain_strategy(explainer, program->targets);
    EACH (route, program->routes) {
        const Projection *projection = program->projections.items[route->projection];
        explain_call(explainer, route->call);
        explain_rows(explainer, projection->members.items[0]);
        if (projection->members.count > 1 ||
            (route->trigger == ON_PRE && projection->storage && projection->storage->ruled_out))
            explain_strategy(explainer, projection->storage);
        if (projection->members.count == 1) continue;
        Strings names = {0};
        EACH (member, projection->members)
            PUSH(explainer->arena, names, (*member)->name);
        text_line(&explainer->out, "      joins %s", join_strings(explainer->arena, names, ", "));
    }
    EACH (population, program->network.populations) {
        explain_call(explainer, (*population)->step);
        EACH (synapses, (*population)->incoming) {
            const Group *owner = (*synapses)->input->owner;
            if (owner != *synapses)
                text_line(&explainer->out, "      %s shares the input of %s", (*synapses)->name,
                          owner->name);
        }
    }
}

static void explain_batch_split(Explainer *explainer) {
    const uint32_t batch_size = explainer->program->network.batch_size;
    const double shared = explainer->bytes - explainer->batched_bytes,
                 each = explainer->batched_bytes / batch_size;
    Arena *arena = explainer->arena;
    text_line(&explainer->out, "  memory of a rank: %s%s, and %s for each of its instances",
              explainer->is_incomplete ? "at least " : "", size_text(arena, shared),
              size_text(arena, each));
    for (uint32_t ranks = 2; ranks <= 8 && ranks <= batch_size; ranks *= 2)
        text_line(&explainer->out, "      on %" PRIu32 " ranks: %s", ranks,
                  size_text(arena, shared + each * ceil((double)batch_size / ranks)));
}

static void explain_neuron_split(Explainer *explainer) {
    const double shared = explainer->bytes - explainer->synapse_bytes;
    Arena *arena = explainer->arena;
    text_line(&explainer->out, "  memory of a rank: %s%s, and its part of %s of synapses",
              explainer->is_incomplete ? "at least " : "", size_text(arena, shared),
              size_text(arena, explainer->synapse_bytes));
    for (unsigned ranks = 2; ranks <= 8; ranks *= 2)
        text_line(&explainer->out, "      on %u ranks: %s", ranks,
                  size_text(arena, shared + explainer->synapse_bytes / ranks));
}

static void explain_ranks(Explainer *explainer) {
    text_blank_line(&explainer->out);
    text_line(&explainer->out, "Ranks");
    explain_strategy(explainer, explainer->program->split);
    if (strategy_is(explainer->program->split, SPLIT_BATCH)) explain_batch_split(explainer);
    if (splits_by_neuron(explainer->program)) explain_neuron_split(explainer);
}

const char *explain_program(Arena *arena, const Program *program) {
    const Network *network = &program->network;
    Explainer explainer = {.out = {.arena = arena}, .arena = arena, .program = program};
    Text *out = &explainer.out;
    text_line(out, "Model %s: %s, dt = %s, batch_size = %" PRIu32 ", %s back end", network->name,
              type_name(network->evaluator.scalar),
              number_text(arena, number_from_real(TYPE_F64, network->dt)), network->batch_size,
              program->options.backend == BACKEND_CUDA ? "CUDA" : "C");
    text_blank_line(out);
    explain_memory(&explainer);
    if (program->split) explain_ranks(&explainer);
    text_blank_line(out);
    explain_step(&explainer);
    for (size_t group = 0; group < network->update_groups.count; group++) {
        if (network->update_groups.items[group].hidden && program->passes[group].count == 0)
            continue;
        text_blank_line(out);
        const UpdateGroup *updates = &network->update_groups.items[group];
        const bool is_in_step =
            program->fuses_after_step && updates == network_update_group(network, "after_step");
        text_line(out, "Update group %s%s", updates->name,
                  is_in_step ? ", fused with the step" : "");
        EACH (pass, program->passes[group])
            explain_pass(&explainer, pass);
    }
    return text_string(out);
}
