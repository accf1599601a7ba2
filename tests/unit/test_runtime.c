// Building a simulation, stepping it, and getting, setting and printing its variables.
#include "test_runtime.h"
#include "suites.h"

#include <float.h>

#define SET(name, ...)                                                                             \
    gennc_set(m->sim, name, GENNC_DOUBLE, (double[]){__VA_ARGS__},                                 \
              COUNT_OF(((double[]){__VA_ARGS__})))

MOCK_TEST(variables_have_their_own_axes) {
    OK(create(m));
    OK(SET("In.V", 1, 2.5, 3));
    PRINTS("In.V", "[[1, 2.5, 3], [1, 2.5, 3]]");
    OK(SET("In.total", 0.1));
    PRINTS("In.total", "0.1");
    OK(SET("Dense.g", 1, 2, 3, 4, 5, 6, 7, 8, 9));
    PRINTS("Dense.g", "[[1, 2, 3], [4, 5, 6], [7, 8, 9]]");
    PRINTS("In.times", "[]");
    FAILS(SET("In.V", 1, 2), GENNC_ERROR_ARGUMENT, "shape (2, 3), so its count is 6, not 2");
    int value;
    OK(gennc_get_range(m->sim, "Dense.g", GENNC_INT32, &value, 8, 1));
    ck_assert_int_eq(value, 9);
    FAILS(gennc_get_range(m->sim, "Dense.g", GENNC_INT32, &value, 9, 1), GENNC_ERROR_ARGUMENT,
          "index 9 is outside `Dense.g`");
}

MOCK_TEST(names_are_listed_hidden_and_suggested) {
    m->buffers[SNIPPET_G].name = "Snippet.pre";
    OK(create(m));
    gennc_info info;
    size_t count = 0;
    for (; gennc_name(m->sim, count); count++)
        OK(gennc_describe(m->sim, gennc_name(m->sim, count), &info));
    ck_assert_uint_eq(count, 11);
    OK(gennc_describe(m->sim, "Snippet.pre", &info));
    ck_assert_int_eq(info.type, GENNC_FLOAT);
    FAILS(gennc_describe(m->sim, "ring", &info), GENNC_ERROR_ARGUMENT, "no variable is named");
    FAILS(gennc_describe(m->sim, "in.v", &info), GENNC_ERROR_ARGUMENT, "did you mean `In.V`?");
    FAILS(gennc_update(m->sim, "lern"), GENNC_ERROR_ARGUMENT, "did you mean `learn`?");
}

MOCK_TEST(conversions_keep_meaning) {
    OK(create(m));
    OK(SET("In.count", 0, 255, 7));
    FAILS(SET("In.count", 1, 1.5, 1), GENNC_ERROR_ARGUMENT, "1.5 at index 1 of `In.count`");
    FAILS(SET("In.count", 1, 1, 300), GENNC_ERROR_ARGUMENT, "300 at index 2");
    FAILS(SET("In.count", -1, 1, 1), GENNC_ERROR_ARGUMENT, "does not fit in uint8_t");
    FAILS(SET("In.count", NAN, 1, 1), GENNC_ERROR_ARGUMENT, "nan at index 0");
    PRINTS("In.count", "[0, 255, 7]");
    FAILS(SET("In.total", 1e39), GENNC_ERROR_ARGUMENT, "1e39");
    OK(SET("In.total", -INFINITY));
    PRINTS("In.total", "-inf");
    int8_t narrow[2];
    FAILS(gennc_get_range(m->sim, "In.count", GENNC_INT8, narrow, 1, 2), GENNC_ERROR_ARGUMENT,
          "255 at index 1");
}

MOCK_TEST(numbers_print_in_fewest_digits) {
    m->buffers[IN_COUNT].type = GENNC_BOOL;
    m->buffers[IN_TOTAL].type = GENNC_INT64;
    OK(create(m));
    OK(SET("In.times", 23, -0.0, 0.1 + 0.2, 1e15, 1e16, 1e-4, 1e-5, 5e-324, DBL_MAX, 0x1p-44));
    PRINTS("In.times", "[23, -0, 0.30000000000000004, 1000000000000000, 1e16, 0.0001, 1e-5, "
                       "5e-324, 1.7976931348623157e308, 5.684341886080802e-14]");
    OK(SET("Snippet.g", 1.0 / 3, FLT_MAX, NAN));
    PRINTS("Snippet.g", "[0.33333334, 3.4028235e38, nan]");
    OK(SET("In.count", 1, 0, 1));
    PRINTS("In.count", "[true, false, true]");
    OK(SET("In.total", -0x1p63));
    PRINTS("In.total", "-9223372036854775808");
}

