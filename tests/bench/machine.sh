# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The test machine, with one part exchanged.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# copy_machine DIR KERNEL [QEMU-ARGUMENT]...: DIR/tests/rig/vm will boot build/rig/KERNEL.
copy_machine()
{
	local rig=$1/build/rig

	mkdir -p "$rig"
	install -D "$top/tests/rig/vm" "$1/tests/rig/vm"
	ln -s "$top/build/rig/initramfs" "$rig/initramfs"
	ln -s "$top/build/rig/$2" "$rig/default"
	printf '#!/bin/bash\nexec %s"$@"\n' \
		"$(printf '%q ' "$top/build/rig/qemu-system-x86_64" "${@:3}")" >"$rig/qemu-system-x86_64"
	chmod +x "$rig/qemu-system-x86_64"
}
