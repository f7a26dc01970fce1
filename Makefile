# SPDX-License-Identifier: MIT
# The only entry point.  `make help` lists the targets.

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

B := $(CURDIR)/build
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/perfmon2
CHECKOUT := $(CURDIR)
export B CACHE CHECKOUT LINUX_SRC QEMU_SRC PAPI_SRC

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef

quote = '$(subst ','\'',$1)'

# Unexpanded, or make would take the $ of a regular expression for its own.
PATTERN := $(if $(value T),$(call quote,$(value T)))

# What is shipped depends on this file, which changes when the compiler's variables do.
COMPILER := $(B)/compiler
COMPILER_VARIABLES := $(call quote,$(strip $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)))

UAPI := $(B)/include/linux/perfmon.h
KSELFTEST_INCLUDE := $(B)/include/kselftest
KSELFTEST_HEADERS := $(KSELFTEST_INCLUDE)/kselftest_harness.h

# The fragments append to these.
PACKAGES := pkg-config
USER_PACKAGES := build-essential
RELEASE_PACKAGES :=
USER_TARGETS :=
TEST_TARGETS :=
TIDY_SOURCES :=
TIDY_FLAGS :=

include $(filter-out mk/packages.mk,$(sort $(wildcard mk/*.mk)))
include $(wildcard libpfm-glue/build.mk libpfm-glue/papi/build.mk)
include $(sort $(wildcard tools/*/build.mk)) packaging/build.mk
include $(sort $(wildcard tests/*/build.mk)) $(sort $(wildcard tests/*/*/build.mk))
# Last, when PACKAGES is complete.
include mk/packages.mk

.PHONY: all user test-programs check check-debug check-release clean help compiler-variables

all: rig kernel user ## Build the emulator, the default kernel and user space

user: $(USER_TARGETS) ## Build the libraries and tools

test-programs: $(TEST_TARGETS) ## Build the tests without running them

check: all test-programs ## Run the tests; T=pattern picks some
	@tests/run --tier check $(PATTERN)

check-debug: rig kernel-debug user test-programs ## Run the tests for the debug kernel
	@tests/run --tier debug $(PATTERN)

check-release: all kernel-debug test-programs ## Run the tests that are too slow for CI
	@tests/run --tier release $(PATTERN)

clean: ## Remove build/; the cache of upstream trees stays
	rm -rf $(B)

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## */\1\t/p' $(MAKEFILE_LIST) | \
		awk -F'\t' '{ printf "  %-16s %s\n", $$1, $$2 }'

$(COMPILER): compiler-variables
	@mkdir -p $(@D)
	@echo $(COMPILER_VARIABLES) | cmp -s - $@ || echo $(COMPILER_VARIABLES) >$@

$(UAPI): kernel/uapi/perfmon.h
	@install -D -m 644 $< $@
