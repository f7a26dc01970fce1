// SPDX-License-Identifier: MIT
#include "measure/session.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/job.h"
#include "base/procfs.h"

/* Nothing announces the end of the last descendant, so pfmon looks, ever more rarely. */
#define LOOK_LEAST_NS NS_PER_MS
#define LOOK_MOST_NS (200 * NS_PER_MS)
#define LOOK_DELAY_SHARE 64 /* of the run so far */
#define NEVER UINT64_MAX
#define EVENTS_AT_ONCE 64

struct loop {
	struct session *session;
	int signals;
	unsigned int interruptions;
	enum reaping reaping;
	bool process_ended; /* the attached one */
	bool over;
	uint64_t start_at, end_at, print_at, drain_at, look_at;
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

uint64_t session_elapsed_at(const struct session *session, uint64_t time)
{
	return session->start_ns && time > session->start_ns ? time - session->start_ns : 0;
}

uint64_t session_elapsed_ns(const struct session *session)
{
	return session_elapsed_at(session, monotonic_ns());
}

/*
 * A thread's last report is queued before its id can go to another.  So once the samples up to some
 * time are taken, the reports that tell their threads apart are there too.
 */
void session_drain(struct session *session)
{
	const bool sampling = session->options->sampling;
	const uint64_t until = sampling ? sampler_take(&session->sampler) : NEVER;

	if (session->family && !session->total)
		tasks_fetch(session);
	if (sampling)
		sampler_play(&session->sampler);
	tasks_apply(session, until);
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
	run->pmu = intern(session->plan.pmu ? session->plan.pmu->table_description : "none");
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
	results->by_function = options->profile;
	results->resolved = options->resolve;
}

static void take_fork(void *session, pid_t child, uint64_t time)
{
	tasks_note_new_process(session, child, time);
}

static void open_sampler(struct session *session)
{
	struct sampler *const sampler = &session->sampler;

	sampler_open(sampler, session->results, session->options, targets_take_sample, session);
	if (session->inheriting && !session->summed)
		sampler->timeline.on_fork = take_fork;
	session_poll(session, sampler->fd, sampler->events, SOURCE_RINGS);
}

static void choose_scope(struct session *session)
{
	const struct options *const options = session->options;
	const pid_t process = options->attach ? procfs_status(options->attach, "Tgid") : 0;
	/* The id of any other thread than the first means that thread. */
	const bool one_thread = options->nr_events &&
				(options->first_thread || process != options->attach);

	if (options->attach && !process)
		die("there is no process or thread %d", options->attach);
	session->whole_command = !options->system_wide && !options->follow && !one_thread;
	session->follow = session->whole_command ? FOLLOW_ALL : options->follow;
	session->whole_process = options->attach && !one_thread;
	if (session->whole_process)
		session->follow |= FOLLOW_PTHREAD;
	session->summed = options->aggregate ||
			  !(options->system_wide || options->follow || options->filter_exec ||
			    options_keep_threads(options));
	session->inheriting = !options->system_wide && !options_stop_the_program(options);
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
	pid_t *const children = session->follow & FOLLOW_FORK ? procfs_children(id) : NULL;

	if (session->whole_command)
		watch_process(session, id);
	(session->inheriting ? family_attach : tracer_attach)(session, id);
	if (children)
		children_note(session, children);
	free(children);
}

static void begin_system_wide(struct session *session)
{
	const struct options *const options = session->options;

	if (options->nr_events)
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

/* With only the sockets' events, the command or process just tells when to end. */
static void begin_without_contexts(struct session *session)
{
	const struct options *const options = session->options;

	if (options->attach)
		watch_process(session, procfs_status(options->attach, "Tgid"));
	else
		command_fork(session->command, options);
	if (!options->delay_ns)
		targets_start(session);
	if (!options->attach) {
		command_release(session->command);
		command_check_exec(session->command, options);
	}
}

static void begin(struct session *session)
{
	const struct options *const options = session->options;

	if (options->system_wide) {
		begin_system_wide(session);
	} else if (!options->nr_events) {
		begin_without_contexts(session);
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
		session_drain(session);
		loop->drain_at = NEVER;
		if (session->options->sampling)
			loop->drain_at = sampler_next_drain(&session->sampler, monotonic_ns());
	}
	if (now >= loop->look_at) {
		loop->look_at = NEVER;
		loop->reaping = MORE_TO_REAP;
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
	const uint64_t times[] = { loop->start_at, loop->end_at, loop->print_at, loop->drain_at,
				   loop->look_at };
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
	if (command->pid || session->tracing || session->family)
		return loop->reaping == NO_TASKS_LEFT;
	return session->options->nr_events && !session->by_tag.count;
}

/* Its context wakes the loop for the threads' reports, and at the end of what it was loaded on. */
static void handle_family(struct loop *loop)
{
	const struct session *const session = loop->session;
	struct pfarg_msg message;

	loop->drain_at = 0;
	if (read(session->family->context.fd, &message, sizeof(message)) == sizeof(message) &&
	    message.msg_type == PFM_MSG_END && session->options->attach && session->process < 0) {
		loop->process_ended = true;
		loop->reaping = MORE_TO_REAP;
	}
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
		if (loop->session->family)
			handle_family(loop);
		else
			target_handle_message(loop->session, source);
	}
}

static enum reaping reap(struct loop *loop)
{
	struct session *const session = loop->session;
	const uint64_t delay = session_elapsed_ns(session) / LOOK_DELAY_SHARE + LOOK_LEAST_NS;

	if (options_stop_the_program(session->options))
		return tracer_reap(session);
	command_reap(session->command);
	if (!first_process_ended(loop))
		return TASKS_RUNNING;
	if (!session->family || !family_runs_on(session))
		return NO_TASKS_LEFT;
	loop->look_at = monotonic_ns() + (delay < LOOK_MOST_NS ? delay : LOOK_MOST_NS);
	return TASKS_RUNNING;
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
		loop->reaping = reap(loop);
	handle_timers(loop);
}

static void note_what_runs_on(const struct loop *loop)
{
	const struct session *const session = loop->session;

	if (session->whole_command && first_process_ended(loop)) {
		if (loop->reaping != NO_TASKS_LEFT)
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
	sockets_stop(&session->sockets);
	if (options->system_wide && options->nr_events)
		cpus_check_at_end(session);
	targets_finish(session);
	run->user_ns = ns_of(session->command->usage.ru_utime);
	run->system_ns = ns_of(session->command->usage.ru_stime);
	watchers_finish(session);
	if (!session->started)
		mark_never_ran(session->results,
			       "nothing was counted: the run ended before --trigger-start-delay");
	if (options->filter_exec && session->next_tag == FIRST_TAG)
		mark_never_ran(session->results, "no program matched --follow-exec");
	if (session->total)
		account_close(session, session->total, session_elapsed_ns(session));
	if (options->interval_ns)
		accounts_end_socket_interval(session, run->real_ns);
	sockets_finish(&session->sockets, session->results);
	output_close(&session->stream.output);
}

static void *measure(void *argument)
{
	struct session *const session = argument;
	const struct options *const options = session->options;
	struct loop loop = { .session = session, .reaping = MORE_TO_REAP, .look_at = NEVER };

	loop.signals = signalfd(-1, &session->command->signals, SFD_NONBLOCK | SFD_CLOEXEC);
	session_poll(session, loop.signals, EPOLLIN, SOURCE_SIGNALS);
	begin(session);
	/* The command may have run for a whole time slice before pfmon gets here. */
	session->start_ns = session->command->pid && !options->delay_ns ?
				    session->command->released_ns :
				    monotonic_ns() + options->delay_ns;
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

/* When a tracer thread exits, the kernel lets its tasks go without interrupting them. */
static void measure_in_a_thread(struct session *session)
{
	pthread_t thread;
	const int error = pthread_create(&thread, NULL, measure, session);

	if (error)
		die("cannot start a thread: %s", strerror(error));
	pthread_join(thread, NULL);
}

void session_run(const struct options *options, struct command *command, struct results *results)
{
	struct session session = { .options = options,
				   .results = results,
				   .command = command,
				   .process = -1,
				   .hotplug = -1,
				   .next_tag = FIRST_TAG };

	choose_scope(&session);
	sockets_open(&session.sockets, options, results);
	if (options->nr_events)
		plan_make(&session.plan, options, results);
	describe_run(&session);
	accounts_begin(&session);
	if (session.summed && options->nr_events)
		session.total = account_open(&session, UNIT_TOTAL, 0);
	session.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session.epoll < 0)
		die("epoll: %s", strerror(errno));
	if (options->sampling)
		open_sampler(&session);

	if (options_stop_the_program(options))
		measure_in_a_thread(&session);
	else
		measure(&session);

	if (options->sampling) {
		if (options->resolve)
			code_finish(&session.sampler.timeline.code);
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
