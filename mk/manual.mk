# SPDX-License-Identifier: MIT
# The manual.  A warning from Sphinx or groff is an error.

PACKAGES_FOR_manual := groff-base python3-sphinx
LINT_PACKAGES += $(PACKAGES_FOR_manual)

.PHONY: manual

lint: $(if $(filter Documentation%,$(or $(FILES),Documentation)),manual)

# Sphinx repeats no warning for a page that it has cached, hence -E.
manual: ## Build the manual in build/manual, and check that the man pages format
	@mk/step manual sphinx-build -q -E -n -W --keep-going -d $(B)/manual/.doctrees \
		Documentation $(B)/manual
	@for page in Documentation/man/*; do groff -man -Tutf8 -ww -z $$page; done 2>&1 | \
		{ ! grep . >&2; }
