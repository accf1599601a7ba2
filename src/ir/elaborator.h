// What the two halves of elaboration share: declarations, and the model's settings.
#ifndef GENNC_IR_ELABORATOR_H
#define GENNC_IR_ELABORATOR_H

#include "ir/network.h"

typedef enum {
    PRECISION,
    TIME_PRECISION,
    DT,
    BATCH_SIZE,
    SEED,
    ALLOW_NAN,
    SETTING_COUNT
} ModelSetting;

// One -D option.
typedef struct {
    const char *name, *text;
    bool is_used;
} Define;

typedef struct {
    Network *network;
    Arena *arena;
    Diagnostics *diagnostics;
    const CompileOptions *options;
    Strings *sources;
    Scope *top;
    Map files;   // by real path
    Map imports; // that have been met
    LIST(Define) defines;
    LIST(Declarations) open_files;
    const Declaration *model;
    enum { UNSETTLED, DEFAULTED, GIVEN } settings[SETTING_COUNT];
    size_t iterations, declarations;
    bool gave_up;
} Elaborator;

// settings.c
// Reads the -D options, and gives every setting its default.
void begin_settings(Elaborator *elaborator);
void elaborate_model(Elaborator *elaborator, Scope *scope, const Declaration *model);
// Makes the settings final, and reports the -D options that matched nothing.
void finish_settings(Elaborator *elaborator);
// The value of a top-level constant, after any -D option for it.
Value overridden(Elaborator *elaborator, const char *name, Value old);
// For a setting that takes a bare name.
Value evaluate_word(Diagnostics *diagnostics, const char *setting, const Term *term);

#endif
