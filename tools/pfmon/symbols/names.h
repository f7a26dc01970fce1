/* SPDX-License-Identifier: MIT */
/* From the names that linkers know to those that programmers wrote. */
#ifndef PFMON_NAMES_H
#define PFMON_NAMES_H

/* For C++, Rust, and the procedures of Fortran modules.  Interned. */
const char *readable_name(const char *symbol);

#endif
