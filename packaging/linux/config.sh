# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # $tree is set by mk/linux.sh, which comes first.
# Turning another kernel's configuration into ours.

set_options()
{
	"$tree/src/scripts/config" --file "$tree/obj/.config" "$@"
}

# Configures $tree as the file $1 says, which may be compressed, but with perfmon.
adopt_config()
{
	local config=$tree/obj/.config option key

	mkdir -p "$tree/obj"
	case $1 in
	*.xz) xzcat "$1" ;;
	*) zcat --force "$1" ;;
	esac >"$config"
	grep -qx CONFIG_X86_64=y "$config" || grep -qx CONFIG_64BIT=y "$config" ||
		die "$1 is not the configuration of a 64-bit kernel"

	# A distribution names its own keys, which only its builders have.
	for option in MODULE_SIG_KEY SYSTEM_TRUSTED_KEYS SYSTEM_REVOCATION_KEYS; do
		key=$(sed -n "s/^CONFIG_$option=\"\(.*\)\"$/\1/p" "$config")
		case $key in
		'' | pkcs11:* | certs/signing_key.pem) continue ;;
		esac
		(cd "$tree/src" && [ -e "$key" ]) && continue
		echo "There is no $key, so CONFIG_$option gets its default."
		set_options --undefine "$option"
	done

	set_options --enable PERF_EVENTS --enable PERFMON
	kbuild --silent olddefconfig
	grep -qx CONFIG_PERFMON=y "$config" ||
		die "$1 rules out CONFIG_PERFMON, which needs:"$'\n'"$(
			sed -n 's/^\tdepends on /  /p' kernel/perfmon/Kconfig)"
}
