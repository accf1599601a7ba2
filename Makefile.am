# gennc, the runtime and model library that it carries inside, and the tests.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -Igenerated -I$(srcdir)/runtime/include \
	$(JANSSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(SANITIZE_FLAGS)
ARFLAGS = crD

EXTRA_DIST = build-aux/embed.sh src/lexer/lexer.l src/parser/grammar.y \
	$(model_library) $(runtime_headers) $(cuda_runtime) $(mpi_runtime) $(nccl_runtime)
CLEANFILES = $(nodist_libcompiler_a_SOURCES) $(nodist_gennc_SOURCES) $(runtime_objects)

## The compiler

bin_PROGRAMS = gennc
gennc_SOURCES = \
	src/driver/build_key.c \
	src/driver/build_key.h \
	src/driver/cache.c \
	src/driver/cache.h \
	src/driver/digest.c \
	src/driver/digest.h \
	src/driver/files.c \
	src/driver/files.h \
	src/driver/folder.c \
	src/driver/folder.h \
	src/driver/generate.c \
	src/driver/generate.h \
	src/driver/main.c \
	src/driver/make.c \
	src/driver/make.h \
	src/driver/options.c \
	src/driver/options.h \
	src/driver/package.c \
	src/driver/package.h \
	src/driver/run.c \
	src/driver/run.h
gennc_LDADD = libcompiler.a $(JANSSON_LIBS) -lm
nodist_gennc_SOURCES = generated/embedded_runtime.c

noinst_LIBRARIES = libcompiler.a
libcompiler_a_SOURCES = \
	src/support/arena.c \
	src/support/arena.h \
	src/support/diagnostics.c \
	src/support/diagnostics.h \
	src/support/embedded.h \
	src/support/file.c \
	src/support/file.h \
	src/support/limits.h \
	src/support/map.c \
	src/support/map.h \
	src/support/render.c \
	src/support/span.c \
	src/support/spelling.c \
	src/support/text.c \
	src/support/text.h \
	src/support/utf8.h \
	src/lexer/lexer.h \
	src/parser/complaints.c \
	src/parser/depth.c \
	src/parser/literals.c \
	src/parser/parse.c \
	src/parser/parse.h \
	src/parser/parser.h \
	src/parser/recovery.c \
	src/parser/syntax.c \
	src/parser/syntax.h \
	src/parser/tokens.c \
	src/parser/types.c \
	src/parser/walk.c \
	src/parser/walk.h \
	src/ir/axes.c \
	src/ir/batch_lanes.c \
	src/ir/axes.h \
	src/ir/bind.c \
	src/ir/bind.h \
	src/ir/bind_buffers.c \
	src/ir/bind_varying.c \
	src/ir/binder.h \
	src/ir/check.h \
	src/ir/check_call.c \
	src/ir/check_expr.c \
	src/ir/check_name.c \
	src/ir/check_path.c \
	src/ir/check_pointer.c \
	src/ir/check_printf.c \
	src/ir/check_run.c \
	src/ir/check_stmt.c \
	src/ir/check_wiring.c \
	src/ir/code.c \
	src/ir/code.h \
	src/ir/compile.c \
	src/ir/compile.h \
	src/ir/constant.c \
	src/ir/constant.h \
	src/ir/definition.c \
	src/ir/definition.h \
	src/ir/diagonals.c \
	src/ir/deferral.c \
	src/ir/dendrites.c \
	src/ir/elaborate.c \
	src/ir/elaborator.h \
	src/ir/formulas.c \
	src/ir/functions.c \
	src/ir/fusion.c \
	src/ir/functions.h \
	src/ir/groups.c \
	src/ir/histories.c \
	src/ir/inline.c \
	src/ir/inputs.c \
	src/ir/lint/arithmetic.c \
	src/ir/lint/lint.h \
	src/ir/lint/models.c \
	src/ir/lint/slips.c \
	src/ir/lint/values.c \
	src/ir/lint/wiring.c \
	src/ir/lower.c \
	src/ir/lower.h \
	src/ir/lower_formulas.c \
	src/ir/lower_init.c \
	src/ir/lower_neurons.c \
	src/ir/lower_rewiring.c \
	src/ir/lower_samples.c \
	src/ir/lower_passes.c \
	src/ir/lower_rows.c \
	src/ir/lower_synapses.c \
	src/ir/lower_update.c \
	src/ir/matrices.c \
	src/ir/merge.c \
	src/ir/network.c \
	src/ir/network.h \
	src/ir/program.c \
	src/ir/program.h \
	src/ir/projections.c \
	src/ir/records.c \
	src/ir/rewiring.c \
	src/ir/schedule.c \
	src/ir/settings.c \
	src/ir/simplify.c \
	src/ir/sink.c \
	src/ir/size.c \
	src/ir/split.c \
	src/ir/storage.c \
	src/ir/territories.c \
	src/ir/state.c \
	src/ir/strategy.c \
	src/ir/strategy.h \
	src/ir/types.c \
	src/ir/unroll.c \
	src/ir/types.h \
	src/ir/updates.c \
	src/ir/value.c \
	src/emit/c/kernels.c \
	src/emit/c/folds.c \
	src/emit/c/bands.c \
	src/emit/c/loops.h \
	src/emit/c/synapses.c \
	src/emit/c/updates.c \
	src/emit/cuda/kernels.c \
	src/emit/description.c \
	src/emit/dot.c \
	src/emit/calls.c \
	src/emit/emit.c \
	src/emit/emit.h \
	src/emit/explain.c \
	src/emit/files.h \
	src/emit/forecast.c \
	src/emit/host.c \
	src/emit/kept.c \
	src/emit/manifest.c \
	src/emit/print_expr.c \
	src/emit/print_stmt.c \
	src/emit/printer.c \
	src/emit/printer.h \
	src/emit/sites.c \
	src/emit/sites.h \
	src/emit/tables.c \
	src/emit/uniformity.c
nodist_libcompiler_a_SOURCES = \
	generated/embedded_library.c \
	generated/lexer.c \
	generated/parser/grammar.c \
	generated/parser/grammar.h

generated/lexer.c: src/lexer/lexer.l
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FLEX) -o $@ $<

