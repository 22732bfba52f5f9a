libholon_a_SOURCES +=
