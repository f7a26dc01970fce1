# SPDX-License-Identifier: MIT
# Missing Debian packages are installed by the rule for an included file.  Make runs such a rule
# before any other, even under -j, and then starts again, so pkg-config sees the new packages.

PACKAGES += $(USER_PACKAGES)
ifneq ($(filter lint% format,$(MAKECMDGOALS)),)
PACKAGES += $(LINT_PACKAGES)
endif
ifneq ($(filter check-release,$(MAKECMDGOALS)),)
PACKAGES += $(RELEASE_PACKAGES)
endif

# A goal needs all of PACKAGES, unless PACKAGES_FOR_goal is defined.
PACKAGES_FOR_help :=
PACKAGES_FOR_clean :=
PACKAGES_FOR_library := $(USER_PACKAGES)
PACKAGES_FOR_libpapi := $(USER_PACKAGES)
packages_for = $(if $(filter undefined,$(origin PACKAGES_FOR_$1)),$(PACKAGES),$(PACKAGES_FOR_$1))
missing = $(if $(strip $1),$(shell mk/debian-packages missing $(sort $1)))

ifeq ($(MAKE_RESTARTS),)
MISSING_PACKAGES := $(call missing,$(foreach goal,$(or $(MAKECMDGOALS),all),$(call packages_for,$(goal))))
endif

# Only a hint: the libraries may have come from elsewhere.
ifneq ($(filter install install-papi,$(MAKECMDGOALS)),)
$(foreach package,$(filter-out $(MISSING_PACKAGES),$(call missing,$(USER_PACKAGES))), \
	$(info Debian's $(package) is not installed, and the build may need it.))
endif

.PHONY: packages packages-are-missing
packages: ## Install the Debian packages that are missing

ifneq ($(MISSING_PACKAGES),)
include $(B)/packages-installed.mk
$(B)/packages-installed.mk: packages-are-missing
	@mk/debian-packages install $(MISSING_PACKAGES)
	@touch $@
endif
