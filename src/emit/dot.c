// `gennc explain --dot`: the network as a graph for Graphviz. Every name in it is an identifier,
// so none needs escaping.
#include "emit/emit.h"
#include "ir/program.h"

#include <inttypes.h>

enum { MOST_LABELLED_SYNAPSES = 16 }; // more get only their names

static const char *model_name(const Instance *instance) {
    return instance->definition->name.text;
}

static void draw_population(Text *out, const Group *population) {
    const uint32_t size = population->shape.neurons;
    text_line(out, "\"%s\" [label=<<b>%s</b><br/>%" PRIu32 " %s>];", population->name,
              population->name, size, model_name(population->model));
}

static void draw_current_source(Text *out, const Group *source) {
    text_line(out, "\"%s\" [label=\"%s\\n%s\", shape=ellipse, fillcolor=\"#fdf0c8\"];",
              source->name, source->name, model_name(source->model));
    text_line(out, "\"%s\" -> \"%s\" [color=\"#a07800\"];", source->name, source->target->name);
}

static const char *synapse_label(Arena *arena, const Group *group) {
    Text label = {.arena = arena};
    text_append(&label, "%s\\n%s, %s\\n%s", group->name, model_name(group->model),
                model_name(group->postsynaptic),
                group->snippet                  ? model_name(group->snippet)
                : group->wiring == WIRING_EDGES ? "edges"
                                                : "dense");
    const double count = expected_synapses(group);
    if (count >= 0) text_append(&label, ": %s%.0f", group->snippet ? "about " : "", count);
    const uint32_t delay = group->sides[SIDE_PRE].delay;
    if (delay > 0) text_append(&label, "\\ndelay %" PRIu32 " step%s", delay, delay > 1 ? "s" : "");
    return text_string(&label);
}

static bool is_plastic(const Group *group) {
    EACH (member, group->model->definition->members)
        if ((*member)->kind == MEMBER_VAR &&
            instance_bound(group->model, *member)->buffer->is_written)
            return true;
    return group->is_rewired;
}

// Synapses are a node on the way, so that updates have something to point at.
static void draw_synapses(Text *out, const Group *group, bool is_crowded) {
    const char *pen = is_plastic(group) ? "penwidth=2.5" : "penwidth=1";
    text_line(
        out,
        "\"%s\" [%s=\"%s\", shape=none, style=\"\", fontsize=9, margin=0.04, width=0, height=0];",
        group->name, is_crowded ? "tooltip" : "label", synapse_label(out->arena, group));
    text_line(out, "\"%s\" -> \"%s\" [arrowhead=none, %s];", group->source->name, group->name, pen);
    text_line(out, "\"%s\" -> \"%s\" [%s];", group->name, group->target->name, pen);
}

static void draw_link(Text *out, Map *drawn, const Group *update, const Group *other,
                      bool is_written) {
    if (!other) return;
    const char *link =
        arena_format(out->arena, "\"%s\" -> \"%s\"", (is_written ? update : other)->name,
                     (is_written ? other : update)->name);
    if (map_get(drawn, link)) return;
    map_put(out->arena, drawn, link, out);
    text_line(out, "%s [style=dashed, color=\"#4a8a4a\"];", link);
}

static void draw_update(Text *out, const Group *update) {
    text_line(out, "\"%s\" [label=\"%s\\n%s\\nin %s\", shape=note, fillcolor=\"#e0f2e0\"];",
              update->name, update->name, model_name(update->model),
              update->draft.syntax->update_group.text);
    Map drawn = {0};
    if (update->kind == GROUP_REWIRING)
        draw_link(out, &drawn, update, update->shape.synapses, true);
    EACH (member, update->model->definition->members) {
        const Bound *bound = instance_bound(update->model, *member);
        if ((*member)->kind < MEMBER_REF) continue;
        draw_link(out, &drawn, update, bound->buffer->owner, (*member)->symbol->written);
        if (bound->transposed) draw_link(out, &drawn, update, bound->transposed->owner, true);
    }
}

const char *draw_program(Arena *arena, const Program *program) {
    Text out = {.arena = arena};
    text_line(&out, "digraph \"%s\" {", program->network.name);
    text_line(&out, "rankdir=LR;");
    text_line(&out, "node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
                    "fillcolor=\"#dce8f8\"];");
    const bool is_crowded = program->network.synapses.count > MOST_LABELLED_SYNAPSES;
    EACH (group, program->network.groups) {
        switch ((*group)->kind) {
        case GROUP_POPULATION: draw_population(&out, *group); break;
        case GROUP_CURRENT_SOURCE: draw_current_source(&out, *group); break;
        case GROUP_SYNAPSES: draw_synapses(&out, *group, is_crowded); break;
        case GROUP_UPDATE:
        case GROUP_REWIRING: draw_update(&out, *group); break;
        }
    }
    text_line(&out, "}");
    return text_string(&out);
}
