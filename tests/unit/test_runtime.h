// A mock back end and a small model, for the tests of the runtime's core.
#ifndef TEST_RUNTIME_H
#define TEST_RUNTIME_H

#include <check.h>
#include <ftw.h>
#include <gennc/backend.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// In has 3 neurons and Out has 70, in 2 batch instances.
enum { IN, OUT };
enum { DENSE, EDGES, SNIPPET };
enum { IN_V, IN_TOTAL, IN_COUNT, IN_TIMES, DENSE_G, EDGES_G, EDGES_D, SNIPPET_G, RING, BUFFERS };

// The tables of a model that a test may change before it calls create().
typedef struct {
    gennc_model model;
    gennc_buffer buffers[BUFFERS];
    gennc_population populations[2];
    gennc_synapses synapses[3];
    gennc_options options;
    gennc_sim *sim;
    char folder[32]; // the working directory for the test's duration
    char *previous_folder;

    void *storage[BUFFERS];
    unsigned finishes, reads;
    uint64_t fault_tick; // finish reports a fault from this tick on, unless it is 0
} mock;

static inline mock *mock_of(const gennc_sim *sim) {
    return (mock *)sim->model;
}

static inline size_t mock_bytes(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    return buffer->batches * sim->buffers[index].elements * gennc_type_bytes(buffer->type);
}

static inline gennc_status mock_resize(gennc_sim *sim, uint32_t buffer) {
    free(mock_of(sim)->storage[buffer]);
    mock_of(sim)->storage[buffer] = calloc(1, mock_bytes(sim, buffer) + 1);
    return GENNC_OK;
}

static inline gennc_status mock_write(gennc_sim *sim, uint32_t buffer, const void *values) {
    memcpy(mock_of(sim)->storage[buffer], values, mock_bytes(sim, buffer));
    return GENNC_OK;
}

static inline gennc_status mock_read(gennc_sim *sim, uint32_t buffer, uint64_t first,
                                     uint64_t count, void *values) {
    const size_t size = gennc_type_bytes(sim->model->buffers[buffer].type);
    memcpy(values, (char *)mock_of(sim)->storage[buffer] + first * size, count * size);
    mock_of(sim)->reads++;
    return GENNC_OK;
}

static inline gennc_status mock_create(gennc_sim *sim) {
    GENNC_TRY(gennc_set_synapse_count(sim, SNIPPET, 3, 2));
    for (uint32_t i = 0; i < BUFFERS; i++) {
        mock_resize(sim, i);
        if (sim->buffers[i].initial) mock_write(sim, i, sim->buffers[i].initial);
    }
    const gennc_source *delays = &sim->model->buffers[EDGES_D].source;
    if (delays->origin == GENNC_FROM_CONSTANT)
        for (uint64_t i = 0; i < sim->buffers[EDGES_D].elements; i++)
            ((float *)mock_of(sim)->storage[EDGES_D])[i] = *(const float *)delays->values;
    sim->threads = 1;
    return GENNC_OK;
}

static inline gennc_status mock_prepare(gennc_sim *sim) {
    (void)sim;
    return GENNC_OK;
}

static inline void mock_destroy(gennc_sim *sim) {
    for (uint32_t i = 0; i < BUFFERS; i++) {
        free(mock_of(sim)->storage[i]);
        mock_of(sim)->storage[i] = NULL;
    }
}

// At tick k, neuron k % 3 of In spikes in batch instance 0, and neuron k % 70 of Out in instance 1.
static inline gennc_status mock_step(gennc_sim *sim, uint64_t steps) {
    uint64_t(*in)[2] = calloc(steps, sizeof *in), (*out)[2][2] = calloc(steps, sizeof *out);
    for (uint64_t i = 0; i < steps; i++, sim->tick++) {
        in[i][0] = 1ull << sim->tick % 3;
        out[i][1][sim->tick % 70 / 64] = 1ull << sim->tick % 70 % 64;
    }
    gennc_status status = GENNC_OK;
    for (uint32_t i = 0; i < sim->model->recording_count && !status; i++)
        status = gennc_record_spikes(sim, i, sim->step, steps,
                                     sim->model->recordings[i].population == IN ? (void *)in : out);
    sim->step += steps;
    free(in);
    free(out);
    return status;
}

static inline gennc_status mock_update(gennc_sim *sim, uint32_t group) {
    sim->update_ticks[group]++;
    return GENNC_OK;
}

static inline gennc_status mock_finish(gennc_sim *sim) {
    mock *m = mock_of(sim);
    m->finishes++;
    if (m->fault_tick == 0 || sim->tick < m->fault_tick) return GENNC_OK;
    return gennc_fail_with(sim, &(gennc_fault){1, {-7, 4}, m->fault_tick});
}

static inline gennc_status mock_read_rows(gennc_sim *sim, uint32_t group, gennc_rows rows) {
    memcpy(rows.start, (uint64_t[]){0, 2, 2, 3}, 4 * sizeof *rows.start);
    memcpy(rows.post, (uint32_t[]){5, 9, 1}, sim->synapses[group].count * sizeof *rows.post);
    return GENNC_OK;
}

static inline gennc_status mock_extremes(gennc_sim *sim, uint32_t buffer, double *least,
                                         double *greatest) {
    *least = INFINITY;
    *greatest = -INFINITY;
    for (uint64_t i = 0; i < sim->buffers[buffer].elements; i++) {
        *least = fmin(*least, ((float *)mock_of(sim)->storage[buffer])[i]);
        *greatest = fmax(*greatest, ((float *)mock_of(sim)->storage[buffer])[i]);
    }
    return GENNC_OK;
}

#define SITE                                                                                       \
    { "m.gdl:4:2", " x\n ^\n" }
