libholon_a_SOURCES += \
  src/features/spaceless/cut.c \
  src/features/spaceless/exchange.c \
  src/features/spaceless/feature.c \
  src/features/spaceless/id_ranges.c \
  src/features/spaceless/load.c \
  src/features/spaceless/meetings.c

noinst_HEADERS += \
  src/features/spaceless/id_ranges.h \
  src/features/spaceless/meetings.h \
  src/features/spaceless/spaceless.h
