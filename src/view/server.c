// The viewer's HTTP server, on libmicrohttpd.
#include "view/server.h"

#include "jobs/folder/edit_log.h"
#include "jobs/folder/process.h"
#include "view/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  MAX_CONNECTIONS = 64,
  IDLE_SECONDS = 30,
  MAX_HEADER_BYTES = 32 << 10,
  MAX_BODY_BYTES = MAX_EDIT_BYTES,
  HTTP_TOO_LARGE = 413 // whose name differs between versions of libmicrohttpd
};

// MHD_YES or MHD_NO: an int before libmicrohttpd 0.9.71, and an enum since.
typedef __typeof__(MHD_queue_response(NULL, 0, NULL)) HttpResult;

// No other file is ever served.
static const struct {
  const char *path, *file, *type;
} PAGES[] = {{"", "index.html", "text/html; charset=utf-8"},
             {"viewer.js", "viewer.js", "text/javascript"},
             {"viewer.css", "viewer.css", "text/css"}};

// It belongs to its connection's thread.
typedef struct HttpCall {
  LIST(char) body;
  json_t *request;
  Answer answer;
  struct HttpCall *next;
} HttpCall;

struct Server {
  struct MHD_Daemon *daemon;
  Access access;
  char *pages; // the folder
  pthread_mutex_t lock;
  pthread_cond_t changed;
  HttpCall *waiting, *taken;
  bool is_stopping;
};

static HttpResult send_response(struct MHD_Connection *connection, unsigned status, const char *type,
                                struct MHD_Response *response) {
  const char *const headers[][2] = {{"Content-Type", type},
                                    {"Content-Security-Policy",
                                     "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
                                     "base-uri 'none'; form-action 'none'"},
                                    {"Referrer-Policy", "same-origin"},
                                    {"X-Content-Type-Options", "nosniff"},
                                    {"Cache-Control", "no-store"}};
  for (size_t i = 0; i < LENGTH(headers); i++)
    MHD_add_response_header(response, headers[i][0], headers[i][1]);
  HttpResult result = MHD_queue_response(connection, status, response);
  MHD_destroy_response(response);
  return result;
}

static HttpResult send_answer(struct MHD_Connection *connection, Answer answer) {
  return send_response(connection, answer.status, answer.type,
                       MHD_create_response_from_buffer(answer.size, answer.bytes, MHD_RESPMEM_MUST_FREE));
}

static HttpResult send_page(const Server *server, struct MHD_Connection *connection, const char *path) {
  for (size_t i = 0; i < LENGTH(PAGES); i++) {
    if (strcmp(path, PAGES[i].path) != 0) continue;
    char *name = memory_printf("%s/%s", server->pages, PAGES[i].file);
    int file = open(name, O_RDONLY | O_CLOEXEC);
    free(name);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0)
      return send_response(connection, MHD_HTTP_OK, PAGES[i].type,
                           MHD_create_response_from_fd((size_t)status.st_size, file));
    if (file >= 0) close(file);
  }
  return send_answer(connection, answer_text(MHD_HTTP_NOT_FOUND, "there is no such page"));
}

static Answer await_answer(Server *server, HttpCall *call) {
  call->request =
      json_loadb(call->body.items ? call->body.items : "", call->body.count, JSON_REJECT_DUPLICATES, NULL);
  if (!json_is_object(call->request))
    return answer_text(MHD_HTTP_BAD_REQUEST, "the request is no JSON object");
  pthread_mutex_lock(&server->lock);
  HttpCall **last = &server->waiting;
  while (!server->is_stopping && *last) last = &(*last)->next;
  if (!server->is_stopping) *last = call;
  pthread_cond_broadcast(&server->changed);
  while (!call->answer.status && !server->is_stopping) pthread_cond_wait(&server->changed, &server->lock);
  pthread_mutex_unlock(&server->lock);
  return call->answer.status ? call->answer : answer_text(MHD_HTTP_GONE, "the run has ended");
}

