// Loading variables from CSV as people save it.
#include "suites.h"
#include "test_runtime.h"

static const char *const spellings[] = {
    "1,2.5,3\n-4,5,0\n",
    "1,2.5,3,-4,5,0",
    "weight\n1\n2.5\n3\n-4\n5\n0\n",
    "\xEF\xBB\xBF\"1\",\"2.5\",\"3\"\r\n\"-4\",\"5\",\"0\"\r\n",
    "1,2.5,3\r-4,5,0\r",
    "sep=;\n1;2.5;3\n-4;5;0\n;;\n",
    "a;b;c\r\n1,000;2,5;3\r\n-4;5;0\r\n",
    "1\n\"2,5\"\n3\n-4\n5\n0\n",
    "a\tb\tc\n1\t2.5\t3\n-4\t5\t0\n",
    "Voltages; by batch, in mV\n\nn0,n1,n2\n1, 2.5, 3,\n\n-4, +5, 0,\n\n",
    "# a b c\n 1.0e+00  2.5e+00  3.0e+00\n-4.0e+00  5.0e+00  0.0e+00\n# end\n",
    "\u91CD\u307F\n1\n2.5\n3\n-4\n5\n0\n \n",
    ",TRUE,2.5,3\n,-4,5,false\n",
};

static const struct {
    const char *text, *error;
} refused[] = {
    {"1;2,500;3\n", "line 1, column 2 has a comma that could mark decimals or thousands"},
    {"1.000;2,5;3\n", "line 1, column 2 has a comma, but line 1, column 1 has a point"},
    {"\"1,234.5\"\n2\n3\n", "line 1, column 1: \"1,234.5\" has a comma"},
    {"PK\3\4", "an archive"},
    {"v\n1,5\n2,5\n3,5\n", "line 2 has two values under the one heading"},
    {"1,2,3\n\n4,5\n", "3 on line 1, but 2 on line 3"},
    {"1,2,3\r\n4,,6\r\n", "line 2, column 2 is empty"},
    {",2,3\n4,5,6\n", "line 1, column 1 is empty"},
    {"1,2,3\n,5,6\n", "line 2, column 1 is empty"},
    {"NA\n1\n2\n3\n", "\"NA\" is not a number"},
    {"#DIV/0!\n1\n2\n3\n", "\"#DIV/0!\" is not a number"},
    {"about 0.5\n1\n2\n3\n", "line 1 could be a heading or the first value"},
    {"\uFF15\n1\n2\n3\n", "is not a number"},
    {"1\n\"\"\n2\n3\n", "line 2, column 1 is empty"},
    {"1.O\n1\n2\n3\n", "\"1.O\" is not a number"},
    {"1\n2\n3\ntotal\n", "line 4, column 1: \"total\""},
    {"x,2,3\n4,5,6\n", "a number in a row that starts with text"},
    {",a,b\n0,1,2\n1,3,4\n", "column 1 has no heading"},
    {"1,2,9007199254740993\n", "too large"},
    {"1,2,1e999\n", "too large"},
    {"1,2,\"3\n", "close the quote"},
    {"a,b,c\n", "no numbers"},
    {"", "no numbers"},
    {"1,2\n3,4\n5,6\n", "its shape is (3, 2), but (2, 3)"},
};

static gennc_status load(mock *m, const char *text, size_t size) {
    put_file("v.csv", text, size);
    m->buffers[IN_V].source = FILE_AT("v.csv");
    return create(m);
}

MOCK_TEST(every_spelling_gives_the_same_numbers) {
    OK(load(m, spellings[_i], strlen(spellings[_i])));
    PRINTS("In.V", "[[1, 2.5, 3], [-4, 5, 0]]");
}

MOCK_TEST(doubtful_files_are_refused_with_the_place) {
    FAILS(load(m, refused[_i].text, strlen(refused[_i].text)), GENNC_ERROR_MODEL,
          refused[_i].error);
}

MOCK_TEST(utf16_is_refused) {
    FAILS(load(m, "\xFF\xFE\x31\0", 4), GENNC_ERROR_MODEL, "not UTF-8 text");
}

Suite *csv_suite(void) {
    TCase *tests = tcase_create("csv");
    tcase_add_loop_test(tests, every_spelling_gives_the_same_numbers, 0, COUNT_OF(spellings));
    tcase_add_loop_test(tests, doubtful_files_are_refused_with_the_place, 0, COUNT_OF(refused));
    tcase_add_test(tests, utf16_is_refused);
    Suite *suite = suite_create("csv");
    suite_add_tcase(suite, tests);
    return suite;
}
