/* Strings and lists of strings. Every function here reads NULL as the empty string. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

/* Stands for a NUL character inside a string. No valid UTF-8 holds these bytes, so a text with a
 * NUL never equals one that ends there. */
#define TEXT_NUL "\xC0\x80"

struct strings {
    VECTOR_OF(const char *);
};

/* A list that lives as long as the enclosing block. */
#define STRINGS(...)                                          \
    ((struct strings){.items = (const char *[]){__VA_ARGS__}, \
                      .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

bool text_is_empty(const char *text);
bool text_equal(const char *left, const char *right);
bool text_has_prefix(const char *text, const char *prefix);
bool text_has_suffix(const char *text, const char *suffix);
bool text_contains(const char *text, const char *part);
bool text_has_control(const char *text);
/* One of the spellings that Go reads as true. */
bool text_is_truthy(const char *text);
/* `text`, or `fallback` if it is empty. */
const char *text_or(const char *text, const char *fallback);
/* FNV-1a. Start with TEXT_HASH_SEED, or with an earlier result to hash several strings. */
uint64_t text_hash(uint64_t seed, const char *text);
#define TEXT_HASH_SEED UINT64_C(14695981039346656037)
/* A whole decimal number with an optional sign, and nothing else. */
bool text_to_integer(const char *text, int64_t *number);
/* The length of the valid UTF-8 sequence that starts `text`, or 0. */
size_t text_utf8_length(const char *text, size_t available);
/* In characters. */
size_t text_width(const char *text);

char *text_copy(struct arena *arena, const char *text);
char *text_slice(struct arena *arena, const char *start, size_t length);
PRINTF_LIKE(2, 3) char *text_format(struct arena *arena, const char *format, ...);
char *text_trim(struct arena *arena, const char *text);
char *text_replace(struct arena *arena, const char *text, const char *part, const char *with);
/* At most `limit` bytes, cut between characters and ending in "..." if cut. */
char *text_shorten(struct arena *arena, const char *text, size_t limit);
/* Control characters and invalid UTF-8 become \xNN, so the result is safe on a terminal. */
char *text_printable(struct arena *arena, const char *text);
/* At least one line. Keeps the text's own breaks, and breaks at a space where a line would have
 * more than `width` characters. A longer word stays whole. */
struct strings text_wrap(struct arena *arena, const char *text, size_t width);
/* The trimmed, non-empty parts. */
struct strings text_split(struct arena *arena, const char *text, char separator);

bool strings_contain(struct strings list, const char *text);
/* Adds `text` itself, not a copy, unless it is empty or already there. */
void strings_add(struct arena *arena, struct strings *list, const char *text);
struct strings strings_copy(struct arena *arena, struct strings list);
char *strings_join(struct arena *arena, struct strings list, const char *separator);
/* The position of `name` in a table of enum names, or `fallback`. */
int names_index(const char *const *names, size_t count, const char *name, int fallback);
