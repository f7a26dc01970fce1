// SPDX-License-Identifier: MIT
/* Loses 77 bytes, which LeakSanitizer finds by tracing the program's threads. */
#include <pthread.h>
#include <stdlib.h>

static void *volatile block;

/* In a thread that ends, so that no stack keeps a copy of the pointer. */
static void *lose(void *unused)
{
	block = malloc(77);
	block = NULL;
	return unused;
}

int main(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, lose, NULL) || pthread_join(thread, NULL);
}
