// SPDX-License-Identifier: GPL-2.0
/* Making up calls, and comparing what the kernel and the model make of them. */
#include <sys/ioctl.h>

#include "deed.h"
#include "racing.h"

#define NO_REGISTER 15
#define BAD_FLAG 0x100
#define TOO_MANY 300
#define SLICE_WITHOUT_END BIT(50)
#define BAD_ADDRESS 8

static const struct {
	const char *name;
	size_t element_size;
	__u8 weights[3]; /* by PFM_STATE_* */
} kinds[NR_DEED_KINDS] = {
	[PFM_CALL_WRITE_PMCS] = { "write_pmcs", sizeof(struct pfarg_pmc), { 20, 2, 1 } },
	[PFM_CALL_WRITE_PMDS] = { "write_pmds", sizeof(struct pfarg_pmd), { 24, 14, 8 } },
	[PFM_CALL_READ_PMDS] = { "read_pmds", sizeof(struct pfarg_pmd), { 4, 14, 8 } },
	[PFM_CALL_LOAD_CONTEXT] = { "load_context", 0, { 16, 2, 1 } },
	[PFM_CALL_START] = { "start", 0, { 2, 24, 10 } },
	[PFM_CALL_STOP] = { "stop", 0, { 2, 4, 3 } },
	[PFM_CALL_RESTART] = { "restart", 0, { 2, 10, 30 } },
	[PFM_CALL_CREATE_EVTSETS] = { "create_evtsets", sizeof(struct pfarg_setdesc), { 5, 1, 1 } },
	[PFM_CALL_GETINFO_EVTSETS] = { "getinfo", sizeof(struct pfarg_setinfo), { 2, 4, 2 } },
	[PFM_CALL_DELETE_EVTSETS] = { "delete_evtsets", sizeof(struct pfarg_setdesc), { 2, 1, 1 } },
	[PFM_CALL_UNLOAD_CONTEXT] = { "unload_context", 0, { 1, 2, 8 } },
	[DEED_WRITE_EVENTS] = { "write_events", sizeof(struct pfarg_event), { 12, 1, 1 } },
	[DEED_READ] = { "read", 0, { 3, 3, 5 } },
	[DEED_POLL] = { "poll", 0, { 1, 1, 1 } },
	[DEED_SIGNALS_ON] = { "O_ASYNC", 0, { 2, 1, 1 } },
	[DEED_SIGNALS_OFF] = { "no O_ASYNC", 0, { 1, 1, 0 } },
	[DEED_MIGRATE] = { "migrate", 0, { 0, 1, 1 } },
	[DEED_RAISE] = { "raise", 0, { 0, 1, 1 } },
	[DEED_RUN] = { "run" },
	[DEED_JOB] = { "job" },
	[DEED_EXIT] = { "exit" },
};

int deed_random_kind(const struct oracle *ctx, __u64 *seed)
{
	int kind, choice = 0;

	for (kind = 0; kind < NR_DEED_KINDS; kind++)
		choice += kinds[kind].weights[ctx->status.state];
	choice = random_below(seed, choice);
	for (kind = 0; choice >= kinds[kind].weights[ctx->status.state]; kind++)
		choice -= kinds[kind].weights[ctx->status.state];
	return kind;
}

static int any_set(const struct oracle *ctx, __u64 *seed)
{
	const int id = random_below(seed, ORACLE_SETS);

	return ctx->sets[id].exists || one_in(seed, 16) ? id : ctx->status.active_set;
}

static int any_counter(const struct oracle *ctx, __u64 *seed)
{
	return one_in(seed, 50) ? NO_REGISTER : random_below(seed, ctx->nr_regs);
}

static int any_pmd(const struct oracle *ctx, int set, __u64 *seed)
{
	return one_in(seed, ctx->sets[set].has_software ? 3 : 50) ? PMD_SOFT :
								    any_counter(ctx, seed);
}

static __u64 any_pmds(const struct oracle *ctx, int set, __u64 *seed)
{
	return one_in(seed, 6) ? BIT(any_pmd(ctx, set, seed)) : 0;
}

/*
 * Round periods let PMDs wrap together.  All are even, as are the lengths of all runs, so that
 * no counter is left 1 short of its wrap.
 */
