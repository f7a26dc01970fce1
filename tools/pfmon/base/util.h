/* SPDX-License-Identifier: MIT */
/* Messages, allocation that cannot fail, and strings that are safe to print. */
#ifndef PFMON_UTIL_H
#define PFMON_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define PFMON_VERSION "4.0"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* Room for the cause of a failure, filled by fail(). */
struct error {
	char text[512];
};

PRINTF_LIKE(1) void say(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
/* Always returns false. */
PRINTF_LIKE(2) bool fail(struct error *error, const char *format, ...);

__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *resize(void *array, size_t count, size_t size);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *format_string(const char *format, ...);
__attribute__((returns_nonnull)) char *copy_string(const char *text);

/* Returns an array of @count elements, grown only this way, with room for one more, zeroed. */
__attribute__((returns_nonnull)) void *grow(void *array, size_t count, size_t size);
#define APPEND(array, count) \
	((array) = grow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])

/* qsort(), for arrays that may be NULL when empty. */
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * The one lasting copy of @text, so equal strings are equal pointers.  Control characters and
 * bytes that are not UTF-8 become \xNN, which makes the copy valid in JSON, XML and a terminal.
 */
const char *intern(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) const char *intern_format(const char *format, ...);

/* Windows saves text so, and PowerShell redirects to it. */
bool is_utf16(const char *data, size_t size);
/* As UTF-8 and a NUL.  Leaves in @size the bytes that it could not convert.  The caller frees it. */
char *from_utf16(const char *data, size_t *size, size_t *length);

/* Seven bits to a byte, lowest first, in up to 10 bytes.  Both return the next byte. */
uint8_t *varint_put(uint8_t *to, uint64_t number);
const uint8_t *varint_get(const uint8_t *from, uint64_t *number);

/* Opens an ordinary file, and nothing that could block.  -1 and errno on failure. */
int open_regular(const char *path);
/* The file up to its end, with a NUL added.  NULL and errno on failure. */
char *read_file(const char *path, size_t *size);

uint64_t monotonic_ns(void);
double percent(uint64_t part, uint64_t whole);

#endif
