// Binding: from a model call such as LIF(C = 1.0, ...) to an instance with its buffers.
#ifndef GENNC_IR_BIND_H
#define GENNC_IR_BIND_H

#include "ir/network.h"

// Checks all that does not depend on a group's arguments.
void check_model(Network *network, Definition *definition, Type value_type);
// formulas.c: the part of that which concerns defaults, derived members and requirements.
void check_formulas(Network *network, Definition *definition);

// Finds the model, and binds its parameters, inputs, arrays and references. Returns NULL if there
// is no such model. `value_type` matters to initialisers only.
Instance *bind_model(Network *network, Group *group, ModelKind kind, const Value *call,
                     const char *name, Type value_type);
// Checks a variable's default without making buffers for it.
void check_initialiser_call(Network *network, const Value *call, const Member *variable);
Instance *bind_run_block(Network *network, const Definition *run);
// Makes the variables of an instance that runs over `own`.
void bind_variables(Network *network, Instance *instance, const Value *call, Shape own);
// Refuses built-in names of synapses in code that runs over neurons, and the reverse.
void check_element_names(Network *network, const Instance *instance, Shape shape);

// A list or a file; false, without an error, if the value is neither.
bool bind_listed(Network *network, const Value *value, Type type, const char *what, Origin *origin,
                 Dimensions *shape);
const Value *find_argument(Arguments arguments, const char *name);
bool is_call_of(const Value *value, const char *name);
// dynamic(...), per_batch(...) or per_neuron(...)
bool is_varying_parameter(const Value *value);

// matrices.c. The first is false if the group cannot be built; the second follows its binding.
bool bind_connectivity(Network *network, Group *synapses);
void check_weight_update(Network *network, const Instance *model);

// state.c: gives a buffer to `out_post`, `spike_time` or their kin; NULL for any other name.
Buffer *expose_state(Network *network, Group *group, const char *name);
// Whether only an update's reference can reach it.
bool is_transient(const Buffer *buffer);

// groups.c, updates.c, rewiring.c and dendrites.c
void build_population(Network *network, Group *group);
void build_current_source(Network *network, Group *group);
void build_synapses(Network *network, Group *group);
void build_update(Network *network, Group *group);
void build_rewiring(Network *network, Group *group);
// The checks of a reference that both kinds of update share. False after an error.
bool check_side_reference(Network *network, const Instance *update, const Member *member,
                          const Group *synapses);
void check_aliasing(Network *network, const Instance *update, const Member *member);
// Once all groups are built, and so what is written is known.
void settle_dendritic_delays(Network *network, Group *synapses);
// records.c. False after an error.
bool check_record(Network *network, const Draft *record);
// Reports any setting that is not among the names, which end in NULL, or is given twice.
void check_settings(Network *network, Arguments settings, const char *owner,
                    const char *const *names);

#endif