# A pattern rule, so that make knows that one run of bison writes both files.
generated/parser/%.c generated/parser/%.h: src/parser/%.y
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(BISON) -Wall -d -o generated/parser/$*.c $<

$(libcompiler_a_OBJECTS): | generated/parser/grammar.h

## The runtime, compiled for any processor of this family

runtime_cflags = $(AM_CFLAGS) -fPIC -ffp-contract=off
noinst_LIBRARIES += libcore.a libcpu.a libcsvreader.a libranks.a

libcore_a_CFLAGS = $(runtime_cflags)
libcore_a_SOURCES = \
	runtime/access.c \
	runtime/bindings.c \
	runtime/bitmasks.c \
	runtime/budget.c \
	runtime/budget.h \
	runtime/checkpoint/checkpoint.c \
	runtime/checkpoint/description.c \
	runtime/checkpoint/digests.c \
	runtime/checkpoint/in_flight.c \
	runtime/checkpoint/parts.h \
	runtime/checkpoint/place.c \
	runtime/checkpoint/recordings.c \
	runtime/checkpoint/records.c \
	runtime/checkpoint/records.h \
	runtime/checkpoint/variables.c \
	runtime/core.h \
	runtime/create.c \
	runtime/delays.c \
	runtime/histories.c \
	runtime/host_limits.c \
	runtime/host_limits.h \
	runtime/error.c \
	runtime/extremes.c \
	runtime/format.c \
	runtime/load.c \
	runtime/names.c \
	runtime/names.h \
	runtime/npy.c \
	runtime/npy.h \
	runtime/output.c \
	runtime/pacing.c \
	runtime/pacing.h \
	runtime/padding.c \
	runtime/parameters.c \
	runtime/profile.c \
	runtime/profile.h \
	runtime/profile_table.c \
	runtime/program.c \
	runtime/progress.c \
	runtime/progress.h \
	runtime/results.c \
	runtime/results.h \
	runtime/run_block.c \
	runtime/run_block.h \
	runtime/run_record.c \
	runtime/run_record.h \
	runtime/samples.c \
	runtime/simulate.c \
	runtime/spikes.c \
	runtime/spikes.h \
	runtime/synapses.c \
	runtime/table.c \
	runtime/table.h \
	runtime/watch.c \
	runtime/watch.h \
	runtime/values.c \
	runtime/values.h

