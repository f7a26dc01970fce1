#!/bin/bash
# SPDX-License-Identifier: MIT
# The library and the headers against the recorded ABI.  Additions pass.
. tests/packaging/common.sh

baseline=tests/packaging/abi

# compare_symbols BASELINE
compare_symbols()
{
	abidiff --no-added-syms --no-default-suppression "$1" "$work/built.xml"
}

# lost_layouts INCLUDE-DIRECTORY: the recorded lines that no longer hold.
lost_layouts()
{
	tests/packaging/describe-abi layouts "$1" | grep -vxFf - "$baseline/layouts"
}

# after_editing HEADER SED-SCRIPT
after_editing()
{
	rm -rf "$work/include"
	cp -R build/include "$work/include"
	sed -i "$2" "$work/include/$1"
	lost_layouts "$work/include"
}

tests/packaging/describe-abi symbols build/lib/libpfm-glue.so.1 >"$work/built.xml"
tap_ok "the library has the debug information to compare" \
	grep -q "<function-decl name='pfg_open'" "$work/built.xml"
tap_ok "no function or type of the library has changed" compare_symbols $baseline/libpfm-glue.xml
tap_is "no structure or constant of the headers has changed" "$(lost_layouts build/include)" ""

sed 's/pfg_stop/pfg_halt/g' $baseline/libpfm-glue.xml >"$work/old.xml"
tap_like "a removed function would be noticed" "$(compare_symbols "$work/old.xml")" \
	'1 Removed function'
sed "/<function-decl name='pfg_stop'/{n;d}" $baseline/libpfm-glue.xml >"$work/old.xml"
tap_like "so would a new parameter" "$(compare_symbols "$work/old.xml")" \
	'function int pfg_stop.* has some'
tap_like "so would members that changed places" \
	"$(after_editing linux/perfmon.h '/^\t__u16 reg_num;/{h;d}; /^\t__u16 reg_set;/G')" \
	'^struct pfarg_pmc: __u16 reg_num at 0 size 2$'
tap_is "so would another value" \
	"$(after_editing linux/perfmon.h 's/PFM_MSG_END 2/PFM_MSG_END 3/')" "PFM_MSG_END = 0x2"
tap_is "a use for reserved space is no break" \
	"$(after_editing linux/perfmon.h 's/ctx_reserved\[12\]/ctx_new, ctx_reserved[11]/')" ""
tap_done
