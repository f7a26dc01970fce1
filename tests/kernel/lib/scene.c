// SPDX-License-Identifier: GPL-2.0
/* A process under a stream of overflows, and the books that must balance afterwards. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "scene.h"

#define SIGNAL (SIGRTMIN + 2)
#define BUFFER_SIZE 512
#define RING_FRAMES 4
#define SPINNER_ROUNDS (2 * SCENE_PERIOD / NOPS_LENGTH)

static pthread_mutex_t answering = PTHREAD_MUTEX_INITIALIZER;
static struct scene *answered;

static bool has_rings(enum stream stream)
{
	return stream == STREAM_RING || stream == STREAM_SETS || stream == STREAM_CPU;
}

int scene_context(enum stream stream)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING, .max_frames = RING_FRAMES };
	const __u32 flags = PFM_FL_OVFL_PMD | PFM_FL_TOTALS |
			    (stream == STREAM_BLOCKING ? PFM_FL_NOTIFY_BLOCK : 0) |
			    (stream == STREAM_CPU ? PFM_FL_SYSTEM_WIDE : 0);
	const bool switching = stream == STREAM_SETS;
	int fd;

	if (has_rings(stream))
		fd = MUST(create_ring(flags, &rings));
	else if (stream == STREAM_BUFFER)
		fd = MUST(create_default(flags, BUFFER_SIZE));
	else
		fd = MUST(create_context(flags | PFM_FL_USER_READ));

	MUST(create_set(fd, 0, switching ? PFM_SETFL_OVFL_SWITCH : 0, 0));
	MUST(create_set(fd, 1, switching ? PFM_SETFL_TIME_SWITCH : 0, 4 * MILLISECOND));
	for (int set = 0; set < 2; set++) {
		struct pfarg_pmd pmd = periodic_pmd(set, 0, SCENE_PERIOD);

		pmd.reg_flags = has_rings(stream) ? 0 : PFM_REGFL_OVFL_NOTIFY;
		pmd.reg_ovfl_switch_cnt = switching ? 2 : 0;
		count_on(fd, set, 0, INSTRUCTIONS, USER);
		count_on(fd, set, 1, INSTRUCTIONS, USER);
		MUST(pfm_write_pmds(fd, &pmd, 1));
	}
	return fd;
}

int scene_restart(struct scene *scene)
{
	const int err = pfm_restart(SCENE_FD);

	scene->restarts += !err;
	return err;
}

static void read_messages(struct scene *scene)
{
	struct pfarg_msg msg;

	while (read(SCENE_FD, &msg, sizeof(msg)) == sizeof(msg)) {
		if (scene->end_messages)
			fail("a message of type %u follows the end", msg.msg_type);
		if (msg.msg_type == PFM_MSG_END)
			scene->end_messages++;
		else if (msg.msg_type == PFM_MSG_OVFL && msg.msg_ovfl_pmds[0] == BIT(0))
			scene->overflow_messages++;
		else
			fail("a message of type %u for %#llx", msg.msg_type, msg.msg_ovfl_pmds[0]);
	}
	if (errno != EAGAIN && errno != EBADF)
		fail("cannot read a message: %m");
}

/* It waits for signals, since a thread in read() or poll() would keep the file open. */
static void *answer(void *unused)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGNAL);
	for (;;) {
		sigwaitinfo(&set, NULL);
		pthread_mutex_lock(&answering);
		if (answered) {
			read_messages(answered);
			scene_restart(answered);
		}
		pthread_mutex_unlock(&answering);
	}
	return NULL;
}

static void answer_for(struct scene *scene)
{
	pthread_mutex_lock(&answering);
	answered = scene;
	pthread_mutex_unlock(&answering);
}

void scene_quiet(void)
{
	answer_for(NULL);
}

void scene_init(void)
{
	pthread_t thread;

	/* The children of a target that was killed may hold the context too. */
	MUST(or_errno(prctl(PR_SET_CHILD_SUBREAPER, 1)));
	block_signal(SIGNAL, true);
	MUST(-pthread_create(&thread, NULL, answer, NULL));
}

