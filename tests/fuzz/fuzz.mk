# libFuzzer targets. tests/fuzz/README.md says how to configure a tree for them.

fuzzers = tests/fuzz/gdl tests/fuzz/npy tests/fuzz/csv tests/fuzz/checkpoint
EXTRA_PROGRAMS = $(fuzzers)
CLEANFILES += $(fuzzers)
EXTRA_DIST += tests/fuzz/README.md tests/fuzz/gdl.dict tests/fuzz/seed.py

tests_fuzz_gdl_SOURCES = tests/fuzz/gdl.c tests/fuzz/gdl_mutator.c
tests_fuzz_gdl_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_gdl_LDADD = libcompiler.a $(JANSSON_LIBS) -lm

tests_fuzz_npy_SOURCES = tests/fuzz/table.c
tests_fuzz_npy_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime -DREADER=gennc_read_npy
tests_fuzz_npy_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_npy_LDADD = libcore.a -lm

tests_fuzz_csv_SOURCES = tests/fuzz/table.c
tests_fuzz_csv_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime -DREADER=gennc_read_csv
tests_fuzz_csv_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_csv_LDADD = libcsvreader.a libcore.a -lcsv -lm

tests_fuzz_checkpoint_SOURCES = tests/fuzz/checkpoint.c
tests_fuzz_checkpoint_LDFLAGS = -fsanitize=fuzzer -pthread -Wl,--wrap=mmap,--wrap=munmap
tests_fuzz_checkpoint_LDADD = restless/librestless.a -lm

restless/librestless.a: tests/checkpoints/restless.gdl gennc$(EXEEXT)
	./gennc$(EXEEXT) $< -D N=8 -o $(@D)
	$(MAKE) -C $(@D) CC='$(CC)' CFLAGS='$(CFLAGS)' $(@F)

FUZZ_SECONDS = 1200
fuzz_bytes = 4096
fuzz-checkpoint: fuzz_bytes = 16384
fuzz_dictionary = $(addprefix -dict=,$(wildcard $(srcdir)/tests/fuzz/$*.dict))

fuzz-%: tests/fuzz/%$(EXEEXT)
	$(PYTHON) -B $(srcdir)/tests/fuzz/seed.py $* corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=$(fuzz_bytes) -timeout=20 \
		-artifact_prefix=corpus/$*- $(fuzz_dictionary) $(FUZZ_FLAGS) corpus/$*
