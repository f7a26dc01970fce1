// SPDX-License-Identifier: MIT
#include "measure/session.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/job.h"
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
	bool process_ended; /* the attached one */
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

uint64_t session_elapsed_ns(const struct session *session)
{
	const uint64_t now = monotonic_ns();

	return session->start_ns && now > session->start_ns ? now - session->start_ns : 0;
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
	run->job_size = job_size() > 0 ? job_size() : 0;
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
	session_poll(session, sampler->rings.fd, EPOLLPRI, SOURCE_RINGS);
	for (size_t i = 0; i < sampler->records.nr_rings; i++)
		session_poll(session, sampler->records.rings[i].fd, EPOLLIN, SOURCE_RINGS);
}

static void choose_scope(struct session *session)
{
	const struct options *const options = session->options;
	const pid_t process = options->attach ? procfs_status(options->attach, "Tgid") : 0;
	/* The id of any other thread than the first means that thread. */
	const bool one_thread = options->first_thread || process != options->attach;

	if (options->attach && !process)
		die("there is no process or thread %d", options->attach);
	session->whole_command = !options->system_wide && !options->follow && !one_thread;
	session->follow = session->whole_command ? FOLLOW_ALL : options->follow;
	if (options->attach && !one_thread)
		session->follow |= FOLLOW_PTHREAD;
	session->summed = options->aggregate ||
			  !(options->system_wide || options->follow || options->filter_exec);
}

static bool can_inherit(const struct session *session)
{
	const struct options *const options = session->options;
	siginfo_t child;

	if (session->follow != FOLLOW_ALL || !session->summed || options->sampling ||
	    options->filter_exec)
		return false;
	if (session->whole_command)
		return true;
	/* To wait for the last descendant, pfmon adopts orphans, and must start with no children. */
	return !options->attach && waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) &&
	       !prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void watch_process(struct session *session, pid_t pid)
{
	session->process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (session->process < 0)
		die("cannot watch process %d: %s", pid, strerror(errno));
	session_poll(session, session->process, EPOLLIN, SOURCE_PROCESS);
}

static void begin_attached(struct session *session)
{
	const pid_t id = session->options->attach;
	size_t children = 0;

	if (session->whole_command)
		watch_process(session, id);
	if (session->follow & FOLLOW_FORK)
		children = procfs_count_children(id);
	if (children)
		results_remark(
			session->results,
			"%zu child processes ran before pfmon attached, and are not measured",
			children);
	session->inheriting = session->inheriting && family_attach(session, id);
	if (!session->inheriting)
		tracer_attach(session, id);
	if (!session->options->delay_ns)
		targets_start(session);
}

static void begin_system_wide(struct session *session)
{
	const struct options *const options = session->options;

	cpus_begin(session);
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
		begin_attached(session);
	} else {
		session->started = !options->delay_ns;
		(session->inheriting ? family_launch : tracer_launch)(session);
	}
}

