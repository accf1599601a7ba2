// Lowers custom updates into the passes of their groups.
#include "ir/lower.h"

typedef struct {
    const Instance *instance;
    int pass;
} UpdatePass;

// The slot of a dendritic ring that the last step has emptied, and that is due last.
static Expr *resolve(Frame *frame, const Member *member, Builtin builtin) {
    (void)builtin;
    const Buffer *ring = member ? instance_bound(frame->instance, member)->buffer : NULL;
    if (!ring || ring->kind != BUFFER_DELAY_RING) return NULL;
    Lowering *lowering = frame->lowering;
    Expr *place =
        place_in_ring(lowering, ring, axes_seen(member, ring),
                      expr_integer(lowering->arena, TYPE_U32, ring->owner->delay_limit - 1));
    Symbol *local = declare_local(lowering, &lowering->prologue, member->symbol->name, place);
    PUSH(lowering->arena, lowering->copies, (Copy){local, ring, place});
    return expr_symbol(lowering->arena, local);
}

static void inline_pass(Lowering *lowering, const PassPlan *plan) {
    const UpdatePass *at = plan->context;
    const Definition *model = at->instance->definition;
    Frame *frame = frame_create(lowering, at->instance);
    frame->resolve = resolve;
    frame->stream_name = arena_format(lowering->arena, "%s %d", at->instance->name, at->pass);
    EACH (gathering, plan->gatherings)
        frame_define(frame, definition_member(model, gathering->name)->symbol,
                     expr_symbol(lowering->arena, gathering->contribution));
    inline_code(frame, &model->code.items[at->pass], &lowering->body);
}

static void lower_update_pass(Program *program, const Group *update, int pass, Passes *passes) {
    Arena *arena = program->arena;
    const Definition *model = update->model->definition;
    PassPlan plan = {arena_format(arena, "update_%s", model->name.text),
                     model->code.count > 1
                         ? arena_format(arena, "%s, pass %d", update->name, pass + 1)
                         : update->name,
                     update->shape, .lower = inline_pass, &(UpdatePass){update->model, pass}};
    EACH (member, model->members) {
        if ((*member)->assigning_pass != pass) continue;
        Buffer *target = instance_bound(update->model, *member)->buffer;
        PUSH(arena, plan.gatherings,
             (Gathering){target, axes_seen(*member, target), (*member)->mode->fold,
                         (*member)->symbol->name, NULL});
    }
    lower_pass(program, plan, passes);
}

// It runs over the copy, so that its stores are consecutive.
static void transpose(Lowering *lowering, const PassPlan *plan) {
    Arena *arena = lowering->arena;
    const Bound *bound = plan->context;
    Expr *row = expr_binary(arena, OP_MULTIPLY, builtin_value(lowering, BUILTIN_ID_POST),
                            builtin_value(lowering, BUILTIN_NUM_PRE));
    Expr *original = place_in(lowering, bound->buffer, AXES_SYNAPSE);
    original->operands[2] =
        expr_binary(arena, OP_ADD, row, builtin_value(lowering, BUILTIN_ID_PRE));
    add_store(arena, &lowering->body, place_in(lowering, bound->transposed, AXES_SYNAPSE),
              original);
}

// Only as many slots as the longest delay are ever waiting.
static void fill_ring(Lowering *lowering, const PassPlan *plan) {
    Arena *arena = lowering->arena;
    const Buffer *ring = plan->context;
    Expr *last = expr_integer(arena, TYPE_U32, ring->owner->delay_limit - 1);
    Symbol *value = declare_local(lowering, &lowering->body, "value",
                                  place_in_ring(lowering, ring, ring->shape.axes, last));
    const Loop loop = open_loop(lowering, &lowering->body, "delay", last);
    add_store(arena, loop.body, place_in_ring(lowering, ring, ring->shape.axes, loop.counter),
              expr_symbol(arena, value));
    close_loop(lowering, loop, 1);
}

static bool is_spike_count(const Buffer *buffer) {
    return buffer && buffer->owner && buffer == buffer->owner->spike_count;
}

// What a reference needs done once the update's own code has run.
static void pass_on(Program *program, const Group *update, const Member *member, Passes *passes) {
    Arena *arena = program->arena;
    Bound *bound = instance_bound(update->model, member);
    Buffer *target = bound->buffer;
    if (bound->transposed)
        lower_pass(
            program,
            (PassPlan){"transpose",
                       arena_format(arena, "%s, into %s", update->name, bound->transposed->name),
                       bound->transposed->shape, .lower = transpose, bound},
            passes);
    if (!member->symbol->written) return;
    if (is_spike_count(target)) {
        const unsigned site = add_fault_site(
            program, bound->span,
            arena_format(arena, "`%s` can only be lowered, but is set to {0} after {1} spikes",
                         target->name));
        PUSH(arena, *passes, (Pass){PASS_DROP_SPIKES, .synapses = target->owner, .site = site});
    }
    if (member->mode->permission != PERMIT_WRITE) return;
    if (target->kind == BUFFER_DELAY_RING)
        lower_pass(program,
                   (PassPlan){"broadcast",
                              arena_format(arena, "%s, into all of %s", update->name, target->name),
                              target->shape, .lower = fill_ring, target},
                   passes);
    lower_broadcast(program, target, passes);
}

static void lower_update(Program *program, const Group *update, Passes *passes) {
    const Definition *model = update->model->definition;
    EACH (member, model->members) {
        const Buffer *target = instance_bound(update->model, *member)->buffer;
        if (is_spike_count(target))
            PUSH(program->arena, *passes, (Pass){PASS_COUNT_SPIKES, .synapses = target->owner});
    }
    for (size_t pass = 0; pass < model->code.count; pass++)
        lower_update_pass(program, update, (int)pass, passes);
    EACH (member, model->members)
        if (member_is_reference(*member)) pass_on(program, update, *member, passes);
}

// The runtime calls these itself: when it builds the network, and when a parameter changes.
static void add_hidden_groups(Program *program) {
    Arena *arena = program->arena;
    Network *network = &program->network;
    EACH (instance, network->varying) {
        (*instance)->derivation = (int)network->update_groups.count;
        PUSH(arena, network->update_groups,
             (UpdateGroup){.name = arena_format(arena, "parameters of %s", (*instance)->name),
                           .hidden = true,
                           .derives = *instance});
    }
    EACH (group, network->synapses) {
        if (!(*group)->stored_delay || (*group)->stored_delay->kind != BUFFER_PROCEDURAL) continue;
        if ((*group)->delay_limit > 0)
            (*group)->stored_delay = NULL;
        else
            PUSH(arena, network->update_groups,
                 (UpdateGroup){.name = arena_format(arena, "delays of %s", (*group)->name),
                               .hidden = true,
                               .surveys = *group});
    }
}

void lower_updates(Program *program) {
    Network *network = &program->network;
    add_hidden_groups(program);
    program->passes = arena_allocate(program->arena, network->update_groups.count * sizeof(Passes));
    EACH (group, network->update_groups) {
        Passes *passes = &program->passes[group - network->update_groups.items];
        const bool follows_steps = group == network_update_group(network, "after_step");
        if (group->derives) *passes = lower_formulas(program, group->derives);
        if (group->surveys) *passes = lower_delay_survey(program, group->surveys);
        if (follows_steps) lower_kernel_additions(program, passes);
        EACH (update, group->updates)
            ((*update)->kind == GROUP_REWIRING ? lower_rewiring : lower_update)(program, *update,
                                                                                passes);
        if (follows_steps) lower_sampling_passes(program, passes);
    }
}
