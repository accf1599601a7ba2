// The arena, containers, text and diagnostics.
#include "suites.h"
#include "support/diagnostics.h"

#include <string.h>

static Arena *arena;

static void set_up(void) {
    arena = arena_create();
}

static void tear_down(void) {
    arena_destroy(arena);
}

// The first `part` of a new source.
static Span span_in(const char *path, const char *text, const char *part) {
    uint32_t begin = (uint32_t)(strstr(text, part) - text);
    return (Span){NEW(arena, Source, .path = path, .text = text, .length = strlen(text)), begin,
                  begin + (uint32_t)strlen(part)};
}

START_TEST(allocations_are_zeroed_and_aligned) {
    for (size_t bytes = 1; bytes < 300000; bytes = 2 * bytes + 1) {
        char *memory = arena_allocate(arena, bytes);
        ck_assert_uint_eq((uintptr_t)memory % _Alignof(max_align_t), 0);
        ck_assert(memory[0] == 0 && memcmp(memory, memory + 1, bytes - 1) == 0);
        memset(memory, 0xff, bytes);
    }
}
END_TEST

START_TEST(lists_and_maps_keep_their_contents_as_they_grow) {
    Strings keys = {0};
    Map map = {0};
    ck_assert_ptr_null(map_get(&map, "0"));
    for (int i = 0; i < 1000; i++)
        PUSH(arena, keys, arena_format(arena, "%d", i));
    EACH (key, keys)
        map_put(arena, &map, *key, NULL);
    EACH (key, keys)
        map_put(arena, &map, *key, key);
    ck_assert_uint_eq(map.count, 1000);
    for (int i = 0; i < 1000; i++)
        ck_assert_ptr_eq(map_get(&map, arena_format(arena, "%d", i)), &keys.items[i]);
    ck_assert_ptr_null(map_get(&map, "1000"));
}
END_TEST

START_TEST(the_hash_is_fnv_1a) {
    ck_assert_uint_eq(hash_string(""), 0xcbf29ce484222325);
    ck_assert_uint_eq(hash_string("foobar"), 0x85944171f73967e8);
}
END_TEST

START_TEST(lines_are_indented_by_their_braces) {
    Text text = {.arena = arena};
    text_line(&text, "if (%s) {", "a");
    text_blank_line(&text);
    text_line(&text, "b;");
    text_line(&text, "} else {");
    text_line(&text, "c;");
    text_line(&text, "}");
    text_blank_line(&text);
    text_blank_line(&text);
    ck_assert_str_eq(text_string(&text), "if (a) {\n    b;\n} else {\n    c;\n}\n\n");
}
END_TEST

START_TEST(string_literals_are_plain_ascii) {
    ck_assert_str_eq(c_string_literal(arena, "\"\\\n\xc3\xa9"
                                             "1?\?/"),
                     "\"\\\"\\\\\\n\\303\\2511?\\?/\"");
}
END_TEST

static const struct {
    const char *text, *part, *location, *excerpt;
} places[] = {
    {"a\r\nb cd\r\n", "cd", "f:2:3", "    2 | b cd\n      |   ^~\n"},
    {"a\rb", "b", "f:2:1", "    2 | b\n      | ^\n"},
    {"\tx\ty", "y", "f:1:4", "    1 |     x   y\n      |         ^\n"},
    {"é 日 xy", "xy", "f:1:5", "    1 | é 日 xy\n      |      ^~\n"},
    {"\xef\xbb\xbfxy", "xy", "f:1:1", "    1 | xy\n      | ^~\n"},
    {"\033\xff x", "x", "f:1:4", "    1 | ?? x\n      |    ^\n"},
    {"a {\nb }", "{\nb }", "f:1:3", "    1 | a {\n      |   ^\n"},
};

START_TEST(carets_stand_under_their_spans) {
    Span span = span_in("f", places[_i].text, places[_i].part);
    ck_assert_str_eq(span_location(arena, span), places[_i].location);
    ck_assert_str_eq(span_excerpt(arena, span), places[_i].excerpt);
}
END_TEST

START_TEST(long_lines_are_windowed) {
    const char *excerpt =
        span_excerpt(arena, span_in("f", arena_format(arena, "%5000s%5000s", "x", ";"), "x"));
    const char *caret_line = strchr(excerpt, '\n') + 1;
    ck_assert_uint_lt(strlen(excerpt), 300);
    ck_assert_int_eq(strchr(excerpt, 'x') - excerpt, strchr(caret_line, '^') - caret_line);
}
END_TEST

START_TEST(errors_come_in_source_order_and_once) {
    Diagnostics diagnostics = {.arena = arena};
    Span b = span_in("f", "a b", "b"), a = {b.source, 0, 1};
    for (int i = 0; i < 2; i++) {
        report_error(&diagnostics, b, "late");
        report_note(&diagnostics, a, "see");
        report_help(&diagnostics, "mend");
    }
    report_error(&diagnostics, (Span){0}, "nowhere");
    report_error(&diagnostics, a, "early");
    ck_assert_uint_eq(diagnostics.error_count, 4);
    ck_assert_str_eq(diagnostics_render(&diagnostics),
                     "f:1:1: error: early\n    1 | a b\n      | ^\n"
                     "f:1:3: error: late\n    1 | a b\n      |   ^\n"
                     "f:1:1: note: see\n    1 | a b\n      | ^\n"
                     "help: mend\n"
                     "gennc: error: nowhere\n");
}
END_TEST

START_TEST(a_flood_of_errors_is_cut_short) {
    Diagnostics diagnostics = {.arena = arena};
    for (int i = 1; i <= 70; i++)
        report_error(&diagnostics, (Span){0}, "number %d", i);
    ck_assert_ptr_nonnull(strstr(diagnostics_render(&diagnostics),
                                 "number 50\ngennc: note: these are the first 50 of 70 errors\n"));
}
END_TEST

static const char *const misspellings[][2] = {
    {"Tau_m", "TauM"},     {"tauMen", "TauM"}, {"Vrets", "Vrest"}, {"v", "V"},
    {"alphaSyn", "alpha"}, {"x", NULL},        {"Ioffset", NULL},  {"V", NULL},
};

START_TEST(only_likely_names_are_suggested) {
    const char *names[] = {"V", "TauM", "TauRefrac", "Vrest", "Vreset", "alpha"};
    ck_assert_pstr_eq(closest_name(misspellings[_i][0], (Strings){names, COUNT_OF(names), 0}),
                      misspellings[_i][1]);
}
END_TEST

Suite *support_suite(void) {
    TCase *tests = tcase_create("support");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, allocations_are_zeroed_and_aligned);
    tcase_add_test(tests, lists_and_maps_keep_their_contents_as_they_grow);
    tcase_add_test(tests, the_hash_is_fnv_1a);
    tcase_add_test(tests, lines_are_indented_by_their_braces);
    tcase_add_test(tests, string_literals_are_plain_ascii);
    tcase_add_loop_test(tests, carets_stand_under_their_spans, 0, COUNT_OF(places));
    tcase_add_test(tests, long_lines_are_windowed);
    tcase_add_test(tests, errors_come_in_source_order_and_once);
    tcase_add_test(tests, a_flood_of_errors_is_cut_short);
    tcase_add_loop_test(tests, only_likely_names_are_suggested, 0, COUNT_OF(misspellings));
    Suite *suite = suite_create("support");
    suite_add_tcase(suite, tests);
    return suite;
}
