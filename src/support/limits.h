// The limits on a model. The manual lists them under "Limits" in language.md.
#ifndef GENNC_SUPPORT_LIMITS_H
#define GENNC_SUPPORT_LIMITS_H

enum {
    // Text
    MAX_FILE_BYTES = 256 << 20,
    MAX_NAME_LENGTH = 100, // so that files can be named after it
    MAX_IMPORT_DEPTH = 64,
    MAX_TREE_DEPTH = 1000, // so that every stage may recurse
    MAX_MEMBERS = 1000,
    MAX_LOCALS = 10000, // in scope at once
    MAX_CASES = 10000,

    // Expansion
    MAX_ITERATIONS = 1000000,
    MAX_GROUPS = 100000,
    MAX_DECLARATIONS = 500000,  // made by loops
    MAX_EVALUATIONS = 10000000, // of terms in loops
    MAX_LIST_DEPTH = 32,
    MAX_LIST_EXTENT = 1 << 24,
    MAX_FORWARD_REFERENCES = 1000,
    MAX_CODE_SIZE = 20000000,

    // The network
    MAX_NEURONS = 2000000000,
    MAX_BATCH = 1 << 24,
    MAX_DELAY_STEPS = 65535,
    MAX_KERNEL_RANK = 6,

    // Messages
    MOST_MESSAGES_SHOWN = 50,
    MOST_MESSAGES_KEPT = 200,
};

#endif