MOCK_TEST(printed_numbers_read_back) {
    enum { COUNT = 5000 };
    const bool single = _i;
    m->buffers[IN_TIMES].type = single ? GENNC_FLOAT : GENNC_DOUBLE;
    OK(create(m));
    unsigned short seed[3] = {1, 2, 3};
    double values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = ldexp(erand48(seed) / 3, (int)(jrand48(seed) % (single ? 128 : 1024)));
    OK(gennc_set(m->sim, "In.times", GENNC_DOUBLE, values, COUNT));
    char *line = printed(m, "In.times"), *next = strchr(line, '[');
    for (int i = 0; i < COUNT; i++)
        ck_assert(single ? strtof(next + 1, &next) == (float)values[i]
                         : strtod(next + 1, &next) == values[i]);
    free(line);
}

MOCK_TEST(edges_keep_the_order_given) {
    OK(create(m));
    const gennc_synapse_state *state = &m->sim->synapses[EDGES];
    ck_assert(memcmp(state->edges.start, (uint64_t[]){0, 2, 2, 5}, 4 * sizeof(uint64_t)) == 0);
    ck_assert(memcmp(state->edges.post, (uint32_t[]){3, 4, 0, 1, 1}, 5 * sizeof(uint32_t)) == 0);
    ck_assert_uint_eq(state->longest_row, 3);
    PRINTS("Edges.pre", "[2, 0, 2, 0, 2]");
    PRINTS("Edges.post", "[1, 4, 0, 3, 1]");
    OK(SET("Edges.g", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    const float in_row_order[] = {3, 1, 2, 0, 4, 8, 6, 7, 5, 9};
    for (size_t i = 0; i < COUNT_OF(in_row_order); i++)
        ck_assert_float_eq(((const float *)m->storage[EDGES_G])[i], in_row_order[i]);
    PRINTS("Edges.g", "[[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]");
    float range[3];
    OK(gennc_get_range(m->sim, "Edges.g", GENNC_FLOAT, range, 3, 3));
    ck_assert(range[0] == 3 && range[1] == 4 && range[2] == 5);
    PRINTS("Snippet.pre", "[0, 0, 2]");
    PRINTS("Snippet.post", "[5, 9, 1]");
    FAILS(SET("Snippet.pre", 0, 0, 0), GENNC_ERROR_ARGUMENT, "read-only");
}

MOCK_TEST(bad_edges_are_named) {
    m->synapses[EDGES].max_connections = 2;
    FAILS(create(m), GENNC_ERROR_MODEL, "a row of 3 synapses, but max_connections is 2");
    FAILS(gennc_step(m->sim, 1), GENNC_ERROR_MODEL, "max_connections");
    FAILS(SET("In.total", 1), GENNC_ERROR_MODEL, "max_connections");
    static const uint32_t few[] = {0, 1}, large[] = {0, 70};
    m->synapses[EDGES].edge_post = LIST_OF(few);
    FAILS(create(m), GENNC_ERROR_MODEL, "5 indices in `pre` but 2 in `post`");
    m->synapses[EDGES].edge_post = LIST_OF(large);
    FAILS(create(m), GENNC_ERROR_MODEL, "post[1] is 70, but the 70 neurons of `Out`");
    put_file("pre.csv", "0,1.5", 5);
    m->synapses[EDGES].edge_pre = FILE_AT("pre.csv");
    FAILS(create(m), GENNC_ERROR_MODEL,
          "m.gdl:4:2: error: cannot load `Edges` from pre.csv: pre[1] is 1.5");
}

MOCK_TEST(a_group_may_have_no_edges) {
    m->synapses[EDGES].edge_pre.count = m->synapses[EDGES].edge_post.count = 0;
    OK(create(m));
    PRINTS("Edges.g", "[[], []]");
    PRINTS("Edges.pre", "[]");
}

MOCK_TEST(lists_fill_one_instance_or_all) {
    static const float weights[] = {1, 2, 3, 4, 5};
    m->buffers[EDGES_G].source = LIST_OF(weights);
    OK(create(m));
    PRINTS("Edges.g", "[[1, 2, 3, 4, 5], [1, 2, 3, 4, 5]]");
    m->buffers[SNIPPET_G].source = LIST_OF(weights);
    FAILS(create(m), GENNC_ERROR_MODEL, "`Snippet.g` from this list: its shape is (5,), but (3,)");
}

MOCK_TEST(host_arrays_must_be_supplied) {
    m->buffers[IN_TIMES].source.origin = GENNC_FROM_HOST;
    OK(create(m));
    FAILS(gennc_step(m->sim, 1), GENNC_ERROR_ARGUMENT, "`In.times` is bound to host()");
    OK(SET("In.times", 1, 2));
    OK(gennc_step(m->sim, 1));
    gennc_array array = {"In.times", GENNC_INT32, (int32_t[]){7, 8, 9}, 3};
    m->options = (gennc_options){.arrays = &array, .array_count = 1};
    OK(create(m));
    OK(gennc_update(m->sim, "learn"));
    PRINTS("In.times", "[7, 8, 9]");
    array.name = "In.V";
    FAILS(create(m), GENNC_ERROR_ARGUMENT, "not an array bound to host()");
}

static gennc_status allocate_times(gennc_host *host) {
    GENNC_TRY(gennc_host_allocate(host, 0, 2));
    ((double *)host->args[0].pointer)[1] = (double)host->args[1].u;
    return GENNC_OK;
}

MOCK_TEST(host_init_allocates_arrays) {
    m->model.bindings = (gennc_binding[]){{GENNC_BIND_ADDRESS, .index = IN_TIMES},
                                          {GENNC_BIND_LENGTH, .index = IN_TIMES}};
    m->model.calls = &(gennc_call){.binding_count = 2};
    m->model.host_kernels = (gennc_host_kernel *[]){allocate_times};
    m->synapses[SNIPPET].host_init = 0;
    OK(create(m));
    PRINTS("In.times", "[0, 2]");
}

static uint64_t bound(mock *m, gennc_binding_kind kind, int32_t index) {
    return gennc_bound_value(m->sim, &(gennc_binding){kind, index, .value.u = (uint64_t)index}).u;
}

MOCK_TEST(keys_follow_seed_and_stream) {
    OK(create(m));
    const uint64_t key = bound(m, GENNC_BIND_KEY, 0);
    ck_assert_uint_ne(bound(m, GENNC_BIND_KEY, 1), key);
    m->options = (gennc_options){.has_seed = true, .seed = 0};
    OK(create(m));
    ck_assert_uint_ne(bound(m, GENNC_BIND_KEY, 0), key);
    ck_assert_uint_ne(bound(m, GENNC_BIND_KEY, 1), key);
}

MOCK_TEST(rings_grow_around_waiting_input) {
    m->buffers[EDGES_D].source = (gennc_source){GENNC_FROM_CONSTANT, .values = &(float){2}};
    OK(create(m));
    ck_assert_uint_eq(bound(m, GENNC_BIND_RING_MASK, RING), 3);
    OK(gennc_step(m->sim, 6));
    float(*before)[4][70] = m->storage[RING];
    for (int tick = 6; tick < 10; tick++)
        before[1][tick % 4][69] = (float)tick;
    OK(SET("Edges.d", 0, 8, 1, 1, 1));
    ck_assert_uint_eq(bound(m, GENNC_BIND_RING_MASK, RING), 15);
    float(*after)[16][70] = m->storage[RING];
    for (int tick = 0; tick < 16; tick++)
        ck_assert_float_eq(after[1][tick][69], tick >= 6 && tick < 10 ? tick : 0);
}

MOCK_TEST(illegal_delays_change_nothing) {
    OK(create(m));
    FAILS(SET("Edges.d", 9, -1, 0, 0, 0), GENNC_ERROR_ARGUMENT, "delay of -1");
    FAILS(SET("Edges.d", 9, NAN, 0, 0, 0), GENNC_ERROR_ARGUMENT, "delay of nan");
    FAILS(SET("Edges.d", 65536, 0, 0, 0, 0), GENNC_ERROR_ARGUMENT, "above 65535");
    PRINTS("Edges.d", "[0, 0, 0, 0, 0]");
    ck_assert_uint_eq(bound(m, GENNC_BIND_RING_MASK, RING), 0);
    OK(gennc_step(m->sim, 1));
    m->synapses[EDGES].delay_limit = 5;
    OK(create(m));
    ck_assert_uint_eq(bound(m, GENNC_BIND_RING_MASK, RING), 7);
    OK(SET("Edges.d", 4, 0, 0, 0, 0));
    FAILS(SET("Edges.d", 5, 0, 0, 0, 0), GENNC_ERROR_ARGUMENT, "not below");
}

MOCK_TEST(the_back_end_is_awaited_lazily) {
    OK(create(m));
    OK(gennc_step(m->sim, 1));
    OK(gennc_step(m->sim, 2));
    ck_assert_uint_eq(m->finishes, 0);
    PRINTS("In.total", "0");
    PRINTS("In.total", "0");
    ck_assert_uint_eq(m->finishes, 1);
    ck_assert_uint_eq(m->reads, 2);
}

MOCK_TEST(a_fault_stops_steps_but_not_reads) {
    m->fault_tick = 2;
    OK(create(m));
    OK(gennc_step(m->sim, 2));
    ck_assert_int_eq(gennc_flush(m->sim), GENNC_ERROR_MODEL);
    ck_assert_str_eq(gennc_error(m->sim), "m.gdl:4:2: error: index -7 is outside 4 values\n x\n ^");
    FAILS(SET("In.W", 0), GENNC_ERROR_ARGUMENT, "In.W");
    FAILS(gennc_step(m->sim, 1), GENNC_ERROR_MODEL, "index -7");
    PRINTS("In.total", "0");
}

MOCK_TEST(the_clock_moves_by_whole_steps) {
    OK(create(m));
    OK(gennc_step(m->sim, 1));
    OK(gennc_set_time(m->sim, 10));
    OK(gennc_step(m->sim, 1));
    ck_assert_double_eq(gennc_time(m->sim), 10.5);
    PRINTS("Out.spikes", "[[0, 1, 0], [10, 1, 1]]");
    FAILS(gennc_set_time(m->sim, 0.7), GENNC_ERROR_ARGUMENT, "whole steps of 0.5");
    FAILS(gennc_set_time(m->sim, -1), GENNC_ERROR_ARGUMENT, "to -1");
    FAILS(gennc_step(m->sim, (uint64_t)-3), GENNC_ERROR_ARGUMENT, "-3 steps");
}

Suite *runtime_suite(void) {
    TCase *tests = tcase_create("runtime");
    tcase_add_test(tests, variables_have_their_own_axes);
    tcase_add_test(tests, names_are_listed_hidden_and_suggested);
    tcase_add_test(tests, conversions_keep_meaning);
    tcase_add_test(tests, numbers_print_in_fewest_digits);
    tcase_add_loop_test(tests, printed_numbers_read_back, 0, 2);
    tcase_add_test(tests, edges_keep_the_order_given);
    tcase_add_test(tests, bad_edges_are_named);
    tcase_add_test(tests, a_group_may_have_no_edges);
    tcase_add_test(tests, lists_fill_one_instance_or_all);
    tcase_add_test(tests, host_arrays_must_be_supplied);
    tcase_add_test(tests, host_init_allocates_arrays);
    tcase_add_test(tests, keys_follow_seed_and_stream);
    tcase_add_test(tests, rings_grow_around_waiting_input);
    tcase_add_test(tests, illegal_delays_change_nothing);
    tcase_add_test(tests, the_back_end_is_awaited_lazily);
    tcase_add_test(tests, a_fault_stops_steps_but_not_reads);
    tcase_add_test(tests, the_clock_moves_by_whole_steps);
    Suite *suite = suite_create("runtime");
    suite_add_tcase(suite, tests);
    return suite;
}
