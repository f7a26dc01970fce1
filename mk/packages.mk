# SPDX-License-Identifier: MIT
# Missing Debian packages are installed by the rule for an included file.  Make runs such a rule
# before any other, even under -j, and then starts again, so pkg-config sees the new packages.

ifneq ($(filter lint% format,$(MAKECMDGOALS)),)
PACKAGES += $(LINT_PACKAGES)
endif

ifneq ($(filter-out help clean,$(or $(MAKECMDGOALS),all)),)
ifeq ($(MAKE_RESTARTS),)
MISSING_PACKAGES := $(shell mk/debian-packages missing $(sort $(PACKAGES)))
endif
endif

.PHONY: packages packages-are-missing
packages: ## Install the Debian packages that are missing

ifneq ($(MISSING_PACKAGES),)
include $(B)/packages-installed.mk
$(B)/packages-installed.mk: packages-are-missing
	@mk/debian-packages install $(MISSING_PACKAGES)
	@touch $@
endif
