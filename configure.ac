AC_PREREQ([2.70])
AC_INIT([gennc], [0.1.0])
AC_CONFIG_SRCDIR([src/driver/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
dnl Only the SIMT executor's stand-in for nvcc compiles C++.
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB

dnl GENNC_MISSING(what, Debian package)
AC_DEFUN([GENNC_MISSING], [AC_MSG_ERROR([$1 is missing (on Debian or Ubuntu: apt install $2)])])

AC_CHECK_PROG([FLEX], [flex], [flex])
AS_IF([test -z "$FLEX"], [GENNC_MISSING([flex], [flex])])
AC_CHECK_PROG([BISON], [bison], [bison])
AS_IF([test -z "$BISON"], [GENNC_MISSING([bison], [bison])])

m4_ifndef([PKG_PROG_PKG_CONFIG],
  [m4_fatal([pkg-config is missing (on Debian or Ubuntu: apt install pkg-config)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [GENNC_MISSING([pkg-config], [pkg-config])])
PKG_CHECK_MODULES([JANSSON], [jansson], [], [GENNC_MISSING([Jansson], [libjansson-dev])])

AC_ARG_ENABLE([tests],
  [AS_HELP_STRING([--disable-tests], [do without the libraries that only make check needs])])
AS_IF([test "$enable_tests" != no],
  [PKG_CHECK_MODULES([CHECK], [check], [], [GENNC_MISSING([Check], [check])])
   AC_CHECK_HEADER([Random123/philox.h], [],
     [GENNC_MISSING([Random123, which the tests need,], [librandom123-dev])])])

AC_CHECK_HEADER([csv.h], [], [GENNC_MISSING([libcsv], [libcsv-dev])])

dnl With libcsv inside the embedded runtime, a generated folder needs no library of its own.
AC_MSG_CHECKING([for a static libcsv that links into shared libraries])
saved_LDFLAGS=$LDFLAGS saved_LIBS=$LIBS
LDFLAGS="$LDFLAGS -shared -fPIC" LIBS="-l:libcsv.a $LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [csv_init])],
  [AC_MSG_RESULT([yes]); STATIC_CSV_LIBS=-l:libcsv.a model_csv_libs=],
  [AC_MSG_RESULT([no]); STATIC_CSV_LIBS= model_csv_libs=-lcsv])
LDFLAGS=$saved_LDFLAGS LIBS=$saved_LIBS
AC_SUBST([STATIC_CSV_LIBS])
AC_SUBST([MODEL_CSV_LIBS], [$model_csv_libs])
AC_DEFINE_UNQUOTED([MODEL_CSV_LIBS], ["$model_csv_libs"], [What a model that reads CSV links.])

dnl Generated code says itself which multiply-adds are fused. Vectorising pairs of conversions from
dnl double to float, gcc 12 drops their rounding.
MODEL_CFLAGS="-fno-math-errno -fno-trapping-math -ffp-contract=off -fwrapv -fno-strict-aliasing"
AC_SUBST([MODEL_CFLAGS], ["$MODEL_CFLAGS -fno-tree-slp-vectorize -Wno-psabi"])
AC_DEFINE_UNQUOTED([MODEL_CFLAGS], ["$MODEL_CFLAGS"], [Flags that generated C relies on.])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
    [build gennc, its runtime and models with ASan and UBSan, or with ThreadSanitizer])])
AS_IF([test "$enable_sanitizers" = thread], [SANITIZE_FLAGS="-O1 -g1 -fsanitize=thread"])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZE_FLAGS="-O1 -g1 -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all"
   AC_DEFINE([SANITIZING], [1], [Defined in a build with ASan and UBSan.])])
AC_SUBST([SANITIZE_FLAGS])
AC_DEFINE_UNQUOTED([SANITIZE_FLAGS], ["$SANITIZE_FLAGS"], [Flags that models share with the runtime.])
AM_CONDITIONAL([SANITIZING], [test "$enable_sanitizers" = yes])

dnl The first python3 on PATH is often a private one, without the system's packages.
AC_ARG_VAR([PYTHON], [Python interpreter, for the Python package and the tests])
AC_MSG_CHECKING([for a python3 with pytest and NumPy])
for candidate in python3 /usr/bin/python3; do
  AS_IF([test -z "$PYTHON" && $candidate -c 'import numpy; import pytest' 2>&AS_MESSAGE_LOG_FD],
    [PYTHON=$candidate])
done
AC_MSG_RESULT([${PYTHON:-no}])
AS_IF([$PYTHON -c 'import xdist' 2>&AS_MESSAGE_LOG_FD], [AC_SUBST([PYTEST_JOBS], ['-n auto'])])

AC_ARG_ENABLE([python],
  [AS_HELP_STRING([--enable-python], [build the Python package (default: if there are headers)])])
dnl The buffer protocol joined the limited API in 3.11.
AC_MSG_CHECKING([for the headers of Python 3.11 or later])
python_headers=$("${PYTHON:-python3}" -c 'import sysconfig; print(sysconfig.get_path("include"))' \
  2>&AS_MESSAGE_LOG_FD)
AC_SUBST([PYTHON_CPPFLAGS], ["-DPy_LIMITED_API=0x030b0000 -DPY_SSIZE_T_CLEAN -isystem '$python_headers'"])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include "$python_headers/Python.h"
                                    _Static_assert(PY_VERSION_HEX >= 0x030b0000, "too old");]])],
  [has_python=yes], [has_python=no])
AC_MSG_RESULT([$has_python])
AS_IF([test "$enable_python" = yes && test "$has_python" = no],
  [GENNC_MISSING([Python.h of 3.11 or later], [python3-dev])])
AM_CONDITIONAL([BUILD_PYTHON], [test "${enable_python:-$has_python}" = yes])

AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([tests/simt/nvcc], [chmod +x tests/simt/nvcc])
AC_OUTPUT
