// The scanner, the grammar, and what they say about faulty text.
#include "parser/parse.h"
#include "suites.h"

#include <stdlib.h>
#include <string.h>

static Arena *arena;
static Diagnostics diagnostics;

static void set_up(void) {
    arena = arena_create();
    diagnostics = (Diagnostics){.arena = arena};
}

static void tear_down(void) {
    arena_destroy(arena);
}

static Source *source_of(const char *text) {
    return NEW(arena, Source, .path = "m", .text = text, .length = strlen(text));
}

static Declarations parse(const Source *source) {
    return parse_file(&diagnostics, source, &(Damage){0});
}

static Declarations parse_cleanly(const char *text) {
    Declarations declarations = parse(source_of(text));
    ck_assert_str_eq(diagnostics_render(&diagnostics), "");
    return declarations;
}

static Term *value_of(const char *text) {
    Term *value = parse_value(&diagnostics, source_of(text));
    ck_assert_str_eq(diagnostics_render(&diagnostics), "");
    return value;
}

static void expect_one_error(const char *words) {
    const char *said = diagnostics_render(&diagnostics);
    ck_assert_msg(diagnostics.error_count == 1 && strstr(said, words), "no `%s` alone in:\n%s",
                  words, said);
}

static const char *repeated(const char *part, int times) {
    Text text = {.arena = arena};
    while (times-- > 0)
        text_append(&text, "%s", part);
    return text_string(&text);
}

// With every operation in parentheses.
static const char *show(const Term *term) {
    const char *left = term->left ? show(term->left) : "", *op = operator_spelling(term->op);
    const char *right = term->right ? show(term->right) : "";
    Strings parts = {0};
    EACH (item, term->items)
        PUSH(arena, parts, show(*item));
    EACH (argument, term->arguments)
        PUSH(arena, parts,
             arena_format(arena, "%s:%s", argument->name.text ? argument->name.text : "",
                          show(argument->value)));
    const char *list = join_strings(arena, parts, " ");
    switch (term->kind) {
    case TERM_INTEGER: return arena_format(arena, "%d", (int)term->integer);
    case TERM_LIST: return arena_format(arena, "[%s]", list);
    case TERM_CALL:
        return arena_format(arena, "%s%s(%s)", term->dollar ? "$" : "", term->text, list);
    case TERM_UNARY: return arena_format(arena, "(%s%s)", op, left);
    case TERM_BINARY: return arena_format(arena, "(%s%s%s)", left, op, right);
    case TERM_ASSIGN: return arena_format(arena, "(%s%s=%s)", left, op, right);
    case TERM_POSTFIX: return arena_format(arena, "(%s%s%s)", left, op, op);
    case TERM_CAST: return arena_format(arena, "(cast %s)", left);
    case TERM_INDEX: return arena_format(arena, "%s[%s]", left, right);
    case TERM_MEMBER: return arena_format(arena, "%s.%s", left, term->text);
    case TERM_CONDITIONAL:
        return arena_format(arena, "(%s?%s:%s)", show(term->condition), left, right);
    default: return arena_format(arena, "%s%s", term->dollar ? "$" : "", term->text);
    }
}

static const char *const expressions[][2] = {
    {"a - b - c * d % e", "((a-b)-((c*d)%e))"},
    {"a || b && c | d ^ e & f == g < h << i + j", "(a||(b&&(c|(d^(e&(f==(g<(h<<(i+j)))))))))"},
    {"a ? b : c ? d : e", "(a?b:(c?d:e))"},
    {"(a = b >>= c, --d)", "((a=(b>>=c)),(d-=1))"},
    {"-(int)!a[1].b++", "(-(cast (!(a[1].b++))))"},
    {"f(x = 1, (y = 2), z += 3, [[], [4,],],)", "f(x:1 :(y=2) :(z+=3) :[[] [4]])"},
    {"$(f, $(in), of)", "$f(:$in :of)"},
    {"\"a\\x41\\101\\n\" /* é */ \"é\"", "aAA\né"},
    {"double", "double"},
};

START_TEST(expressions_group_as_in_c) {
    ck_assert_str_eq(show(value_of(expressions[_i][0])), expressions[_i][1]);
}
END_TEST

static const struct {
    const char *text;
    WrittenType type;
    uint64_t integer;
    double real;
} literals[] = {
    {"2147483647", WRITTEN_INT32, INT32_MAX, 0},
    {"2147483648", WRITTEN_INT64, 1u << 31, 0},
    {"0x80000000", WRITTEN_UINT32, 1u << 31, 0},
    {"0xffffffffffffffff", WRITTEN_UINT64, UINT64_MAX, 0},
    {"017u", WRITTEN_UINT32, 15, 0},
    {"0x1eLL", WRITTEN_INT64, 30, 0},
    {"'\\n'", WRITTEN_INT32, 10, 0},
    {"09.5e-1", WRITTEN_SCALAR, 0, 0.95},
    {".1f", WRITTEN_FLOAT, 0, 0.1f},
    {"1.d", WRITTEN_DOUBLE, 0, 1},
    {"0x1.8p1", WRITTEN_SCALAR, 0, 3},
};

