// Reads the command line and refuses options that do not go together.
#include "driver/options.h"

#include <getopt.h>
#include <string.h>

// The man page and completion are made from this text, by the scripts in build-aux/help.
const char usage[] =
    "Usage: gennc MODEL.gdl -o DIR    write sources and a Makefile into DIR\n"
    "       gennc run MODEL.gdl       compile, build and run\n"
    "       gennc build MODEL.gdl     build the shared library, and print its path\n"
    "       gennc check MODEL.gdl     only report errors\n"
    "       gennc explain MODEL.gdl   show shapes, memory, kernels and strategies\n"
    "\n"
    "Compiling:\n"
    "  -o DIR                    where to write the sources, when no command is given\n"
    "  --backend c|cuda          what to generate (default: c)\n"
    "  -D NAME=VALUE             override a top-level constant or a model setting\n"
    "  -I DIR                    look for imports in DIR too\n"
    "  --arch NAME               build for this processor, such as x86-64-v3 or sm_90\n"
    "                            (default: native)\n"
    "  --mpi                     let the ranks of mpirun share the simulation\n"
    "  --strategy DECISION=NAME  force one of the choices that explain shows\n"
    "  --warnings show|hide|error\n"
    "                            what to do about likely mistakes (default: show)\n"
    "  --diagnostics text|color|json\n"
    "                            the form of messages (default: color on a terminal)\n"
    "  --dot                     with explain, print a graph for Graphviz\n"
    "\n"
    "Running:\n"
    "  --threads N               use N threads\n"
    "  --seed N                  use N in place of the model's seed\n"
    "  --results DIR             write results to DIR (default: a new folder under results/)\n"
    "  --overwrite               replace an earlier run in DIR\n"
    "  --checkpoint-every STEPS  save all state to DIR this often\n"
    "  --resume                  go on from the checkpoint in DIR\n"
    "  --quiet                   leave out the progress bar and the closing summary\n"
    "  --profile                 show the time that each kernel took\n"
    "\n"
    "Dependencies for make:\n"
    "  -MD                       also write DIR/NAME.d, a rule that lists the GDL files read\n"
    "  -M                        print that rule and generate nothing\n"
    "  -MF FILE                  write the rule to FILE\n"
    "  -MT TARGET                the rule's target (default: the file that holds the rule)\n"
    "  -MP                       add an empty rule for each import\n"
    "\n"
    "Information:\n"
    "  --help                    show the commands and options\n"
    "  --version                 show gennc's version\n"
    "\n"
    "Environment:\n"
    "  GENNC_CACHE               where run and build keep their work\n"
    "                            (default: $XDG_CACHE_HOME/gennc or ~/.cache/gennc)\n"
    "  CC, CFLAGS, LDFLAGS, NVCC, MPICC\n"
    "                            what they build with\n"
    "  NO_COLOR                  if set, messages have no color by default\n"
    "\n"
    "Exit status:\n"
    "  0                         success\n"
    "  1                         an error in the model or its data, or a failed build or write\n"
    "  2                         wrong usage\n";

enum {
    OPERAND = 1,
    BACKEND = 256,
    ARCH,
    MPI,
    STRATEGY,
    WARNINGS,
    DIAGNOSTICS,
    DOT,
    FOR_PROGRAM,
    VERSION_OPTION
};

static const struct option long_options[] = {
    {"backend", required_argument, NULL, BACKEND},
    {"arch", required_argument, NULL, ARCH},
    {"mpi", no_argument, NULL, MPI},
    {"strategy", required_argument, NULL, STRATEGY},
    {"warnings", required_argument, NULL, WARNINGS},
    {"diagnostics", required_argument, NULL, DIAGNOSTICS},
    {"dot", no_argument, NULL, DOT},
    {"threads", required_argument, NULL, FOR_PROGRAM},
    {"seed", required_argument, NULL, FOR_PROGRAM},
    {"results", required_argument, NULL, FOR_PROGRAM},
    {"overwrite", no_argument, NULL, FOR_PROGRAM},
    {"checkpoint-every", required_argument, NULL, FOR_PROGRAM},
    {"resume", no_argument, NULL, FOR_PROGRAM},
    {"quiet", no_argument, NULL, FOR_PROGRAM},
    {"profile", no_argument, NULL, FOR_PROGRAM},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION_OPTION},
    {0},
};

