# SPDX-License-Identifier: MIT
# What a server needs.  See Documentation/install.rst.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d

PACKAGES_FOR_tools := $(USER_PACKAGES)
PACKAGES_FOR_install :=
PACKAGES_FOR_install-papi :=
PACKAGES_FOR_uninstall :=
PACKAGES_FOR_deb := $(USER_PACKAGES) debhelper
PACKAGES_FOR_series := git patch rsync xz-utils $(if $(LINUX_SRC),,linux-source-6.12)
PACKAGES_FOR_kernel-deb := $(PACKAGES_FOR_series) build-essential bc bison cpio debhelper flex \
	kmod libelf-dev libssl-dev lz4 pahole python3 zstd

INSTALLER = DESTDIR=$(call quote,$(DESTDIR)) PREFIX=$(call quote,$(PREFIX)) \
	LIBDIR=$(call quote,$(LIBDIR)) UDEVDIR=$(call quote,$(UDEVDIR)) \
	GLUE_VERSION=$(GLUE_VERSION) packaging/install

.PHONY: tools install install-papi uninstall deb kernel-deb series

tools: library $(B)/bin/pfmon $(B)/bin/pfdbg ## Build libpfm-glue, pfmon and pfdbg alone

install: tools ## Install those under $(DESTDIR)$(PREFIX)
	@$(INSTALLER) tools

# After install, if both are asked for: they write one manifest.
install-papi: libpapi | $(filter install,$(MAKECMDGOALS)) ## Install our PAPI, in a directory of its own
	@$(INSTALLER) papi

uninstall: ## Remove what install and install-papi put there
	@$(INSTALLER) remove

deb: ## Build Debian packages of the library, the tools and our PAPI
	@GLUE_VERSION=$(GLUE_VERSION) packaging/build-deb $(B)/packages

kernel-deb: ## Build a kernel package, configured as KERNEL_CONFIG or as the running kernel
	@packaging/linux/build-deb $(B)/packages $(call quote,$(KERNEL_CONFIG))

series: ## Write the kernel's patch series, for git am
	@packaging/linux/write-series $(B)/series
