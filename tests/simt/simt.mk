# The SIMT executor, which runs CUDA sources on the CPU, and its own tests.

check_LIBRARIES += tests/simt/libsimt.a
tests_simt_libsimt_a_SOURCES = \
	tests/simt/access.c \
	tests/simt/collective.c \
	tests/simt/device.c \
	tests/simt/executor.h \
	tests/simt/fiber.c \
	tests/simt/grid.c \
	tests/simt/memory.c \
	tests/simt/nccl.c \
	tests/simt/shared.c \
	tests/simt/stream.c \
	tests/simt/include/cooperative_groups.h \
	tests/simt/include/cuda_runtime.h \
	tests/simt/include/cuda_runtime_api.h \
	tests/simt/include/nccl.h \
	tests/simt/include/simt.h \
	tests/simt/include/simt_device.h \
	tests/simt/include/simt_math.h
# Without AM_CFLAGS, as the executor must stay free of instrumentation. Hidden symbols give each
# shared library a device of its own.
tests_simt_libsimt_a_CFLAGS = -std=gnu11 -Wall -Wextra -fPIC -fvisibility=hidden

EXTRA_DIST += \
	tests/simt/README.md \
	tests/simt/layout.ld \
	tests/simt/selftest.sh \
	tests/simt/selftest/api.c \
	tests/simt/selftest/correct.cu \
	tests/simt/selftest/expect.h \
	tests/simt/selftest/faults.cu \
	tests/simt/selftest/launch.h
