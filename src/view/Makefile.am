libholon_a_SOURCES += \
  src/view/address.c \
  src/view/answer.c \
  src/view/desk.c \
  src/view/gate.c \
  src/view/sample.c \
  src/view/scenery.c \
  src/view/slice.c \
  src/view/steering.c \
  src/view/timeline.c \
  src/view/world_model.c

if VIEWER
libholon_a_SOURCES += src/view/server.c
else
libholon_a_SOURCES += src/view/server_absent.c
endif

noinst_HEADERS += \
  src/view/address.h \
  src/view/answer.h \
  src/view/desk.h \
  src/view/gate.h \
  src/view/sample.h \
  src/view/scenery.h \
  src/view/server.h \
  src/view/slice.h \
  src/view/steering.h \
  src/view/timeline.h \
  src/view/world_model.h
