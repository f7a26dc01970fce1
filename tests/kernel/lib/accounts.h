/* SPDX-License-Identifier: GPL-2.0 */
/* Credentials for the tests of permissions and limits, which start as root. */
#ifndef PERFMON_ACCOUNTS_H
#define PERFMON_ACCOUNTS_H

#include <linux/capability.h>

#include "support.h"

#define PARANOID SYSCTL "perf_event_paranoid"
/* Neither root nor the account of become_ordinary_user(). */
#define OTHER_ACCOUNT 65533

/* As become_ordinary_user(), but for this one capability. */
void become_user_with(int capability);
/* Takes on an account in such a way that another call can change it again. */
void act_as(uid_t account);

/*
 * Starts a child of an ordinary user, which waits for a byte on *input and then becomes cat(1),
 * set-uid to OTHER_ACCOUNT if asked.  The caller becomes that ordinary user too.
 */
pid_t spawn_cat(bool set_uid, int *input);
/* Lets that child exec, and returns once the new program runs. */
void exec_cat(int input);

#endif
