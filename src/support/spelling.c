// Finds the name that a misspelt one stands for.
#include "support/diagnostics.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Insertions, deletions, replacements and swaps of neighbours that turn one name into the other.
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strlen(a), columns = strlen(b), cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                               smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

// Drops case and underscores, and returns the length that is left.
static size_t fold(const char *name, char folded[static LONGEST_NAME + 1]) {
    size_t length = 0;
    for (; *name; name++)
        if (*name != '_') folded[length++] = (char)tolower((unsigned char)*name);
    folded[length] = '\0';
    return length;
}

// Lower is likelier; SIZE_MAX is far-fetched. Case and underscores only break ties.
static size_t unlikeliness(const char *name, const char *candidate) {
    if (strlen(name) > LONGEST_NAME || strlen(candidate) > LONGEST_NAME) return SIZE_MAX;
    char a[LONGEST_NAME + 1], b[LONGEST_NAME + 1];
    size_t a_length = fold(name, a), b_length = fold(candidate, b);
    size_t shorter = smaller(a_length, b_length), longer = a_length + b_length - shorter;

    size_t edits = edit_distance(a, b);
    bool abbreviates = shorter >= 3 && 2 * shorter >= longer && strncmp(a, b, shorter) == 0;
    if (3 * edits > longer && !abbreviates) return SIZE_MAX;
    return edits * (LONGEST_NAME + 1) + edit_distance(name, candidate);
}

const char *closest_name(const char *name, Strings candidates) {
    const char *closest = NULL;
    size_t lowest = SIZE_MAX;
    EACH (candidate, candidates) {
        size_t score = unlikeliness(name, *candidate);
        if (score > 0 && score < lowest) {
            closest = *candidate;
            lowest = score;
        }
    }
    return closest;
}
