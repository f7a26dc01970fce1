/* SPDX-License-Identifier: MIT */
/* A sampling session on the calling thread, and what its callback has seen. */
#ifndef TALLY_H
#define TALLY_H

#include "guest.h"

#include <stdatomic.h>
#include <ucontext.h>

#define SAMPLE_SIGNAL (SIGRTMIN + 6)

/* More than the instructions between a signal and the pause in counting, and back */
#define SIGNAL_OVERHEAD 200

struct tally {
	struct pfg_session *session;
	uint32_t tid;
	uint64_t delay; /* rounds to spend in the handler */
	void (*then)(struct tally *tally); /* the handler's last step */
	atomic_ulong samples[2];
	uint64_t in_spin, period, last_count;
};

static inline void take_sample(const struct pfg_sample *sample, void *arg)
{
	const ucontext_t *const context = sample->ucontext;
	struct tally *const tally = arg;

	CHECK_EQ(sample->tid, tally->tid);
	CHECK_EQ(gettid(), tally->tid);
	CHECK(sample->event < COUNT_OF(tally->samples));
	tally->samples[sample->event]++;
	tally->period = sample->period;
	tally->in_spin += sample->ip - (uintptr_t)spin < SPIN_BYTES &&
			  sample->ip == (uint64_t)context->uc_mcontext.gregs[REG_RIP];
	if (tally->delay)
		spin(tally->delay);
	errno = EDOM;
	if (tally->then)
		tally->then(tally);
}

static inline void open_tally(struct tally *tally, const char *events)
{
	tally->tid = gettid();
	tally->session = open_session(events, OPTIONS(.on_sample = take_sample, .arg = tally));
}

static inline uint64_t missed(const struct tally *tally)
{
	uint64_t count;

	OK(pfg_missed_samples(tally->session, &count, &error));
	return count;
}

static inline void mask_signals(int how)
{
	sigset_t all;

	sigfillset(&all);
	CHECK(!pthread_sigmask(how, &all, NULL));
}

#endif