static const char *const command_names[] = {[COMMAND_RUN] = "run",
                                            [COMMAND_BUILD] = "build",
                                            [COMMAND_CHECK] = "check",
                                            [COMMAND_EXPLAIN] = "explain"};

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    int argc;
    char **argv;
    Options *options;
    Strings operands;
} Reader;

#define REFUSE(reader, ...) (report_error((reader)->diagnostics, (Span){0}, __VA_ARGS__), false)

static void suggest(Reader *reader, const char *word, Strings candidates) {
    const char *closest = closest_name(word, candidates);
    if (closest) report_help(reader->diagnostics, "did you mean `%s`?", closest);
}

static bool refuse_unknown_option(Reader *reader, const char *word) {
    Strings names = {0};
    for (const struct option *option = long_options; option->name; option++)
        PUSH(reader->arena, names, arena_format(reader->arena, "--%s", option->name));
    report_error(reader->diagnostics, (Span){0}, "`%s` is not an option", word);
    suggest(reader, arena_substring(reader->arena, word, strcspn(word, "=")), names);
    return false;
}

// getopt reads -MD, -MF and the rest as -M with a value.
static bool take_dependency_option(Reader *reader, const char *word) {
    DependencyOptions *dependencies = &reader->options->dependencies;
    const char *rest = optarg ? optarg : "";
    if (*rest == 'F' || *rest == 'T') {
        if (!rest[1] && optind == reader->argc) return REFUSE(reader, "%s needs a value", word);
        const char *value = rest[1] ? rest + 1 : reader->argv[optind++];
        if (*rest == 'F')
            dependencies->path = value;
        else
            PUSH(reader->arena, dependencies->targets, value);
        return true;
    }
    // gcc's -MM and -MMD leave out system headers, as gennc always leaves out its library.
    if (*rest == 'M') rest++;
    if (strcmp(rest, "P") == 0)
        dependencies->phony_sources = true;
    else if (strcmp(rest, "D") == 0)
        dependencies->wanted = true;
    else if (!*rest)
        dependencies->wanted = dependencies->instead_of_output = true;
    else
        return refuse_unknown_option(reader, word);
    return true;
}

static bool take_backend(Reader *reader) {
    bool is_cuda = strcmp(optarg, "cuda") == 0;
    reader->options->compile.backend = is_cuda ? BACKEND_CUDA : BACKEND_C;
    return is_cuda || strcmp(optarg, "c") == 0 ||
           REFUSE(reader, "--backend takes `c` or `cuda`, not `%s`", optarg);
}

// The value is one of three words, in the order of their enum.
static bool take_choice(Reader *reader, const char *option, const char *const words[static 3],
                        unsigned *choice) {
    for (unsigned i = 0; i < 3; i++) {
        if (strcmp(optarg, words[i]) != 0) continue;
        *choice = i;
        return true;
    }
    return REFUSE(reader, "%s takes `%s`, `%s` or `%s`, not `%s`", option, words[0], words[1],
                  words[2], optarg);
}

// The name goes into a Makefile, where other characters would have a meaning.
static bool take_arch(Reader *reader) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";
    reader->options->arch = optarg;
    return (*optarg && !optarg[strspn(optarg, allowed)]) ||
           REFUSE(reader, "--arch takes a name such as x86-64-v3 or sm_90, not `%s`", optarg);
}

static bool take_strategy(Reader *reader) {
    const char *fault = strategy_option_fault(reader->arena, optarg);
    PUSH(reader->arena, reader->options->compile.strategies, optarg);
    return !fault || REFUSE(reader, "--strategy %s: %s", optarg, fault);
}

static bool take_define(Reader *reader) {
    const char *equals = strchr(optarg, '=');
    PUSH(reader->arena, reader->options->compile.defines, optarg);
    return (equals && equals != optarg && equals[1]) ||
           REFUSE(reader, "-D takes NAME=VALUE, not `%s`", optarg);
}

static void pass_to_program(Reader *reader, const struct option *option) {
    Strings *arguments = &reader->options->program_arguments;
    PUSH(reader->arena, *arguments, arena_format(reader->arena, "--%s", option->name));
    if (option->has_arg) PUSH(reader->arena, *arguments, optarg);
}

