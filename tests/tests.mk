# The tests. Makefile.am includes this file.

check_LIBRARIES =
check_PROGRAMS = tests/unit/unit-tests
TESTS = tests/unit/unit-tests

tests_unit_unit_tests_SOURCES = \
	tests/unit/lanes.h \
	tests/unit/main.c \
	tests/unit/suites.h \
	tests/unit/test_csv.c \
	tests/unit/test_lanes.c \
	tests/unit/test_lanes_math.c \
	tests/unit/test_lanes_random.c \
	tests/unit/test_npy.c \
	tests/unit/test_parser.c \
	tests/unit/test_runtime.c \
	tests/unit/test_runtime.h \
	tests/unit/test_runtime_results.c \
	tests/unit/test_support.c
tests_unit_unit_tests_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime
tests_unit_unit_tests_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS) $(OPENMP_CFLAGS) -Wno-psabi
tests_unit_unit_tests_LDADD = libcompiler.a libcpu.a libcsvreader.a libcore.a \
	$(CHECK_LIBS) $(JANSSON_LIBS) -lcsv -lm

include tests/simt/simt.mk

# The cache of `gennc run` notices a change to the executor by this library's time.
EXTRA_tests_simt_libsimt_a_DEPENDENCIES = $(tests_simt_libsimt_a_SOURCES) tests/simt/layout.ld
