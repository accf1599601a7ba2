// The one walker that prints a kernel's code, for one element at a time or for a vector of them.
// A back end supplies the loops around the code, and the effects that depend on those loops.
#ifndef GENNC_EMIT_PRINTER_H
#define GENNC_EMIT_PRINTER_H

#include "ir/program.h"

// How a coordinate differs between the lanes of a vector.
typedef enum {
    LANES_SHARE,       // one value
    LANES_CONSECUTIVE, // the variable holds the first lane's
    LANES_LISTED,      // the variable is a vu32
} LaneForm;

// Lanes that are still running a piece of code.
typedef struct Mask {
    const char *name;
    const Symbol *label; // of the loop or region that it belongs to, if any
    struct Mask *outer;
} Mask;

typedef struct Printer Printer;
struct Printer {
    Arena *arena;
    Text *out;
    const Kernel *kernel;
    void (*print_effect)(Printer *printer, const Stmt *stmt);

    // These are indexed by symbol.
    const char **names;
    bool *varying; // for a label: whether lanes leave it at different times
    const Mask **declared_under;

    Map taken_names;
    LaneForm forms[COORDINATE_COUNT];
    Mask *mask;          // NULL for one element at a time
    bool expects_runs;   // of consecutive places, among those that lanes work out
    bool expects_spikes; // too often for a branch to be predicted
    bool is_in_band;     // of dense rows, whose sums by target are kept in registers
    const Symbol *innermost_loop;
    Map jumped_to;
};

Printer printer_create(Text *out, const Kernel *kernel,
                       void (*print_effect)(Printer *printer, const Stmt *stmt));
// Switches to vectors under the mask named, once `forms` is set.
void printer_use_lanes(Printer *printer, const char *mask);

// Names from the model end in an underscore, so they cannot meet C's or the back end's.
const char *fresh_name(Printer *printer, const char *stem);
const char *symbol_name(Printer *printer, const Symbol *symbol);
// "vf32"
const char *vector_type(Arena *arena, Type type);
const char *c_literal(Arena *arena, Number number);
// The member of a gennc_arg that holds this type.
char argument_field(Type type);
const char *argument_value(Arena *arena, const Symbol *argument, const char *args, size_t slot);

bool is_varying(const Printer *printer, const Expr *expr);
const char *print_expr(Printer *printer, const Expr *expr);
// As a vector, even if all lanes share it.
const char *print_lanes(Printer *printer, const Expr *expr);
// One lane of it.
const char *print_lane(Printer *printer, const Expr *expr, const char *lane);
// The address of a place, less its index.
const char *print_base(Printer *printer, const Expr *place);
bool is_consecutive(const Printer *printer, const Expr *index);

// The comment that says whose code this is.
void print_kernel_comment(Printer *printer);
void print_constants(Printer *printer);
// Declares the arguments, from the array named, and the constants.
void print_arguments(Printer *printer, const char *args);
void print_block(Printer *printer, Block block);
void print_printf(Printer *printer, const char *function, const Stmt *stmt);

// uniformity.c
void find_varying(Printer *printer);

// The first lines of a generated file.
Text begin_file(Arena *arena, const Program *program, const char *purpose);

#endif
