// Lowers a pass with its reductions. Every kind of reduction is the same thing here: a target that
// lacks some of the axes that the pass runs over.
//
// Where each target keeps all of the element's axes or none, the elements are one flat list, and
// the back end reduces. Otherwise the pass goes along rows and accumulates partial results, of
// which each part of the rows has a copy; a second pass folds the copies in order.
#include "ir/lower.h"

#include <math.h>

enum {
    MOST_PARTS = 32,
    LEAST_PART = 16384,        // synapses
    SYNAPSES_PER_PARTIAL = 16, // so that folding the copies costs little
    COLUMNS_IN_PART = 2048,    // as gennc/cpu.h has it
    LINE_VALUES = 16,          // copies are written by different threads
};

static uint64_t copy_length(Shape shape, uint32_t copies) {
    const uint64_t elements = shape_elements(shape);
    return copies == 1 ? elements : (elements + LINE_VALUES - 1) / LINE_VALUES * LINE_VALUES;
}

Buffer *add_partials(Program *program, const char *name, Shape shape, Number identity,
                     uint32_t copies) {
    Buffer *partials = copies == 1 ? add_hidden_buffer(program, name, shape, identity)
                                   : add_slots(program, name, shape, identity,
                                               copies * copy_length(shape, copies));
    partials->is_partial = true;
    return partials;
}

Expr *place_in_part(Lowering *lowering, const Buffer *partials, Axes axes, uint32_t copies) {
    Arena *arena = lowering->arena;
    Expr *place = place_in(lowering, partials, axes);
    if (copies == 1) return place;
    Expr *length = expr_integer(arena, TYPE_U64, (int64_t)(partials->length / copies));
    return place_after(
        lowering, place,
        expr_binary(arena, OP_MULTIPLY, coordinate(lowering, COORDINATE_PART), length));
}

// A comparison with NaN fails, so extremes skip it.
static Expr *folded(Arena *arena, Fold fold, Expr *total, Expr *value) {
    if (fold == FOLD_SUM) return expr_binary(arena, OP_ADD, total, value);
    return expr_select(arena,
                       expr_binary(arena, fold == FOLD_MAX ? OP_GREATER : OP_LESS, value, total),
                       value, total);
}

Expr *drain_partials(Lowering *lowering, const Buffer *partials, uint32_t copies, Fold fold,
                     Number identity) {
    Arena *arena = lowering->arena;
    Expr *empty = expr_constant(arena, identity),
         *place = place_in(lowering, partials, partials->shape.axes);
    Expr *total = expr_symbol(
        arena, declare_local(lowering, &lowering->body, "total", copies == 1 ? place : empty));
    if (copies == 1) {
        add_store(arena, &lowering->body, place, empty);
        return total;
    }
    const Loop loop = open_loop(lowering, &lowering->body, "copy",
                                expr_integer(arena, TYPE_U64, (int64_t)partials->length));
    place = place_after(lowering, place, loop.counter);
    block_set(arena, loop.body, STMT_ASSIGN, total->symbol, folded(arena, fold, total, place));
    add_store(arena, loop.body, place, empty);
    close_loop(lowering, loop, partials->length / copies);
    return total;
}

typedef struct {
    const Gathering *gathering;
    Buffer *buffer; // NULL where nothing is reduced, and the contribution is the result
    uint32_t copies;
    Number identity;
} Partials;

typedef struct {
    Program *program;
    PassPlan plan;
    Pass pass;
    Partials *partials; // for each gathering, if the pass goes along rows
} PassLowering;

static Axes lacking(const PassLowering *at, const Gathering *gathering) {
    const Axes axes = at->plan.shape.axes & ~gathering->axes;
    return at->program->network.batch_size > 1 ? axes : axes & ~AXIS_BATCH;
}

static bool goes_along_rows(const PassLowering *at) {
    const Shape shape = at->plan.shape;
    if (!(shape.axes & AXES_SYNAPSE)) return false;
    EACH (gathering, at->plan.gatherings)
        if ((gathering->axes & AXES_ELEMENT) && (lacking(at, gathering) & AXES_SYNAPSE))
            return true;
    const Group *group = shape.synapses;
    return group->matrix->weights != WEIGHTS_STORED || group->storage == ROWS_PADDED;
}

static void cut_into_parts(PassLowering *at) {
    const Group *group = at->plan.shape.synapses;
    double shared = 1; // the most results that rows have in common
    bool sums_rows = false;
    EACH (gathering, at->plan.gatherings) {
        at->pass.holds_batch |= (lacking(at, gathering) & AXIS_BATCH) != 0;
        sums_rows |= !(gathering->axes & (AXIS_POST | AXIS_KERNEL));
        if (!(gathering->axes & AXIS_PRE))
            shared = fmax(shared, (double)shape_elements(gathering->target->shape));
    }
    const uint32_t targets = group->target->shape.neurons;
    at->pass.cuts_columns =
        group->storage == ROWS_DENSE && !sums_rows && targets >= 2 * COLUMNS_IN_PART;
    const double batches = shape_batches(&at->program->network, at->plan.shape);
    const double work = guess_synapses(group) * (at->pass.holds_batch ? batches : 1);
    const double wanted = fmin(at->pass.holds_batch ? MOST_PARTS : ceil(MOST_PARTS / batches),
                               group->source->shape.neurons);
    const double affordable = work / fmax(LEAST_PART, SYNAPSES_PER_PARTIAL * shared);
    at->pass.parts = at->pass.cuts_columns ? (targets - 1) / COLUMNS_IN_PART + 1
                                           : (uint32_t)fmax(1, fmin(wanted, affordable));
}