static __u64 any_value(const struct oracle *ctx, int reg, __u64 *seed)
{
	const bool far = ctx->status.ctx_flags & PFM_FL_INHERIT ? !one_in(seed, 8) :
								  one_in(seed, 6);

	/* Just below the width of one PMU or another. */
	if (far)
		return one_in(seed, 2) ? 0 : BIT(31 + random_below(seed, 18)) - 100;
	if (reg == PMD_SOFT)
		return -1 - random_below(seed, 6);
	if (one_in(seed, 2))
		return -DEED_SHORTEST_PERIOD * (1 + random_below(seed, 4));
	return -DEED_SHORTEST_PERIOD - 2 * random_below(seed, 1000);
}

/* These periods outlast a turn, so the model learns each before it matters. */
static void randomize_periods(struct pfarg_pmd *pmd, __u64 *seed)
{
	const __u64 shortest = pmd->reg_num == PMD_SOFT ? MOST_PAGES + 2 :
							  MOST_IN_TURN + 2 * DEED_SHORTEST_PERIOD;

	pmd->reg_flags |= PFM_REGFL_RANDOM;
	pmd->reg_long_reset = -shortest - 2 * random_below(seed, 4);
	pmd->reg_short_reset = -shortest - 2 * random_below(seed, 4);
}

static void invent_pmd(struct pfarg_pmd *pmd, const struct oracle *ctx, __u64 *seed)
{
	const bool notifies = ctx->status.ctx_flags & PFM_FL_INHERIT ? one_in(seed, 16) :
								       !one_in(seed, 6);

	pmd->reg_flags = one_in(seed, 50) ? BAD_FLAG : notifies * PFM_REGFL_OVFL_NOTIFY;
	pmd->reg_value = any_value(ctx, pmd->reg_num, seed);
	pmd->reg_long_reset = any_value(ctx, pmd->reg_num, seed);
	pmd->reg_short_reset = any_value(ctx, pmd->reg_num, seed);
	/* Even, as the periods are, and small, so that a seed nearly always gives one sequence. */
	pmd->reg_random_mask = 0x16 | (next_random(seed) & 0x28);
	if (!(ctx->status.ctx_flags & PFM_FL_INHERIT) && one_in(seed, 5))
		randomize_periods(pmd, seed);
	pmd->reg_ovfl_switch_cnt = random_below(seed, 3);
	pmd->reg_reset_pmds[0] = any_pmds(ctx, pmd->reg_set, seed);
	/* The model knows the default format's capacity only for entries of one size. */
	if (ctx->format != FORMAT_DEFAULT)
		pmd->reg_smpl_pmds[0] = any_pmds(ctx, pmd->reg_set, seed);
}

static struct pfarg_event any_event(const struct oracle *ctx, int set, __u64 *seed)
{
	static const __u64 faults[] = { PFM_SW_PAGE_FAULTS, PFM_SW_PAGE_FAULTS, PFM_SW_MINOR_FAULTS,
					PFM_SW_MINOR_FAULTS, PFM_SW_MAJOR_FAULTS };
	const int counter = any_counter(ctx, seed);
	struct pfarg_event event = core_event(set, counter, INSTRUCTIONS);

	if (one_in(seed, 2))
		event = software_event(set, one_in(seed, 50) ? counter : PMD_SOFT,
				       faults[random_below(seed, ARRAY_SIZE(faults))]);
	if (one_in(seed, 50))
		event.levels = 0;
	if (one_in(seed, 8))
		event = (struct pfarg_event){ .reg_num = event.reg_num, .reg_set = set };
	return event;
}

