// SPDX-License-Identifier: MIT
/*
 * usage: optimized SCENE UNITS [ARGUMENT]
 * Built as applications are, with -O2 -g and no frame pointers.  A unit is 100,000 instructions.
 */
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART static __attribute__((noipa))
#define INLINED static inline __attribute__((always_inline))
/* After a call, so that it is no jump. */
#define STAY() __asm__ volatile("" ::: "memory")
#define UNIT 100000L
#define PAGE 4096

static const char *argument;
static long units;

INLINED void spin(long instructions)
{
	long rounds = instructions / 2;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)::"cc"); /* the hot line */
}

APART void leaf(long instructions)
{
	spin(instructions);
}

APART void often(void)
{
	for (int i = 0; i < 3; i++)
		leaf(units * UNIT / 4); /* the frequent call */
	STAY();
}

APART void seldom(void)
{
	leaf(units * UNIT / 4);
	STAY();
}

APART void callers(void)
{
	often();
	seldom();
	STAY();
}

INLINED void middle(void)
{
	spin(units * UNIT); /* the inner inlined call */
}

APART void inlining(void)
{
	middle(); /* the outer inlined call */
}

APART void descend(long depth)
{
	volatile char locals[160];

	locals[0] = 0;
	if (depth > 1)
		descend(depth - 1);
	else
		leaf(units * UNIT);
	locals[1] = locals[0];
}

APART void deep(void)
{
	descend(strtol(argument, NULL, 10));
	STAY();
}

/* Most of it is never touched, so its pages are not there. */
APART void with_array(long bytes)
{
	volatile char array[bytes] __attribute__((aligned(64)));

	array[0] = 0;
	leaf(units * UNIT);
	array[bytes - 1] = array[0];
}

APART void handler(int signal)
{
	(void)signal;
	leaf(units * UNIT);
	STAY();
}

APART void interrupted(int flags)
{
	static char other_stack[16 * PAGE];

	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	raise(SIGUSR1);
	STAY();
}

APART int compare(const void *a, const void *b)
{
	leaf(units * UNIT);
	return *(const int *)a - *(const int *)b;
}

APART void clocks(void)
{
	for (long i = 0; i < units * UNIT / 20; i++)
		time(NULL);
}

APART void obstacles(void)
{
	int pair[] = { 2, 1 };

	with_array(5 * PAGE);
	with_array(250 * PAGE);
	interrupted(0);
	interrupted(SA_ONSTACK);
	qsort(pair, 2, sizeof(*pair), compare);
	clocks();
	STAY();
}

/* One at a time: threads that alternate on a CPU pass the rest of a period to each other. */
APART void team(void)
{
#pragma omp parallel for ordered num_threads(3) schedule(static, 1)
	for (int thread = 1; thread <= 3; thread++) {
#pragma omp ordered
		spin(thread * units * UNIT / 6);
	}
}

/* A round takes exactly so many instructions, which must be a multiple of 4. */
void run_halves(long rounds, long loops_in_a_half);
__asm__(".text; run_halves: .cfi_startproc\n"
	"first_half: mov %rsi, %rax; 1: dec %rax; jnz 1b; nop; nop; nop\n"
	"second_half: mov %rsi, %rax; 1: dec %rax; jnz 1b; nop; dec %rdi; jnz first_half\n"
	"ret; .cfi_endproc\n"
	".size first_half, second_half - first_half; .size second_half, . - second_half");

APART void halves(void)
{
	const long round = strtol(argument, NULL, 10);

	run_halves(units * UNIT / round, round / 4 - 2);
	STAY();
}

static void *map_at(void *address, const void *code, size_t size)
{
	void *const page = mmap(address, PAGE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	if (page == MAP_FAILED || mprotect(memcpy(page, code, size), PAGE, PROT_READ | PROT_EXEC))
		err(1, "cannot map code");
	return page;
}

/* With a frame pointer.  The argument, if there is one, is its name in the list. */
static void generate_at(void *address)
{
	static const unsigned char loop[] = {
		0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3,
	};
	void (*const code)(long) = map_at(address, loop, sizeof(loop));
	char path[32];
	FILE *list;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	list = argument ? fopen(path, "w") : NULL;
	if (list) {
		fprintf(list, "%jx 100 replaced\n\n0x%jx %zx %s\r\n", (uintmax_t)(uintptr_t)code,
			(uintmax_t)(uintptr_t)code, sizeof(loop), argument);
		fclose(list);
	}
	code(units * UNIT / 2);
	STAY();
}

APART void generated(void)
{
	generate_at(NULL);
	STAY();
}

static void *page_of(void *function)
{
	return (void *)((uintptr_t)function & -PAGE);
}

static void move_to_memory(void *function)
{
	char copy[PAGE];

	map_at(page_of(function), memcpy(copy, page_of(function), PAGE), PAGE);
}

/* On a page of its own. */
__attribute__((noipa, aligned(PAGE), section("moved_text"))) static void moved_loop(long length)
{
	spin(length);
}
__asm__(".pushsection moved_text,\"ax\"; .subsection 1; .balign 4096; .popsection");

/* With an argument, it says when it has moved. */
APART void moved(void)
{
	move_to_memory(moved_loop);
	if (argument)
		dprintf(STDOUT_FILENO, "moved\n");
	moved_loop(units * UNIT);
	STAY();
}

APART void over_a_library(void)
{
	void *const library = dlopen(argument, RTLD_NOW);
	void *const function = library ? dlsym(library, "alpha") : NULL;

	if (!function)
		errx(1, "%s", dlerror());
	dlclose(library);
	argument = NULL;
	generate_at(page_of(function));
	STAY();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "callers", callers },	    { "inlining", inlining }, { "deep", deep },
		{ "obstacles", obstacles }, { "team", team },	      { "halves", halves },
		{ "generated", generated }, { "moved", moved },	      { "over", over_a_library },
	};

	for (size_t i = 0; argc > 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		units = strtol(argv[2], NULL, 10);
		argument = argv[3];
		scenes[i].run();
		return 0;
	}
	errx(2, "usage: optimized SCENE UNITS [ARGUMENT]");
}
