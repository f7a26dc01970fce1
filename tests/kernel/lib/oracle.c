// SPDX-License-Identifier: GPL-2.0
/* The documented interface, as a model. */
#include "oracle.h"

#define SWITCH_FLAGS (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)

static bool has(const struct oracle *ctx, __u32 flag)
{
	return ctx->status.ctx_flags & flag;
}

static bool is_loaded(const struct oracle *ctx)
{
	return ctx->status.state != PFM_STATE_UNLOADED;
}

static bool is_near_wrap(__u64 value)
{
	return value >= -BIT(62);
}

static struct oracle_set *find_set(struct oracle *ctx, unsigned int id)
{
	return id < ORACLE_SETS && ctx->sets[id].exists ? &ctx->sets[id] : NULL;
}

static struct oracle_set *active_set(struct oracle *ctx)
{
	return &ctx->sets[ctx->status.active_set];
}

/* The places of the registers in a vector, or -1 if one does not exist. */
static __s64 places_of(const struct oracle *ctx, const struct oracle_set *set, __u64 regs)
{
	const __u64 counters = regs & ~BIT(PMD_SOFT);

	if (!set || counters >> ctx->nr_regs || (regs != counters && !set->has_software))
		return -1;
	return counters | (regs != counters ? BIT(ORACLE_SOFT) : 0);
}

static struct oracle_pmd *find_pmd(struct oracle *ctx, unsigned int id, unsigned int reg)
{
	const __s64 place = places_of(ctx, find_set(ctx, id), BIT(reg));

	return place < 0 ? NULL : &ctx->sets[id].pmds[__builtin_ctzll(place)];
}

static void begin_round(struct oracle *ctx)
{
	ctx->round_over = false;
	ctx->next_position = 0;
	for (int i = 0; i < ORACLE_SETS * ORACLE_REGS; i++)
		ctx->sets[i / ORACLE_REGS].pmds[i % ORACLE_REGS].position = -1;
}

int oracle_create(struct oracle *ctx, __u32 flags, enum oracle_format format, int nr_regs)
{
	static const __u32 clashes[] = {
		PFM_FL_OVFL_INDEX | PFM_FL_OVFL_PMD, PFM_FL_INHERIT | PFM_FL_NOTIFY_BLOCK,
		PFM_FL_INHERIT | PFM_FL_USER_READ,   PFM_FL_INHERIT | PFM_FL_REARM,
		PFM_FL_REARM | PFM_FL_NOTIFY_BLOCK,  PFM_FL_REARM | PFM_FL_OVFL_NO_MSG,
	};
	const __u32 needs_thread = PFM_FL_NOTIFY_BLOCK | PFM_FL_INHERIT | PFM_FL_USER_READ |
				   PFM_FL_REARM;

	for (size_t i = 0; i < ARRAY_SIZE(clashes); i++) {
		if ((flags & clashes[i]) == clashes[i])
			return -EINVAL;
	}
	if ((flags & PFM_FL_SYSTEM_WIDE) && (flags & needs_thread))
		return -EINVAL;
	if ((format && (flags & PFM_FL_REARM)) ||
	    (format == FORMAT_DEFAULT && (flags & PFM_FL_INHERIT)))
		return -EINVAL;

	*ctx = (struct oracle){
		.status = {
			.flags = flags & PFM_FL_OVFL_INDEX ? PFM_STATUS_VECTOR_INDEX : 0,
			.ctx_flags = flags,
			.target = -1,
			.refusal_element = -1,
		},
		.format = format,
		.nr_regs = nr_regs,
		.next_set = -1,
		.sets[0].exists = true,
	};
	begin_round(ctx);
	return 0;
}

int oracle_refuse(struct oracle *ctx, int error, int element)
{
	ctx->status.refusal_errno = error;
	ctx->status.refusal_element = element;
	return -error;
}