static const char *header(struct MHD_Connection *connection, const char *name) {
  return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static HttpResult handle(void *context, struct MHD_Connection *connection, const char *url,
                         const char *method, const char *version, const char *data, size_t *size,
                         void **state) {
  (void)version;
  Server *server = context;
  HttpCall *call = *state;
  if (call && *size == 0) return send_answer(connection, await_answer(server, call));
  if (call) {
    if (call->body.count + *size > MAX_BODY_BYTES) return MHD_NO;
    LIST_RESIZE(call->body, call->body.count + *size);
    memcpy(call->body.items + call->body.count - *size, data, *size);
    *size = 0;
    return MHD_YES;
  }
  const char *path =
                 access_admit(&server->access, url, header(connection, "Host"), header(connection, "Origin")),
             *length = header(connection, "Content-Length");
  if (!path)
    return send_answer(connection, answer_text(MHD_HTTP_FORBIDDEN,
                                               "open the whole address that holon printed, on localhost"));
  if (strcmp(method, "GET") == 0) return send_page(server, connection, path);
  if (strcmp(method, "POST") != 0 || strcmp(path, "api") != 0)
    return send_answer(connection, answer_text(MHD_HTTP_NOT_FOUND, "requests are posted to 'api'"));
  if (length && strtoull(length, NULL, 10) > MAX_BODY_BYTES)
    return send_answer(connection, answer_text(HTTP_TOO_LARGE, "a request has at most 64 KiB"));
  *state = NEW(HttpCall, 1);
  return MHD_YES;
}

static void forget(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode cause) {
  (void)context, (void)connection, (void)cause;
  HttpCall *call = *state;
  if (!call) return;
  json_decref(call->request);
  free(call->body.items);
  free(call);
  *state = NULL;
}

// The threads inherit a mask that leaves signals to the caller.
static bool listen_on(Server *server, uint16_t port, Error *error) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  server->daemon = MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, port, NULL, NULL, handle, server,
      MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
      MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
      (size_t)MAX_HEADER_BYTES, MHD_OPTION_NOTIFY_COMPLETED, forget, NULL, MHD_OPTION_END);
  int cause = errno;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return server->daemon ||
         error_set(error, STATUS_BAD_INPUT,
                   "cannot listen on port %u of 127.0.0.1: %s; give another --port, or none", port,
                   strerror(cause));
}

static bool find_pages(Server *server, Error *error) {
  server->pages = process_data_folder("viewer", "viewer.js");
  char *script = memory_printf("%s/viewer.js", server->pages);
  if (access(script, R_OK) != 0)
    error_set(error, STATUS_FAILED,
              "this holon was built without the viewer's page; build it with './dev build', or install from "
              "a release's tarball");
  free(script);
  return error->status == STATUS_OK;
}

bool server_is_built(Error *error) {
  (void)error;
  return true;
}

Server *server_start(uint16_t port, Error *error) {
  Server *server = NEW(Server, 1);
  pthread_mutex_init(&server->lock, NULL);
  pthread_cond_init(&server->changed, NULL);
  json_object_seed(0);
  if (!find_pages(server, error) || !access_init(&server->access, error) || !listen_on(server, port, error)) {
    server_stop(server);
    return NULL;
  }
  return server;
}

uint16_t server_port(const Server *server) {
  return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

const char *server_token(const Server *server) {
  return server->access.token;
}

void server_stop(Server *server) {
  pthread_mutex_lock(&server->lock);
  server->is_stopping = true;
  pthread_cond_broadcast(&server->changed);
  pthread_mutex_unlock(&server->lock);
  // The last answers are given a moment to leave.
  if (server->daemon) process_pause();
  if (server->daemon) MHD_stop_daemon(server->daemon);
  pthread_cond_destroy(&server->changed);
  pthread_mutex_destroy(&server->lock);
  free(server->pages);
  free(server);
}

static HttpCall *unqueue(Server *server, bool any) {
  HttpCall **link = &server->waiting;
  while (*link && !any && !json_object_get((*link)->request, "command")) link = &(*link)->next;
  HttpCall *call = *link;
  if (call) *link = call->next;
  return call;
}

const json_t *server_take(Server *server, bool any, double seconds) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
  until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  pthread_mutex_lock(&server->lock);
  while (!(server->taken = unqueue(server, any)) && seconds > 0 &&
         pthread_cond_timedwait(&server->changed, &server->lock, &until) == 0)
    continue;
  pthread_mutex_unlock(&server->lock);
  return server->taken ? server->taken->request : NULL;
}

void server_answer(Server *server, Answer answer) {
  pthread_mutex_lock(&server->lock);
  server->taken->answer = answer;
  pthread_cond_broadcast(&server->changed);
  pthread_mutex_unlock(&server->lock);
}
