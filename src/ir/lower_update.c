// Lowers custom updates, a kernel for each pass. Every kind of reduction is the same thing here:
// a target that lacks some of the axes that the pass runs over.
#include "ir/lower.h"

static void reduce(Lowering *lowering, const Member *member, Buffer *target, Symbol *contribution) {
    Arena *arena = lowering->arena;
    const Axes lacking = lowering->shape.axes & ~target->shape.axes;
    const Reduction reduction = {.target = target,
                                 .address = address_of(lowering, target)->symbol,
                                 .fold = member->mode->fold,
                                 .over_batch = (lacking & AXIS_BATCH) &&
                                               lowering->program->network.batch_size > 1,
                                 .over_elements = lacking & AXES_ELEMENT};
    Expr *value = expr_symbol(arena, contribution);
    if (!reduction.over_batch && !reduction.over_elements) {
        add_store(arena, &lowering->body, place_in(lowering, target, target->shape.axes), value);
        return;
    }
    reduction.address->written = true;
    block_effect(arena, &lowering->body, EFFECT_REDUCE, value,
                 expr_symbol(arena, reduction.address))
        ->index = (unsigned)lowering->kernel->reductions.count;
    PUSH(arena, lowering->kernel->reductions, reduction);
}

static Call *lower_pass(Program *program, const Group *update, int pass) {
    Arena *arena = program->arena;
    const Definition *model = update->model->definition;
    const char *name = model->code.count > 1
                           ? arena_format(arena, "%s, pass %d", update->name, pass + 1)
                           : update->name;
    Lowering *lowering =
        lowering_begin(program, KERNEL_UPDATE, arena_format(arena, "update_%s", model->name.text),
                       name, update->shape);
    Frame *frame = frame_create(lowering, update->model);
    frame->stream_name = arena_format(arena, "%s %d", update->name, pass);
    EACH (member, model->members) {
        const Symbol *symbol = (*member)->symbol;
        if ((*member)->assigning_pass != pass) continue;
        Expr *identity = expr_constant(arena, fold_identity((*member)->mode->fold, symbol->type));
        frame_define(
            frame, symbol,
            expr_symbol(arena, declare_local(lowering, &lowering->body, symbol->name, identity)));
    }
    inline_code(frame, &model->code.items[pass], &lowering->body);
    EACH (member, model->members)
        if ((*member)->assigning_pass == pass)
            reduce(lowering, *member, instance_bound(update->model, *member)->buffer,
                   frame_meaning(frame, (*member)->symbol)->symbol);
    EACH (member, model->members) {
        Expr *value = frame->meanings[(*member)->symbol->index];
        if (value && (*member)->mode && (*member)->mode->permission == PERMIT_WRITE)
            broadcast_to_histories(lowering, instance_bound(update->model, *member), value);
    }
    return lowering_finish(lowering);
}

// It runs over the copy, so that its stores are consecutive.
static Call *lower_transpose(Program *program, const Group *update, const Bound *bound) {
    Arena *arena = program->arena;
    const Buffer *copy = bound->transposed;
    Lowering *lowering =
        lowering_begin(program, KERNEL_UPDATE, "transpose",
                       arena_format(arena, "%s, into %s", update->name, copy->name), copy->shape);
    Expr *row = expr_binary(arena, OP_MULTIPLY, builtin_value(lowering, BUILTIN_ID_POST),
                            builtin_value(lowering, BUILTIN_NUM_PRE));
    Expr *original = place_in(lowering, bound->buffer, AXES_SYNAPSE);
    original->operands[2] =
        expr_binary(arena, OP_ADD, row, builtin_value(lowering, BUILTIN_ID_PRE));
    add_store(arena, &lowering->body, place_in(lowering, copy, AXES_SYNAPSE), original);
    return lowering_finish(lowering);
}

static void lower_update(Program *program, const Group *update, Calls *passes) {
    const Definition *model = update->model->definition;
    for (size_t pass = 0; pass < model->code.count; pass++)
        PUSH(program->arena, *passes, lower_pass(program, update, (int)pass));
    for (const Bound *bound = update->model->bound;
         bound < update->model->bound + model->members.count; bound++)
        if (bound->transposed)
            PUSH(program->arena, *passes, lower_transpose(program, update, bound));
}

void lower_updates(Program *program) {
    Arena *arena = program->arena;
    Network *network = &program->network;
    EACH (instance, network->varying) {
        (*instance)->derivation = (int)network->update_groups.count;
        PUSH(arena, network->update_groups,
             (UpdateGroup){.name = arena_format(arena, "parameters of %s", (*instance)->name),
                           .derives = *instance});
    }
    program->passes = arena_allocate(arena, network->update_groups.count * sizeof(Calls));
    for (size_t index = 0; index < network->update_groups.count; index++) {
        const UpdateGroup *group = &network->update_groups.items[index];
        if (group->derives) program->passes[index] = lower_formulas(program, group->derives);
        EACH (update, group->updates)
            lower_update(program, *update, &program->passes[index]);
    }
}
