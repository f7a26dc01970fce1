// SPDX-License-Identifier: MIT
#include "measure/session.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "base/procfs.h"

/* Half-full rings wake the loop.  This is so that sampled files are opened before they vanish. */
#define DRAIN_NS (200 * NS_PER_MS)
#define NEVER UINT64_MAX
#define EVENTS_AT_ONCE 64

struct loop {
	struct session *session;
	int signals;
	unsigned int interruptions;
	enum reaping reaping;
	bool over;
	uint64_t start_at, end_at, print_at, drain_at;
};

static bool try_poll(struct session *session, int fd, uint32_t events, uint64_t source)
{
	struct epoll_event event = { .events = events, .data.u64 = source };

	return !epoll_ctl(session->epoll, EPOLL_CTL_ADD, fd, &event);
}

void session_poll(struct session *session, int fd, uint32_t events, uint64_t source)
{
	if (!try_poll(session, fd, events, source))
		die("epoll: %s", strerror(errno));
}

static const char *join(char *const *words)
{
	size_t size = 1;
	char *text, *end;
	const char *joined;

	for (char *const *word = words; *word; word++)
		size += strlen(*word) + 1;
	end = text = allocate(size, 1);
	for (char *const *word = words; *word; word++)
		end = stpcpy(stpcpy(end, word == words ? "" : " "), *word);
	joined = intern(text);
	free(text);
	return joined;
}

static void describe_run(struct session *session)
{
	const struct options *const options = session->options;
	struct results *const results = session->results;
	struct run *const run = APPEND(results->runs, results->nr_runs);
	struct timespec now;
	struct tm date;
	char text[128];

	run->host = host_name();
	run->rank = job_rank();
	run->pmu = intern(session->plan.pmu->table_description);
	if (options->attach)
		run->command = procfs_command(options->attach, true);
	else
		run->command = options->arguments[0] ? join(options->arguments) :
						       intern("system-wide");
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now.tv_sec, &date));
	run->started = intern(text);
	snprintf(text, sizeof(text), "%s-%d-%jd.%09ld", run->host, getpid(), (intmax_t)now.tv_sec,
		 now.tv_nsec);
	run->id = intern(text);
	results->call_chains = options->max_frames;
	results->resolved = options->resolve;
}

static void open_sampler(struct session *session)
{
	struct sampler *const sampler = &session->sampler;

	sampler_open(sampler, session->results, session->options, targets_take_sample, session);
	session_poll(session, sampler->fd, EPOLLPRI, SOURCE_RINGS);
	for (size_t i = 0; i < sampler->records.nr_rings; i++)
		session_poll(session, sampler->records.rings[i].fd, EPOLLIN, SOURCE_RINGS);
}

static void begin_cpus(struct session *session)
{
	const char *const list = session->options->cpu_list;
	bool online[MAX_CPUS], chosen[MAX_CPUS];
	struct pfg_error refusal;
	struct error error;

	online_cpus(online);
	if (list && !parse_cpu_list(list, chosen, &error))
		die("--cpu-list: %s", error.text);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!(list ? chosen : online)[cpu])
			continue;
		if (!online[cpu])
			die("--cpu-list: CPU %d is not online", cpu);
		if (!target_begin(session, cpu, &refusal))
			die("%s", refusal.text);
	}
}

static void begin_system_wide(struct session *session)
{
	const struct options *const options = session->options;

	begin_cpus(session);
	if (options->sampling) {
		if (!records_watch(&session->sampler.records, -1))
			die("cannot get perf's records of mappings: %s", strerror(errno));
		sampler_learn(&session->sampler, 0);
	}
	if (options->arguments[0])
		command_fork(session->command, options);
	/* epoll refuses files and /dev/null, on which nobody presses Enter. */
	else if (!options->timeout_ns &&
		 try_poll(session, STDIN_FILENO, EPOLLIN, SOURCE_KEYBOARD) && isatty(STDIN_FILENO))
		say("press Enter to stop");
	if (!options->delay_ns)
		targets_start(session);
	if (options->arguments[0]) {
		command_release(session->command);
		command_check_exec(session->command, options);
	}
}

static void begin(struct session *session)
{
	const struct options *const options = session->options;

	if (options->system_wide) {
		begin_system_wide(session);
	} else if (options->attach) {
		tracer_attach(session, options->attach);
		if (!options->delay_ns)
			targets_start(session);
	} else {
		session->started = !options->delay_ns;
		tracer_launch(session);
	}
}

/* The command decides what a signal means.  A second one ends the measurement regardless. */
static void handle_signals(struct loop *loop)
{
	const struct command *const command = loop->session->command;
	struct signalfd_siginfo info;

	while (read(loop->signals, &info, sizeof(info)) == sizeof(info)) {
		const int signal = (int)info.ssi_signo;

		if (signal == SIGCHLD) {
			loop->reaping = MORE_TO_REAP;
			continue;
		}
		command_forward(command, signal, info.ssi_code, (pid_t)info.ssi_pid);
		if (!command->pid || (signal != SIGUSR1 && signal != SIGUSR2))
			loop->interruptions++;
	}
}

static void handle_keyboard(struct loop *loop)
{
	char key;

	if (read(STDIN_FILENO, &key, 1) != 1)
		epoll_ctl(loop->session->epoll, EPOLL_CTL_DEL, STDIN_FILENO, NULL);
	else if (key == '\n')
		loop->over = true;
}

