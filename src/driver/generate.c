// Unchanged files keep their times, so none of them can show make that gennc has run. The
// dependency file is written every time, and is therefore the default target of its own rule:
//
//     build/net.d: ; gennc net.gdl -o build -MD -MP
//     include build/net.d
#include "driver/generate.h"

#include "driver/folder.h"
#include "support/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *path; // NULL for standard output
    const char *targets, *model, *text;
} Rule;

static const char *escape_for_make(Diagnostics *diagnostics, const char *path, bool is_target) {
    if (strpbrk(path, "\n\t;\\"))
        report_error(diagnostics, (Span){0},
                     "make has no way to name `%s`, which holds a newline, tab, `;` or `\\`", path);
    Text escaped = {.arena = diagnostics->arena};
    for (const char *at = path; *at; at++) {
        if (*at == '=')
            text_append(&escaped, "$(strip =)");
        else if (*at == '$')
            text_append(&escaped, "$$");
        else if (strchr(is_target ? " #:*?[%" : " #:*?[|", *at))
            text_append(&escaped, "\\%c", *at);
        else
            text_append(&escaped, "%c", *at);
    }
    return text_string(&escaped);
}

static Rule make_rule(Diagnostics *diagnostics, const Options *options, const char *name,
                      Strings sources) {
    Arena *arena = diagnostics->arena;
    const DependencyOptions *wishes = &options->dependencies;
    const char *file = arena_format(arena, "%s.d", name);
    if (options->folder) file = join_path(arena, options->folder, file);
    if (wishes->path) file = wishes->path;

    // As with gcc, -MT is taken as it stands.
    Rule rule = {.path = wishes->instead_of_output && !wishes->path ? NULL : file,
                 .targets = wishes->targets.count ? join_strings(arena, wishes->targets, " ")
                                                  : escape_for_make(diagnostics, file, true),
                 .model = escape_for_make(diagnostics, sources.items[0], false)};
    Text text = {.arena = arena};
    text_append(&text, "%s: %s", rule.targets, rule.model);
    for (size_t i = 1; i < sources.count; i++)
        text_append(&text, " \\\n  %s", escape_for_make(diagnostics, sources.items[i], false));
    text_append(&text, "\n");
    for (size_t i = 1; wishes->phony_sources && i < sources.count; i++)
        text_append(&text, "\n%s:\n", escape_for_make(diagnostics, sources.items[i], true));
    rule.text = text_string(&text);
    return rule;
}

// Other tools read these files too, so they carry no mark. An earlier one is known by its first
// line, which has the same target or the same model, and by having no recipe.
static bool may_replace(Arena *arena, const Rule *rule) {
    struct stat status;
    if (lstat(rule->path, &status) != 0) return true;
    size_t length;
    const char *old = S_ISREG(status.st_mode) ? read_file(arena, rule->path, &length) : NULL;
    if (!old || strchr(old, '\t')) return false;
    const char *first_line = arena_substring(arena, old, strcspn(old, "\n"));
    return length == 0 || starts_with(first_line, arena_format(arena, "%s: ", rule->targets)) ||
           ends_with(first_line, arena_format(arena, ": %s", rule->model)) ||
           ends_with(first_line, arena_format(arena, ": %s \\", rule->model));
}

static bool stage_rule(Staging *staging, const Rule *rule) {
    Diagnostics *diagnostics = staging->diagnostics;
    if (may_replace(diagnostics->arena, rule))
        return stage_file(staging, rule->path, rule->text, strlen(rule->text));
    report_error(diagnostics, (Span){0},
                 "`%s` would be overwritten, but it is not this model's dependency file",
                 rule->path);
    report_help(diagnostics, "move or delete it, or give -MF another file");
    return false;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_older(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0) return false;
    if (first.st_mtim.tv_sec != second.st_mtim.tv_sec)
        return first.st_mtim.tv_sec < second.st_mtim.tv_sec;
    return first.st_mtim.tv_nsec < second.st_mtim.tv_nsec;
}

// A generated file that -MT names has to look newer than the sources, changed or not.
static void freshen_target(Arena *arena, const char *target, const char *folder,
                           const Package *package, Strings sources) {
    bool is_generated = false, is_behind = false;
    EACH (file, package->files)
        is_generated |= is_same_file(target, join_path(arena, folder, file->path));
    EACH (source, sources)
        is_behind |= is_older(target, *source);
    if (is_generated && is_behind) utimensat(AT_FDCWD, target, NULL, 0);
}

void generate(Diagnostics *diagnostics, const Options *options, const Package *package,
              Strings sources) {
    Staging staging = {.diagnostics = diagnostics};
    if (!options->dependencies.wanted) {
        write_folder(&staging, options->folder, package);
        return;
    }
    Rule rule = make_rule(diagnostics, options, package->name, sources);
    if (diagnostics->error_count > 0) return;

    if (!rule.path) {
        fputs(rule.text, stdout);
    } else if (!stage_rule(&staging, &rule)) {
        abandon_staging(&staging);
    } else if (options->dependencies.instead_of_output) {
        if (!commit_staging(&staging)) abandon_staging(&staging);
    } else if (write_folder(&staging, options->folder, package)) {
        EACH (target, options->dependencies.targets)
            freshen_target(diagnostics->arena, *target, options->folder, package, sources);
    }
}
