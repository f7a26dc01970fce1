# SPDX-License-Identifier: MIT
# The guest kernels, and the files that user space borrows from the kernel's source.

PACKAGES += bc bison flex libelf-dev lz4 rsync xz-utils $(if $(LINUX_SRC),,linux-source-6.12)

.PHONY: kernel kernel-debug

kernel: ## Build the default guest kernel
	@mk/build-kernel default

kernel-debug: ## Build the guest kernel with KASAN, UBSAN, lockdep and kmemleak
	@mk/build-kernel debug

# The harness is included as "../kselftest_harness.h", which needs a directory to start from.
$(KSELFTEST_HEADERS):
	@mkdir -p $(@D)/perfmon/lib
	@mk/linux-files $(@D) $(addprefix tools/testing/selftests/,kselftest.h $(@F))
