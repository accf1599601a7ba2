// Recorded spikes, the results folder and the generated program.
#include "suites.h"
#include "test_runtime.h"

#include <fcntl.h>
#include <sys/stat.h>

// Looks at the text that follows the first `skip` bytes.
static void assert_file_has(const char *path, long skip, const char *text) {
    char contents[1024] = {0};
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "%s is missing", path);
    fseek(file, skip, SEEK_SET);
    ck_assert(fread(contents, 1, sizeof contents - 1, file) > 0);
    fclose(file);
    ck_assert_msg(strstr(contents, text), "%s", contents);
}

static void assert_header_has(const char *path, const char *text) {
    assert_file_has(path, 10, text);
}

MOCK_TEST(spikes_come_back_from_disk_and_memory) {
    enum { STEPS = 80000, FIRST = 7 };
    m->options.results = _i ? "out" : NULL;
    m->model.recording_count = 2;
    OK(create(m));
    for (int part = 0; part < 4; part++) {
        OK(gennc_step(m->sim, STEPS / 4));
        if (part == 0) OK(gennc_flush(m->sim));
    }
    size_t count, wrong = 0;
    OK(gennc_spike_count(m->sim, "Out", &count));
    ck_assert_uint_eq(count, STEPS);
    gennc_spike *spikes = calloc(STEPS, sizeof *spikes);
    OK(gennc_get_spikes(m->sim, "Out", spikes + FIRST, FIRST, STEPS - FIRST));
    for (uint32_t i = FIRST; i < STEPS; i++)
        wrong += spikes[i].time != i * 0.5 || spikes[i].batch != 1 || spikes[i].neuron != i % 70;
    ck_assert_uint_eq(wrong, 0);
    FAILS(gennc_get_spikes(m->sim, "Out", spikes, STEPS, 1), GENNC_ERROR_ARGUMENT, "has 80000");
    free(spikes);
}

MOCK_TEST(what_is_not_kept_cannot_be_read) {
    OK(create(m));
    FAILS(gennc_print(m->sim, "In.spikes", stdout), GENNC_ERROR_ARGUMENT, "`record In.spikes;`");
    FAILS(gennc_save(m->sim, "In.V"), GENNC_ERROR_ARGUMENT, "no results folder");
}

MOCK_TEST(files_are_made_when_needed_and_completed) {
    m->options.results = "a/b";
    OK(create(m));
    OK(gennc_flush(m->sim));
    ck_assert(!exists("a"));
    OK(gennc_step(m->sim, 3));
    OK(gennc_flush(m->sim));
    assert_header_has("a/b/Out.spikes.npy",
                      "('neuron', '<u4')], 'fortran_order': False, 'shape': (3,)");
    OK(gennc_step(m->sim, 2));
    m->options.results = NULL;
    OK(create(m));
    assert_header_has("a/b/Out.spikes.npy", "(5,)");
}

MOCK_TEST(an_earlier_run_is_replaced_only_on_request) {
    m->options.results = "out";
    OK(create(m));
    OK(gennc_save(m->sim, "In.V"));
    OK(gennc_save(m->sim, "In.V"));
    put_file("out/In.total.npy", "mine", 4);
    FAILS(create(m), GENNC_ERROR_ARGUMENT, "out holds an earlier run");
    m->options.overwrite = true;
    m->synapses[EDGES].max_connections = 1;
    FAILS(create(m), GENNC_ERROR_MODEL, "max_connections");
    ck_assert(exists("out/In.V.npy"));
    m->synapses[EDGES].max_connections = 0;
    OK(create(m));
    ck_assert(!exists("out/In.V.npy"));
    FAILS(gennc_save(m->sim, "In.total"), GENNC_ERROR_IO, "gennc did not write it");
    assert_file_has("out/In.total.npy", 0, "mine");
}

MOCK_TEST(a_folder_in_use_is_refused) {
    m->options = (gennc_options){.results = "out", .overwrite = true};
    OK(create(m));
    OK(gennc_save(m->sim, "In.V"));
    mock other;
    mock_describe(&other);
    other.options = m->options;
    ck_assert_int_eq(create(&other), GENNC_ERROR_IO);
    gennc_destroy(other.sim);
    ck_assert(exists("out/In.V.npy"));
}