static bool asks_to_end(const struct command *command, int signal)
{
	if (!command->pid)
		return signal != SIGURG;
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

/* The command decides what a signal means.  A second one ends the measurement regardless. */
static void handle_signals(struct loop *loop)
{
	struct command *const command = loop->session->command;
	struct signalfd_siginfo info;

	while (read(loop->signals, &info, sizeof(info)) == sizeof(info)) {
		const int signal = (int)info.ssi_signo;

		if (signal == SIGCHLD) {
			loop->reaping = MORE_TO_REAP;
			continue;
		}
		if (command_forward(command, signal, info.ssi_code, (pid_t)info.ssi_pid))
			loop->interruptions += asks_to_end(command, signal);
		/* Asking the witness takes time, and a stream of signals must not hold up the rest. */
		return;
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
		accounts_end_interval(session);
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

static bool first_process_ended(const struct loop *loop)
{
	return loop->process_ended || loop->session->command->ended;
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
	/* What has stopped or ended by then is still taken in. */
	if (session->whole_command)
		return first_process_ended(loop) && loop->reaping != MORE_TO_REAP;
	if (command->pid || session->tracing)
		return loop->reaping == NO_TASKS_LEFT;
	return !session->by_tag.count;
}

static void handle_source(struct loop *loop, uint64_t source)
{
	switch (source) {
	case SOURCE_SIGNALS:
		handle_signals(loop);
		break;
	case SOURCE_KEYBOARD:
		handle_keyboard(loop);
		break;
	case SOURCE_RINGS:
		loop->drain_at = 0;
		break;
	case SOURCE_PROCESS:
		loop->process_ended = true;
		loop->reaping = MORE_TO_REAP;
		break;
	case SOURCE_HOTPLUG:
		cpus_handle_hotplug(loop->session);
		break;
	default:
		target_handle_message(loop->session, source);
	}
}

static void take_turn(struct loop *loop)
{
	struct session *const session = loop->session;
	struct epoll_event events[EVENTS_AT_ONCE];
	const int count = epoll_wait(session->epoll, events, EVENTS_AT_ONCE,
				     milliseconds_to_wait(loop));

	for (int i = 0; i < count; i++)
		handle_source(loop, events[i].data.u64);
	if (loop->reaping == MORE_TO_REAP)
		loop->reaping = tracer_reap(session);
	handle_timers(loop);
}

static void note_what_runs_on(const struct loop *loop)
{
	const struct session *const session = loop->session;

	if (session->whole_command && first_process_ended(loop)) {
		if (session->inheriting ? family_runs_on(session) : loop->reaping != NO_TASKS_LEFT)
			results_remark(
				session->results,
				"descendants outlived the process, and were measured until it ended; --follow-all waits for them");
	} else if (loop->interruptions && session->command->pid && loop->reaping != NO_TASKS_LEFT) {
		results_remark(
			session->results,
			"a signal ended the measurement while the command or its descendants still ran");
	}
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
			results->units[i]->counts[event] = (struct count){
				.enabled_ns = NEVER_BEGUN_NS, .state = PFG_NEVER_RAN
			};
}

static void end(struct session *session)
{
	const struct options *const options = session->options;
	struct run *const run = session->results->runs;

	run->real_ns = session_elapsed_ns(session);
	if (options->system_wide)
		cpus_check_at_end(session);
	targets_finish(session);
	run->user_ns = ns_of(session->command->usage.ru_utime);
	run->system_ns = ns_of(session->command->usage.ru_stime);
	run->losses[UNMEASURED_TASKS] += records_births(&session->births);
	records_close(&session->births);
	if (options->sampling)
		run->losses[LOST_RECORDS] = records_lost(&session->sampler.records);
	if (!session->started)
		mark_never_ran(session->results,
			       "nothing was counted: the run ended before --trigger-start-delay");
	if (options->filter_exec && session->next_tag == FIRST_TAG)
		mark_never_ran(session->results, "no program matched --follow-exec");
	if (session->total)
		account_close(session, session->total);
	output_close(&session->stream.output);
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
	note_what_runs_on(&loop);
	end(session);
	close(loop.signals);
	return NULL;
}

void session_run(const struct options *options, struct command *command, struct results *results)
{
	struct session session = { .options = options,
				   .results = results,
				   .command = command,
				   .process = -1,
				   .hotplug = -1,
				   .next_tag = FIRST_TAG };
	pthread_t thread;
	int error;

	choose_scope(&session);
	session.inheriting = can_inherit(&session);
	plan_make(&session.plan, options, session.inheriting, results);
	describe_run(&session);
	accounts_begin(&session);
	if (session.summed)
		session.total = account_open(&session, UNIT_TOTAL, 0);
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
	table_free(&session.hottest);
	pfg_plan_free(&session.plan);
	if (session.process >= 0)
		close(session.process);
	if (session.hotplug >= 0)
		close(session.hotplug);
	close(session.epoll);
}
