// SPDX-License-Identifier: MIT
/* What the library must know about the process that it runs in. */
#include "internal.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#define PAGE_BYTES 4096

static _Atomic uint64_t *map_word(void)
{
	static _Atomic uint64_t *_Atomic shared;
	_Atomic uint64_t *word = atomic_load(&shared);
	void *page;

	if (word)
		return word;
	page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return NULL;
	if (!madvise(page, PAGE_BYTES, MADV_WIPEONFORK) &&
	    atomic_compare_exchange_strong(&shared, &word, page))
		return page;
	munmap(page, PAGE_BYTES);
	return word;
}

/* The kernel wipes it in a child, even after _Fork() or clone(), where no atfork handler runs. */
const volatile uint64_t *pfg_process_word(struct pfg_error *error)
{
	/* A child inherits this, so it never picks the value of an ancestor. */
	static _Atomic uint64_t last_value;
	_Atomic uint64_t *const word = map_word();
	uint64_t wiped = 0;

	if (!word) {
		pfg_fail_errno(error, "cannot map the page that detects fork");
		return NULL;
	}
	if (!atomic_load(word))
		atomic_compare_exchange_strong(word, &wiped, atomic_fetch_add(&last_value, 1) + 1);
	return (const volatile uint64_t *)word;
}

pid_t pfg_thread_id(void)
{
	/* initial-exec: the other models may allocate at the first access. */
	static __thread struct {
		const volatile uint64_t *word;
		uint64_t process;
		pid_t id;
	} known __attribute__((tls_model("initial-exec")));
	const volatile uint64_t *word = known.word;

	if (word && *word == known.process)
		return known.id;
	word = pfg_process_word(NULL);
	known.id = gettid();
	known.process = word ? *word : 0;
	known.word = word;
	return known.id;
}

bool pfg_under_valgrind(void)
{
	return RUNNING_ON_VALGRIND;
}