static void handle_timers(struct loop *loop)
{
	struct session *const session = loop->session;
	const uint64_t now = monotonic_ns(), interval = session->options->interval_ns;

	if (now >= loop->start_at) {
		loop->start_at = NEVER;
		targets_start(session);
	}
	if (now >= loop->drain_at) {
		loop->drain_at = now + DRAIN_NS;
		sampler_drain(&session->sampler);
	}
	if (now >= loop->end_at) {
		loop->over = true;
	} else if (now >= loop->print_at) {
		loop->print_at += ((now - loop->print_at) / interval + 1) * interval;
		interval_print(session);
	}
}

static int milliseconds_to_wait(const struct loop *loop)
{
	const uint64_t times[] = { loop->start_at, loop->end_at, loop->print_at, loop->drain_at };
	const uint64_t now = monotonic_ns();
	uint64_t wait = loop->reaping == MORE_TO_REAP ? 0 : INT_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		const uint64_t left = times[i] > now ? (times[i] - now - 1) / NS_PER_MS + 1 : 0;

		wait = left < wait ? left : wait;
	}
	return (int)wait;
}

static bool is_over(const struct loop *loop)
{
	const struct session *const session = loop->session;
	const struct command *const command = session->command;

	/* With standard output gone, nobody is watching any more. */
	if (loop->over || ferror(stdout))
		return true;
	if (loop->interruptions > (command->pid && !command->ended))
		return true;
	if (command->pid || session->tracing)
		return loop->reaping == NO_TASKS_LEFT;
	return !session->by_tag.count;
}

static void take_turn(struct loop *loop)
{
	struct session *const session = loop->session;
	struct epoll_event events[EVENTS_AT_ONCE];
	const int count = epoll_wait(session->epoll, events, EVENTS_AT_ONCE,
				     milliseconds_to_wait(loop));

	for (int i = 0; i < count; i++) {
		if (events[i].data.u64 == SOURCE_SIGNALS)
			handle_signals(loop);
		else if (events[i].data.u64 == SOURCE_KEYBOARD)
			handle_keyboard(loop);
		else if (events[i].data.u64 == SOURCE_RINGS)
			loop->drain_at = 0;
		else
			target_handle_message(session, events[i].data.u64);
	}
	if (loop->reaping == MORE_TO_REAP)
		loop->reaping = tracer_reap(session);
	handle_timers(loop);
}

static uint64_t ns_of(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000ULL;
}

/* Its zeros are no measurement. */
static void mark_never_ran(struct results *results, const char *cause)
{
	results_remark(results, "%s", cause);
	for (size_t i = 0; i < results->nr_units; i++)
		for (size_t event = 0; event < results->nr_events; event++)
			results->units[i]->counts[event] = (struct count){ .enabled_ns = 1 };
}

static void end(struct session *session)
{
	const struct options *const options = session->options;
	struct run *const run = session->results->runs;
	const uint64_t now = monotonic_ns();

	targets_finish(session);
	run->real_ns = now > session->start_ns ? now - session->start_ns : 0;
	run->user_ns = ns_of(session->command->usage.ru_utime);
	run->system_ns = ns_of(session->command->usage.ru_stime);
	run->losses[UNMEASURED_TASKS] = records_births(&session->births);
	records_close(&session->births);
	if (options->sampling)
		run->losses[LOST_RECORDS] = records_lost(&session->sampler.records);
	if (!session->started)
		mark_never_ran(session->results,
			       "nothing was counted: the run ended before --trigger-start-delay");
	if (options->filter_exec && session->next_tag == FIRST_TAG)
		mark_never_ran(session->results, "no program matched --follow-exec");
}

static void *measure(void *argument)
{
	struct session *const session = argument;
	const struct options *const options = session->options;
	struct loop loop = { .session = session, .reaping = MORE_TO_REAP };

	loop.signals = signalfd(-1, &session->command->signals, SFD_NONBLOCK | SFD_CLOEXEC);
	session_poll(session, loop.signals, EPOLLIN, SOURCE_SIGNALS);
	begin(session);
	session->start_ns = monotonic_ns() + options->delay_ns;
	loop.start_at = options->delay_ns ? session->start_ns : NEVER;
	loop.end_at = options->timeout_ns ? session->start_ns + options->timeout_ns : NEVER;
	loop.print_at = options->interval_ns ? session->start_ns + options->interval_ns : NEVER;
	loop.drain_at = options->sampling ? 0 : NEVER;
	while (!is_over(&loop))
		take_turn(&loop);
	if (loop.interruptions && session->command->pid && loop.reaping != NO_TASKS_LEFT)
		results_remark(
			session->results,
			"a signal ended the measurement while the command or its descendants still ran");
	end(session);
	close(loop.signals);
	return NULL;
}

void session_run(const struct options *options, struct command *command, struct results *results)
{
	struct session session = { .options = options, .results = results, .command = command };
	pthread_t thread;
	int error;

	plan_make(&session.plan, options, results);
	describe_run(&session);
	targets_init(&session);
	session.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session.epoll < 0)
		die("epoll: %s", strerror(errno));
	if (options->sampling)
		open_sampler(&session);

	/* When a tracer thread exits, the kernel lets its tasks go without interrupting them. */
	error = pthread_create(&thread, NULL, measure, &session);
	if (error)
		die("cannot start a thread: %s", strerror(error));
	pthread_join(thread, NULL);

	if (options->sampling) {
		if (options->resolve)
			code_resolve(&session.sampler.timeline.code);
		sampler_close(&session.sampler);
	}
	table_free(&session.traced);
	table_free(&session.recent);
	plan_free(&session.plan);
	close(session.epoll);
}
