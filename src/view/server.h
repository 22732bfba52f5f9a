// The viewer's HTTP server, on loopback. Its threads serve the page, and queue all other requests for the
// caller's thread, which therefore never waits for a browser.
#pragma once

#include "view/answer.h"

typedef struct Server Server;

// False, with the error, in a build without the viewer. A command asks before it touches anything.
bool server_is_built(Error *error);

// With a port of 0, any that is free. NULL on failure.
Server *server_start(uint16_t port, Error *error);
uint16_t server_port(const Server *server);
// What every request's path must begin with.
const char *server_token(const Server *server);
// Requests that are waiting are told that the run has ended.
void server_stop(Server *server);

// The oldest request, or NULL if none comes within the seconds. It is a JSON object with an "ask" or a
// "command", and must be answered before the next is taken. Unless `any`, only commands are taken.
const json_t *server_take(Server *server, bool any, double seconds);
// Takes over the answer.
void server_answer(Server *server, Answer answer);
