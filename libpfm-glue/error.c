// SPDX-License-Identifier: MIT
/* The text of errors.  It is put together without stdio, so that a signal handler may fail too. */
#include "entry.h"

#include <stdarg.h>
#include <string.h>

/* A name that a user typed must not carry control characters into a log or a terminal. */
static void put_char(struct pfg_error *error, size_t *length, char c)
{
	if (*length == sizeof(error->text) - 1) {
		memset(error->text + *length - 3, '.', 3);
		return;
	}
	error->text[(*length)++] = (unsigned char)c < ' ' || c == 0x7f ? '?' : c;
}

static void put_number(struct pfg_error *error, size_t *length, uint64_t value, unsigned int base)
{
	char digits[20];
	size_t count = 0;

	do {
		digits[count++] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	while (count)
		put_char(error, length, digits[--count]);
}

static void append(struct pfg_error *error, const char *format, va_list args)
{
	size_t length = strlen(error->text);
	int64_t number;

	for (; *format; format++) {
		if (*format != '%') {
			put_char(error, &length, *format);
			continue;
		}
		switch (*++format) {
		case 's':
			for (const char *text = va_arg(args, const char *); *text; text++)
				put_char(error, &length, *text);
			break;
		case 'd':
			number = va_arg(args, int);
			if (number < 0)
				put_char(error, &length, '-');
			put_number(error, &length, number < 0 ? -number : number, 10);
			break;
		case '%':
			put_char(error, &length, '%');
			break;
		case 'u':
			put_number(error, &length, va_arg(args, unsigned int), 10);
			break;
		case 'z':
			put_number(error, &length, va_arg(args, size_t), 10);
			format += strlen("u");
			break;
		case 'l':
			put_number(error, &length, va_arg(args, unsigned long long), 16);
			format += strlen("lx");
			break;
		}
	}
	error->text[length] = '\0';
}

void pfg_describe(struct pfg_error *error, int code, const char *format, ...)
{
	va_list args;

	if (!error)
		return;
	error->code = code;
	error->text[0] = '\0';
	va_start(args, format);
	append(error, format, args);
	va_end(args);
}

void pfg_append(struct pfg_error *error, const char *format, ...)
{
	va_list args;

	if (!error)
		return;
	va_start(args, format);
	append(error, format, args);
	va_end(args);
}

int pfg_fail_errno(struct pfg_error *error, const char *action)
{
	const int code = errno > 0 ? errno : EIO;
	const char *const text = strerrordesc_np(code);

	return pfg_fail(error, code, "%s: %s", action, text ? text : "unknown error");
}

static void append_paranoid_remedy(struct pfg_error *error)
{
	char level[16];

	if (pfg_read_text("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level)))
		return;
	pfg_append(error, " (kernel.perf_event_paranoid is %s; without privilege, ", level);
	pfg_append(error, "user-level counting needs 2 or less, the kernel 1 and a whole CPU 0)");
}

/* The kernel names the cause.  What a user can do about it is added here. */
static void append_remedy(int code, struct pfg_error *error)
{
	if (code == EACCES)
		append_paranoid_remedy(error);
	else if (code == EMFILE || code == ENFILE)
		pfg_append(error, " (each context is a descriptor; raise ulimit -n)");
	else if (code == ENOMEM && strstr(error->text, "RLIMIT_MEMLOCK"))
		pfg_append(error, " (raise ulimit -l)");
}

int pfg_fail_refused(struct pfg_error *error, const char *action, const char *kernels_words)
{
	const int code = errno;

	if (error) {
		pfg_describe(error, code, "%s: %s", action, kernels_words);
		append_remedy(code, error);
	}
	errno = code;
	return -code;
}

static void explain_absence(const char *action, struct pfg_error *error)
{
	char state[PFM_REFUSAL_LEN];

	if (!pfg_read_text(PFG_SYSFS "state", state, sizeof(state)) && strcmp(state, "ready"))
		pfg_describe(error, ENOSYS, "%s: perfmon is %s", action, state);
	else
		pfg_append(error, " (if a seccomp filter is in the way, set %s)",
			   ENTRY_VARIABLE "=ioctl");
}

int pfg_explain(int fd, const char *action, struct pfg_error *error)
{
	const int result = pfg_fail_errno(error, action);
	const int code = -result;
	struct pfm_status status;

	if (!error)
		return result;
	if ((fd < 0 || code == ENOSYS) && pfg_explain_entry(code, action, error)) {
		errno = code;
		return result;
	}
	if (code == ENOSYS) {
		explain_absence(action, error);
	} else if (fd >= 0 && !pfg_status(fd, &status, NULL) && status.refusal_errno == code) {
		status.refusal[sizeof(status.refusal) - 1] = '\0';
		if (status.refusal[0])
			pfg_describe(error, code, "%s: %s", action, status.refusal);
	}
	append_remedy(code, error);
	errno = code;
	return result;
}
