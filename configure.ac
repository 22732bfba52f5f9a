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
AC_CACHE_CHECK([whether the target is 64-bit Arm], [holon_cv_aarch64],
  [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [[return __aarch64__ + __AARCH64EL__ + __ARM_NEON;]])],
    [holon_cv_aarch64=yes], [holon_cv_aarch64=no])])
AM_CONDITIONAL([NEON_KERNELS], [test "$holon_cv_aarch64" = yes])
AM_COND_IF([NEON_KERNELS], [AC_DEFINE([HAVE_NEON_KERNELS], [1], [Kernels have a NEON build too.])])

HOLON_COMPILER
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([pthread_sigmask], [pthread])
HOLON_REQUIRE([glibc 2.17 or later], [Debian: libc6-dev], [stdlib.h],
  [__GLIBC__ * 100 + __GLIBC_MINOR__ >= 217], [aligned_alloc(8, 8)])
HOLON_MPI
HOLON_HDF5
HOLON_METIS
HOLON_PACKAGE([YAML], [yaml-0.1], [libyaml], [libyaml-dev], [yaml.h], [1], [yaml_get_version_string()])
HOLON_PACKAGE([JANSSON], [jansson], [Jansson 2.10 or later], [libjansson-dev], [jansson.h],
  [JANSSON_VERSION_HEX >= 0x020a00], [json_dumpb(0, 0, 0, 0)])
HOLON_PACKAGE([GEOS], [geos], [GEOS 3.11 or later], [libgeos-dev], [geos_c.h],
  [GEOS_VERSION_MAJOR * 100 + GEOS_VERSION_MINOR >= 311], [GEOSGeom_transformXY_r(0, 0, 0, 0)])
HOLON_PACKAGE([EXPAT], [expat], [Expat 2 or later], [libexpat1-dev], [expat.h],
  [XML_MAJOR_VERSION >= 2], [XML_StopParser(0, 0)])
HOLON_PACKAGE([ZLIB], [zlib], [zlib 1.2.9 or later], [zlib1g-dev], [zlib.h],
  [ZLIB_VERNUM >= 0x1290], [crc32_z(0, 0, 0)])
HOLON_PACKAGE([GSL], [gsl], [GSL 2.5 or later], [libgsl-dev], [gsl/gsl_version.h gsl/gsl_statistics_double.h],
  [GSL_MAJOR_VERSION * 100 + GSL_MINOR_VERSION >= 205], [gsl_stats_median(0, 1, 0)])
HOLON_PACKAGE([CRYPTO], [libcrypto], [libcrypto of OpenSSL 1.1 or later], [libssl-dev], [openssl/evp.h],
  [OPENSSL_VERSION_NUMBER >= 0x10100000], [EVP_MD_CTX_new()])
dnl Earlier versions have other hashes under the same names, and so would give other checksums.
HOLON_REQUIRE([xxHash 0.8 or later], [Debian: libxxhash-dev; if it is installed, add its folder to CPPFLAGS],
  [xxhash.h], [XXH_VERSION_NUMBER >= 800], [0])
HOLON_VIEWER
HOLON_PROJ
dnl Last, as any of the folders above may hold GNU libiconv's header, which hides the C library's.
HOLON_TRY([iconv in the C library], [iconv.h], [1], [iconv_open("", "")], [], [
  LIBS="$LIBS -liconv"
  HOLON_REQUIRE([libiconv], [its header is in use; add its folder to LDFLAGS], [iconv.h], [1], [iconv_open("", "")])])
HOLON_UNIT_TESTS

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [stop at memory errors, leaks and undefined behaviour; for tests])])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])

AC_CONFIG_FILES([Makefile holon.pc])
AC_OUTPUT