static void invent_element(struct deed *deed, int i, const struct oracle *ctx, __u64 *seed)
{
	static const __u32 switches[] = { 0, 1, 1, 1, 1, 1, 2, 3 };
	union deed_argument *arg = &deed->sent;
	const int set = any_set(ctx, seed);
	const int reg = deed->kind == PFM_CALL_WRITE_PMCS ? any_counter(ctx, seed) :
							    any_pmd(ctx, set, seed);

	switch (deed->kind) {
	case PFM_CALL_WRITE_PMCS:
		arg->pmcs[i] = (struct pfarg_pmc){ .reg_num = reg, .reg_set = set };
		arg->pmcs[i].reg_flags = one_in(seed, 50) ? BAD_FLAG : 0;
		arg->pmcs[i].reg_value = one_in(seed, 10) ? 0 : selector(INSTRUCTIONS, USER);
		break;
	case PFM_CALL_WRITE_PMDS:
	case PFM_CALL_READ_PMDS:
		arg->pmds[i].reg_num = reg;
		arg->pmds[i].reg_set = set;
		if (deed->kind == PFM_CALL_WRITE_PMDS)
			invent_pmd(&arg->pmds[i], ctx, seed);
		break;
	case DEED_WRITE_EVENTS:
		arg->events[i] = any_event(ctx, set, seed);
		break;
	case PFM_CALL_CREATE_EVTSETS:
	case PFM_CALL_DELETE_EVTSETS:
		arg->sets[i].set_id = random_below(seed, ORACLE_SETS);
		arg->sets[i].set_flags = switches[random_below(seed, ARRAY_SIZE(switches))];
		arg->sets[i].set_timeout = one_in(seed, 4) ? 0 : SLICE_WITHOUT_END;
		break;
	case PFM_CALL_GETINFO_EVTSETS:
		arg->infos[i].set_id = set;
	}
}

static bool can_have(const struct deed *deed, enum deed_flaw flaw)
{
	if (flaw == FLAW_NO_CONTEXT)
		return deed->kind < DEED_WRITE_EVENTS;
	if (flaw == FLAW_NEGATIVE_SIZE && deed->kind == DEED_WRITE_EVENTS)
		return false;
	if (deed->kind == DEED_READ)
		return flaw == FLAW_WRONG_SIZE;
	if (flaw == FLAW_BAD_ADDRESS)
		return deed->n;
	return kinds[deed->kind].element_size;
}

void deed_invent(struct deed *deed, int kind, const struct oracle *ctx, __u64 *seed)
{
	const enum deed_flaw flaw = one_in(seed, 20) ? random_below(seed, NR_FLAWS) : FLAW_NONE;

	memset(deed, 0, offsetof(struct deed, returned));
	deed->kind = kind;
	if (kinds[kind].element_size && !one_in(seed, 50)) {
		/* The model does not group the PMCs that fail together. */
		const bool single = kind == PFM_CALL_WRITE_PMCS &&
				    (ctx->status.ctx_flags & PFM_FL_INHERIT);

		deed->n = single ? 1 : 1 + random_below(seed, DEED_ELEMENTS);
		for (int i = 0; i < deed->n; i++)
			invent_element(deed, i, ctx, seed);
	} else if (kind == PFM_CALL_LOAD_CONTEXT) {
		deed->n = 1;
		deed->sent.load.load_set = any_set(ctx, seed);
	} else if (kind == PFM_CALL_START) {
		deed->n = one_in(seed, 3);
		deed->sent.start.start_set = any_set(ctx, seed);
	} else if (kind == DEED_MIGRATE) {
		deed->sent.cpus = 1 + random_below(seed, 3);
	}
	deed->flaw = can_have(deed, flaw) ? flaw : FLAW_NONE;
}

void deed_read_all(struct deed *deed, const struct oracle *ctx)
{
	memset(deed, 0, offsetof(struct deed, returned));
	deed->kind = PFM_CALL_READ_PMDS;
	for (int set = 0; set < ORACLE_SETS; set++) {
		for (int reg = 0; reg < ORACLE_REGS; reg++) {
			if (!ctx->sets[set].pmds[reg].in_use)
				continue;
			deed->sent.pmds[deed->n].reg_set = set;
			deed->sent.pmds[deed->n++].reg_num = oracle_register(reg);
		}
	}
}

struct step deed_step(struct deed *deed, int fd)
{
	const long arg = (long)&deed->returned;
	struct step step = { pfm_number(deed->kind), { fd, arg, deed->n } };

