#!/bin/bash
# SPDX-License-Identifier: MIT
# The changelog keeps each upgrade step that upgrades.list relies on.  This needs no git history.
# shellcheck source=tests/packaging/released/common.sh
. "$(dirname "$0")/common.sh"

while read -r words; do
	tap_like "there is a step for: $words" "$(step_of "$words")" .
done < <(upgrades | cut -f 2 | uniq | grep -v '^unpromised:')
tap_is "a step is that of its own entry" "$(step_of "Building needs valgrind's header.")" \
	"install \`\`valgrind\`\`, or \`\`valgrind-devel\`\`. "
tap_is "other words have none" "$(step_of "No entry begins so.")" ""
tap_done
