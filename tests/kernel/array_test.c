// SPDX-License-Identifier: GPL-2.0
/* The errors that the six calls with an array argument share. */
#include <limits.h>

#include "lib/support.h"
#include "../kselftest_harness.h"

#define BAD_POINTER ((void *)8)

static char zeroes[8192];

FIXTURE(arrays)
{
	int fd;
};

FIXTURE_SETUP(arrays)
{
	self->fd = counting_context(0);
}

FIXTURE_TEARDOWN(arrays)
{
	EXPECT_EQ(0, close(self->fd));
}

/* clang-format off */
FIXTURE_VARIANT(arrays) {
	enum pfm_call call;
	int size;
	int most; /* within the default arg_mem_max */
};

FIXTURE_VARIANT_ADD(arrays, write_pmcs) {
	.call = PFM_CALL_WRITE_PMCS,
	.size = sizeof(struct pfarg_pmc),
	.most = 85,
};

FIXTURE_VARIANT_ADD(arrays, write_pmds) {
	.call = PFM_CALL_WRITE_PMDS,
	.size = sizeof(struct pfarg_pmd),
	.most = 23,
};

FIXTURE_VARIANT_ADD(arrays, read_pmds) {
	.call = PFM_CALL_READ_PMDS,
	.size = sizeof(struct pfarg_pmd),
	.most = 23,
};

FIXTURE_VARIANT_ADD(arrays, create_evtsets) {
	.call = PFM_CALL_CREATE_EVTSETS,
	.size = sizeof(struct pfarg_setdesc),
	.most = 64,
};

FIXTURE_VARIANT_ADD(arrays, getinfo_evtsets) {
	.call = PFM_CALL_GETINFO_EVTSETS,
	.size = sizeof(struct pfarg_setinfo),
	.most = 20,
};

FIXTURE_VARIANT_ADD(arrays, delete_evtsets) {
	.call = PFM_CALL_DELETE_EVTSETS,
	.size = sizeof(struct pfarg_setdesc),
	.most = 64,
};

/* clang-format on */

static int array_call(enum pfm_call call, int fd, void *array, int n)
{
	return or_errno(syscall(pfm_number(call), fd, array, n));
}

TEST_F(arrays, empty_array_succeeds)
{
	EXPECT_EQ(0, array_call(variant->call, self->fd, NULL, 0));
}

TEST_F(arrays, einval_negative_count)
{
	EXPECT_EQ(-EINVAL, array_call(variant->call, self->fd, zeroes, -1));
}

TEST_F(arrays, einval_count_that_overflows)
{
	EXPECT_EQ(-EINVAL, array_call(variant->call, self->fd, zeroes, INT_MAX / variant->size));
}

TEST_F(arrays, ebadf_closed)
{
	EXPECT_EQ(-EBADF, array_call(variant->call, -1, zeroes, 1));
}

TEST_F(arrays, ebadf_other_file)
{
	EXPECT_EQ(-EBADF, array_call(variant->call, STDERR_FILENO, zeroes, 1));
}

TEST_F(arrays, e2big_from_one_element_too_many)
{
	EXPECT_NE(-E2BIG, array_call(variant->call, self->fd, zeroes, variant->most));
	EXPECT_EQ(-E2BIG, array_call(variant->call, self->fd, zeroes, variant->most + 1));
}

TEST_F(arrays, efault)
{
	EXPECT_EQ(-EFAULT, array_call(variant->call, self->fd, BAD_POINTER, 1));
}

TEST_F(arrays, order_is_einval_ebadf_e2big_efault)
{
	EXPECT_EQ(-EINVAL, array_call(variant->call, -1, BAD_POINTER, -1));
	EXPECT_EQ(-EBADF, array_call(variant->call, -1, BAD_POINTER, variant->most + 1));
	EXPECT_EQ(-E2BIG, array_call(variant->call, self->fd, BAD_POINTER, variant->most + 1));
}

TEST_HARNESS_MAIN
