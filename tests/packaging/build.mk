# SPDX-License-Identifier: MIT
# The tests of the series, the packages and the ABI build what they test.

PACKAGES += abigail-tools pahole
RELEASE_PACKAGES += $(PACKAGES_FOR_deb) $(PACKAGES_FOR_kernel-deb) clang libpapi-dev lintian time \
	linux-config-6.12 mmdebstrap python3-git python3-ply

.PHONY: abi-baseline
abi-baseline: library ## Record the ABI anew, after a change that breaks no program
	@tests/packaging/describe-abi symbols $(GLUE_SO).1 >tests/packaging/abi/libpfm-glue.xml
	@tests/packaging/describe-abi layouts $(B)/include >tests/packaging/abi/layouts