	deed->returned = deed->sent;
	switch (deed->kind) {
	case DEED_WRITE_EVENTS:
		step = (struct step){ SYS_ioctl, { fd, PFM_IOC_WRITE_EVENTS(deed->n), arg } };
		if (deed->flaw == FLAW_WRONG_SIZE)
			step.args[1] = PFM_IOC_WRITE_EVENTS(TOO_MANY);
		if (deed->flaw == FLAW_BAD_ADDRESS)
			step.args[2] = BAD_ADDRESS;
		return step;
	case DEED_READ:
		return (struct step){ SYS_read,
				      { fd, arg, sizeof(struct pfarg_msg) - !!deed->flaw } };
	case DEED_POLL:
		deed->returned.poll = (struct pollfd){ .fd = fd, .events = POLLIN };
		return (struct step){ SYS_poll, { arg, 1, 0 } };
	case DEED_SIGNALS_ON:
		return (struct step){ SYS_fcntl, { fd, F_SETFL, O_NONBLOCK | O_ASYNC } };
	case DEED_SIGNALS_OFF:
		return (struct step){ SYS_fcntl, { fd, F_SETFL, O_NONBLOCK } };
	case DEED_MIGRATE:
		return (struct step){ SYS_sched_setaffinity, { 0, sizeof(deed->sent.cpus), arg } };
	case DEED_RAISE:
		return (struct step){ SYS_kill, { getpid(), SIGUSR1 } };
	}

	if (deed->kind == PFM_CALL_START && !deed->n)
		step.args[1] = 0;
	if (deed->flaw == FLAW_NO_CONTEXT)
		step.args[0] = STDERR_FILENO;
	if (deed->flaw == FLAW_BAD_ADDRESS)
		step.args[1] = BAD_ADDRESS;
	if (deed->flaw == FLAW_NEGATIVE_SIZE)
		step.args[2] = -1;
	if (deed->flaw == FLAW_WRONG_SIZE)
		step.args[2] = TOO_MANY;
	return step;
}

static long predict_flawed(const struct deed *deed, struct oracle *ctx)
{
	switch (deed->flaw) {
	case FLAW_NO_CONTEXT:
		return -EBADF;
	case FLAW_BAD_ADDRESS:
		return oracle_refuse(ctx, EFAULT, -1);
	case FLAW_WRONG_SIZE:
		return oracle_refuse(ctx, deed->kind == DEED_READ ? EINVAL : E2BIG, -1);
	default:
		return oracle_refuse(ctx, EINVAL, -1);
	}
}

static int predict_job(struct oracle *ctx, int pages, int instructions)
{
	const int before_pages = ACT_AFTER_CALL + ACT_TO_PAGES;
	int restarts = oracle_run(ctx, before_pages);

	while (pages--) {
		restarts += oracle_fault(ctx);
		restarts += oracle_run(ctx, TOUCH_LENGTH);
	}
	return restarts + oracle_run(ctx, instructions - before_pages);
}

static long predict(const struct deed *deed, struct oracle *ctx, union deed_argument *arg)
{
	const __u64 waiting_signals = ctx->waiting_signals;

	ctx->waiting_signals = 0;
	if (deed->flaw)
		return predict_flawed(deed, ctx);
	if (deed->kind == DEED_WRITE_EVENTS)
		return oracle_write_events(ctx, arg->events, deed->n);
	if (kinds[deed->kind].element_size)
		return oracle_array_call(ctx, deed->kind, arg, deed->n);

	switch (deed->kind) {
	case PFM_CALL_LOAD_CONTEXT:
		return oracle_load(ctx, &arg->load, deed->target);
	case PFM_CALL_START:
		return oracle_start(ctx, deed->n ? &arg->start : NULL);
	case PFM_CALL_STOP:
		return oracle_stop(ctx);
	case PFM_CALL_RESTART:
		return oracle_restart(ctx);
	case PFM_CALL_UNLOAD_CONTEXT:
		return oracle_unload(ctx);
	case DEED_READ:
		return oracle_read(ctx, &arg->msg);
	case DEED_POLL:
		return !!ctx->status.unread_messages;
	case DEED_RUN:
		return oracle_run(ctx, deed->n);
	case DEED_JOB:
		return predict_job(ctx, arg->pages, deed->n);
	case DEED_SIGNALS_ON:
		ctx->status.flags |= PFM_STATUS_SIGNALS_ON;
		break;
	case DEED_SIGNALS_OFF:
		ctx->status.flags &= ~PFM_STATUS_SIGNALS_ON;
		ctx->signals -= waiting_signals;
		break;
	case DEED_EXIT:
		oracle_target_exits(ctx);
	}
	return 0;
}