static void make_partials(PassLowering *at) {
    Arena *arena = at->program->arena;
    Partials *partials = at->partials =
        arena_allocate(arena, at->plan.gatherings.count * sizeof *partials);
    EACH (gathering, at->plan.gatherings) {
        const Buffer *target = gathering->target;
        const bool is_owned = (gathering->axes & AXIS_PRE) || at->pass.cuts_columns;
        *partials = (Partials){gathering, .copies = is_owned ? 1 : at->pass.parts};
        number_convert(fold_identity(gathering->fold, target->type),
                       running_type(gathering->fold, target->type), &partials->identity);
        if (lacking(at, gathering))
            partials->buffer =
                add_partials(at->program, arena_format(arena, "%s_partial", target->name),
                             target->shape, partials->identity, partials->copies);
        if (partials->buffer) partials->buffer->fold = gathering->fold;
        partials++;
    }
}

static void contribute(PassLowering *at, Lowering *lowering, const Gathering *gathering) {
    Arena *arena = lowering->arena;
    const Axes reduced = lacking(at, gathering);
    Expr *value = expr_symbol(arena, gathering->contribution);
    if (!reduced) {
        add_store(arena, &lowering->body, place_in(lowering, gathering->target, gathering->axes),
                  value);
    } else if (at->partials) {
        const Partials *partials = &at->partials[gathering - at->plan.gatherings.items];
        add_accumulation(
            arena, &lowering->body,
            place_in_part(lowering, partials->buffer, gathering->axes, partials->copies), value,
            gathering->fold, gathering->axes & (AXIS_POST | AXIS_KERNEL) ? AIM_ANYWHERE : AIM_ROW);
    } else {
        const Reduction reduction = {.target = gathering->target,
                                     .address = address_of(lowering, gathering->target)->symbol,
                                     .fold = gathering->fold,
                                     .over_batch = reduced & AXIS_BATCH,
                                     .over_elements = reduced & AXES_ELEMENT};
        reduction.address->written = true;
        block_effect(arena, &lowering->body, EFFECT_REDUCE, value,
                     expr_symbol(arena, reduction.address))
            ->index = (unsigned)lowering->kernel->reductions.count;
        PUSH(arena, lowering->kernel->reductions, reduction);
    }
}

static void lower_element(Lowering *lowering, void *context) {
    PassLowering *at = context;
    EACH (gathering, at->plan.gatherings) {
        Expr *identity =
            expr_constant(lowering->arena, fold_identity(gathering->fold, gathering->target->type));
        gathering->contribution =
            declare_local(lowering, &lowering->body, gathering->name, identity);
    }
    at->plan.lower(lowering, &at->plan);
    EACH (gathering, at->plan.gatherings)
        contribute(at, lowering, gathering);
}

static void store_result(Lowering *lowering, const PassPlan *plan) {
    const Partials *partials = plan->context;
    const Buffer *target = partials->gathering->target;
    Expr *total = drain_partials(lowering, partials->buffer, partials->copies,
                                 partials->gathering->fold, partials->identity);
    add_store(lowering->arena, &lowering->body, place_in(lowering, target, target->shape.axes),
              expr_convert(lowering->arena, total, target->type));
}

void lower_pass(Program *program, PassPlan plan, Passes *passes) {
    PassLowering at = {program, plan, .pass = {.synapses = plan.shape.synapses, .parts = 1}};
    // A rank's synapses are not one stretch of the flat list.
    const bool is_divided = splits_by_neuron(program) && (plan.shape.axes & AXES_SYNAPSE);
    const bool needs_rows = goes_along_rows(&at), by_rows = needs_rows || is_divided;
    Lowering *lowering = lowering_begin(program, by_rows ? KERNEL_DELIVER : KERNEL_UPDATE,
                                        plan.kernel_name, plan.name, plan.shape);
    lowering->kernel->is_pass = true;
    if (by_rows) {
        at.pass.kind = PASS_ROWS;
        lowering->kernel->is_sweep = true;
        lowering->kernel->draws_as_flat = !needs_rows;
        if (program->options.backend == BACKEND_C) cut_into_parts(&at);
        make_partials(&at);
        lower_at_synapses(lowering, lower_element, &at);
    } else {
        lower_element(lowering, &at);
    }
    at.pass.call = lowering_finish(lowering);
    PUSH(program->arena, *passes, at.pass);

    for (size_t i = 0; by_rows && i < plan.gatherings.count; i++) {
        const Buffer *target = plan.gatherings.items[i].target;
        if (!at.partials[i].buffer) continue;
        lower_pass(program,
                   (PassPlan){"fold_partials",
                              arena_format(program->arena, "%s, into %s", plan.name, target->name),
                              target->shape, .lower = store_result, &at.partials[i]},
                   passes);
    }
    EACH (gathering, plan.gatherings)
        if (batch_is_split(program) && (lacking(&at, gathering) & AXIS_BATCH))
            PUSH(program->arena, *passes,
                 (Pass){PASS_FOLD_RANKS, .target = gathering->target, gathering->fold});
}
