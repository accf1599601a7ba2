// The generated program: its command line, error reports and closing summary.
#include "core.h"
#include "pacing.h"
#include "profile.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MOST_THREADS = 4096 };

typedef struct {
    const char *name;
    gennc_options options;
    uint64_t checkpoint_every;
    bool quiet, profile, help;
    bool is_first; // of the ranks, or alone
} command_line;

static void print_help(const char *name) {
    printf("Usage: %s [OPTION]...\n"
           "Builds the network and performs the model's run block.\n\n"
           "  --threads N               use N threads (default: by the model's size and cores)\n"
           "  --seed N                  use N in place of the model's seed\n"
           "  --results DIR             write results to DIR (default: a new folder in results/)\n"
           "  --overwrite               replace an earlier run in DIR\n"
           "  --checkpoint-every STEPS  save all state to DIR this often\n"
           "  --resume                  go on from the checkpoint in DIR\n"
           "  --quiet                   leave out the progress bar and the closing summary\n"
           "  --profile                 show the time that each kernel took\n"
           "  --help                    show this help\n\n"
           "SIGINT, SIGTERM and SIGHUP stop the run between two steps, with a checkpoint.\n",
           name);
}

// Every rank finds the same mistake, and the first reports it. Returns false.
__attribute__((format(printf, 2, 3))) static bool complain(const command_line *line,
                                                           const char *format, ...) {
    if (!line->is_first) return false;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: error: ", line->name);
    vfprintf(stderr, format, arguments);
    fputs("\n--help lists the options.\n", stderr);
    va_end(arguments);
    return false;
}