static void reset_pmds(struct oracle_set *set, __u64 regs, bool is_long)
{
	for (int reg = 0; reg < ORACLE_REGS; reg++) {
		struct oracle_pmd *pmd = &set->pmds[reg];

		if (!(regs & BIT(reg)))
			continue;
		pmd->value = is_long ? pmd->written.reg_long_reset : pmd->written.reg_short_reset;
		pmd->last_reset = pmd->value;
		pmd->draw_unknown = pmd->written.reg_flags & PFM_REGFL_RANDOM;
	}
}

void oracle_learn_draw(struct oracle *ctx, const struct pfarg_pmd *read)
{
	struct oracle_pmd *pmd = find_pmd(ctx, read->reg_set, read->reg_num);
	__u64 draw;

	if (!pmd || !pmd->draw_unknown)
		return;
	draw = pmd->last_reset - read->reg_last_reset_val;
	if (draw & ~pmd->written.reg_random_mask)
		return;

	pmd->value -= draw;
	pmd->last_reset -= draw;
	pmd->draw_unknown = false;
	ctx->draws++;
	ctx->lengthened += !!draw;
}

bool oracle_lacks_a_draw(const struct oracle *ctx)
{
	for (int i = 0; i < ORACLE_SETS * ORACLE_REGS; i++) {
		if (ctx->sets[i / ORACLE_REGS].pmds[i % ORACLE_REGS].draw_unknown)
			return true;
	}
	return false;
}

static void apply_due_resets(struct oracle_set *set, bool is_long)
{
	reset_pmds(set, set->resets_due, is_long);
	set->resets_due = 0;
}

static void activate(struct oracle *ctx, int id, bool long_resets)
{
	struct oracle_set *set = &ctx->sets[id];

	ctx->status.active_set = id;
	ctx->next_set = -1;
	set->runs++;
	for (int reg = 0; reg < ORACLE_REGS && (set->flags & PFM_SETFL_OVFL_SWITCH); reg++)
		set->pmds[reg].switch_left = set->pmds[reg].written.reg_ovfl_switch_cnt;
	apply_due_resets(set, long_resets);
}

static int write_pmc_element(struct oracle *ctx, void *element)
{
	const struct pfarg_pmc *arg = element;
	struct oracle_set *set = find_set(ctx, arg->reg_set);

	if (!set || arg->reg_num >= ctx->nr_regs || arg->reg_flags)
		return -EINVAL;
	if (has(ctx, PFM_FL_INHERIT) && is_loaded(ctx) && arg->reg_value != set->pmcs[arg->reg_num])
		return -EBUSY;
	set->pmcs[arg->reg_num] = arg->reg_value;
	return 0;
}

static int write_pmd_element(struct oracle *ctx, void *element)
{
	const struct pfarg_pmd *arg = element;
	struct oracle_set *set = find_set(ctx, arg->reg_set);
	const __s64 named = places_of(ctx, set, arg->reg_reset_pmds[0] | arg->reg_smpl_pmds[0]);
	struct oracle_pmd *pmd = find_pmd(ctx, arg->reg_set, arg->reg_num);

	if (!pmd || named < 0 || arg->reg_flags & ~(PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM))
		return -EINVAL;
	if (has(ctx, PFM_FL_INHERIT) && (arg->reg_flags || is_near_wrap(arg->reg_value)))
		return -EINVAL;

	if (ctx->round_over)
		begin_round(ctx);
	*pmd = (struct oracle_pmd){
		.written = *arg,
		.value = arg->reg_value,
		.total = arg->reg_value,
		.last_reset = arg->reg_value,
		.switch_left = arg->reg_ovfl_switch_cnt,
		.position = pmd->position < 0 ? ctx->next_position++ : pmd->position,
		.in_use = true,
		.event = pmd->event,
	};
	for (int reg = 0; reg < ORACLE_REGS; reg++)
		set->pmds[reg].in_use |= !!(named & BIT(reg));
	return 0;
}

static int read_pmd_element(struct oracle *ctx, void *element)
{
	struct pfarg_pmd *arg = element;
	const struct oracle_pmd *pmd = find_pmd(ctx, arg->reg_set, arg->reg_num);

	if (!pmd || !pmd->in_use)
		return -EINVAL;

	arg->reg_value = has(ctx, PFM_FL_TOTALS) ? pmd->total : pmd->value;
	arg->reg_last_reset_val = pmd->last_reset;
	arg->reg_ovfl_switch_cnt = pmd->switch_left;
	return 0;
}