static void obey(struct scene *scene, enum actor actor)
{
	pid_t child;

	switch (scene->orders[actor]) {
	case ORDER_NONE:
		return;
	case ORDER_FORK:
		child = MUST(or_errno(fork()));
		if (!child)
			_exit(0);
		if (wait_for(child))
			fail("the target's child did not exit cleanly");
		scene->orders[actor] = ORDER_NONE;
		return;
	case ORDER_EXEC:
		exec_spinner(SPINNER_ROUNDS);
	case ORDER_EXIT:
		_exit(0);
	}
}

static void restart_self(int signo, siginfo_t *info, void *ucontext)
{
	const int saved = errno;

	pfm_restart(SCENE_FD);
	errno = saved;
}

static void *be_monitored(void *data)
{
	struct scene *scene = data;

	pin_to_cpu(scene->cpu);
	perf_open_inheritable();
	scene->target = scene->stream == STREAM_CPU ? scene->cpu : gettid();
	if (scene->stream == STREAM_SELF) {
		handle_signal(SIGNAL, restart_self);
		block_signal(SIGNAL, false);
		request_signal(SCENE_FD, SIGNAL);
		MUST(load_self(SCENE_FD));
	}
	sem_post(&scene->ready);

	for (;; scene->laps++) {
		loop_nops(10, NULL);
		obey(scene, MONITORED_THREAD);
	}
	return NULL;
}

static void *be_sibling(void *data)
{
	struct scene *scene = data;

	pin_to_cpu(1);
	for (;;) {
		sem_wait(&scene->sibling_called);
		obey(scene, SIBLING_THREAD);
	}
	return NULL;
}

static void be_target(struct scene *scene)
{
	const bool leads = scene->cast != CAST_SIBLING_LEADS;
	pthread_t thread;

	MUST(or_errno(setpgid(0, 0)));
	MUST(or_errno(prctl(PR_SET_PDEATHSIG, SIGKILL)));
	if (scene->stream != STREAM_SELF)
		close(SCENE_FD);
	if (scene->cast != CAST_ALONE)
		MUST(-pthread_create(&thread, NULL, leads ? be_sibling : be_monitored, scene));
	(leads ? be_monitored : be_sibling)(scene);
}

/* The view stands in where there is no buffer. */
void scene_map(struct scene *scene)
{
	const bool is_view = !has_rings(scene->stream) && scene->stream != STREAM_BUFFER;
	struct pfm_ring_hdr *rings;

	if (has_rings(scene->stream)) {
		rings = map_rings(SCENE_FD);
		scene->mapping = rings;
		scene->mapping_size = rings->map_size;
		return;
	}
	scene->mapping = mmap(NULL, PAGE, PROT_READ, MAP_SHARED | MAP_POPULATE, SCENE_FD,
			      is_view ? PFM_VIEW_OFFSET : 0);
	scene->mapping_size = PAGE;
	MUST(or_errno((long)scene->mapping));
}