START_TEST(literals_have_the_types_of_c) {
    const Term *term = value_of(literals[_i].text);
    ck_assert_int_eq(term->type, literals[_i].type);
    ck_assert_uint_eq(term->integer, literals[_i].integer);
    ck_assert_double_eq(term->real, literals[_i].real);
}
END_TEST

START_TEST(contextual_words_are_names_everywhere) {
    Declarations all = parse_cleanly(
        "\xef\xbb\xbfmodel model { run = in; }\r\n"
        "population of[in] : of of of(of = of);\r"
        "synapses in : in -> record[1];"
        "custom_update in : in() -> in in in { a = 1; a = 2; }"
        "custom_connectivity_update run : import() -> synapses in update;"
        "current_source model : in() -> of; record record.record; // no last newline");
    const DeclarationKind kinds[] = {
        DECLARE_MODEL,         DECLARE_POPULATION,          DECLARE_SYNAPSES,
        DECLARE_CUSTOM_UPDATE, DECLARE_CONNECTIVITY_UPDATE, DECLARE_CURRENT_SOURCE,
        DECLARE_RECORD};
    ck_assert_uint_eq(all.count, COUNT_OF(kinds));
    for (size_t i = 0; i < all.count; i++)
        ck_assert_int_eq(all.items[i]->kind, kinds[i]);
    ck_assert_str_eq(show(all.items[1]->name), "of[in]");
    ck_assert_str_eq(show(all.items[1]->value), "of(of:of)");
    ck_assert_str_eq(show(all.items[2]->target), "record[1]");
    ck_assert_uint_eq(all.items[3]->settings.count, 2);
}
END_TEST

START_TEST(definitions_hold_members_settings_and_code) {
    const Declaration *model =
        parse_cleanly("neuron_model M { var long unsigned int a : READ_ONLY = 1, b;"
                      "threshold_condition = a > b; sim { while (a) if (b) a--; else break; } }")
            .items[0];
    const MemberSyntax *a = &model->members.items[0], *b = a + 1;
    ck_assert_str_eq(a->mode.text, "READ_ONLY");
    ck_assert_str_eq(b->kind.text, "var");
    ck_assert(b->type == WRITTEN_UINT64 && !b->mode.text && !b->value);
    ck_assert_str_eq(show(model->settings.items[0].value), "(a>b)");
    const Statement *loop = model->code.items[0].body->statements.items[0];
    ck_assert(loop->kind == STATEMENT_FOR && !loop->start && !loop->advance);
    ck_assert_int_eq(loop->body->otherwise->kind, STATEMENT_BREAK);
}
END_TEST

START_TEST(else_if_nests_at_the_top_level) {
    Declarations all = parse_cleanly("if (a) { } else if (b) { } else { const K[1] = 2; }");
    ck_assert_str_eq(show(all.items[0]->otherwise.items[0]->otherwise.items[0]->name), "K[1]");
}
END_TEST

static const char *const mistakes[][2] = {
    {"run { a = b c; }", "m:1:13: error: expected `;` or an operator, found `c`"},
    {"run { a = 1\n b = 2; }", "m:1:12: error: expected `;`"},
    {"run { if (a b) { c; d; } else { e; } }", "found `b`"},
    {"run { for (int i = 0 j; i < 3; i++) a; }", "found `j`"},
    {"run { a = (1 + 2; }", "m:1:11: note: this `(` is still open"},
    {"populaton A : 3 of M();", "did you mean `population`?"},
    {"neuron_model M { var flaot V; }", "did you mean `float`?"},
    {"neuron_model M {\n sim { a;\n}\npopulation A : 3 of M();", "m:4:1: error: expected `}`"},
    {"neuron_model M {\n sim { a; } } b; c; }\n}\nrun { }", "found `b`"},
    {"const int N = 1;", "takes its value's type"},
    {"const a = {1, 2};", "square brackets"},
    {"run { int double; }", "expected a name"},
    {"run { return; }", "C's `return`"},
    {"neuron_model N { var scalar *p; }", "pointer"},
    {"run { a = &b; }", "address-of"},
    {"run { int a[2]; }", "array"},
    {"run { long double a; }", "`long double`"},
    {"const a = 9223372036854775808;", "too large"},
    {"const a = 1e39f;", "too large for a float"},
    {"const a = 08;", "octal"},
    {"const a = 1.0.0;", "not a number"},
    {"const a = \"\\q\";", "escape"},
    {"const a = \"b;\n", "does not end"},
    {"run { /* a; }", "never ends"},
    {"#define N 3\nrun { }", "preprocessor"},
    {"import “a.gdl”;", "typographic quotes"},
    {"const a =\xc2\xa0 1;", "U+00A0"},
    {"\xff\xfe"
     "ab",
     "UTF-16"},
};

