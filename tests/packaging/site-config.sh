# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Debian's kernel configuration, less the drivers that the test machine has no use for.

readonly DEBIAN_CONFIG=/usr/src/linux-config-6.12/config.amd64_none_amd64.xz
# The way to the root directory, and the PMUs that Debian builds as modules.
readonly KEPT_MODULES='9P_FS|NET_9P|NET_9P_VIRTIO|NETFS_SUPPORT|X86_MSR|PERF_EVENTS_.*'
readonly DROPPED_BUILT_INS='AGP|DRM|FB|VGA_.*|SYSFB_.*|ACCESSIBILITY|USB_SUPPORT|I2C|SPI|PINCTRL|'\
'GPIOLIB|REGULATOR|PWM|NEW_LEDS|HWMON|INPUT_MOUSE|INPUT_MOUSEDEV|HID_SUPPORT|NETDEVICES|WIRELESS|'\
'DMADEVICES|IOMMU_SUPPORT|HOTPLUG_PCI|PCIEPORTBUS|EDAC|TCG_TPM|CXL_BUS|PM_DEVFREQ|RTC_CLASS|'\
'X86_PLATFORM_DEVICES|STAGING|MD|WATCHDOG|X86_INTEL_LPSS|X86_AMD_PLATFORM_DEVICE'

site_config()
{
	xzcat "$DEBIAN_CONFIG" | sed -E "/^CONFIG_($KEPT_MODULES)=/b
		s/^(CONFIG_($DROPPED_BUILT_INS))=y$/# \1 is not set/
		s/^(CONFIG_.*)=m$/# \1 is not set/"
}
