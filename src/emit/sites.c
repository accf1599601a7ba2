// Makes the run block resumable. A checkpoint holds the number of a site, and the locals that live
// across it, by name.
#include "emit/sites.h"

#include "emit/files.h"

#include <string.h>

// Statements are numbered in the order of the code. A local lives from its declaration to its last
// use, or to the end of any loop that has such a use and lies within its scope.
typedef struct {
    Symbol *symbol;
    size_t declared, last_use;
} Life;

typedef struct {
    Arena *arena;
    size_t position;
    Life *lives; // by symbol
    LIST(Life *) declared;
    Sites sites;
    LIST(size_t) site_positions;
} Survey;

static void note_use(void *context, const Expr *expr) {
    const Survey *survey = context;
    if (expr->symbol && expr->symbol->kind == SYMBOL_LOCAL)
        survey->lives[expr->symbol->index].last_use = survey->position;
}

static bool is_effect(const Stmt *stmt, Effect effect) {
    return stmt->kind == STMT_EFFECT && stmt->effect == effect;
}

static void survey_block(Survey *survey, Block block) {
    const size_t outer_locals = survey->declared.count;
    EACH (item, block) {
        const Stmt *stmt = *item;
        const size_t start = ++survey->position;
        EACH (operand, stmt->operands)
            expr_visit(*operand, note_use, survey);
        if (stmt->symbol && stmt->symbol->kind == SYMBOL_LOCAL && stmt->kind != STMT_ASSIGN) {
            Life *life = &survey->lives[stmt->symbol->index];
            *life = (Life){stmt->symbol, start, start};
            PUSH(survey->arena, survey->declared, life);
        }
        if (is_effect(stmt, EFFECT_STEP) || is_effect(stmt, EFFECT_UPDATE)) {
            PUSH(survey->arena, survey->sites, (Site){.call = stmt});
            PUSH(survey->arena, survey->site_positions, start);
        }
        survey_block(survey, stmt->body);
        survey_block(survey, stmt->otherwise);
        if (stmt->kind != STMT_LOOP) continue;
        survey->position++;
        EACH (life, survey->declared)
            if ((*life)->last_use > start) (*life)->last_use = survey->position;
    }
    survey->declared.count = outer_locals;
}

Sites find_sites(Arena *arena, const Kernel *kernel) {
    Survey survey = {arena, .lives = arena_allocate(arena, kernel->symbol_count * sizeof(Life))};
    survey_block(&survey, kernel->body);
    for (size_t i = 0; i < survey.sites.count; i++) {
        const size_t position = survey.site_positions.items[i];
        for (const Life *life = survey.lives; life < survey.lives + kernel->symbol_count; life++) {
            if (life->declared >= position || life->last_use <= position) continue;
            life->symbol->written = true;
            PUSH(arena, survey.sites.items[i].locals, life->symbol);
        }
    }
    return survey.sites;
}

// Random streams are opened first, so that only their counts need saving.
void print_resumable(Printer *printer, Sites sites) {
    Text *out = printer->out;
    Block streams = {0}, rest = {0};
    EACH (stmt, printer->kernel->body) {
        Block *part = is_effect(*stmt, EFFECT_OPEN_STREAM) ? &streams : &rest;
        PUSH(printer->arena, *part, *stmt);
    }
    print_block(printer, streams);
    for (size_t site = 1; site <= sites.count; site++)
        text_line(out, "if (host->resumed_site == %zu) goto site%zu;", site, site);
    text_line(out, "if (host->resumed_site) return gennc_host_lacks_site(host);");
    print_block(printer, rest);
}

static bool is_stream(const Symbol *local) {
    return local->type == TYPE_VOID;
}

// A name gets a prime for each outer local that it hides.
static const char *local_list(Printer *printer, const Site *site) {
    Arena *arena = printer->arena;
    Text list = {.arena = arena};
    Map taken = {0};
    EACH (item, site->locals) {
        Symbol *local = *item;
        const char *name = local->name;
        while (map_get(&taken, name))
            name = arena_format(arena, "%s'", name);
        map_put(arena, &taken, name, local);
        text_append(&list, "{%s, %s, &%s%s}, ", c_string_literal(arena, name),
                    api_type(is_stream(local) ? TYPE_U32 : local->type),
                    symbol_name(printer, local), is_stream(local) ? ".drawn" : "");
    }
    return arena_format(arena, "((const gennc_local[]){%s{0}})", text_string(&list));
}

void print_site(Printer *printer, Sites sites, const Stmt *call) {
    Text *out = printer->out;
    const Site *site = sites.items;
    while (site->call != call)
        site++;
    const size_t number = (size_t)(site - sites.items) + 1;
    const char *locals = local_list(printer, site);
    if (call->effect == EFFECT_STEP) {
        text_line(out, "host->steps = %s;", print_expr(printer, call->operands.items[0]));
        text_line(out, "site%zu: GENNC_TRY(gennc_host_step(host, %zu, %s));", number, number,
                  locals);
    } else {
        text_line(out, "site%zu: GENNC_TRY(gennc_host_update(host, %zu, %s, %s));", number, number,
                  locals, c_string_literal(printer->arena, call->text));
    }
    EACH (local, site->locals)
        if (is_stream(*local))
            text_line(out, "gennc_stream_refill(&%s);", symbol_name(printer, *local));
}
