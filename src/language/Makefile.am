libholon_a_SOURCES += \
  src/language/actions.c \
  src/language/as_written.c \
  src/language/categories.c \
  src/language/choices.c \
  src/language/dates.c \
  src/language/definitions.c \
  src/language/drawings.c \
  src/language/draws.c \
  src/language/event_order.c \
  src/language/event_parameters.c \
  src/language/events.c \
  src/language/expression.c \
  src/language/facts.c \
  src/language/fields.c \
  src/language/floors.c \
  src/language/functions.c \
  src/language/globals.c \
  src/language/holders.c \
  src/language/input_files.c \
  src/language/lexer.c \
  src/language/loader.c \
  src/language/names.c \
  src/language/native_calls.c \
  src/language/natives.c \
  src/language/none.c \
  src/language/objects.c \
  src/language/partial.c \
  src/language/places.c \
  src/language/queries.c \
  src/language/regions.c \
  src/language/schedules.c \
  src/language/sets.c \
  src/language/types.c \
  src/language/value.c \
  src/language/vessel_ends.c \
  src/language/vocabulary.c

noinst_HEADERS += \
  src/language/as_written.h \
  src/language/dates.h \
  src/language/events.h \
  src/language/facts.h \
  src/language/loader.h \
  src/language/natives.h \
  src/language/none.h \
  src/language/parser.h \
  src/language/sets.h \
  src/language/value.h \
  src/language/vocabulary.h
