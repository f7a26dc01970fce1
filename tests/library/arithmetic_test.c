// SPDX-License-Identifier: MIT
/* Scaling, periods, and the view's message ring. */
#include "../../libpfm-glue/internal.h"
#include "../check.h"

static uint64_t random_magnitude(void)
{
	return random64() >> random64() % 64;
}

static void scaling_states_what_it_did(void)
{
	struct pfg_value value;

	pfg_scale(UINT64_MAX, 7, 7, &value);
	CHECK(value.state == PFG_EXACT && value.count == UINT64_MAX && value.coverage == 1);
	pfg_scale(100, 1, 4, &value);
	CHECK(value.state == PFG_SCALED && value.count == 400 && value.coverage == 0.25);
	pfg_scale(0, 0, 4, &value);
	CHECK(value.state == PFG_NEVER_RAN && value.count == 0 && value.coverage == 0);
	pfg_scale(UINT64_MAX / 2, 1, 3, &value);
	CHECK(value.count == UINT64_MAX);
}

static void scaling_agrees_with_128_bit_arithmetic(void)
{
	for (int round = 0; round < 100000; round++) {
		const uint64_t raw = random_magnitude(), active = random_magnitude() / 2 + 1;
		const uint64_t total = active + random_magnitude() / 4 + 1;
		const unsigned __int128 exact = (unsigned __int128)raw * total / active;
		struct pfg_value value;

		pfg_scale(raw, active, total, &value);
		CHECK(value.state == PFG_SCALED && value.raw == raw);
		CHECK_RANGE(value.count - (exact > UINT64_MAX ? UINT64_MAX : (uint64_t)exact), -2,
			    3);
	}
}

static void periods_are_parsed_or_refused(void)
{
	static const char *const bad[] = { "",
					   "0",
					   "-1",
					   "+1",
					   "1.5",
					   "1m",
					   "1kk",
					   "e6",
					   "1e",
					   "0x",
					   "1e19",
					   "0e99999999999",
					   "1e99999999999",
					   "4611686018427387904",
					   "18446744073709551617" };
	static const struct {
		const char *format;
		uint64_t factor;
	} forms[] = { { "%llu", 1 },	    { "0x%llX", 1 },	     { "%lluk", 1000 },
		      { "%lluM", 1000000 }, { "%lluG", 1000000000 }, { "%llue5", 100000 } };
	uint64_t period;

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		if (pfg_parse_period(bad[i], &period))
			FAIL("'%s' was accepted", bad[i]);
	}
	for (int round = 0; round < 50000; round++) {
		const size_t form = random64() % COUNT_OF(forms);
		const unsigned long long number = random_magnitude();
		const unsigned __int128 exact = (unsigned __int128)number * forms[form].factor;
		const bool valid = exact && exact < 1ULL << 62;
		char text[32];

		snprintf(text, sizeof(text), forms[form].format, number);
		CHECK_EQ(pfg_parse_period(text, &period), valid);
		CHECK(!valid || period == exact);
	}
}

static void every_message_is_delivered_or_counted(void)
{
	static struct pfm_view page;
	const uint64_t process = 1;
	struct pfg_view view = { .page = &page, .process = &process, .opened_in = process };
	uint64_t delivered = 0;

	for (int round = 0; round < 2000; round++) {
		const uint64_t burst = random64() % (2 * PFM_VIEW_MSGS);
		const uint64_t kept = burst < PFM_VIEW_MSGS ? burst : PFM_VIEW_MSGS;
		struct pfarg_msg message;

		for (uint64_t i = 0; i < burst; i++, page.msg_head++)
			page.msgs[page.msg_head % PFM_VIEW_MSGS].msg_ovfl_ip = page.msg_head;
		for (uint64_t left = kept; left; left--, delivered++) {
			CHECK(pfg_view_next(&view, &message));
			CHECK_EQ(message.msg_ovfl_ip, page.msg_head - left);
		}
		CHECK(!pfg_view_next(&view, &message));
		CHECK_EQ(delivered + view.overwritten, page.msg_head);
	}
}

int main(void)
{
	RUN(scaling_states_what_it_did);
	RUN(scaling_agrees_with_128_bit_arithmetic);
	RUN(periods_are_parsed_or_refused);
	RUN(every_message_is_delivered_or_counted);
	return finish_tests();
}
