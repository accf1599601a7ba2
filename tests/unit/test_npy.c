// Loading variables from .npy files, and saving them.
#include "suites.h"
#include "test_runtime.h"

typedef struct {
    int version;
    const char *descr, *fortran_order, *shape;
    const char *data;
    size_t size;
    const char *expected; // what In.V, of shape (2, 3), then prints; or part of the error
} npy_case;

#define DATA(bytes) bytes, sizeof bytes - 1

static const npy_case readable[] = {
    {1, "'|u1'", "False", "(2, 3)", DATA("\1\2\3\4\5\xff"), "[[1, 2, 3], [4, 5, 255]]"},
    {2, "'|i1'", "True", "(2L, 3L)", DATA("\1\2\3\4\5\xff"), "[[1, 3, 5], [2, 4, -1]]"},
    {3, "'|b1'", "False", "(6,)", DATA("\1\0\2\0\0\1"), "[[1, 0, 1], [0, 0, 1]]"},
    {1, "'>i2'", "False", "(3,)", DATA("\1\0\0\1\xff\xfe"), "[[256, 1, -2], [256, 1, -2]]"},
    {1, "'<f2'", "False", "(1, 3)", DATA("\0\x3e\0\2\0\xfc"),
     "[[1.5, 3.0517578125e-5, -inf], [1.5, 3.0517578125e-5, -inf]]"},
};

static const npy_case refused[] = {
    {1, "'|u1'", "False", "(3, 2)", DATA("123456"),
     "cannot load `In.V` from v.npy: its shape is (3, 2), but (2, 3) is needed, or (3,)"},
    {1, "'|u1'", "False", "()", DATA("1"), "its shape is ()"},
    {1, "'<i2'", "False", "(3,)", DATA("12345"), "truncated"},
    {1, "'|u1'", "False", "(3,)", DATA("1234"), "too long"},
    {1, "'<f8'", "False", "(1000000000000000,)", DATA(""), "truncated"},
    {1, "'<f8'", "False", "(4294967296, 4294967296)", DATA(""), "damaged"},
    {1, "'<f8'", "False", "(-3,)", DATA(""), "damaged"},
    {1, "'<f8'", "Maybe", "(3,)", DATA(""), "damaged"},
    {1, "'|u1'", "False", "(1, 1, 1, 1, 1, 1, 1, 1, 3)", DATA("123"), "more than 8 axes"},
    {1, "'<c8'", "False", "(3,)", DATA(""), "dtype '<c8'"},
    {1, "'|O'", "False", "(3,)", DATA(""), "dtype '|O'"},
    {1, "[('a', '<f4')]", "False", "(3,)", DATA(""), "named fields"},
    {4, "'|u1'", "False", "(3,)", DATA("123"), "version 4"},
};

// Returns the file's size.
static long put_npy(mock *m, const npy_case *npy) {
    char header[128];
    const uint32_t length = (uint32_t)snprintf(header, sizeof header,
                                               "{'descr': %s, 'fortran_order': %s, 'shape': %s}\n",
                                               npy->descr, npy->fortran_order, npy->shape);
    FILE *file = fopen("v.npy", "wb");
    fprintf(file, "\x93NUMPY%c%c", npy->version, 0);
    fwrite(&length, npy->version == 1 ? 2 : 4, 1, file);
    fputs(header, file);
    fwrite(npy->data, 1, npy->size, file);
    const long size = ftell(file);
    fclose(file);
    m->buffers[IN_V].source = FILE_AT("v.npy");
    return size;
}

MOCK_TEST(ordinary_files_are_read) {
    put_npy(m, &readable[_i]);
    OK(create(m));
    PRINTS("In.V", readable[_i].expected);
}

MOCK_TEST(other_files_are_refused_by_name) {
    put_npy(m, &refused[_i]);
    FAILS(create(m), GENNC_ERROR_MODEL, refused[_i].expected);
}

MOCK_TEST(every_truncation_is_refused) {
    for (long size = put_npy(m, &readable[1]); size-- > 0;) {
        ck_assert(truncate("v.npy", size) == 0);
        FAILS(create(m), GENNC_ERROR_MODEL, size < 8 ? "not a .npy file" : "truncated");
    }
    remove("v.npy");
    FAILS(create(m), GENNC_ERROR_MODEL, "v.npy: No such file");
}

MOCK_TEST(saved_files_load_again) {
    m->options.results = "out";
    OK(create(m));
    OK(gennc_set(m->sim, "Edges.g", GENNC_FLOAT, (float[]){0.1f, 2, 3, 4, 5}, 5));
    OK(gennc_save(m->sim, "Edges.g"));
    OK(gennc_save(m->sim, "Edges.post"));
    m->options.results = NULL;
    m->buffers[EDGES_G].source = FILE_AT("out/Edges.g.npy");
    m->synapses[EDGES].edge_post = FILE_AT("out/Edges.post.npy");
    OK(create(m));
    PRINTS("Edges.g", "[[0.1, 2, 3, 4, 5], [0.1, 2, 3, 4, 5]]");
    PRINTS("Edges.post", "[1, 4, 0, 3, 1]");
}

Suite *npy_suite(void) {
    TCase *tests = tcase_create("npy");
    tcase_add_loop_test(tests, ordinary_files_are_read, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, other_files_are_refused_by_name, 0, COUNT_OF(refused));
    tcase_add_test(tests, every_truncation_is_refused);
    tcase_add_test(tests, saved_files_load_again);
    Suite *suite = suite_create("npy");
    suite_add_tcase(suite, tests);
    return suite;
}
