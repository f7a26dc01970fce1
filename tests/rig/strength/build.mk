# SPDX-License-Identifier: MIT
# coverage.sh reads gcov's output with jq.

RELEASE_PACKAGES += jq