static bool take_option(Reader *reader, int option, int long_index, const char *word) {
    Options *options = reader->options;
    switch (option) {
    case OPERAND: PUSH(reader->arena, reader->operands, optarg); return true;
    case 'I': PUSH(reader->arena, options->compile.import_paths, optarg); return true;
    case 'o': options->folder = optarg; return *optarg || REFUSE(reader, "-o needs a folder");
    case 'D': return take_define(reader);
    case 'M': return take_dependency_option(reader, word);
    case BACKEND: return take_backend(reader);
    case ARCH: return take_arch(reader);
    case MPI: options->compile.mpi = true; return true;
    case STRATEGY: return take_strategy(reader);
    case WARNINGS:
        return take_choice(reader, "--warnings", (const char *[]){"show", "hide", "error"},
                           &reader->diagnostics->warning_policy);
    case DIAGNOSTICS:
        return take_choice(reader, "--diagnostics", (const char *[]){"text", "color", "json"},
                           &reader->diagnostics->style);
    case DOT: options->draws = true; return true;
    case FOR_PROGRAM: pass_to_program(reader, &long_options[long_index]); return true;
    case 'h': options->command = COMMAND_HELP; return true;
    case VERSION_OPTION: options->command = COMMAND_VERSION; return true;
    case ':': return REFUSE(reader, "%s needs a value", word);
    default: return refuse_unknown_option(reader, word);
    }
}

static bool take_options(Reader *reader) {
    optind = 0;
    for (int word = 1, long_index = 0;; word = optind) {
        int option =
            getopt_long(reader->argc, reader->argv, "-:o:D:I:M::h", long_options, &long_index);
        if (option == -1) break;
        if (!take_option(reader, option, long_index, reader->argv[word])) return false;
    }
    while (optind < reader->argc) // after "--"
        PUSH(reader->arena, reader->operands, reader->argv[optind++]);
    return true;
}

static bool take_operands(Reader *reader) {
    Options *options = reader->options;
    Strings operands = reader->operands, commands = {0};
    for (Command command = COMMAND_RUN; command <= COMMAND_EXPLAIN; command++) {
        PUSH(reader->arena, commands, command_names[command]);
        if (operands.count > 0 && strcmp(operands.items[0], command_names[command]) == 0)
            options->command = command;
    }
    size_t model = options->command == COMMAND_GENERATE ? 0 : 1;
    if (operands.count == model) return REFUSE(reader, "no model file was given");
    options->compile.model_path = operands.items[model];
    if (operands.count == model + 1) return true;

    if (model == 1 || strchr(operands.items[0], '.'))
        return REFUSE(reader, "gennc takes one model file, but was given `%s` and `%s`",
                      operands.items[model], operands.items[model + 1]);
    report_error(reader->diagnostics, (Span){0}, "`%s` is not a command", operands.items[0]);
    suggest(reader, operands.items[0], commands);
    return false;
}

static bool check_combination(Reader *reader) {
    const Options *options = reader->options;
    const DependencyOptions *dependencies = &options->dependencies;
    bool shapes_rule =
        dependencies->path || dependencies->targets.count || dependencies->phony_sources;
    if (options->command != COMMAND_RUN && options->program_arguments.count > 0)
        return REFUSE(reader, "%s is an option of `gennc run` and of the generated program",
                      options->program_arguments.items[0]);
    if (options->draws && options->command != COMMAND_EXPLAIN)
        return REFUSE(reader, "--dot is an option of `gennc explain`");
    if (shapes_rule && !dependencies->wanted)
        return REFUSE(reader, "-MF, -MT and -MP need -M or -MD");
    if (options->command == COMMAND_GENERATE)
        return options->folder || dependencies->instead_of_output ||
               REFUSE(reader, "say what to do with `%s`: add `-o DIR`, or use `gennc run`",
                      options->compile.model_path);
    return (!options->folder && !dependencies->wanted) ||
           REFUSE(reader, "`gennc %s` writes no sources, so it takes no %s",
                  command_names[options->command], options->folder ? "-o" : "-M or -MD");
}

bool parse_options(Diagnostics *diagnostics, int argc, char **argv, Options *options) {
    *options = (Options){.arch = "native"};
    Reader reader = {diagnostics, diagnostics->arena, argc, argv, options, {0}};
    if (!take_options(&reader)) return false;
    if (options->command == COMMAND_HELP || options->command == COMMAND_VERSION) return true;
    return take_operands(&reader) && check_combination(&reader);
}
