# SPDX-License-Identifier: MIT

PACKAGES += cpio mount

.PHONY: rig
rig: qemu $(B)/rig/initramfs ## Build what tests/rig/vm needs besides a kernel

$(B)/rig/init: $(wildcard tests/rig/init/*.[ch])
	@mkdir -p $(@D)
	@$(CC) -O2 $(WARNINGS) -D_GNU_SOURCE -static -s -o $@ $(filter %.c,$^)

$(B)/rig/initramfs: $(B)/rig/init
	@cd $(@D) && echo init | cpio --quiet --create --format=newc --owner=0:0 >$@.new
	@mv $@.new $@

TEST_TARGETS += $(B)/tests/keep_lock
$(B)/tests/keep_lock: tests/rig/tests/keep_lock.c | packages
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(WARNINGS) -o $@ $<

include tests/rig/tests/pmu.mk
