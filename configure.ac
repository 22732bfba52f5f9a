AC_PREREQ([2.69])
AC_INIT([holon], [0.1.0])
AC_CONFIG_SRCDIR([src/base/comm.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
dnl The Makefile needs GNU make, hence no portability warnings.
AM_INIT_AUTOMAKE([1.14 foreign no-define subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: ${CFLAGS="-O3 -g"}
dnl These link start-up code that flushes tiny numbers to zero, which no later flag undoes.
AS_CASE([" $CFLAGS $LDFLAGS "], [*" -Ofast "* | *" -funsafe-math-optimizations "*],
  [AC_MSG_ERROR([-Ofast and -funsafe-math-optimizations change a simulation's results; use -O3])])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
HOLON_BINUTIL([LD], [ld])
HOLON_BINUTIL([OBJCOPY], [objcopy])
AC_SUBST([ARFLAGS], [cr])
PKG_PROG_PKG_CONFIG

AC_CACHE_CHECK([whether the target is x86-64], [holon_cv_x86_64],
  [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [[return __x86_64__;]])],
    [holon_cv_x86_64=yes], [holon_cv_x86_64=no])])
AM_CONDITIONAL([X86_KERNELS], [test "$holon_cv_x86_64" = yes])
AM_COND_IF([X86_KERNELS], [AC_DEFINE([HAVE_X86_KERNELS], [1], [Kernels have AVX2 and AVX-512 builds too.])])

AC_SEARCH_LIBS([sqrt], [m])
HOLON_MPI
HOLON_HDF5
HOLON_METIS
HOLON_PACKAGE([YAML], [yaml-0.1], [libyaml-dev])
HOLON_PACKAGE([JANSSON], [jansson], [libjansson-dev])
HOLON_PACKAGE([GEOS], [geos >= 3.11], [libgeos-dev])
HOLON_PACKAGE([EXPAT], [expat], [libexpat1-dev])
HOLON_PACKAGE([HTTP], [libmicrohttpd], [libmicrohttpd-dev])
AC_SEARCH_LIBS([pthread_cond_timedwait], [pthread])
HOLON_PACKAGE([ZLIB], [zlib], [zlib1g-dev])
HOLON_PACKAGE([GSL], [gsl], [libgsl-dev])
HOLON_PACKAGE([CRYPTO], [libcrypto], [libssl-dev])
HOLON_HEADER([Random123/philox.h], [librandom123-dev])
HOLON_HEADER([xxhash.h], [libxxhash-dev])

PKG_CHECK_MODULES([CHECK], [check >= 0.15.2], [have_check=yes],
  [have_check=no
   AC_MSG_WARN([Check 0.15.2 or later is missing (Debian: check); only 'make check' needs it])])
HOLON_AS_SYSTEM([CHECK_CFLAGS])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [stop at memory errors, leaks and undefined behaviour; for tests])])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])

AC_CONFIG_FILES([Makefile holon.pc])
AC_OUTPUT