static int create_set_element(struct oracle *ctx, void *element)
{
	const struct pfarg_setdesc *arg = element;
	struct oracle_set *set = &ctx->sets[arg->set_id];

	if (arg->set_flags == SWITCH_FLAGS ||
	    (arg->set_flags == PFM_SETFL_TIME_SWITCH && !arg->set_timeout) ||
	    (has(ctx, PFM_FL_INHERIT) && (arg->set_id || arg->set_flags)))
		return -EINVAL;

	set->exists = true;
	set->flags = arg->set_flags;
	set->runs = 0;
	memset(set->pmcs, 0, sizeof(set->pmcs));
	for (int reg = 0; reg < ORACLE_REGS; reg++)
		set->pmds[reg].event.source = PFM_SOURCE_NONE;
	return 0;
}

static int describe_set_element(struct oracle *ctx, void *element)
{
	struct pfarg_setinfo *arg = element;
	const struct oracle_set *set = find_set(ctx, arg->set_id);

	if (!set)
		return -EINVAL;
	arg->set_flags = set->flags;
	arg->set_runs = set->runs;
	return 0;
}

static int delete_set_element(struct oracle *ctx, void *element)
{
	const struct pfarg_setdesc *arg = element;
	struct oracle_set *set = find_set(ctx, arg->set_id);

	if (!set || !arg->set_id)
		return -EINVAL;

	*set = (struct oracle_set){};
	for (int reg = 0; reg < ORACLE_REGS; reg++)
		set->pmds[reg].position = -1;
	if (ctx->status.active_set == arg->set_id)
		ctx->status.active_set = 0;
	return 0;
}

int oracle_array_call(struct oracle *ctx, enum pfm_call call, void *array, int n)
{
	static const struct {
		int (*handle)(struct oracle *ctx, void *element);
		size_t size;
	} calls[] = {
		[PFM_CALL_WRITE_PMCS] = { write_pmc_element, sizeof(struct pfarg_pmc) },
		[PFM_CALL_WRITE_PMDS] = { write_pmd_element, sizeof(struct pfarg_pmd) },
		[PFM_CALL_READ_PMDS] = { read_pmd_element, sizeof(struct pfarg_pmd) },
		[PFM_CALL_CREATE_EVTSETS] = { create_set_element, sizeof(struct pfarg_setdesc) },
		[PFM_CALL_GETINFO_EVTSETS] = { describe_set_element, sizeof(struct pfarg_setinfo) },
		[PFM_CALL_DELETE_EVTSETS] = { delete_set_element, sizeof(struct pfarg_setdesc) },
	};

	if ((call == PFM_CALL_CREATE_EVTSETS || call == PFM_CALL_DELETE_EVTSETS) && is_loaded(ctx))
		return oracle_refuse(ctx, EBUSY, -1);

	for (int i = 0; i < n; i++) {
		const int err = calls[call].handle(ctx, array + i * calls[call].size);

		if (err)
			return oracle_refuse(ctx, -err, i);
	}
	return 0;
}

static bool is_valid_event(const struct oracle *ctx, const struct pfarg_event *event)
{
	const bool is_software = event->reg_num == PMD_SOFT;

	if (!is_software && event->reg_num >= ctx->nr_regs)
		return false;
	return event->source == PFM_SOURCE_NONE ||
	       (event->levels && is_software == (event->source == PFM_SOURCE_SOFTWARE));
}

int oracle_write_events(struct oracle *ctx, const struct pfarg_event *events, int n)
{
	if (is_loaded(ctx))
		return oracle_refuse(ctx, EBUSY, -1);

	for (int i = 0; i < n; i++) {
		struct oracle_set *set = find_set(ctx, events[i].reg_set);
		struct oracle_pmd *pmd;

		if (!set || !is_valid_event(ctx, &events[i]))
			return oracle_refuse(ctx, EINVAL, i);
		set->has_software |= events[i].source == PFM_SOURCE_SOFTWARE;
		pmd = find_pmd(ctx, events[i].reg_set, events[i].reg_num);
		if (pmd)
			pmd->event = events[i];
	}
	return 0;
}

