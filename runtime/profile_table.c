// Prints a profile: each phase, its kernels from the slowest down, and the groups that share each.
#include "profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS_SHOWN = 16, MOST_JOINED_SHOWN = 8, INDENT = 2 };

// One call of a kernel, in the sense of gennc_call.
typedef struct {
    const gennc_call *call;
    const gennc_projection *joined; // or NULL
    gennc_tally own, kernel;
} row;

typedef struct {
    const gennc_model *model;
    row *rows, *end;
    gennc_tally total;
} phase_table;

static void add(gennc_tally *sum, gennc_tally more) {
    sum->samples += more.samples;
    sum->calls += more.calls;
}

static gennc_tally sum_of(const row *first, const row *end) {
    gennc_tally sum = {0};
    for (; first < end; first++)
        add(&sum, first->own);
    return sum;
}

static int greater_first(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static int in_order_shown(const void *left, const void *right) {
    const row *a = left, *b = right;
    int order = greater_first(a->kernel.samples, b->kernel.samples);
    if (order == 0) order = strcmp(a->call->kernel_name, b->call->kernel_name);
    if (order == 0) order = greater_first(a->own.samples, b->own.samples);
    return order ? order : (a->call > b->call) - (a->call < b->call);
}

static row *end_of_kernel(const phase_table *table, row *first) {
    row *end = first;
    while (end < table->end && strcmp(end->call->kernel_name, first->call->kernel_name) == 0)
        end++;
    return end;
}

// The first sort brings each kernel's rows together, since none has a total yet.
static void sort_rows(phase_table *table) {
    const size_t count = (size_t)(table->end - table->rows);
    qsort(table->rows, count, sizeof(row), in_order_shown);
    for (row *first = table->rows; first < table->end;) {
        const row *end = end_of_kernel(table, first);
        for (const gennc_tally sum = sum_of(first, end); first < end; first++)
            first->kernel = sum;
    }
    qsort(table->rows, count, sizeof(row), in_order_shown);
}

static void list_rows(phase_table *table, const gennc_tally *tallies) {
    const gennc_model *model = table->model;
    for (uint32_t i = 0; i < model->call_count; i++)
        table->rows[i] = (row){&model->calls[i], .own = tallies[GENNC_IN_CALL + i]};
    for (uint32_t i = 0; i < model->route_count; i++) {
        const gennc_projection *projection = &model->projections[model->routes[i].projection];
        if (projection->member_count > 1) table->rows[model->routes[i].call].joined = projection;
    }
    table->end = table->rows;
    for (uint32_t i = 0; i < model->call_count; i++)
        if (table->rows[i].own.calls > 0) *table->end++ = table->rows[i];
}

// Leaves the line open for a name.
static void print_figures(const phase_table *table, gennc_tally tally, int depth) {
    const uint64_t whole = table->total.samples;
    fprintf(stderr, "%10.3f %6.1f%% ", (double)tally.samples / GENNC_SAMPLES_A_SECOND,
            whole ? 100.0 * (double)tally.samples / (double)whole : 0);
    // With no precision, zero has no digits.
    fprintf(stderr, "%12.0" PRIu64 "  %*s", tally.calls, depth * INDENT, "");
}

static void print_groups(const gennc_model *model, const row *shown) {
    const uint32_t count = shown->joined ? shown->joined->member_count : 0;
    if (count == 0) fputs(shown->call->name, stderr);
    for (uint32_t i = 0; i < count && i < MOST_JOINED_SHOWN; i++)
        fprintf(stderr, "%s%s", i ? " + " : "", model->synapses[shown->joined->members[i]].name);
    if (count > MOST_JOINED_SHOWN)
        fprintf(stderr, " + %" PRIu32 " more", count - MOST_JOINED_SHOWN);
    fputc('\n', stderr);
}

static void print_kernel(const phase_table *table, const row *first, const row *end) {
    print_figures(table, first->kernel, 1);
    if (end == first + 1) {
        fprintf(stderr, "%s: ", first->call->kernel_name);
        print_groups(table->model, first);
        return;
    }
    fprintf(stderr, "%s\n", first->call->kernel_name);
    for (int shown = 0; first < end && shown < MOST_GROUPS_SHOWN; first++, shown++) {
        print_figures(table, first->own, 2);
        print_groups(table->model, first);
    }
    if (first == end) return;
    print_figures(table, sum_of(first, end), 2);
    fprintf(stderr, "%td more\n", end - first);
}

static void print_time(const phase_table *table, uint64_t samples, int depth, const char *name) {
    print_figures(table, (gennc_tally){.samples = samples}, depth);
    fprintf(stderr, "%s\n", name);
}

static void print_phase(phase_table *table, const gennc_tally *tallies, const char *name) {
    list_rows(table, tallies);
    sort_rows(table);
    table->total = sum_of(table->rows, table->end);
    add(&table->total, tallies[GENNC_IN_RUNTIME]);
    add(&table->total, tallies[GENNC_WAITING]);
    print_time(table, table->total.samples, 0, name);
    for (row *first = table->rows, *end; first < table->end; first = end) {
        end = end_of_kernel(table, first);
        print_kernel(table, first, end);
    }
    print_time(table, tallies[GENNC_IN_RUNTIME].samples, 1, "the runtime");
    print_time(table, tallies[GENNC_WAITING].samples, 1, "waiting for other threads");
}

bool gennc_print_profile(const gennc_model *model, const gennc_tally *tallies) {
    phase_table table = {model, .rows = malloc((model->call_count + 1) * sizeof(row))};
    if (!table.rows) return false;
    fprintf(stderr, "%s: time on all threads together, sampled every %g ms\n%10s %7s %12s\n",
            model->name, 1000.0 / GENNC_SAMPLES_A_SECOND, "seconds", "share", "calls");
    print_phase(&table, tallies, "construction");
    print_phase(&table, tallies + GENNC_IN_CALL + model->call_count, "simulation");
    free(table.rows);
    return true;
}
