# Tests for holon's libraries. Each adds what it finds to DEPENDENCY_CPPFLAGS and LIBS, so that the next one
# is tried together with it.

# HOLON_AS_SYSTEM(VARIABLE): turns -I into -isystem, so that other people's headers give no warnings.
AC_DEFUN([HOLON_AS_SYSTEM], [$1=`AS_ECHO([" $$1"]) | $SED 's/ -I */ -isystem /g'`])

# HOLON_USE(NAME): adopts NAME_CFLAGS and NAME_LIBS.
AC_DEFUN([HOLON_USE], [
  holon_flags=$$1_CFLAGS
  HOLON_AS_SYSTEM([holon_flags])
  DEPENDENCY_CPPFLAGS="$DEPENDENCY_CPPFLAGS $holon_flags"
  LIBS="$$1_LIBS $LIBS"
  AC_SUBST([DEPENDENCY_CPPFLAGS])
])

# HOLON_WITH_DEPENDENCIES(TESTS): runs TESTS with the headers adopted so far.
AC_DEFUN([HOLON_WITH_DEPENDENCIES], [
  holon_user_cppflags=$CPPFLAGS
  CPPFLAGS="$DEPENDENCY_CPPFLAGS $CPPFLAGS"
  $1
  CPPFLAGS=$holon_user_cppflags
])

# HOLON_PACKAGE(NAME, PKG-CONFIG-MODULE, DEBIAN-PACKAGE)
AC_DEFUN([HOLON_PACKAGE], [
  PKG_CHECK_MODULES([$1], [$2], [HOLON_USE([$1])],
    [AC_MSG_ERROR([$2 is missing (Debian: $3); if it is installed, set $1_CFLAGS and $1_LIBS])])
])

# HOLON_HEADER(HEADER, DEBIAN-PACKAGE)
AC_DEFUN([HOLON_HEADER], [
  AC_CHECK_HEADER([$1], [],
    [AC_MSG_ERROR([$1 is missing (Debian: $2); if it is installed, add its folder to CPPFLAGS])])
])

# HOLON_BINUTIL(VARIABLE, PROGRAM)
AC_DEFUN([HOLON_BINUTIL], [
  AC_ARG_VAR([$1], [$2, for making libholon])
  AC_CHECK_TOOL([$1], [$2])
  AS_IF([test -z "$$1"], [AC_MSG_ERROR([$2 is missing (Debian: binutils); if it is installed, set $1])])
])

# HOLON_PREFIX_OPTION(name, NAME): --with-name=PREFIX stands for NAME_CFLAGS and NAME_LIBS.
AC_DEFUN([HOLON_PREFIX_OPTION], [
  AC_ARG_VAR([$2_CFLAGS], [C compiler flags for $2])
  AC_ARG_VAR([$2_LIBS], [linker flags for $2])
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=PREFIX], [use the $2 installed under PREFIX])],
    [AS_IF([test -d "$withval/include"], [], [AC_MSG_ERROR([--with-$1: $withval/include is not a folder])])
     holon_lib=$withval/lib
     test -d "$holon_lib" || holon_lib=$withval/lib64
     $2_CFLAGS="-I$withval/include"
     $2_LIBS="-L$holon_lib -Wl,-rpath,$holon_lib -l$1"])
])

# HOLON_PKG_CONFIG(NAME, MODULES): unless NAME's flags are set, takes those of the first module that exists.
AC_DEFUN([HOLON_PKG_CONFIG], [
  for holon_module in $2; do
    AS_IF([test -z "$$1_CFLAGS$$1_LIBS" && test -n "$PKG_CONFIG" && $PKG_CONFIG --exists $holon_module],
      [$1_CFLAGS=`$PKG_CONFIG --cflags $holon_module`
       $1_LIBS=`$PKG_CONFIG --libs $holon_module`])
  done
])

