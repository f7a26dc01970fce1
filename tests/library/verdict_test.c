// SPDX-License-Identifier: MIT
/* From the kernel's record of losses to a value's state. */
#include <stddef.h>

#include "../../libpfm-glue/verdict.h"
#include "../check.h"

#define WORD(field) (offsetof(struct pfm_status, field) / sizeof(uint64_t))

/* A count of 100 in a lone set that ran for 300 ns. */
static struct pfg_value judged(const struct pfm_status *status)
{
	struct pfg_value value = {
		.raw = 100,
		.active_ns = 300,
		.total_ns = 300 + pfg_unseen_ns(status),
		.causes = pfg_causes(status),
	};

	pfg_judge(&value);
	return value;
}

static const struct {
	size_t word;
	uint32_t cause, state;
	uint64_t count; /* if the field is 150 */
} fields[] = {
	/* These lose samples at most, and no event. */
	{ WORD(overflows), 0, PFG_EXACT, 100 },
	{ WORD(missed_overflows), 0, PFG_EXACT, 100 },
	{ WORD(lost_samples), 0, PFG_EXACT, 100 },
	{ WORD(lost_messages), 0, PFG_EXACT, 100 },
	{ WORD(ignored_wraps), 0, PFG_EXACT, 100 },

	{ WORD(throttles), PFG_CAUSE_THROTTLED, PFG_THROTTLED, 100 },
	{ WORD(time_masked), PFG_CAUSE_MASKED, PFG_SCALED, 150 },
	{ WORD(time_without_counters), PFG_CAUSE_COUNTERS_TAKEN, PFG_SHORT, 150 },
	{ WORD(broken_blocks), PFG_CAUSE_BROKEN_BLOCK, PFG_SHORT, 100 },
	{ WORD(privileged_execs), PFG_CAUSE_PRIVILEGED_EXEC, PFG_SHORT, 100 },
	{ WORD(cpu_offlines), PFG_CAUSE_CPU_OFFLINE, PFG_SHORT, 100 },
	{ WORD(time_yielded), PFG_CAUSE_YIELDED, PFG_SCALED, 150 },

	/* Nor do these lose an event that was asked for. */
	{ WORD(lost_records), 0, PFG_EXACT, 100 },
	{ WORD(lost_threads), 0, PFG_EXACT, 100 },
	{ WORD(skipped_tasks), 0, PFG_EXACT, 100 },
};

/* A field that the table lacks must be one of the reserved, which a later kernel may fill. */
static void every_word_of_the_record_has_its_verdict(void)
{
	CHECK_EQ(WORD(reserved2) - WORD(overflows), COUNT_OF(fields));
	for (size_t word = WORD(overflows); word < WORD(id); word++) {
		struct pfm_status status = { .flags = PFM_STATUS_EVER_STARTED };
		const size_t row = word - WORD(overflows);
		const uint64_t amount = 150;
		struct pfg_value value;

		memcpy((uint64_t *)&status + word, &amount, sizeof(amount));
		value = judged(&status);
		if (row >= COUNT_OF(fields)) {
			CHECK(value.causes == PFG_CAUSE_UNKNOWN && value.state == PFG_SHORT);
			continue;
		}
		CHECK_EQ(fields[row].word, word);
		CHECK_EQ(value.causes, fields[row].cause);
		CHECK_EQ(value.state, fields[row].state);
		CHECK_EQ(value.count, fields[row].count);
	}
}

static void lost_counters_are_short_even_with_no_time(void)
{
	const struct pfm_status status = { .flags = PFM_STATUS_EVER_STARTED |
						    PFM_STATUS_COUNTERS_LOST };

	CHECK_EQ(judged(&status).state, PFG_SHORT);
}

static void a_block_loses_nothing_until_it_is_broken(void)
{
	struct pfm_status status = { .flags = PFM_STATUS_EVER_STARTED,
				     .ctx_flags = PFM_FL_NOTIFY_BLOCK,
				     .time_masked = 600 };
	struct pfg_value value = judged(&status);

	CHECK(value.state == PFG_EXACT && value.count == 100 && !value.causes);
	status.broken_blocks = 1;
	value = judged(&status);
	CHECK(value.state == PFG_SHORT && value.count == 300);
	CHECK_EQ(value.causes, PFG_CAUSE_BROKEN_BLOCK);
}

static void no_time_is_exact_only_after_a_start(void)
{
	struct pfm_status status = { 0 };
	struct pfg_value value = { .causes = pfg_causes(&status) };

	pfg_judge(&value);
	CHECK_EQ(value.state, PFG_NEVER_RAN);
	status.flags = PFM_STATUS_EVER_STARTED;
	value.causes = pfg_causes(&status);
	pfg_judge(&value);
	CHECK(value.state == PFG_EXACT && value.count == 0 && value.coverage == 1);
}

static void every_cause_has_its_own_words(void)
{
	CHECK(!*pfg_cause_text(0));
	for (uint32_t cause = 1; cause <= PFG_CAUSE_YIELDED; cause *= 2) {
		CHECK(*pfg_cause_text(cause));
		CHECK(pfg_cause_text(cause | 2 * PFG_CAUSE_YIELDED) == pfg_cause_text(cause));
		for (uint32_t other = 1; other < cause; other *= 2)
			CHECK(strcmp(pfg_cause_text(cause), pfg_cause_text(other)));
	}
}

static void a_part_is_judged_by_its_own_times(void)
{
	for (int round = 0; round < 20000; round++) {
		const uint64_t raw = random64() >> 24, active = random64() % 4;
		const uint64_t total = active + random64() % 2 * (random64() >> 40);
		struct pfg_value earlier, later, expected;

		pfg_scale(random64() >> 2, 1 + (random64() >> 40), 1 << 24, &earlier);
		pfg_scale(earlier.raw + raw, earlier.active_ns + active, earlier.total_ns + total,
			  &later);
		pfg_value_since(&later, &earlier);
		pfg_scale(raw, active, total, &expected);
		CHECK_EQ(later.state, total ? expected.state : PFG_EXACT);
		CHECK_EQ(later.count, total ? expected.count : raw);
	}
}

static struct pfg_value sum_of(uint64_t first_active_ns, uint64_t second_active_ns)
{
	struct pfg_sum sum = { 0 };
	struct pfg_value part;

	pfg_scale(first_active_ns * 9, first_active_ns, 100, &part);
	pfg_sum_add(&sum, &part);
	pfg_scale(second_active_ns, second_active_ns, 100, &part);
	pfg_sum_add(&sum, &part);
	return pfg_sum_value(&sum);
}

/* One box has nine times the other's load. */
static void boxes_are_scaled_apart(void)
{
	CHECK(sum_of(100, 100).state == PFG_EXACT && sum_of(100, 100).count == 1000);
	CHECK(sum_of(50, 100).state == PFG_SCALED && sum_of(50, 100).count == 1000);
	CHECK(sum_of(50, 100).coverage == 0.75 && sum_of(50, 100).total_ns == 100);
	CHECK(sum_of(0, 100).state == PFG_SHORT && sum_of(0, 100).count == 100);
	CHECK_EQ(sum_of(0, 0).state, PFG_NEVER_RAN);
}

int main(void)
{
	RUN(every_word_of_the_record_has_its_verdict);
	RUN(lost_counters_are_short_even_with_no_time);
	RUN(a_block_loses_nothing_until_it_is_broken);
	RUN(no_time_is_exact_only_after_a_start);
	RUN(every_cause_has_its_own_words);
	RUN(a_part_is_judged_by_its_own_times);
	RUN(boxes_are_scaled_apart);
	return finish_tests();
}
