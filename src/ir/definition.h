// Model definitions (neuron_model, var_init, ...) with their members and type-checked code.
#ifndef GENNC_IR_DEFINITION_H
#define GENNC_IR_DEFINITION_H

#include "ir/axes.h"
#include "ir/code.h"
#include "ir/constant.h"

typedef enum {
    KIND_NEURON,
    KIND_CURRENT_SOURCE,
    KIND_POSTSYNAPTIC,
    KIND_WEIGHT_UPDATE,
    KIND_CUSTOM_UPDATE,
    KIND_CONNECTIVITY_UPDATE,
    KIND_VAR_INIT,
    KIND_SPARSE,
    KIND_TOEPLITZ,
    KIND_COUNT,
    KIND_RUN = KIND_COUNT, // the run block, which is checked like a definition without members
} ModelKind;

typedef enum {
    MEMBER_PARAM,
    MEMBER_DERIVED,
    MEMBER_ARRAY,
    MEMBER_INPUT,
    MEMBER_VAR,
    MEMBER_PRE_VAR,
    MEMBER_POST_VAR,
    MEMBER_REF,
    MEMBER_PRE_REF,
    MEMBER_POST_REF,
    MEMBER_PSM_REF,
    MEMBER_ARRAY_REF,
    MEMBER_KIND_COUNT,
} MemberKind;

// Where code stands, which decides the built-in names that it sees.
typedef enum {
    IN_NEURON = 1 << 0,
    IN_CURRENT_SOURCE = 1 << 1,
    IN_POSTSYNAPTIC = 1 << 2,
    IN_PRE_SYNAPSE = 1 << 3,
    IN_POST_SYNAPSE = 1 << 4,
    IN_PRE_NEURON = 1 << 5,
    IN_POST_NEURON = 1 << 6,
    IN_UPDATE = 1 << 7,
    IN_INIT = 1 << 8,
    IN_ROW = 1 << 9,
    IN_COLUMN = 1 << 10,
    IN_HOST_INIT = 1 << 11,
    IN_RUN = 1 << 12,
    IN_PRE_EVENT = 1 << 13,
    IN_POST_EVENT = 1 << 14,
    IN_DIAGONAL = 1 << 15,
    IN_DIAGONAL_SYNAPSE = 1 << 16, // within its for_each_synapse
    IN_ROW_UPDATE = 1 << 17,
    IN_REWIRED_SYNAPSE = 1 << 18, // likewise
    IN_HOST_UPDATE = 1 << 19,
} Place;

#define IN_SYNAPSE (IN_PRE_SYNAPSE | IN_POST_SYNAPSE)
#define IN_PRE_SIDE (IN_PRE_NEURON | IN_PRE_EVENT)
#define IN_POST_SIDE (IN_POST_NEURON | IN_POST_EVENT)
#define IN_PER_NEURON (IN_NEURON | IN_CURRENT_SOURCE | IN_POSTSYNAPTIC | IN_PRE_SIDE | IN_POST_SIDE)
#define IN_SIMULATION (IN_PER_NEURON | IN_SYNAPSE | IN_UPDATE)
#define IN_LINES (IN_ROW | IN_COLUMN | IN_DIAGONAL | IN_DIAGONAL_SYNAPSE)
#define IN_WIRING (IN_LINES | IN_HOST_INIT)
#define IN_REWIRED_ROW (IN_ROW_UPDATE | IN_REWIRED_SYNAPSE)
#define IN_REWIRING (IN_REWIRED_ROW | IN_HOST_UPDATE)
#define IN_ANY_SYNAPSE (IN_SYNAPSE | IN_UPDATE | IN_INIT)

// The two ends of a synapse.
typedef enum { SIDE_PRE, SIDE_POST, SIDE_COUNT, SIDE_NONE = SIDE_COUNT } SideKind;

