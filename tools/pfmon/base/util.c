// SPDX-License-Identifier: MIT
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SMALL_BLOCK 1024

static void say_list(const char *format, va_list arguments)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);
	fprintf(stderr, "pfmon: %s\n", intern(text));
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

bool fail(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	return false;
}

static void *checked(void *memory)
{
	if (!memory) {
		fputs("pfmon: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

/* The compiler would turn malloc() and memset() back into calloc(). */
static void *explicit_zeros(void *memory, size_t size)
{
	explicit_bzero(memory, size);
	return memory;
}

void *allocate(size_t count, size_t size)
{
	/* glibc's calloc() passes by its cache of small blocks, and costs several times as much. */
	if (count == 1 && size <= SMALL_BLOCK)
		return explicit_zeros(checked(malloc(size)), size);
	return checked(calloc(count ? count : 1, size));
}

void *resize(void *array, size_t count, size_t size)
{
	return checked(reallocarray(array, count ? count : 1, size));
}

char *format_string(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}

char *copy_string(const char *text)
{
	return checked(strdup(text));
}

void *grow(void *array, size_t count, size_t size)
{
	/* The capacity is implied: it doubles whenever the count reaches a power of two. */
	if (!(count & (count - 1)))
		array = resize(array, 2 * count, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	const char *const bytes = array;
	size_t ordered = 1;

	/* Samples and tasks mostly come in order. */
	while (ordered < count &&
	       compare(bytes + (ordered - 1) * size, bytes + ordered * size) <= 0)
		ordered++;
	if (ordered < count)
		qsort(array, count, size, compare);
}

/* Bytes in the printable character at @text, or 0 if there is none. */
static size_t printable_length(const unsigned char *text)
{
	static const uint32_t smallest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length;
	uint32_t code;

	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	if (text[0] < 0xc0 || text[0] > 0xf4)
		return 0;
	length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	code = text[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
	    code == 0xfffe || code == 0xffff)
		return 0;
	return length;
}

static char *printable_copy(const char *text)
{
	char *const copy = allocate(4 * strlen(text) + 1, 1);
	char *end = copy;

	while (*text) {
		const size_t length = printable_length((const unsigned char *)text);

		if (length) {
			end = mempcpy(end, text, length);
			text += length;
		} else {
			end += snprintf(end, 5, "\\x%02x", (unsigned char)*text++);
		}
	}
	return resize(copy, end - copy + 1, 1);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *intern(const char *text)
{
	static void *strings;
	static const char empty[] = "", *latest = empty;
	char *copy, *const *kept;

	if (!text)
		return NULL;
	if (!*text)
		return empty;
	/* Thread after thread has the same command. */
	if (!strcmp(text, latest))
		return latest;
	kept = tfind(text, &strings, compare_strings);
	if (kept)
		return latest = *kept;
	copy = printable_copy(text);
	kept = checked(tsearch(copy, &strings, compare_strings));
	if (*kept != copy)
		free(copy);
	return *kept;
}

const char *intern_format(const char *format, ...)
{
	va_list arguments;
	const char *kept;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	kept = intern(checked(text));
	free(text);
	return kept;
}

bool is_utf16(const char *data, size_t size)
{
	return size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2));
}

char *from_utf16(const char *data, size_t *size, size_t *length)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t room = 2 * *size;
	char *const text = allocate(room + 1, 1), *out = text, *in = (char *)data;

	if ((intptr_t)converter == -1)
		die("cannot convert from UTF-16: %s", strerror(errno));
	iconv(converter, &in, size, &out, &room);
	iconv_close(converter);
	*length = out - text;
	return text;
}

uint8_t *varint_put(uint8_t *to, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*to++ = number | 0x80;
	*to++ = number;
	return to;
}

const uint8_t *varint_get(const uint8_t *from, uint64_t *number)
{
	unsigned int shift = 0;

	for (*number = 0; *from & 0x80; shift += 7)
		*number |= (uint64_t)(*from++ & 0x7f) << shift;
	*number |= (uint64_t)*from++ << shift;
	return from;
}

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	if (S_ISREG(status.st_mode))
		return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
	return -1;
}

char *read_file(const char *path, size_t *size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, room = 0;
	char *data = NULL;
	ssize_t got;
	int cause;

	if (fd < 0)
		return NULL;
	do {
		if (used == room) {
			room = room ? 2 * room : 4096;
			data = resize(data, room + 1, 1);
		}
		got = read(fd, data + used, room - used);
		used += got > 0 ? got : 0;
	} while (got > 0);
	cause = errno;
	close(fd);
	if (got < 0) {
		free(data);
		errno = cause;
		return NULL;
	}
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}
