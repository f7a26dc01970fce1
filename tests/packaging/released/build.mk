# SPDX-License-Identifier: MIT
# The tests build the release themselves, since a source tarball has no history to take it from.

RELEASE_PACKAGES += git jq libpapi-dev mpich
