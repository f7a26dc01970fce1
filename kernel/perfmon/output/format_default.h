/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_OUTPUT_FORMAT_DEFAULT_H
#define _PERFMON_OUTPUT_FORMAT_DEFAULT_H

#include "output/format.h"

extern const struct pfm_format pfm_default_format;

#endif /* _PERFMON_OUTPUT_FORMAT_DEFAULT_H */
