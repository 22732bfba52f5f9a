libholon_a_SOURCES += \
  src/features/lineage/feature.c
