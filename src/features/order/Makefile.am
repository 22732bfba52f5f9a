libholon_a_SOURCES += \
  src/features/order/feature.c \
  src/features/order/load.c

noinst_HEADERS += \
  src/features/order/load.h