// X(name, spelling, type, places). The times from st_pre on alternate between the sides.
#define BUILTINS(X)                                                                                \
    X(BUILTIN_T, "t", WRITTEN_TIMEPOINT, IN_SIMULATION | IN_REWIRING | IN_RUN)                     \
    X(BUILTIN_BATCH, "batch", WRITTEN_UINT32, IN_SIMULATION)                                       \
    X(BUILTIN_NUM_BATCH, "num_batch", WRITTEN_UINT32, IN_SIMULATION | IN_INIT | IN_RUN)            \
    X(BUILTIN_ID, "id", WRITTEN_UINT32, IN_PER_NEURON | IN_UPDATE | IN_INIT)                       \
    X(BUILTIN_NUM_NEURONS, "num_neurons", WRITTEN_UINT32, IN_PER_NEURON | IN_UPDATE | IN_INIT)     \
    X(BUILTIN_ISYN, "Isyn", WRITTEN_SCALAR, IN_NEURON)                                             \
    X(BUILTIN_ST, "st", WRITTEN_TIMEPOINT, IN_NEURON)                                              \
    X(BUILTIN_IN_SYN, "inSyn", WRITTEN_SCALAR, IN_POSTSYNAPTIC)                                    \
    X(BUILTIN_VALUE, "value", WRITTEN_SCALAR, IN_INIT)                                             \
    X(BUILTIN_ID_PRE, "id_pre", WRITTEN_UINT32,                                                    \
      IN_ANY_SYNAPSE | IN_ROW | IN_DIAGONAL_SYNAPSE | IN_REWIRED_ROW)                              \
    X(BUILTIN_ID_POST, "id_post", WRITTEN_UINT32, IN_ANY_SYNAPSE | IN_COLUMN | IN_REWIRED_SYNAPSE) \
    X(BUILTIN_ID_SYN, "id_syn", WRITTEN_UINT32, IN_ANY_SYNAPSE | IN_REWIRED_SYNAPSE)               \
    X(BUILTIN_NUM_PRE, "num_pre", WRITTEN_UINT32, IN_ANY_SYNAPSE | IN_WIRING | IN_REWIRING)        \
    X(BUILTIN_NUM_POST, "num_post", WRITTEN_UINT32, IN_ANY_SYNAPSE | IN_WIRING | IN_REWIRING)      \
    X(BUILTIN_ROW_LEN, "row_len", WRITTEN_UINT32, IN_INIT)                                         \
    X(BUILTIN_ID_POST_BEGIN, "id_post_begin", WRITTEN_UINT32, IN_ROW)                              \
    X(BUILTIN_ID_PRE_BEGIN, "id_pre_begin", WRITTEN_UINT32, IN_COLUMN)                             \
    X(BUILTIN_ID_THREAD, "id_thread", WRITTEN_UINT32, IN_ROW | IN_COLUMN)                          \
    X(BUILTIN_NUM_THREADS, "num_threads", WRITTEN_UINT32, IN_WIRING)                               \
    X(BUILTIN_ID_KERNEL, "id_kernel", WRITTEN_UINT32, IN_ANY_SYNAPSE)                              \
    X(BUILTIN_ID_DIAG, "id_diag", WRITTEN_UINT32, IN_DIAGONAL | IN_DIAGONAL_SYNAPSE)               \
    X(BUILTIN_ROW_LENGTH, "row_length", WRITTEN_UINT32, IN_REWIRING)                               \
    X(BUILTIN_ROW_STRIDE, "row_stride", WRITTEN_UINT32, IN_REWIRING)                               \
    X(BUILTIN_SET, "set", WRITTEN_TIMEPOINT, IN_PRE_EVENT | IN_POST_EVENT)                         \
    X(BUILTIN_PREV_SET, "prev_set", WRITTEN_TIMEPOINT, IN_PRE_EVENT | IN_POST_EVENT)               \
    X(BUILTIN_ST_PRE, "st_pre", WRITTEN_TIMEPOINT, IN_SYNAPSE | IN_PRE_NEURON)                     \
    X(BUILTIN_ST_POST, "st_post", WRITTEN_TIMEPOINT, IN_SYNAPSE | IN_POST_NEURON)                  \
    X(BUILTIN_PREV_ST_PRE, "prev_st_pre", WRITTEN_TIMEPOINT, IN_SYNAPSE)                           \
    X(BUILTIN_PREV_ST_POST, "prev_st_post", WRITTEN_TIMEPOINT, IN_SYNAPSE)                         \
    X(BUILTIN_SET_PRE, "set_pre", WRITTEN_TIMEPOINT, IN_SYNAPSE)                                   \
    X(BUILTIN_SET_POST, "set_post", WRITTEN_TIMEPOINT, IN_SYNAPSE)                                 \
    X(BUILTIN_PREV_SET_PRE, "prev_set_pre", WRITTEN_TIMEPOINT, IN_SYNAPSE)                         \
    X(BUILTIN_PREV_SET_POST, "prev_set_post", WRITTEN_TIMEPOINT, IN_SYNAPSE)