int oracle_load(struct oracle *ctx, const struct pfarg_load *load, enum oracle_target target)
{
	const bool by_target = target & TARGET_IS_CALLER;

	if (is_loaded(ctx))
		return oracle_refuse(ctx, EBUSY, -1);
	if (!find_set(ctx, load->load_set))
		return oracle_refuse(ctx, EINVAL, -1);
	if (target & TARGET_IS_MISSING)
		return oracle_refuse(ctx, has(ctx, PFM_FL_SYSTEM_WIDE) ? EINVAL : ESRCH, -1);
	if (has(ctx, by_target ? PFM_FL_NOTIFY_BLOCK : PFM_FL_REARM))
		return oracle_refuse(ctx, EINVAL, -1);

	for (int id = 0; id < ORACLE_SETS; id++)
		ctx->sets[id].resets_due = 0;
	ctx->queued = 0;
	ctx->end_queued = false;
	ctx->held_pmds = 0;
	ctx->status.unread_messages = 0;
	ctx->status.state = PFM_STATE_LOADED;
	ctx->status.flags &= ~PFM_STATUS_TARGET_GONE;
	ctx->status.target = load->load_pid;
	activate(ctx, load->load_set, false);
	return 0;
}

int oracle_start(struct oracle *ctx, const struct pfarg_start *start)
{
	if (!is_loaded(ctx) || (start && !find_set(ctx, start->start_set)))
		return oracle_refuse(ctx, EINVAL, -1);

	if (start && (start->start_set != ctx->status.active_set || ctx->next_set >= 0))
		ctx->next_set = start->start_set;
	if (ctx->next_set >= 0 && ctx->status.state != PFM_STATE_MASKED)
		activate(ctx, ctx->next_set, true);
	ctx->status.flags |= PFM_STATUS_STARTED | PFM_STATUS_EVER_STARTED;
	return 0;
}

int oracle_stop(struct oracle *ctx)
{
	if (!is_loaded(ctx))
		return oracle_refuse(ctx, EINVAL, -1);
	ctx->status.flags &= ~PFM_STATUS_STARTED;
	return 0;
}

int oracle_restart(struct oracle *ctx)
{
	if (is_loaded(ctx) && ctx->held_pmds) {
		ctx->held_pmds = 0;
		return 0;
	}
	if (!(ctx->status.flags & PFM_STATUS_RESTART_OWED))
		return oracle_refuse(ctx, EBUSY, -1);

	ctx->status.state = PFM_STATE_LOADED;
	ctx->status.flags &= ~PFM_STATUS_RESTART_OWED;
	if (ctx->format == FORMAT_DEFAULT)
		ctx->stored = 0;
	if (ctx->next_set >= 0)
		activate(ctx, ctx->next_set, true);
	else
		apply_due_resets(active_set(ctx), true);
	return 0;
}

int oracle_unload(struct oracle *ctx)
{
	ctx->round_over |= is_loaded(ctx);
	ctx->next_set = -1;
	ctx->status.state = PFM_STATE_UNLOADED;
	ctx->status.flags &= ~(PFM_STATUS_STARTED | PFM_STATUS_RESTART_OWED);
	return 0;
}

int oracle_read(struct oracle *ctx, struct pfarg_msg *msg)
{
	if (ctx->queued) {
		*msg = ctx->queue[0];
		memmove(ctx->queue, ctx->queue + 1, --ctx->queued * sizeof(*msg));
	} else if (ctx->end_queued) {
		*msg = (struct pfarg_msg){ .msg_type = PFM_MSG_END };
		ctx->end_queued = false;
	} else {
		return -EAGAIN;
	}
	ctx->status.unread_messages--;
	return sizeof(*msg);
}

