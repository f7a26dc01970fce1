# SPDX-License-Identifier: MIT
# coverage.sh reads gcov's output with jq.

PACKAGES += $(if $(filter check-release,$(MAKECMDGOALS)),jq)
