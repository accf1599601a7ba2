# Builds ./classify. GENNCFLAGS takes gennc's options, such as --backend cuda or -D HIDDEN=256.
# With --mpi among them, the ranks of mpirun share each batch.
GENNC ?= $(or $(wildcard ../../build/gennc),gennc)
CFLAGS ?= -O2 -Wall -Wextra
ifneq ($(filter --mpi,$(GENNCFLAGS)),)
MPICC ?= mpicc
COMPILER = $(MPICC) -DWITH_MPI
endif

.PHONY: clean always
.DELETE_ON_ERROR:

classify: classify.c idx.c idx.h build/libeprop.so
	$(or $(COMPILER),$(CC)) $(CFLAGS) -Ibuild $(filter %.c,$^) $(LDFLAGS) -Lbuild -Wl,-rpath,'$$ORIGIN/build' \
		-leprop -lz -o $@

# gennc rewrites only the files that change, so running it every time rebuilds nothing in vain.
build/libeprop.so: always
	$(GENNC) eprop.gdl -o build $(GENNCFLAGS)
	$(MAKE) -C build libeprop.so

clean:
	rm -rf build classify
