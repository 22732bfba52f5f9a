libholon_a_SOURCES += \
  src/model/category.c \
  src/model/copy_notes.c \
  src/model/feature.c \
  src/model/field_use.c \
  src/model/graph.c \
  src/model/inputs.c \
  src/model/model.c

noinst_HEADERS += \
  src/model/basics.h \
  src/model/category.h \
  src/model/copy_notes.h \
  src/model/facts.h \
  src/model/feature.h \
  src/model/footprint.h \
  src/model/graph.h \
  src/model/group_table.h \
  src/model/inputs.h \
  src/model/measures.h \
  src/model/model.h \
  src/model/operations.h \
  src/model/order.h \
  src/model/overrides.h \
  src/model/schedule.h \
  src/model/space.h \
  src/model/start_table.h \
  src/model/triggers.h
