# The tests. Makefile.am includes this file.

check_LIBRARIES =
check_PROGRAMS = tests/unit/unit-tests

tests_unit_unit_tests_SOURCES = \
	tests/unit/lanes.h \
	tests/unit/main.c \
	tests/unit/suites.h \
	tests/unit/test_csv.c \
	tests/unit/test_host_limits.c \
	tests/unit/test_lanes.c \
	tests/unit/test_lanes_math.c \
	tests/unit/test_lanes_random.c \
	tests/unit/test_npy.c \
	tests/unit/test_parser.c \
	tests/unit/test_runtime.c \
	tests/unit/test_runtime.h \
	tests/unit/test_runtime_results.c \
	tests/unit/test_support.c \
	tests/unit/test_tuner.c
tests_unit_unit_tests_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime
# UNIT_CFLAGS=-march=... tests the vector headers for another processor than the baseline.
tests_unit_unit_tests_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS) $(UNIT_CFLAGS) -pthread -Wno-psabi
tests_unit_unit_tests_LDADD = libcompiler.a libcpu.a libcsvreader.a libcore.a \
	$(CHECK_LIBS) $(JANSSON_LIBS) -lcsv -lm

include tests/simt/simt.mk
include tests/fuzz/fuzz.mk

# The cache of `gennc run` notices a change to the executor by this library's time.
EXTRA_tests_simt_libsimt_a_DEPENDENCIES = $(tests_simt_libsimt_a_SOURCES) tests/simt/layout.ld

## End to end. pytest also runs the programs above, so that one line counts everything.

EXTRA_DIST += pyproject.toml tests/README.md tests/api tests/cases tests/checkpoints tests/golden

# The tests read every example and every page of the manual, so all of them travel.
dist-hook:
	cd $(srcdir) && cp -p --parents tests/*.py README.md docs/*.md docs/*.png \
		models/*.gdl models/benchmarks/*.gdl "$(abs_builddir)/$(distdir)"

AM_MAKEFLAGS = --no-print-directory
AM_DISTCHECK_CONFIGURE_FLAGS = PYTHON='$(PYTHON)'

# ASan must be in Python from the start, and must find there the C++ exceptions of matplotlib.
# Python does not free everything at exit.
asan_libraries = $(shell $(CC) -print-file-name=libasan.so) libstdc++.so.6
if SANITIZING
python_environment = LD_PRELOAD='$(asan_libraries)' ASAN_OPTIONS=detect_leaks=0
endif

# PYTEST_ADDOPTS='-k softmax' selects tests.
pytest = @test -n '$(PYTHON)' || { echo >&2 'The tests need pytest and NumPy (on Debian or' \
	'Ubuntu: apt install python3-pytest python3-pytest-xdist python3-numpy).' \
	'Install them, then run configure again.'; exit 1; }; \
	$(python_environment) $(PYTHON) -B -m pytest -q $(PYTEST_JOBS) --gennc=gennc$(EXEEXT)

check-local:
	$(pytest) $(srcdir)/tests

.PHONY: check-gpu update-golden
check-gpu: all
	$(pytest) --gpu -m cuda $(srcdir)/tests

update-golden: gennc$(EXEEXT)
	$(pytest) --update-golden $(srcdir)/tests/test_golden.py

clean-local:
	rm -rf tests/cache