static void compare_messages(struct verdict *verdict, const struct pfarg_msg *model,
			     const struct pfarg_msg *kernel)
{
	verdict_compare(verdict, "message", model->msg_type, kernel->msg_type);
	verdict_compare(verdict, "process", model->msg_ovfl_pid, kernel->msg_ovfl_pid);
	verdict_compare(verdict, "thread", model->msg_ovfl_tid, kernel->msg_ovfl_tid);
	verdict_compare(verdict, "message's set", model->msg_active_set, kernel->msg_active_set);
	verdict_compare(verdict, "vector", model->msg_ovfl_pmds[0], kernel->msg_ovfl_pmds[0]);
}

static void compare_pmds(struct verdict *verdict, const struct pfarg_pmd *model,
			 const struct pfarg_pmd *kernel)
{
	verdict_compare(verdict, "PMD", model->reg_value, kernel->reg_value);
	verdict_compare(verdict, "last reset", model->reg_last_reset_val,
			kernel->reg_last_reset_val);
	verdict_compare(verdict, "switch count", model->reg_ovfl_switch_cnt,
			kernel->reg_ovfl_switch_cnt);
}

void deed_judge(const struct deed *deed, struct oracle *ctx, struct verdict *verdict)
{
	const union deed_argument *kernel = &deed->returned;
	union deed_argument model = deed->sent;

	for (int i = 0; deed->kind == PFM_CALL_READ_PMDS && i < deed->n; i++)
		oracle_learn_draw(ctx, &kernel->pmds[i]);
	verdict_compare(verdict, kinds[deed->kind].name, predict(deed, ctx, &model), deed->result);

	if (deed->kind == DEED_READ)
		compare_messages(verdict, &model.msg, &kernel->msg);
	for (int i = 0; deed->kind == PFM_CALL_READ_PMDS && i < deed->n; i++)
		compare_pmds(verdict, &model.pmds[i], &kernel->pmds[i]);
	for (int i = 0; deed->kind == PFM_CALL_GETINFO_EVTSETS && i < deed->n; i++) {
		verdict_compare(verdict, "set flags", model.infos[i].set_flags,
				kernel->infos[i].set_flags);
		verdict_compare(verdict, "runs", model.infos[i].set_runs,
				kernel->infos[i].set_runs);
	}
}

void deed_print(const struct deed *deed)
{
	const union deed_argument *arg = &deed->returned;

	fprintf(stderr, "#   %s, n %d, flaw %d = %ld", kinds[deed->kind].name, deed->n, deed->flaw,
		deed->result);
	for (int i = 0; i < deed->n && deed->kind < DEED_READ; i++) {
		const struct pfarg_pmd *pmd = &arg->pmds[i];

		if (deed->kind == PFM_CALL_WRITE_PMCS)
			fprintf(stderr, "; %u.%u %#llx", arg->pmcs[i].reg_set, arg->pmcs[i].reg_num,
				arg->pmcs[i].reg_value);
		else if (deed->kind == PFM_CALL_READ_PMDS)
			fprintf(stderr, "; %u.%u %lld", pmd->reg_set, pmd->reg_num, pmd->reg_value);
		else if (deed->kind == PFM_CALL_WRITE_PMDS)
			fprintf(stderr, "; %u.%u %lld long %lld short %lld flags %#x switch %llu",
				pmd->reg_set, pmd->reg_num, pmd->reg_value, pmd->reg_long_reset,
				pmd->reg_short_reset, pmd->reg_flags, pmd->reg_ovfl_switch_cnt);
		else if (deed->kind == DEED_WRITE_EVENTS)
			fprintf(stderr, "; %u.%u source %u levels %u code %#llx",
				arg->events[i].reg_set, arg->events[i].reg_num,
				arg->events[i].source, arg->events[i].levels, arg->events[i].code);
		else if (deed->kind == PFM_CALL_LOAD_CONTEXT)
			fprintf(stderr, "; set %u on %u", arg->load.load_set, arg->load.load_pid);
		else if (deed->kind == PFM_CALL_START)
			fprintf(stderr, "; set %u", arg->start.start_set);
		else if (deed->kind == PFM_CALL_GETINFO_EVTSETS)
			fprintf(stderr, "; set %u", arg->infos[i].set_id);
		else
			fprintf(stderr, "; set %u flags %#x", arg->sets[i].set_id,
				arg->sets[i].set_flags);
	}
	if (deed->kind == DEED_JOB)
		fprintf(stderr, "; %u pages", deed->sent.pages);
	fputc('\n', stderr);
}