static bool parse_number(const command_line *line, const char *option, uint64_t least,
                         uint64_t greatest, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(optarg, &end, 10);
    if (isdigit((unsigned char)*optarg) && !*end && !errno && *number >= least &&
        *number <= greatest)
        return true;
    return complain(line, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`",
                    option, least, greatest, optarg);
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
    case 'c':
        return parse_number(line, "--checkpoint-every", 1, INT64_MAX, &line->checkpoint_every);
    case 'R': line->options.resume = true; return true;
    case 'q': line->quiet = true; return true;
    case 'p': line->profile = true; return true;
    case 'h': line->help = true; return true;
    case ':': return complain(line, "%s needs a value", word);
    default: return complain(line, "`%s` is not an option", word);
    }
}

static bool parse_command_line(command_line *line, int argc, char **argv) {
    static const struct option options[] = {{"threads", required_argument, NULL, 't'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"results", required_argument, NULL, 'r'},
                                            {"overwrite", no_argument, NULL, 'o'},
                                            {"checkpoint-every", required_argument, NULL, 'c'},
                                            {"resume", no_argument, NULL, 'R'},
                                            {"quiet", no_argument, NULL, 'q'},
                                            {"profile", no_argument, NULL, 'p'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    optind = 0;
    for (int word = 1, option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
         word = optind)
        if (!take_option(line, option, argv[word])) return false;
    if (optind < argc) return take_option(line, '?', argv[optind]);
    if (!line->options.resume || (line->options.results && !line->options.overwrite)) return true;
    return complain(line, "--resume %s",
                    line->options.overwrite ? "cannot go with --overwrite"
                                            : "needs the run's --results DIR");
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

// Rates are over the whole run, and speeds over the part since any checkpoint that it resumed.
static void print_model_time(gennc_sim *sim) {
    const gennc_run_record *run = &sim->core->run;
    const double step_seconds = sim->model->dt / 1000;
    fprintf(stderr, "  model time: %.10g ms in %" PRIu64 " steps, %.3f times real time",
            (double)sim->tick * sim->model->dt, sim->tick,
            (double)(sim->tick - run->first_tick) * step_seconds / run->simulate_seconds);
    if (run->first_tick > 0) fprintf(stderr, " since step %" PRIu64, run->first_tick);
    fputc('\n', stderr);
    print_rates(sim, (double)sim->tick * step_seconds);
}

static void print_summary(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    const gennc_run_record *run = &sim->core->run;
    fprintf(stderr, "%s: %s back end", model->name, model->backend->name);
    if (sim->ranks) fprintf(stderr, ", %" PRIu32 " ranks", sim->ranks->count);
    if (strcasecmp(model->backend->name, "cuda") != 0)
        fprintf(stderr, ", %u thread%s", sim->threads, sim->threads == 1 ? "" : "s");
    fprintf(stderr, "\n  construct %.3f s, simulate %.3f s\n", run->construct_seconds,
            run->simulate_seconds);
    if (model->run == GENNC_NONE)
        fputs("  the network was built; the model has no run block to perform\n", stderr);
    if (sim->tick > 0) print_model_time(sim);
    fprintf(stderr, "  peak memory: %.1f MiB\n", (double)gennc_peak_memory() / (1 << 20));
    if (sim->ranks)
        fprintf(stderr, "  sent by the first rank: %" PRIu64 " bytes\n", sim->ranks->bytes_sent);
    if (sim->core->results.list >= 0) fprintf(stderr, "  results: %s\n", sim->core->results.path);
}

static void print_how_to_resume(const gennc_sim *sim) {
    fprintf(stderr,
            "%s: stopped after step %" PRIu64 ", with a checkpoint; to go on, run it again with "
            "--results %s --resume\n",
            sim->model->name, sim->tick, sim->core->results.path);
}

static void warn_of_spare_ranks(const gennc_sim *sim) {
    const uint32_t batch_size = sim->model->batch_size;
    if (gennc_splits(sim, GENNC_SPLIT_BATCH) && sim->ranks->count > batch_size)
        fprintf(stderr,
                "%s: warning: batch_size is %" PRIu32 ", so only that many of the %" PRIu32
                " ranks are of use\n",
                sim->model->name, batch_size, sim->ranks->count);
}

// `stopped_by` is the signal that ended the run early, if one did.
static gennc_status simulate(gennc_sim *sim, const command_line *line, int *stopped_by) {
    gennc_run_record *run = &sim->core->run;
    if (!line->options.results) GENNC_TRY(gennc_number_results(sim, "results"));
    GENNC_TRY(gennc_write_run_record(sim));
    if (line->is_first && !line->quiet) warn_of_spare_ranks(sim);
    gennc_enter_phase(GENNC_SIMULATING);
    const double constructed = gennc_seconds_now();
    run->construct_seconds = constructed - run->began;
    const gennc_status status =
        gennc_run_paced(sim, line->checkpoint_every, line->is_first && !line->quiet, stopped_by);
    run->simulate_seconds = gennc_seconds_now() - constructed;
    GENNC_TRY(status);
    GENNC_TRY(gennc_end_run_record(sim, *stopped_by ? "stopped" : "finished", GENNC_OK));
    if (!line->is_first) return GENNC_OK;
    if (!line->quiet) print_summary(sim);
    if (*stopped_by) print_how_to_resume(sim);
    return GENNC_OK;
}

static gennc_status perform(const gennc_model *model, const command_line *line, gennc_sim **sim,
                            int *stopped_by) {
    GENNC_TRY(gennc_create(model, &line->options, sim));
    if ((*sim)->core->place.site != GENNC_RUN_IS_OVER)
        return GENNC_TOGETHER(*sim, simulate(*sim, line, stopped_by));
    (*sim)->core->run.is_final = true;
    if (line->is_first)
        fprintf(stderr, "%s: the run in %s has already finished\n", model->name,
                line->options.results);
    return GENNC_OK;
}

static void print_error(const gennc_model *model, const gennc_sim *sim) {
    fflush(stdout);
    if (!sim || !sim->core->error.located) fprintf(stderr, "%s: error: ", model->name);
    fprintf(stderr, "%s\n", gennc_error(sim));
}

int gennc_rank_main(const gennc_model *model, int argc, char **argv, const void *communicator,
                    bool is_first, int *stopped_by) {
    command_line line = {model->name, {.communicator = communicator}, .is_first = is_first};
    if (!parse_command_line(&line, argc, argv)) return EXIT_USAGE;
    if (line.help) {
        if (is_first) print_help(line.name);
        return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (line.profile && !gennc_start_profile(model)) return EXIT_USAGE;
    // A closed pipe or a limit on the size of files then fails as any write does, and the
    // recordings are still completed.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    gennc_sim *sim;
    int signal_number = 0;
    const gennc_status status = perform(model, &line, &sim, &signal_number);
    if (status && is_first) print_error(model, sim);
    if (status && sim) gennc_end_run_record(sim, "failed", status);
    gennc_enter_phase(GENNC_FINISHED);
    gennc_destroy(sim);
    if (!status && is_first && !gennc_finish_profile()) return EXIT_FAILURE;
    if (!status) *stopped_by = signal_number;
    return status || signal_number ? EXIT_FAILURE : EXIT_SUCCESS;
}

int gennc_main(const gennc_model *model, int argc, char **argv) {
    int stopped_by = 0;
    const int status = gennc_rank_main(model, argc, argv, NULL, true, &stopped_by);
    // A shell must see the signal, or else its loop or script would go on.
    if (stopped_by) raise(stopped_by);
    return status;
}
