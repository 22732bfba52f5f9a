// Checks the token and the origin of each request to the viewer's server.
#include "view/access.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <string.h>

bool access_init(Access *access, Error *error) {
  unsigned char bytes[TOKEN_DIGITS / 2];
  if (RAND_bytes(bytes, sizeof bytes) != 1)
    return error_set(error, STATUS_FAILED, "the system gives no random numbers for the viewer's token");
  for (size_t i = 0; i < sizeof bytes; i++) snprintf(access->token + 2 * i, 3, "%02x", bytes[i]);
  return true;
}

// A tunnel may end at any port.
static bool is_loopback(const char *host) {
  static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (strncmp(host, names[i], strlen(names[i])) != 0) continue;
    const char *rest = host + strlen(names[i]);
    return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]);
  }
  return false;
}

const char *access_admit(const Access *access, const char *path, const char *host, const char *origin) {
  static const char scheme[] = "http://";
  if (!host || !is_loopback(host)) return NULL;
  if (origin && (strncmp(origin, scheme, strlen(scheme)) != 0 || strcmp(origin + strlen(scheme), host) != 0))
    return NULL;
  if (strlen(path) < TOKEN_DIGITS + 2 || path[0] != '/' || path[TOKEN_DIGITS + 1] != '/') return NULL;
  return CRYPTO_memcmp(path + 1, access->token, TOKEN_DIGITS) == 0 ? path + TOKEN_DIGITS + 2 : NULL;
}
