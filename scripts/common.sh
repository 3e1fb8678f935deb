# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that build, lint and test.

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
CACHE=${OBJARENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/objarena}
export CHECKOUT CACHE

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "${FAILURE_STATUS:-1}"
}