MOCK_TEST(write_errors_are_reported) {
    put_file("file", "", 0);
    m->options.results = "file/out";
    FAILS(create(m), GENNC_ERROR_IO, "cannot write results to file/out");
    m->options.results = "out";
    OK(create(m));
    OK(gennc_step(m->sim, 1));
    OK(gennc_flush(m->sim));
    OK(gennc_step(m->sim, 1));
    ck_assert(remove("out/Out.spikes.npy") == 0);
    FAILS(gennc_flush(m->sim), GENNC_ERROR_IO, "cannot write out/Out.spikes.npy");
    FILE *read_only = fopen("file", "r");
    FAILS(gennc_print(m->sim, "In.V", read_only), GENNC_ERROR_IO, "cannot print In.V");
    fclose(read_only);
}

static int redirect(FILE *stream, const char *path) {
    fflush(stream);
    const int saved = dup(fileno(stream)), file = creat(path, 0600);
    dup2(file, fileno(stream));
    close(file);
    return saved;
}

static void restore(FILE *stream, int saved) {
    fflush(stream);
    dup2(saved, fileno(stream));
    close(saved);
}

// Leaves the program's output in the files "stdout" and "stderr".
static int run_program(mock *m, char **argv) {
    int argc = 0;
    while (argv[argc])
        argc++;
    const int out = redirect(stdout, "stdout"), err = redirect(stderr, "stderr");
    const int status = gennc_main(&m->model, argc, argv);
    restore(stdout, out);
    restore(stderr, err);
    return status;
}

#define RUN(...) run_program(m, (char *[]){"m", __VA_ARGS__, NULL})

// Steps as often as its constant table says, and faults if the seed is 13.
static gennc_status run_block(gennc_host *host) {
    GENNC_TRY(gennc_step(host->sim, (uint64_t) * (const double *)host->args[0].pointer));
    if (host->sim->seed == 13) host->fault = (gennc_fault){1, .values = {13, 2}};
    return gennc_print(host->sim, "In.total", stdout);
}

MOCK_TEST(the_program_performs_the_run_block) {
    static const double steps[] = {14};
    m->buffers[IN_TIMES].source = LIST_OF(steps);
    m->model.bindings = &(gennc_binding){GENNC_BIND_ADDRESS, .index = IN_TIMES};
    m->model.calls = &(gennc_call){.binding_count = 1};
    m->model.host_kernels = (gennc_host_kernel *[]){run_block};
    m->model.run = 0;
    ck_assert_int_eq(RUN("--threads", "1"), 0);
    assert_file_has("stdout", 0, "In.total = 0\n");
    assert_file_has("stderr", 0, "rate of Out: 14.286 Hz (14 spikes)");
    assert_file_has("stderr", 0, "results: results/0001");
    ck_assert_int_eq(RUN("--seed=13"), 1);
    assert_file_has("stderr", 0, "m.gdl:4:2: error: index 13 is outside 2 values\n x\n ^\n");
    assert_header_has("results/0002/Out.spikes.npy", "(14,)");
    ck_assert_int_eq(RUN("--results", "results/0001"), 1);
    assert_file_has("stderr", 0, "m: error: results/0001 holds an earlier run");
    ck_assert_int_eq(RUN("--results", "results/0001", "--overwrite", "--quiet"), 0);
    struct stat facts;
    ck_assert(stat("stderr", &facts) == 0 && facts.st_size == 0);
}

MOCK_TEST(the_program_checks_its_command_line) {
    ck_assert_int_eq(RUN("--threads", "0"), 2);
    ck_assert_int_eq(RUN("--seed", "-1"), 2);
    ck_assert_int_eq(RUN("--seed"), 2);
    assert_file_has("stderr", 0, "--seed needs a value");
    ck_assert_int_eq(RUN("--quiet", "--fast"), 2);
    assert_file_has("stderr", 0, "`--fast` is not an option");
    ck_assert_int_eq(RUN("extra"), 2);
    ck_assert_int_eq(RUN("--help"), 0);
    assert_file_has("stdout", 0, "--overwrite");
    ck_assert_int_eq(RUN("--seed", "5"), 0);
    assert_file_has("stderr", 0, "no run block");
    ck_assert(!exists("results"));
}

Suite *runtime_results_suite(void) {
    TCase *tests = tcase_create("runtime_results");
    tcase_add_loop_test(tests, spikes_come_back_from_disk_and_memory, 0, 2);
    tcase_add_test(tests, what_is_not_kept_cannot_be_read);
    tcase_add_test(tests, files_are_made_when_needed_and_completed);
    tcase_add_test(tests, an_earlier_run_is_replaced_only_on_request);
    tcase_add_test(tests, a_folder_in_use_is_refused);
    tcase_add_test(tests, write_errors_are_reported);
    tcase_add_test(tests, the_program_performs_the_run_block);
    tcase_add_test(tests, the_program_checks_its_command_line);
    Suite *suite = suite_create("runtime_results");
    suite_add_tcase(suite, tests);
    return suite;
}
