# SPDX-License-Identifier: GPL-2.0
# The devices that tests/rig/vm uses; the board brings the ISA serial port.
CONFIG_I440FX=y
CONFIG_ISA_DEBUG=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_SERIAL=y
