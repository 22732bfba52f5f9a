libholon_a_SOURCES += \
  src/view/access.c \
  src/view/address.c \
  src/view/answer.c \
  src/view/fluid_raster.c \
  src/view/request_handler.c \
  src/view/sample.c \
  src/view/save_as_model.c \
  src/view/scene_description.c \
  src/view/slice.c \
  src/view/steering.c \
  src/view/timeline.c

if VIEWER
libholon_a_SOURCES += src/view/server.c
else
libholon_a_SOURCES += src/view/server_absent.c
endif

noinst_HEADERS += \
  src/view/access.h \
  src/view/address.h \
  src/view/answer.h \
  src/view/fluid_raster.h \
  src/view/request_handler.h \
  src/view/sample.h \
  src/view/save_as_model.h \
  src/view/scene_description.h \
  src/view/server.h \
  src/view/slice.h \
  src/view/steering.h \
  src/view/timeline.h
