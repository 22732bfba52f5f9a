// Takes the place of server.c in a build without libmicrohttpd. No server starts, so none is ever used.
#include "view/server.h"

#include <stdlib.h>

bool server_is_built(Error *error) {
  return error_set(error, STATUS_FAILED,
                   "this holon was built without the viewer; install libmicrohttpd, and build it again with "
                   "'configure --with-viewer'");
}

Server *server_start(uint16_t port, Error *error) {
  (void)port;
  server_is_built(error);
  return NULL;
}

uint16_t server_port(const Server *server) {
  (void)server;
  abort();
}

const char *server_token(const Server *server) {
  (void)server;
  abort();
}

void server_stop(Server *server) {
  (void)server;
  abort();
}

const json_t *server_take(Server *server, bool any, double seconds) {
  (void)server, (void)any, (void)seconds;
  abort();
}

void server_answer(Server *server, Answer answer) {
  (void)server, (void)answer;
  abort();
}
