// The generated program: its command line, error reports and closing summary.
#include "core.h"
#include "profile.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { EXIT_USAGE = 2, MOST_THREADS = 4096 };

typedef struct {
    const char *name;
    gennc_options options;
    bool quiet, profile, help;
} command_line;

static void print_help(const char *name) {
    printf("Usage: %s [OPTION]...\n"
           "Builds the network and performs the model's run block.\n\n"
           "  --threads N    use N threads (default: by the model's size and the cores)\n"
           "  --seed N       use N in place of the model's seed\n"
           "  --results DIR  write results to DIR (default: a new folder under results/)\n"
           "  --overwrite    replace an earlier run in DIR\n"
           "  --quiet        leave out the closing summary\n"
           "  --profile      show the time that each kernel took\n"
           "  --help         show this help\n",
           name);
}

static bool parse_number(const command_line *line, const char *option, uint64_t least,
                         uint64_t greatest, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(optarg, &end, 10);
    if (isdigit((unsigned char)*optarg) && !*end && !errno && *number >= least &&
        *number <= greatest)
        return true;
    fprintf(stderr,
            "%s: error: %s takes a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`\n",
            line->name, option, least, greatest, optarg);
    return false;
}

static bool take_option(command_line *line, int option, const char *word) {
    uint64_t threads;
    switch (option) {
    case 't':
        if (!parse_number(line, "--threads", 1, MOST_THREADS, &threads)) return false;
        line->options.threads = (unsigned)threads;
        return true;
    case 's':
        line->options.has_seed = true;
        return parse_number(line, "--seed", 0, UINT64_MAX, &line->options.seed);
    case 'r': line->options.results = optarg; return true;
    case 'o': line->options.overwrite = true; return true;
    case 'q': line->quiet = true; return true;
    case 'p': line->profile = true; return true;
    case 'h': line->help = true; return true;
    case ':': fprintf(stderr, "%s: error: %s needs a value\n", line->name, word); return false;
    default: fprintf(stderr, "%s: error: `%s` is not an option\n", line->name, word); return false;
    }
}

static bool parse_command_line(command_line *line, int argc, char **argv) {
    static const struct option options[] = {
        {"threads", required_argument, NULL, 't'}, {"seed", required_argument, NULL, 's'},
        {"results", required_argument, NULL, 'r'}, {"overwrite", no_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},         {"profile", no_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},          {0}};
    optind = 0;
    for (int word = 1, option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
         word = optind)
        if (!take_option(line, option, argv[word])) return false;
    return optind >= argc || take_option(line, '?', argv[optind]);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_rates(gennc_sim *sim, double model_seconds) {
    const gennc_model *model = sim->model;
    for (uint32_t i = 0; i < model->recording_count; i++) {
        const gennc_population *population = &model->populations[model->recordings[i].population];
        size_t spikes;
        if (model->recordings[i].list == 0 &&
            gennc_spike_count(sim, population->name, &spikes) == GENNC_OK)
            fprintf(stderr, "  rate of %s: %.3f Hz (%zu spikes)\n", population->name,
                    (double)spikes / population->size / model->batch_size / model_seconds, spikes);
    }
}

static void print_summary(gennc_sim *sim, double constructing, double simulating) {
    const gennc_model *model = sim->model;
    fprintf(stderr, "%s: %s back end", model->name, model->backend->name);
    if (strcasecmp(model->backend->name, "cuda") != 0)
        fprintf(stderr, ", %u thread%s", sim->threads, sim->threads == 1 ? "" : "s");
    fprintf(stderr, "\n  construct %.3f s, simulate %.3f s\n", constructing, simulating);
    if (model->run == GENNC_NONE)
        fputs("  the network was built; the model has no run block to perform\n", stderr);
    if (sim->tick > 0) {
        const double model_seconds = (double)sim->tick * model->dt / 1000;
        fprintf(stderr, "  model time: %.10g ms in %" PRIu64 " steps, %.3f times real time\n",
                1000 * model_seconds, sim->tick, model_seconds / simulating);
        print_rates(sim, model_seconds);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "  peak memory: %.1f MiB\n", (double)usage.ru_maxrss / 1024);
    if (sim->core->results.list >= 0) fprintf(stderr, "  results: %s\n", sim->core->results.path);
}

static bool output_is_written(void) {
    return fflush(stdout) == 0 && !ferror(stdout);
}

static gennc_status perform(const gennc_model *model, const command_line *line, gennc_sim **sim) {
    const double started = seconds_now();
    GENNC_TRY(gennc_create(model, &line->options, sim));
    if (!line->options.results) GENNC_TRY(gennc_number_results(*sim, "results"));
    gennc_enter_phase(GENNC_SIMULATING);
    const double constructed = seconds_now();
    GENNC_TRY(gennc_run(*sim));
    GENNC_TRY(gennc_flush(*sim));
    const double finished = seconds_now();
    if (!output_is_written()) return gennc_fail_io(*sim, "write to", "standard output");
    if (!line->quiet) print_summary(*sim, constructed - started, finished - constructed);
    return GENNC_OK;
}

static void print_error(const gennc_model *model, const gennc_sim *sim) {
    fflush(stdout);
    if (!sim || !sim->core->error.located) fprintf(stderr, "%s: error: ", model->name);
    fprintf(stderr, "%s\n", gennc_error(sim));
}

int gennc_main(const gennc_model *model, int argc, char **argv) {
    command_line line = {.name = model->name};
    if (!parse_command_line(&line, argc, argv)) {
        fputs("--help lists the options.\n", stderr);
        return EXIT_USAGE;
    }
    if (line.help) {
        print_help(line.name);
        return output_is_written() ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (line.profile && !gennc_start_profile(model)) return EXIT_USAGE;
    // A closed pipe then fails as any write does, and the recordings are still completed.
    signal(SIGPIPE, SIG_IGN);
    gennc_sim *sim;
    const gennc_status status = perform(model, &line, &sim);
    if (status) print_error(model, sim);
    gennc_enter_phase(GENNC_FINISHED);
    gennc_destroy(sim);
    if (!status && !gennc_finish_profile()) return EXIT_FAILURE;
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
