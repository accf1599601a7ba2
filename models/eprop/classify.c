// Trains the network of eprop.gdl on a folder of images, saves its weights and tests it.
#include "eprop.h"
#include "idx.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { STEPS_PER_IMAGE = 80, NO_IMAGE = -1 };

static const char usage[] =
    "usage: classify [OPTION]... FOLDER\n"
    "Trains on FOLDER's train-* files, saves the weights, and tests on its t10k-* files.\n"
    "  --epochs N     passes over the training images (10)\n"
    "  --split N      train on the first N t10k images instead, and test on the rest\n"
    "  --seed N       for the first weights and the order of the images (1)\n"
    "  --threads N    CPU threads (as many as pay)\n"
    "  --results DIR  where to save the weights (weights)\n"
    "  --overwrite    replace the weights that DIR holds\n";

typedef struct {
    const char *folder;
    unsigned epochs, split;
    gennc_options simulation;
} Options;

// The simulation, and the host's copy of one batch.
typedef struct {
    gennc_sim *sim;
    size_t batch_size, pixels, classes;
    uint8_t *images;
    int32_t *labels;
    float *scores;
} Network;

// Under MPI every rank does all that follows, and only the first speaks.
static bool is_first_rank = true;

static const void *join_ranks(void) {
#ifdef WITH_MPI
    static MPI_Comm world;
    int threading, rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    is_first_rank = rank == 0;
    return &world;
#else
    return NULL;
#endif
}

static int leave_ranks(int status) {
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return status;
}

static unsigned parse_number(const char *text, unsigned least) {
    char *end;
    const long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < least || number > UINT32_MAX)
        errx(2, "`%s` is not a whole number from %u to %u", text, least, UINT32_MAX);
    return number;
}

static Options parse_options(int argc, char **argv) {
    static const struct option known[] = {
        {"epochs", required_argument, NULL, 'e'},  {"split", required_argument, NULL, 'p'},
        {"seed", required_argument, NULL, 's'},    {"threads", required_argument, NULL, 't'},
        {"results", required_argument, NULL, 'r'}, {"overwrite", no_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},          {0}};
    Options options = {.epochs = 10,
                       .simulation = {.has_seed = true, .seed = 1, .results = "weights"}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (option) {
        case 'e': options.epochs = parse_number(optarg, 0); break;
        case 'p': options.split = parse_number(optarg, 1); break;
        case 's': options.simulation.seed = parse_number(optarg, 0); break;
        case 't': options.simulation.threads = parse_number(optarg, 1); break;
        case 'r': options.simulation.results = optarg; break;
        case 'o': options.simulation.overwrite = true; break;
        case 'h': fputs(usage, stdout); exit(0);
        default: fputs(usage, stderr); exit(2);
        }
    }
    if (optind != argc - 1) errx(2, "name one folder of images; --help lists the options");
    options.folder = argv[optind];
    return options;
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) err(1, NULL);
    return memory;
}

static void check(const Network *net, gennc_status status) {
    if (status == GENNC_OK) return;
    if (is_first_rank) warnx("%s", gennc_error(net->sim));
    exit(leave_ranks(1));
}

static size_t count_values(const Network *net, const char *name) {
    gennc_info info;
    check(net, gennc_describe(net->sim, name, &info));
    return info.count;
}

static Network create_network(const gennc_options *options) {
    Network net = {0};
    const gennc_status status = gennc_create(eprop_model(), options, &net.sim);
    check(&net, status);
    net.batch_size = count_values(&net, "Out.label");
    net.pixels = count_values(&net, "In.brightness") / net.batch_size;
    net.classes = count_values(&net, "Out.bias");
    net.images = allocate(net.batch_size, net.pixels);
    net.labels = allocate(net.batch_size, sizeof *net.labels);
    net.scores = allocate(net.batch_size * net.classes, sizeof *net.scores);
    return net;
}

static void destroy_network(Network *net) {
    gennc_destroy(net->sim);
    free(net->images);
    free(net->labels);
    free(net->scores);
}