static void send_signal(struct oracle *ctx)
{
	ctx->signals += !!(ctx->status.flags & PFM_STATUS_SIGNALS_ON);
}

void oracle_target_exits(struct oracle *ctx)
{
	if (!has(ctx, PFM_FL_INHERIT))
		oracle_unload(ctx);
	ctx->status.flags |= PFM_STATUS_TARGET_GONE;
	ctx->status.unread_messages++;
	ctx->end_queued = true;
	send_signal(ctx);
}

static void queue_message(struct oracle *ctx, __u64 regs)
{
	const pid_t task = has(ctx, PFM_FL_SYSTEM_WIDE) ? ctx->task_on_cpu : ctx->status.target;
	struct pfarg_msg msg = {
		.msg_type = PFM_MSG_OVFL,
		.msg_ovfl_pid = task,
		.msg_ovfl_tid = task,
		.msg_active_set = ctx->status.active_set,
	};

	send_signal(ctx);
	if (has(ctx, PFM_FL_OVFL_NO_MSG))
		return;
	if (ctx->queued == ORACLE_QUEUE) {
		ctx->status.lost_messages++;
		return;
	}

	for (int reg = 0; reg < ORACLE_REGS; reg++) {
		const int position = active_set(ctx)->pmds[reg].position;

		if (regs & BIT(reg))
			msg.msg_ovfl_pmds[0] |=
				BIT(has(ctx, PFM_FL_OVFL_INDEX) ? position : oracle_register(reg));
	}
	ctx->queue[ctx->queued++] = msg;
	ctx->status.unread_messages++;
}

/* The tester keeps the signal blocked. */
static void tell_view(struct oracle *ctx, __u64 notifying)
{
	const bool held = ctx->status.flags & PFM_STATUS_SIGNALS_ON;
	const __u64 repeats = held ? notifying & ctx->held_pmds : 0;

	ctx->held_pmds = held ? ctx->held_pmds | notifying : 0;
	ctx->status.missed_overflows += __builtin_popcountll(repeats);
	ctx->status.overflows -= __builtin_popcountll(repeats);
	if (notifying != repeats) {
		ctx->stored++;
		send_signal(ctx);
	}
}

/* True if the buffer is full.  The tester keeps rings from filling. */
static bool store_sample(struct oracle *ctx)
{
	if (ctx->format == FORMAT_DEFAULT && ctx->stored == ctx->capacity)
		ctx->status.lost_samples++;
	else
		ctx->stored++;
	return ctx->format == FORMAT_DEFAULT && ctx->stored == ctx->capacity;
}

static int set_after(struct oracle *ctx, int id)
{
	while (++id < ORACLE_SETS) {
		if (ctx->sets[id].exists)
			return id;
	}
	return 0;
}

static void short_reset(struct oracle_set *set, __u64 wrapped, __u64 companions)
{
	for (int reg = 0; reg < ORACLE_REGS; reg++) {
		const __u64 since_wrap = set->pmds[reg].value;

		if (wrapped & BIT(reg)) {
			reset_pmds(set, BIT(reg), false);
			set->pmds[reg].value += since_wrap;
		}
	}
	reset_pmds(set, companions & ~wrapped, false);
}

static void overflow(struct oracle *ctx, __u64 wrapped)
{
	struct oracle_set *set = active_set(ctx);
	__u64 notifying = 0, companions = 0;
	bool full = false, switches = false, goes_on;

	for (int reg = 0; reg < ORACLE_REGS; reg++) {
		struct oracle_pmd *pmd = &set->pmds[reg];

		if (!(wrapped & BIT(reg)))
			continue;
		ctx->status.overflows++;
		companions |= places_of(ctx, set, pmd->written.reg_reset_pmds[0]);
		notifying |= pmd->written.reg_flags & PFM_REGFL_OVFL_NOTIFY ? BIT(reg) : 0;
		if (pmd->switch_left && (set->flags & PFM_SETFL_OVFL_SWITCH))
			switches |= !--pmd->switch_left;
		if (ctx->format)
			full |= store_sample(ctx);
	}

	goes_on = ctx->format || has(ctx, PFM_FL_REARM) ? !full : switches && !notifying;
	if (switches)
		ctx->next_set = set_after(ctx, ctx->status.active_set);
	if (switches || !goes_on)
		set->resets_due |= wrapped | companions;

	if (!goes_on) {
		ctx->status.state = PFM_STATE_MASKED;
		ctx->status.flags |= notifying ? PFM_STATUS_RESTART_OWED : 0;
	} else if (switches) {
		activate(ctx, ctx->next_set, false);
	} else {
		short_reset(set, wrapped, companions);
	}

	if (notifying && has(ctx, PFM_FL_REARM))
		tell_view(ctx, notifying);
	else if (notifying && !goes_on)
		queue_message(ctx, wrapped);
}

