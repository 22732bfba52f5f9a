libholon_a_SOURCES += \
  src/features/links/bonding.c \
  src/features/links/bonds.c \
  src/features/links/bonds_feature.c \
  src/features/links/changes.c \
  src/features/links/ends.c \
  src/features/links/feature.c \
  src/features/links/generators.c \
  src/features/links/load.c \
  src/features/links/load_bonds.c \
  src/features/links/output.c \
  src/features/links/partners.c \
  src/features/links/roster.c \
  src/features/links/row_index.c \
  src/features/links/searches.c \
  src/features/links/start.c \
  src/features/links/totals.c \
  src/features/links/words.c

noinst_HEADERS += \
  src/features/links/bond_settings.h \
  src/features/links/bonding.h \
  src/features/links/bonds.h \
  src/features/links/changes.h \
  src/features/links/ends.h \
  src/features/links/generators.h \
  src/features/links/load.h \
  src/features/links/load_bonds.h \
  src/features/links/output.h \
  src/features/links/partners.h \
  src/features/links/roster.h \
  src/features/links/row_index.h \
  src/features/links/searches.h \
  src/features/links/settings.h \
  src/features/links/start.h \
  src/features/links/words.h
