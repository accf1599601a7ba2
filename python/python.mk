# The Python package, assembled in site-packages/ of the build tree. Makefile.am includes this file.

python_files := $(shell cd $(srcdir) && find python/gennc -name '*.py' -o -name '*.pyi') \
	python/gennc/py.typed
EXTRA_DIST += $(python_files) python/hatch_build.py models/benchmarks/calls

if BUILD_PYTHON
# To automake the extension is a program, which spares us libtool.
noinst_PROGRAMS = site-packages/gennc/_native.abi3.so
site_packages_gennc__native_abi3_so_SOURCES = \
	python/native/handle.c \
	python/native/handle.h \
	python/native/library.c \
	python/native/library.h \
	python/native/module.c \
	python/native/values.c \
	python/native/values.h
site_packages_gennc__native_abi3_so_CPPFLAGS = $(AM_CPPFLAGS) $(PYTHON_CPPFLAGS)
site_packages_gennc__native_abi3_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -pthread
site_packages_gennc__native_abi3_so_LDFLAGS = -shared
site_packages_gennc__native_abi3_so_LDADD = -ldl

# Links, so that an edit takes effect without make.
package_links = $(python_files:python/%=site-packages/%) site-packages/gennc/gennc \
	$(addprefix site-packages/gennc/pygenn/library/,$(notdir $(model_library)))
noinst_DATA = $(package_links)
link = $(AM_V_at)$(MKDIR_P) $(@D) && ln -sfr $< $@

site-packages/%: python/%
	$(link)
site-packages/gennc/pygenn/library/%: models/library/%
	$(link)
site-packages/gennc/gennc: gennc$(EXEEXT)
	$(link)

CLEANFILES += $(package_links)

bench-python: all
	PYTHONPATH=site-packages $(or $(PYTHON),python3) -B \
		$(srcdir)/models/benchmarks/calls/time_calls.py
endif