typedef enum {
#define X(name, spelling, type, places) name,
    BUILTINS(X)
#undef X
        BUILTIN_COUNT,
} Builtin;

typedef struct {
    MemberKind kind;
    size_t position;  // among its definition's
    const Mode *mode; // of a variable or a reference
    Symbol *symbol;
    WrittenType written_type;
    Symbol *length;     // of an array
    const Term *value;  // the default, or a derived member's formula
    const Value *table; // the constant list that code indexes through this unnamed array
    Dimensions table_shape;
    bool is_allocated;  // by host_init
    Span first_added;   // through atomic_add_NAME
    bool is_faulty;     // its declaration has had an error, so binding leaves it alone
    int assigning_pass; // of a reduction target; negative while none is
} Member;

typedef LIST(Member *) Members;

// A block, or a condition together with the statements that work it out.
typedef struct {
    Name name;
    Place place;
    Block body;
    Expr *condition;
} Code;

typedef struct {
    ModelKind kind;
    Name name;
    const Declaration *syntax;
    Scope *scope;
    bool is_checked;
    bool is_damaged; // by a syntax error, so that only what is left of its code is checked
    size_t size;     // see size.c

    Members members;
    Map members_by_name;
    LIST(Code) code;
    Terms requirements, expectations;
    const Term *mean_row_length, *max_row_length, *kernel_size;
    bool auto_refractory;
    Symbol *builtins[BUILTIN_COUNT];
    unsigned symbol_count;
} Definition;

// "neuron_model"
const char *model_keyword(ModelKind kind);
bool model_kind_named(const char *keyword, ModelKind *kind);
const char *member_keyword(MemberKind kind);
bool member_is_variable(const Member *member);
bool member_is_reference(const Member *member);
// "pre" or "post"
const char *side_name(SideKind side);
// The neurons that a member of synapses has its values for, if any.
SideKind member_side(const Member *member);
// The axes of a variable whose owner runs over `owner`.
Axes member_axes(const Definition *definition, const Member *member, Axes owner);

Member *definition_member(const Definition *definition, const char *name);
// What `add_synapse` gives values to: each `var`, and then each `ref`.
Members synapse_members(Arena *arena, const Definition *definition);
// The first block or condition of that name, or NULL.
const Code *definition_code(const Definition *definition, const char *name);
// side_code(model, SIDE_PRE, "spike") is the block `pre_spike`.
const Code *side_code(const Definition *definition, SideKind side, const char *suffix);
size_t definition_count_effects(const Definition *definition, Effect effect);
// Whether it prints or writes arrays, so that the order of its elements could be seen.
bool code_is_serial(const Code *code);
bool definition_is_serial(const Definition *definition);
bool definition_reads(const Definition *definition, Builtin builtin);
// Whether synapses onto different neurons add to one place.
bool definition_adds_across_targets(const Definition *definition);
// Whether a weight update model at most passes presynaptic spikes on, seeing nothing of any neuron.
bool is_feedforward(const Definition *definition);
Symbol *definition_symbol(Arena *arena, Definition *definition, SymbolKind kind, const char *name,
                          Type type);
Member *definition_add_member(Arena *arena, Definition *definition, MemberKind kind, Name name,
                              Type type);

// Fills in everything from `members` on. An initialiser's `value` has the type given.
void check_definition(Evaluator *evaluator, Definition *definition, Type value_type);

#endif
