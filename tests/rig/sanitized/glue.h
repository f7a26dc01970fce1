/* SPDX-License-Identifier: MIT */
/* Comes before the library's guest tests in the sanitized build, and in no other. */
#include <sanitizer/lsan_interface.h>

#include <pfm-glue.h>

#include "../../check.h"

/* A range bounds the library's own instructions, of which the sanitizers make ten times as many. */
static inline int64_t widened(int64_t low, int64_t high)
{
	return low + 10 * (high - low);
}

#undef CHECK_RANGE
#define CHECK_RANGE(got, low, high)                                         \
	do {                                                                \
		const int64_t got_ = (got);                                 \
		if (got_ < (int64_t)(low) || got_ > widened((low), (high))) \
			FAIL("%s is %" PRId64, #got, got_);                 \
	} while (0)

/* A test may end with its session open.  What a closed one leaves behind is still a leak. */
static inline struct pfg_session *kept(struct pfg_session *session)
{
	if (session)
		__lsan_ignore_object(session);
	return session;
}

#define pfg_open(...) kept(pfg_open(__VA_ARGS__))