# The user's flags come first, then a CC that is itself a wrapper, then mpicc, and only then pkg-config: on a
# cluster, the loaded module's MPI is the one on PATH.
AC_DEFUN([HOLON_MPI], [
  AC_ARG_VAR([MPICC], [MPI compiler wrapper, asked for its flags])
  AC_ARG_VAR([MPI_CFLAGS], [C compiler flags for MPI])
  AC_ARG_VAR([MPI_LIBS], [linker flags for MPI])
  AC_ARG_VAR([MPIRUN], [MPI launcher for 'make check'])
  : ${MPICC=mpicc} ${MPIRUN=mpirun}
  m4_pushdef([program], [AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Init(0, 0);]])])
  AC_MSG_CHECKING([for MPI])
  AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [AC_LINK_IFELSE([program], [], [
    for holon_word in `$MPICC -show 2>/dev/null | $SED 's/^[[^ ]]*//'`; do
      AS_CASE([$holon_word],
        [-I* | -D*], [MPI_CFLAGS="$MPI_CFLAGS $holon_word"],
        [MPI_LIBS="$MPI_LIBS $holon_word"])
    done
    HOLON_PKG_CONFIG([MPI], [ompi-c mpi-c])])])
  HOLON_USE([MPI])
  HOLON_WITH_DEPENDENCIES([AC_LINK_IFELSE([program], [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([MPI is missing (Debian: libopenmpi-dev); set MPICC, or MPI_CFLAGS and MPI_LIBS])])])
  m4_popdef([program])
])

AC_DEFUN([HOLON_HDF5], [
  HOLON_PREFIX_OPTION([hdf5], [HDF5])
  HOLON_PKG_CONFIG([HDF5], [hdf5-openmpi hdf5-mpi hdf5])
  : ${HDF5_LIBS=-lhdf5}
  HOLON_USE([HDF5])
  AC_MSG_CHECKING([for parallel HDF5])
  HOLON_WITH_DEPENDENCIES([AC_LINK_IFELSE([AC_LANG_PROGRAM([[
    #include <hdf5.h>
    #ifndef H5_HAVE_PARALLEL
    #error this HDF5 is serial
    #endif
    ]], [[return H5Pset_fapl_mpio(H5P_DEFAULT, MPI_COMM_WORLD, MPI_INFO_NULL);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([HDF5 is missing or not parallel (Debian: libhdf5-openmpi-dev); try --with-hdf5=PREFIX])])])
])

AC_DEFUN([HOLON_METIS], [
  HOLON_PREFIX_OPTION([metis], [METIS])
  : ${METIS_LIBS=-lmetis}
  holon_other_libs=$LIBS
  HOLON_USE([METIS])
  HOLON_WITH_DEPENDENCIES([
    AC_MSG_CHECKING([for METIS])
    holon_metis=
    # METIS 5.2 leaves GKlib for its users to link.
    for holon_libs in "$METIS_LIBS" "$METIS_LIBS -lGKlib"; do
      LIBS="$holon_libs $holon_other_libs"
      AC_LINK_IFELSE([AC_LANG_CALL([], [METIS_PartGraphKway])], [holon_metis=$holon_libs; break])
    done
    AS_IF([test -n "$holon_metis"], [AC_MSG_RESULT([$holon_metis])],
      [AC_MSG_ERROR([METIS 5 is missing (Debian: libmetis-dev); try --with-metis=PREFIX])])

    AC_CHECK_SIZEOF([idx_t], [], [[#include <metis.h>]])
    AS_CASE([$ac_cv_sizeof_idx_t], [4 | 8], [],
      [AC_MSG_ERROR([metis.h is missing or has no usable idx_t; try --with-metis=PREFIX])])

    # A header and a library of different widths link without complaint, and then corrupt memory.
    AC_MSG_CHECKING([whether metis.h and the library agree on idx_t])
    AC_RUN_IFELSE([AC_LANG_PROGRAM([[#include <metis.h>]], [[
      idx_t options[2 * METIS_NOPTIONS] = {0};
      METIS_SetDefaultOptions(options);
      return options[METIS_NOPTIONS - 1] != -1 || options[METIS_NOPTIONS] != 0;]])],
      [AC_MSG_RESULT([yes])],
      [AC_MSG_ERROR([METIS does not run, or its idx_t differs from that of metis.h; see config.log])],
      [AC_MSG_RESULT([assumed])])
  ])
])
