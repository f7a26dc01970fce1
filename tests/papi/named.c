// SPDX-License-Identifier: MIT
/* Counts a loop with each event that is named on standard input, for any libpapi. */
#include <papi.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 200000

/* In units of the loop's rounds, so that the library's own work does not show. */
static void count(const char *name)
{
	int set = PAPI_NULL;
	long long value;
	long rounds = ROUNDS, word = 0;

	if (PAPI_create_eventset(&set) || PAPI_add_named_event(set, name) || PAPI_start(set)) {
		printf("%s refused\n", name);
	} else {
		asm volatile("1: mov %1, %%rax; mov %1, %%rax; mov %%rax, %1; dec %0; jnz 1b"
			     : "+r"(rounds), "+m"(word)
			     :
			     : "rax", "cc");
		if (PAPI_stop(set, &value))
			printf("%s failed\n", name);
		else
			printf("%s %lld\n", name, (value + ROUNDS / 2) / ROUNDS);
	}
}

/* Some names get a program killed under Debian's library. */
static void count_in_child(const char *name)
{
	int status = -1;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child) {
		count(name);
		fflush(stdout);
		_exit(0);
	}
	if (waitpid(child, &status, 0) != child || status)
		printf("%s failed\n", name);
}

int main(void)
{
	char name[PAPI_HUGE_STR_LEN];

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		return 1;
	printf("%s\n", PAPI_get_component_info(0)->name);
	while (fgets(name, sizeof(name), stdin)) {
		name[strcspn(name, "\n")] = '\0';
		count_in_child(name);
	}
	return 0;
}