libcpu_a_CFLAGS = $(runtime_cflags) -pthread
libcpu_a_SOURCES = \
	runtime/cpu/arguments.c \
	runtime/cpu/backlog.c \
	runtime/cpu/columns.c \
	runtime/cpu/deliver.c \
	runtime/cpu/digests.c \
	runtime/cpu/engine.c \
	runtime/cpu/engine.h \
	runtime/cpu/exchange.c \
	runtime/cpu/flat_pass.c \
	runtime/cpu/forecast.c \
	runtime/cpu/gather.c \
	runtime/cpu/in_flight.c \
	runtime/cpu/initialise.c \
	runtime/cpu/memory.c \
	runtime/cpu/own_rows.c \
	runtime/cpu/partition.c \
	runtime/cpu/row_pass.c \
	runtime/cpu/procedural.c \
	runtime/cpu/record.c \
	runtime/cpu/relay.c \
	runtime/cpu/routes.c \
	runtime/cpu/rows.c \
	runtime/cpu/step.c \
	runtime/cpu/spread.c \
	runtime/cpu/territory.h \
	runtime/cpu/threads.c \
	runtime/cpu/tuner.c \
	runtime/cpu/tuner.h \
	runtime/cpu/update.c \
	runtime/cpu/weave.c

libcsvreader_a_CFLAGS = $(runtime_cflags)
libcsvreader_a_SOURCES = runtime/csv.c

libranks_a_CFLAGS = $(runtime_cflags)
libranks_a_SOURCES = \
	runtime/ranks/collectives.c \
	runtime/ranks/portion.c \
	runtime/ranks/portion.h \
	runtime/ranks/stepping.c \
	runtime/ranks/whole_values.c

mpi_runtime = runtime/mpi/transport.c
nccl_runtime = runtime/cuda/nccl.c

runtime_headers = \
	runtime/include/gennc.h \
	runtime/include/gennc/backend.h \
	runtime/include/gennc/cpu.h \
	runtime/include/gennc/cpu_kernel.h \
	runtime/include/gennc/gpu.h \
	runtime/include/gennc/kernel.h \
	runtime/include/gennc/lanes/bit_masks.h \
	runtime/include/gennc/lanes/double_variates.h \
	runtime/include/gennc/lanes/exp_log.h \
	runtime/include/gennc/lanes/float_variates.h \
	runtime/include/gennc/lanes/functions.h \
	runtime/include/gennc/lanes/instructions.h \
	runtime/include/gennc/lanes/lane_masks.h \
	runtime/include/gennc/lanes/memory.h \
	runtime/include/gennc/lanes/operators.h \
	runtime/include/gennc/lanes/philox.h \
	runtime/include/gennc/lanes/pow.h \
	runtime/include/gennc/lanes/reductions.h \
	runtime/include/gennc/lanes/runs.h \
	runtime/include/gennc/lanes/scalar_random.h \
	runtime/include/gennc/lanes/shared.h \
	runtime/include/gennc/lanes/types.h \
	runtime/include/gennc/lanes/vector_random.h \
	runtime/include/gennc/model.h \
	runtime/include/gennc/ranks.h \
	runtime/include/gennc/scalar.h \
	runtime/include/gennc/transport.h \
	runtime/include/gennc/vector.h