/* All the PMDs in @places count so many events. */
static void advance(struct oracle *ctx, __u64 places, __u64 events)
{
	__u64 wrapped = 0;

	for (int reg = 0; reg < ORACLE_REGS; reg++) {
		struct oracle_pmd *pmd = &active_set(ctx)->pmds[reg];

		if (!(places & BIT(reg)))
			continue;
		pmd->total += events;
		if (!__builtin_add_overflow(pmd->value, events, &pmd->value))
			continue;
		if (pmd->position < 0)
			ctx->status.ignored_wraps++;
		else
			wrapped |= BIT(reg);
	}
	if (wrapped)
		overflow(ctx, wrapped);
}

/* Counts instructions up to the next wrap at most, and returns how far that was. */
static __u64 count(struct oracle *ctx, __u64 most)
{
	struct oracle_set *set = active_set(ctx);
	__u64 step = most, places = 0;

	for (int reg = 0; reg < ORACLE_COUNTERS; reg++) {
		const __u64 left = -set->pmds[reg].value;

		if (!set->pmcs[reg] && !set->pmds[reg].event.source)
			continue;
		places |= BIT(reg);
		if (left && left < step)
			step = left;
	}
	if (step < most && ctx->late_overflow && !--ctx->late_overflow)
		step++;
	advance(ctx, places, step);
	return step;
}

static bool is_counting(const struct oracle *ctx)
{
	return ctx->status.state == PFM_STATE_LOADED && (ctx->status.flags & PFM_STATUS_STARTED);
}

static int release_target(struct oracle *ctx)
{
	return has(ctx, PFM_FL_NOTIFY_BLOCK) && (ctx->status.flags & PFM_STATUS_RESTART_OWED) &&
	       !oracle_restart(ctx);
}

int oracle_run(struct oracle *ctx, __u64 instructions)
{
	int restarts = 0;

	while (instructions && is_counting(ctx)) {
		const __u64 sent = ctx->signals;

		instructions -= count(ctx, instructions);
		ctx->waiting_signals = instructions ? 0 : ctx->signals - sent;
		restarts += release_target(ctx);
	}
	return restarts;
}

static bool counts_faults_as(struct oracle *ctx, __u64 code)
{
	const struct pfarg_event *event = &active_set(ctx)->pmds[ORACLE_SOFT].event;

	return is_counting(ctx) && event->source && event->code == code;
}

static int count_fault(struct oracle *ctx)
{
	ctx->faults++;
	advance(ctx, BIT(ORACLE_SOFT), 1);
	return release_target(ctx);
}

/* Of a switch that the fault's beginning has caused, to a set that counts its end. */
static bool switch_comes_before_the_end(struct oracle *ctx)
{
	return has(ctx, PFM_FL_SYSTEM_WIDE) || ctx->early_switches >> ctx->nr_open_switches++ & 1;
}

int oracle_fault(struct oracle *ctx)
{
	const bool began = counts_faults_as(ctx, PFM_SW_PAGE_FAULTS);
	int restarts = began ? count_fault(ctx) : 0;

	if (counts_faults_as(ctx, PFM_SW_MINOR_FAULTS) &&
	    (!began || switch_comes_before_the_end(ctx)))
		restarts += count_fault(ctx);
	return restarts;
}