struct scene *scene_open(enum stream stream, enum cast cast)
{
	struct scene *scene = mmap(NULL, sizeof(*scene), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const int fd = scene_context(stream);
	pid_t child;

	MUST(or_errno((long)scene));
	scene->stream = stream;
	scene->cast = cast;
	scene->cpu = sysconf(_SC_NPROCESSORS_CONF) - 1;
	sem_init(&scene->ready, true, 0);
	sem_init(&scene->sibling_called, true, 0);

	MUST(or_errno(dup2(fd, SCENE_FD)));
	close(fd);
	MUST(or_errno(fcntl(SCENE_FD, F_SETFL, O_NONBLOCK)));
	scene_map(scene);

	child = MUST(or_errno(fork()));
	if (!child)
		be_target(scene);
	scene->process = child;
	sem_wait(&scene->ready);

	if (stream != STREAM_SELF) {
		answer_for(scene);
		request_signal(SCENE_FD, SIGNAL);
		MUST(load_on(SCENE_FD, scene->target));
	}
	MUST(pfm_start(SCENE_FD, NULL));
	scene_await_overflow();
	return scene;
}

void scene_unmap(struct scene *scene)
{
	if (scene->mapping)
		MUST(or_errno(munmap(scene->mapping, scene->mapping_size)));
	scene->mapping = NULL;
}

void scene_close(struct scene *scene)
{
	scene_quiet();
	kill(-scene->process, SIGKILL);
	while (waitpid(-scene->process, NULL, 0) > 0)
		;
	close(SCENE_FD);
	scene_unmap(scene);
	munmap(scene, sizeof(*scene));
}

static siginfo_t peek_at_end(const struct scene *scene, int flags)
{
	siginfo_t info = {};

	MUST(or_errno(waitid(P_PID, scene->process, &info, WEXITED | WNOWAIT | flags)));
	return info;
}

int scene_await_end(const struct scene *scene)
{
	const siginfo_t info = peek_at_end(scene, 0);

	return info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
}

void scene_order(struct scene *scene, enum actor actor, enum order order)
{
	scene->orders[actor] = order;
	if (actor == SIBLING_THREAD)
		sem_post(&scene->sibling_called);

	if (order != ORDER_FORK)
		scene_await_end(scene);
	while (scene->orders[actor] && !peek_at_end(scene, WNOHANG).si_pid)
		sleep_ms(2);
}

void scene_await_lap(struct scene *scene)
{
	const unsigned long before = scene->laps;

	while (scene->laps - before < 2)
		sleep_ms(2);
}

/* Two, because the first may have been under way. */
void scene_await_overflow(void)
{
	const __u64 before = status_of(SCENE_FD).overflows;

	while (status_of(SCENE_FD).overflows - before < 2)
		sleep_ms(2);
}

static __printf(1, 2) const char *finding(const char *format, ...)
{
	static char text[200];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

static const char *audit_counts(const struct pfm_status *status)
{
	/* No counter is loaded with less than 2, and a reset may drop what an overflow is late. */
	const __u64 longest = SCENE_PERIOD + (pmu_is_exact() ? 1 : COUNT_SLACK);
	const __u64 periods = status->overflows + status->missed_overflows;
	__u64 least = 0, most = 0;

	for (int set = 0; set < 2; set++) {
		const __u64 count = read_pmd(SCENE_FD, set, 1);
		const __u64 twin = read_pmd(SCENE_FD, set, 0) + SCENE_PERIOD;

		if (measured(count, twin, COUNT_SLACK) != count)
			return finding("set %d counted both %llu and %llu", set, count, twin);
		least += count / longest;
		most += twin / SCENE_PERIOD;
	}
	if (periods < least || periods > most)
		return finding("%llu overflows in %llu to %llu periods", periods, least, most);
	return NULL;
}

static const char *audit_reports(struct scene *scene, const struct pfm_status *status)
{
	const __u64 messages = scene->overflow_messages + status->lost_messages;
	const struct pfm_dfl_smpl_hdr *buffer = scene->mapping;
	struct pfm_ring_hdr *rings = scene->mapping;
	__u64 samples = status->lost_samples, notifications = 0;

	if (has_rings(scene->stream)) {
		for (unsigned int cpu = 0; cpu < rings->nr_rings; cpu++)
			samples += ring_drain(rings, cpu);
	} else if (scene->stream == STREAM_BUFFER) {
		samples += scene->restarts * default_capacity(buffer) + buffer->hdr_count;
		notifications = buffer->hdr_overflows;
	} else {
		samples = status->overflows;
		notifications = status->overflows;
	}

	if (samples != status->overflows)
		return finding("%llu samples for %llu overflows", samples, status->overflows);
	if (messages != notifications)
		return finding("%llu messages for %llu notifications", messages, notifications);
	/* The last one may have gone unanswered. */
	if (scene->stream != STREAM_SELF && notifications - scene->restarts > 1)
		return finding("%lu restarts for %llu notifications", scene->restarts,
			       notifications);
	return NULL;
}

const char *scene_audit(struct scene *scene)
{
	const bool tells_end = scene->stream != STREAM_CPU && scene->stream != STREAM_SELF;
	struct pfm_status status;

	scene_quiet();
	MUST(pfm_unload_context(SCENE_FD));
	read_messages(scene);
	status = status_of(SCENE_FD);

	if (scene->end_messages != (tells_end && (status.flags & PFM_STATUS_TARGET_GONE)))
		return finding("%lu end messages with the flags %#x", scene->end_messages,
			       status.flags);
	return audit_counts(&status) ?: audit_reports(scene, &status);
}