// Instances past `count` get a blank image and no label, so they have no gradient.
static void present(Network *net, const Dataset *data, const size_t *chosen, size_t count) {
    memset(net->images, 0, net->batch_size * net->pixels);
    for (size_t i = 0; i < count; i++)
        memcpy(net->images + i * net->pixels, data->images + chosen[i] * net->pixels, net->pixels);
    for (size_t i = 0; i < net->batch_size; i++)
        net->labels[i] = i < count ? data->labels[chosen[i]] : NO_IMAGE;

    check(net, eprop_set_In_brightness(net->sim, net->images));
    check(net, gennc_set(net->sim, "Out.label", GENNC_INT32, net->labels, net->batch_size));
    check(net, gennc_set_time(net->sim, 0));
    check(net, gennc_update(net->sim, "present"));
    check(net, gennc_step(net->sim, STEPS_PER_IMAGE));
}

static size_t count_correct(Network *net) {
    check(net, gennc_get(net->sim, "Out.score", GENNC_FLOAT, net->scores,
                         net->batch_size * net->classes));
    size_t correct = 0;
    for (size_t i = 0; i < net->batch_size; i++) {
        const float *scores = net->scores + i * net->classes;
        int32_t best = 0;
        for (size_t candidate = 1; candidate < net->classes; candidate++)
            if (scores[candidate] > scores[best]) best = candidate;
        correct += best == net->labels[i];
    }
    return correct;
}

static size_t *shuffled_indices(size_t count) {
    size_t *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        const size_t other = drand48() * (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Presents every image once, and reports under `title`. A terminal also sees each batch go by.
static void run_epoch(Network *net, const Dataset *data, const char *title, bool learns) {
    const double start = seconds_now();
    size_t *order = shuffled_indices(data->count);
    size_t correct = 0;
    for (size_t done = 0; done < data->count; done += net->batch_size) {
        if (is_first_rank && isatty(STDERR_FILENO))
            fprintf(stderr, "%s: %zu of %zu\r", title, done, data->count);
        const size_t left = data->count - done;
        present(net, data, order + done, left < net->batch_size ? left : net->batch_size);
        correct += count_correct(net);
        if (learns) check(net, gennc_update(net->sim, "learn"));
    }
    check(net, gennc_flush(net->sim));
    if (is_first_rank)
        printf("%s: %.2f%% of %zu right, %.0f images a second\n", title,
               100.0 * correct / data->count, data->count, data->count / (seconds_now() - start));
    fflush(stdout);
    free(order);
}

static void train(Network *net, const Dataset *data, unsigned epochs) {
    for (unsigned done = 0; done < epochs; done++) {
        char title[32];
        snprintf(title, sizeof title, "epoch %u", done + 1);
        run_epoch(net, data, title, true);
    }
    check(net, gennc_save(net->sim, "InHidden.w"));
    check(net, gennc_save(net->sim, "HiddenOut.w"));
    check(net, gennc_save(net->sim, "Out.bias"));
}

static Dataset slice(const Dataset *data, size_t first, size_t end) {
    return (Dataset){end - first, data->pixels, data->images + first * data->pixels,
                     data->labels + first};
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    options.simulation.communicator = join_ranks();
    srand48(options.simulation.seed);
    Network net = create_network(&options.simulation);

    Dataset t10k = read_dataset(options.folder, "t10k", net.pixels, net.classes);
    if (options.split >= t10k.count)
        errx(2, "--split %u leaves none of the %zu images to test", options.split, t10k.count);
    Dataset training = options.split
                           ? slice(&t10k, 0, options.split)
                           : read_dataset(options.folder, "train", net.pixels, net.classes);
    const Dataset testing = slice(&t10k, options.split, t10k.count);

    train(&net, &training, options.epochs);
    run_epoch(&net, &testing, "test", false);

    if (!options.split) free_dataset(&training);
    free_dataset(&t10k);
    destroy_network(&net);
    return leave_ranks(0);
}
