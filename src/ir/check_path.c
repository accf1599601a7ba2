// Groups named in the run block. An index that is known only when the block runs, such as a loop's
// counter, becomes a choice among the groups of that family.
#include "ir/check.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CANDIDATE_SIZE = 100 }; // what it takes to compile one, against an operand or operator

static bool check_group_name(Checker *checker, const Term *term, GroupPath *path) {
    if (term->kind == TERM_NAME) {
        path->stem = term->text;
        return true;
    }
    if (term->kind != TERM_INDEX) {
        report_error(checker->diagnostics, term->span, "expected the name of a group");
        return false;
    }
    const bool has_stem = check_group_name(checker, term->left, path);
    Expr *index = keep(checker, "which", check_count(checker, term->right, "an index in a name"));
    PUSH(checker->arena, path->indices, index);
    return has_stem && index->type != TYPE_ERROR;
}

// The name that the path stands for, or NULL if that is not known yet.
static const char *known_name(Arena *arena, const GroupPath *path) {
    const char *name = path->stem;
    EACH (index, path->indices) {
        if ((*index)->kind != EXPR_CONSTANT) return NULL;
        name = arena_format(arena, "%s_%" PRId64, name, (*index)->constant.integer);
    }
    return name;
}

// The condition under which the path stands for a name that starts with its stem: "S_2_5".
static Expr *stands_for(Arena *arena, const GroupPath *path, const char *name) {
    Expr *never = expr_integer(arena, TYPE_BOOL, false);
    Expr *condition = expr_integer(arena, TYPE_BOOL, true);
    const char *rest = name + strlen(path->stem);
    EACH (index, path->indices) {
        if (rest[0] != '_' || !isdigit((unsigned char)rest[1])) return never;
        char *end;
        Expr *own = expr_integer(arena, TYPE_I64, strtoll(rest + 1, &end, 10));
        Expr *matches = expr_binary(arena, OP_EQUAL, *index, own);
        if (expr_is_constant(matches, false) || (rest[1] == '0' && end > rest + 2)) return never;
        if (matches->kind != EXPR_CONSTANT)
            condition = expr_binary(arena, OP_AND, condition, matches);
        rest = end;
    }
    return *rest ? never : condition;
}

static bool find_family(Checker *checker, GroupPath *path) {
    if (checker->network->code_size > MAX_CODE_SIZE) return false;
    bool has_broken = checker->evaluator->is_incomplete || is_lost(checker->evaluator, path->stem);
    EACH (group, checker->network->groups) {
        if (strncmp((*group)->name, path->stem, strlen(path->stem)) != 0) continue;
        Expr *is_meant = stands_for(checker->arena, path, (*group)->name);
        if (expr_is_constant(is_meant, false)) continue;
        has_broken |= (*group)->state == GROUP_BROKEN;
        PUSH(checker->arena, path->candidates, (Candidate){.group = *group, .is_meant = is_meant});
    }
    if (path->candidates.count == 0 && !has_broken)
        report_error(checker->diagnostics, path->span,
                     "no group in a family `%s` has a name of this form", path->stem);
    return path->candidates.count > 0 && !has_broken &&
           network_add_code(checker->network, CANDIDATE_SIZE * path->candidates.count, path->span);
}

bool check_group_path(Checker *checker, const Term *term, GroupPath *path) {
    Arena *arena = checker->arena;
    *path = (GroupPath){.span = term->span};
    if (term->kind != TERM_MEMBER) {
        report_error(checker->diagnostics, term->span, "expected a variable, written `Group.name`");
        report_help(checker->diagnostics, "to print one number, use `printf`");
        return false;
    }
    if (!check_group_name(checker, split_reference(arena, term, &path->member), path)) return false;
    const char *name = known_name(arena, path);
    if (!name) return find_family(checker, path);
    Group *group = network_find_group(checker->network, name, term->span);
    PUSH(arena, path->candidates,
         (Candidate){.group = group, .is_meant = expr_integer(arena, TYPE_BOOL, true)});
    return group != NULL;
}

static void add_fault(Checker *checker, const GroupPath *path, Block *block) {
    Arena *arena = checker->arena;
    Expr *shown[2] = {0}; // a fault carries two values
    size_t count = 0;
    Text name = {.arena = arena};
    EACH (index, path->indices) {
        if ((*index)->kind == EXPR_CONSTANT) {
            text_append(&name, "[%" PRId64 "]", (*index)->constant.integer);
        } else if (count < COUNT_OF(shown)) {
            text_append(&name, "[{%zu}]", count);
            shown[count++] = *index;
        } else {
            text_append(&name, "[...]");
        }
    }
    block_fault_if(
        arena, block, expr_integer(arena, TYPE_BOOL, true), path->span,
        arena_format(arena, "there is no `%s%s.%s`", path->stem, text_string(&name), path->member),
        shown[0], shown[1]);
}

void add_group_choice(Checker *checker, const GroupPath *path) {
    Arena *arena = checker->arena;
    if (known_name(arena, path)) {
        block_extend(arena, checker->block, path->candidates.items[0].body);
        return;
    }
    Symbol *found = definition_symbol(arena, checker->definition, SYMBOL_LABEL, "found", TYPE_VOID);
    Block choice = {0};
    EACH (candidate, path->candidates) {
        block_add(arena, &candidate->body, (Stmt){.kind = STMT_LEAVE, .symbol = found});
        block_if(arena, &choice, candidate->is_meant, candidate->body, (Block){0});
    }
    add_fault(checker, path, &choice);
    block_add(arena, checker->block, (Stmt){.kind = STMT_REGION, .symbol = found, .body = choice});
}