#define LIST_OF(array)                                                                             \
    ((gennc_source){GENNC_FROM_LIST, .values = array, .count = COUNT_OF(array), .site = SITE})
#define FILE_AT(name) ((gennc_source){GENNC_FROM_FILE, .path = name, .site = SITE})

static inline gennc_synapses mock_group(const char *name, uint32_t target, gennc_wiring wiring) {
    return (gennc_synapses){name,
                            SITE,
                            IN,
                            target,
                            wiring,
                            .host_init = GENNC_NONE,
                            .build = GENNC_NONE,
                            .ring = GENNC_NONE,
                            .delay = GENNC_NONE};
}

static inline void mock_describe(mock *m) {
    static const gennc_backend backend = {"mock",       mock_create,    mock_prepare,
                                          mock_destroy, mock_step,      mock_update,
                                          mock_finish,  mock_read,      mock_write,
                                          mock_resize,  mock_read_rows, .extremes = mock_extremes};
    static const gennc_update_group update_groups[] = {{.name = "learn"}};
    static const gennc_fault_site faults[] = {{SITE, "index {0} is outside {1} values"}};
    static const gennc_recording recordings[] = {{"Out.spikes", OUT, 0}, {"In.spikes", IN, 0}};
    static const uint32_t pre[] = {2, 0, 2, 0, 2}, post[] = {1, 4, 0, 3, 1};
    *m = (mock){
        .model = {"m",
                  .dt = 0.5,
                  .batch_size = 2,
                  .window = 1,
                  .seed = 1,
                  .buffers = m->buffers,
                  .populations = m->populations,
                  .synapses = m->synapses,
                  .update_groups = update_groups,
                  .faults = faults,
                  .recordings = recordings,
                  .recording_count = 1,
                  .buffer_count = BUFFERS,
                  .population_count = 2,
                  .synapse_group_count = 3,
                  .update_group_count = 1,
                  .after_step = GENNC_NONE,
                  .run = GENNC_NONE,
                  .read_csv = gennc_read_csv,
                  .backend = &backend},
        .buffers = {{"In.V", false, GENNC_DOUBLE, GENNC_PER_NEURON, IN, 2, .elements = 3},
                    {"In.total", false, GENNC_FLOAT, GENNC_PER_INSTANCE, IN, 1, .elements = 1},
                    {"In.count", false, GENNC_UINT8, GENNC_PER_NEURON, IN, 1, .elements = 3},
                    {"In.times", false, GENNC_DOUBLE, GENNC_ARRAY, IN, .batches = 1},
                    {"Dense.g", false, GENNC_FLOAT, GENNC_PER_SYNAPSE, DENSE, .batches = 1},
                    {"Edges.g", false, GENNC_FLOAT, GENNC_PER_SYNAPSE, EDGES, .batches = 2},
                    {"Edges.d", false, GENNC_FLOAT, GENNC_PER_SYNAPSE, EDGES, .batches = 1},
                    {"Snippet.g", false, GENNC_FLOAT, GENNC_PER_SYNAPSE, SNIPPET, .batches = 1},
                    {"ring", true, GENNC_FLOAT, GENNC_DELAY_RING, OUT, .batches = 2}},
        .populations = {{"In", .size = 3}, {"Out", .size = 70}},
        .synapses = {mock_group("Dense", IN, GENNC_DENSE), mock_group("Edges", OUT, GENNC_EDGES),
                     mock_group("Snippet", OUT, GENNC_BY_ROW)},
        .folder = "/tmp/gennc-test-XXXXXX"};
    m->synapses[EDGES].edge_pre = LIST_OF(pre);
    m->synapses[EDGES].edge_post = LIST_OF(post);
    m->synapses[EDGES].ring = RING;
    m->synapses[EDGES].delay = EDGES_D;
}

static inline void mock_open(mock *m) {
    mock_describe(m);
    m->previous_folder = getcwd(NULL, 0);
    ck_assert(mkdtemp(m->folder) && chdir(m->folder) == 0);
}

static inline int remove_entry(const char *path, const struct stat *facts, int kind,
                               struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static inline void mock_close(mock *m) {
    gennc_destroy(m->sim);
    ck_assert(chdir(m->previous_folder) == 0);
    ck_assert(nftw(m->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    free(m->previous_folder);
}

// A test whose body has a fresh mock, `m`.
#define MOCK_TEST(name)                                                                            \
    static void name##_body(mock *m, int _i);                                                      \
    START_TEST(name) {                                                                             \
        mock m;                                                                                    \
        mock_open(&m);                                                                             \
        name##_body(&m, _i);                                                                       \
        mock_close(&m);                                                                            \
    }                                                                                              \
    END_TEST                                                                                       \
    static void name##_body(mock *m, __attribute__((unused)) int _i)

#define OK(call) ck_assert_msg((call) == GENNC_OK, "%s", gennc_error(m->sim))
#define FAILS(call, status, text)                                                                  \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_msg(strstr(gennc_error(m->sim), text), "%s", gennc_error(m->sim));               \
    } while (0)
#define PRINTS(name, text)                                                                         \
    do {                                                                                           \
        char *line = printed(m, name);                                                             \
        ck_assert_str_eq(line + strlen(name " = "), text);                                         \
        free(line);                                                                                \
    } while (0)

static inline gennc_status create(mock *m) {
    gennc_destroy(m->sim);
    return gennc_create(&m->model, &m->options, &m->sim);
}

// Less its newline.
static inline char *printed(mock *m, const char *name) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    OK(gennc_print(m->sim, name, stream));
    fclose(stream);
    ck_assert(strncmp(text, name, strlen(name)) == 0 && text[length - 1] == '\n');
    char *line = strndup(text, length - 1);
    free(text);
    return line;
}

static inline void put_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static inline bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

#endif