cuda_runtime = \
	runtime/cuda/construct.c \
	runtime/cuda/device.c \
	runtime/cuda/device.cuh \
	runtime/cuda/engine.c \
	runtime/cuda/engine.h \
	runtime/cuda/in_flight.c \
	runtime/cuda/init.cuh \
	runtime/cuda/launch.c \
	runtime/cuda/phases.c \
	runtime/cuda/plan_delivery.c \
	runtime/cuda/plan_step.c \
	runtime/cuda/plan_updates.c \
	runtime/cuda/record.c \
	runtime/cuda/reduce.cuh \
	runtime/cuda/rows.c \
	runtime/cuda/rows.cuh \
	runtime/cuda/spikes.cuh \
	runtime/cuda/wiring.cuh \
	runtime/cuda/step.cuh

# Each part becomes one object file, which a generated Makefile links or archives as it does the
# model's own.
runtime_objects = generated/runtime/core.o generated/runtime/cpu.o generated/runtime/csv.o \
	generated/runtime/ranks.o
if !SANITIZING
strip_debug_info = -Wl,-S
endif
prelink = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(CC) -r -nostdlib $(strip_debug_info) -o $@ -Wl,--whole-archive $< -Wl,--no-whole-archive

generated/runtime/core.o: libcore.a
	$(prelink)
generated/runtime/cpu.o: libcpu.a
	$(prelink)
generated/runtime/ranks.o: libranks.a
	$(prelink)
generated/runtime/csv.o: libcsvreader.a
	$(prelink) $(filter -L%,$(LDFLAGS)) $(STATIC_CSV_LIBS)

## What gennc carries inside

model_library = \
	models/library/connectivity.gdl \
	models/library/current_sources.gdl \
	models/library/initialisers.gdl \
	models/library/neurons.gdl \
	models/library/synapses.gdl \
	models/library/updates.gdl

embed = $(SHELL) $(srcdir)/build-aux/embed.sh
in_source = $(addprefix $(srcdir)/,$(1))

generated/embedded_library.c: build-aux/embed.sh Makefile $(model_library)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(embed) embedded_library models/library/ $(call in_source,$(model_library)) >$@

generated/embedded_runtime.c: build-aux/embed.sh Makefile $(runtime_headers) $(runtime_objects) \
		$(cuda_runtime) $(mpi_runtime) $(nccl_runtime)
	$(AM_V_GEN){ \
	$(embed) embedded_runtime runtime/ generated/runtime/core.o \
		$(call in_source,$(runtime_headers)) && \
	$(embed) embedded_cpu_runtime runtime/ generated/runtime/cpu.o && \
	$(embed) embedded_csv_runtime runtime/ generated/runtime/csv.o && \
	$(embed) embedded_mpi_runtime runtime/ generated/runtime/ranks.o \
		$(call in_source,$(mpi_runtime)) && \
	$(embed) embedded_nccl_runtime runtime/ $(call in_source,$(nccl_runtime)) && \
	$(embed) embedded_cuda_runtime runtime/ $(call in_source,$(cuda_runtime)); } >$@

.DELETE_ON_ERROR:

include build-aux/install.mk
include python/python.mk
include tests/tests.mk

## Examples and benchmarks

eprop_example = \
	models/eprop/Makefile \
	models/eprop/README.md \
	models/eprop/classify.c \
	models/eprop/eprop.gdl \
	models/eprop/idx.c \
	models/eprop/idx.h
EXTRA_DIST += bootstrap CHANGELOG.md $(eprop_example) \
	models/benchmarks/README.md \
	models/benchmarks/bench \
	models/benchmarks/read_memory.c \
	models/benchmarks/time-reductions \
	models/benchmarks/time-workloads \
	models/benchmarks/varied

# BENCH_OPTIONS=--help lists the options.
time_workloads = $(or $(PYTHON),python3) -B $(srcdir)/models/benchmarks/time-workloads \
	--gennc=gennc$(EXEEXT) --workloads standard matrices

.PHONY: bench bench-gpu bench-python
bench: all
	$(time_workloads) $(BENCH_OPTIONS)
bench-gpu: all
	$(time_workloads) --backend=cuda --peers $(BENCH_OPTIONS)
