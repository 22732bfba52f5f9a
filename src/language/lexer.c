// Splits an expression into tokens.
#include "language/dates.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_EXPRESSION = 20000 };

static __attribute__((format(printf, 2, 0))) const char *complaint(Parser *parser, const char *format,
                                                                   va_list arguments) {
  char cause[1000];
  vsnprintf(cause, sizeof cause, format, arguments);
  const char *text = yaml_summary(parser->source, &parser->loader->scratch);
  return arena_adopt(&parser->loader->scratch,
                     memory_printf("in \"%.120s%s\": %s%s", text, strlen(text) > 120 ? "..." : "",
                                   parser->context ? parser->context : "", cause));
}

void parser_fail(Parser *parser, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = complaint(parser, format, arguments);
  va_end(arguments);
  loader_fail(parser->loader, parser->source->origin, "%s", message);
}

void parser_refuse(Parser *parser, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = complaint(parser, format, arguments);
  va_end(arguments);
  loader_refuse(parser->loader, parser->source->origin, "%s", message);
}

void parser_unexpected(Parser *parser, const char *wanted) {
  const Token *next = parser->next;
  if (next->kind == TOKEN_END) parser_fail(parser, "expected %s, but the text ends", wanted);
  bool in_number = token_is(next, ",") && next[1].kind == TOKEN_NUMBER;
  bool is_unit = next[-1].kind == TOKEN_NUMBER && next->kind == TOKEN_NAME && next[1].kind != TOKEN_NAME;
  const char *hint = token_is(next, "=") ? "; compare with =="
                     : in_number         ? "; write numbers with a decimal point and no commas"
                     : is_unit           ? "; write numbers without units, and multiply with *"
                                         : "";
  parser_fail(parser, "expected %s, but found '%s'%s", wanted, next->text, hint);
}

static bool in_name(char letter) {
  return isalnum((unsigned char)letter) || letter == '_';
}

static size_t symbol_length(Parser *parser, const char *at) {
  if (at[1] == '=' && strchr("=!<>+-*/", at[0])) return 2;
  if (at[0] == '*' && at[1] == '*') return 2;
  if (strchr("+-*/%^<>=()[]{},.;", at[0])) return 1;
  if (strchr("&|!", at[0])) parser_fail(parser, "'%c' is not an operator; write and, or, not", at[0]);
  if (at[0] == '#') parser_fail(parser, "a comment cannot stand inside an expression; move it above the key");
  if (at[0] == '"' || at[0] == '\'')
    parser_fail(parser,
                "a value cannot be text; use a number, a parameter that names one, or true and false");
  if (at[0] & 0x80) {
    int length = 1;
    while ((at[length] & 0xc0) == 0x80) length++;
    parser_fail(parser, "'%.*s' is a letter, sign or space outside ASCII; retype it", length, at);
  }
  parser_fail(parser, "'%c' has no meaning in an expression; remove it", at[0]);
}

Parser parser_start(Loader *loader, const Yaml *source, Scope scope) {
  Parser parser = {.loader = loader,
                   .source = source,
                   .scope = scope,
                   .place = draws_place(loader, scope.self, source->key)};
  const char *at = loader_text(loader, source);
  size_t length = strlen(at);
  if (length > LONGEST_EXPRESSION)
    parser_fail(&parser, "longer than %d letters; split it with 'let'", LONGEST_EXPRESSION);
  // One blank token comes first, so that every token has one before it.
  Token *token = ARENA_NEW(&loader->scratch, Token, length + 2) + 1;
  char *spelling = ARENA_NEW(&loader->scratch, char, 2 * length + 1);
  for (parser.next = token;; token++) {
    token->after_space = isspace((unsigned char)*at);
    while (isspace((unsigned char)*at)) at++;
    token->text = spelling;
    if (!*at) return parser;
    const char *end = at + (isdigit((unsigned char)*at) ? dates_read(&parser, at, &token->number) : 0);
    if (end > at) {
      token->kind = TOKEN_NUMBER;
    } else if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1]))) {
      char *after = NULL;
      token->kind = TOKEN_NUMBER;
      token->number = strtod(at, &after);
      end = after;
    } else if (in_name(*at)) {
      token->kind = TOKEN_NAME;
      while (in_name(*end)) end++;
    } else {
      token->kind = TOKEN_SYMBOL;
      end += symbol_length(&parser, at);
    }
    spelling = (char *)mempcpy(spelling, at, (size_t)(end - at)) + 1;
    at = end;
  }
}

bool token_is(const Token *token, const char *text) {
  return strcmp(token->text, text) == 0;
}

bool parser_accept(Parser *parser, const char *text) {
  if (!token_is(parser->next, text)) return false;
  parser->next++;
  return true;
}

void parser_expect(Parser *parser, const char *text) {
  if (parser_accept(parser, text)) return;
  char quoted[16];
  snprintf(quoted, sizeof quoted, "'%s'", text);
  parser_unexpected(parser, quoted);
}

const char *parser_name(Parser *parser) {
  if (parser->next->kind != TOKEN_NAME) parser_unexpected(parser, "a name");
  return parser->next++->text;
}
