# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests in shell: define functions named test_*, and end with `run_cases "$@"`.
# A case runs under `set -e`, with an empty directory in $scratch.

# expect ACTUAL EXPECTED
expect() {
	[ "$1" = "$2" ] && return
	echo "${BASH_SOURCE[1]}:${BASH_LINENO[0]}: got '$1', expected '$2'"
	return 1
}

# expect_text FILE TEXT
expect_text() {
	grep -aqF -- "$2" "$1" && return
	echo "${BASH_SOURCE[1]}:${BASH_LINENO[0]}: no '$2' in:"
	cat "$1"
	return 1
}

# expect_status STATUS COMMAND...: leaves its output in $scratch/out and $scratch/err.
expect_status() {
	local status=0
	"${@:2}" >"$scratch/out" 2>"$scratch/err" || status=$?
	[ "$status" -eq "$1" ] && return
	echo "${BASH_SOURCE[1]}:${BASH_LINENO[0]}: got status $status, expected $1"
	cat "$scratch/err"
	return 1
}

# run_cases [PATTERN...]
run_cases() {
	local names name number=0 failed=0 start output status
	mapfile -t names < <(compgen -A function test_ | grep -F "$(printf '%s\n' "$@")")
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		number=$((number + 1)) start=$SECONDS scratch=$(mktemp -d)
		output=$(
			set -e
			"$name" 2>&1
		)
		status=$?
		rm -rf "$scratch"
		[ $status -eq 0 ] || printf 'not '
		echo "ok $number - ${name#test_} # $((SECONDS - start)) s"
		[ $status -eq 0 ] || { failed=1 && echo "# ${output//$'\n'/$'\n# '}"; }
	done
	return $failed
}
