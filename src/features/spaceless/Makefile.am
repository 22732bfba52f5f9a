libholon_a_SOURCES += \
  src/features/spaceless/exchange.c \
  src/features/spaceless/feature.c \
  src/features/spaceless/load.c

noinst_HEADERS += \
  src/features/spaceless/spaceless.h
