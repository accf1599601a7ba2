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

void lower_updates(Program *program) {
    const Network *network = &program->network;
    program->passes = arena_allocate(program->arena, network->update_groups.count * sizeof(Calls));
    for (size_t group = 0; group < network->update_groups.count; group++)
        EACH (update, network->update_groups.items[group].updates)
            for (size_t pass = 0; pass < (*update)->model->definition->code.count; pass++)
                PUSH(program->arena, program->passes[group],
                     lower_pass(program, *update, (int)pass));
}
