# SPDX-License-Identifier: MIT
# The rig's emulator: QEMU with a PMU.

PACKAGES += dpkg-dev patch meson ninja-build libglib2.0-dev libpixman-1-dev zlib1g-dev \
	libattr1-dev libcap-ng-dev libfdt-dev seabios qemu-system-data

.PHONY: qemu qemu-inputs

qemu: $(B)/rig/qemu-system-x86_64 ## Build the emulator

# The script compares contents, which also notices a removed patch or another QEMU_SRC.
$(B)/rig/qemu-system-x86_64: qemu-inputs | packages
	@mk/build-qemu $@