START_TEST(one_mistake_gives_one_error) {
    parse(source_of(mistakes[_i][0]));
    expect_one_error(mistakes[_i][1]);
}
END_TEST

START_TEST(a_nul_is_refused) {
    parse(&(Source){.path = "m", .text = "run { }\0", .length = 8});
    expect_one_error("m:1:8: error: this file holds a NUL");
}
END_TEST

START_TEST(independent_errors_come_in_one_run) {
    Declarations whole =
        parse(source_of("const a = ; model m { dt = *; seed = 1 } run { b c; d = ); e; }"));
    ck_assert_uint_eq(diagnostics.error_count, 5);
    ck_assert_uint_eq(whole.count, 2);
}
END_TEST

// What comes before, around and after the repeated parts.
static const char *const deep_forms[][5] = {
    {"const a = ", "1 + ", "1", "", ";"}, {"const a = ", "[", "", "]", ";"},
    {"const a = ", "-(", "1", ")", ";"},  {"run {", "for (;;) ", ";", "", "}"},
    {"", "for (;;) {", "", "}", ""},
};

START_TEST(depth_is_limited) {
    const char *const *form = deep_forms[_i];
    const int depths[] = {990, 1010, 20000};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        diagnostics = (Diagnostics){.arena = arena};
        const char *text = arena_format(arena, "%s%s%s%s%s", form[0], repeated(form[1], depths[i]),
                                        form[2], repeated(form[3], depths[i]), form[4]);
        ck_assert_uint_eq(parse(source_of(text)).count, i == 0);
        if (i > 0) expect_one_error("more than 1000 levels");
    }
}
END_TEST

START_TEST(long_lists_are_not_deep) {
    ck_assert_uint_eq(value_of(arena_format(arena, "[%s]", repeated("1,", 50000)))->items.count,
                      50000);
}
END_TEST

// Recovery must end, and must never drop text without a word.
START_TEST(jumbled_tokens_are_parsed_or_reported) {
    static const char *const tokens[] = {"{",
                                         "}",
                                         "{",
                                         "}",
                                         "(",
                                         ")",
                                         "[",
                                         "]",
                                         ";",
                                         ";",
                                         "\n",
                                         "\nrun",
                                         "\nconst",
                                         "=",
                                         ",",
                                         "*",
                                         "\nneuron_model",
                                         "\nrecord",
                                         "for",
                                         "if",
                                         "else",
                                         "a",
                                         "a",
                                         "int",
                                         "1",
                                         "@",
                                         ".",
                                         "do"};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        Text text = {.arena = arena};
        text_append(&text, "%s", round % 2 ? "run {" : "var_init V {");
        for (int length = rand_r(&seed) % 12; length > 0; length--)
            text_append(&text, " %s", tokens[(size_t)rand_r(&seed) % COUNT_OF(tokens)]);
        text_append(&text, "}");
        diagnostics = (Diagnostics){.arena = arena};
        size_t count = parse(source_of(text_string(&text))).count;
        ck_assert_msg(count > 0 || diagnostics.error_count > 0, "%s", text_string(&text));
    }
}
END_TEST

Suite *parser_suite(void) {
    TCase *tests = tcase_create("parser");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, expressions_group_as_in_c, 0, COUNT_OF(expressions));
    tcase_add_loop_test(tests, literals_have_the_types_of_c, 0, COUNT_OF(literals));
    tcase_add_test(tests, contextual_words_are_names_everywhere);
    tcase_add_test(tests, definitions_hold_members_settings_and_code);
    tcase_add_test(tests, else_if_nests_at_the_top_level);
    tcase_add_loop_test(tests, one_mistake_gives_one_error, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, a_nul_is_refused);
    tcase_add_test(tests, independent_errors_come_in_one_run);
    tcase_add_loop_test(tests, depth_is_limited, 0, COUNT_OF(deep_forms));
    tcase_add_test(tests, long_lists_are_not_deep);
    tcase_add_test(tests, jumbled_tokens_are_parsed_or_reported);
    Suite *suite = suite_create("parser");
    suite_add_tcase(suite, tests);
    return suite;
}
