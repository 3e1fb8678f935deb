# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Turns what a guest left behind into the exit status of tests/vm/run.

STATUS_WARNING=117
STATUS_OOPS=118
STATUS_LOCKDEP=119
STATUS_KASAN=120
STATUS_LEAK=121
STATUS_UNLOAD=122
STATUS_NO_VERDICT=123
STATUS_HANG=124
FAILURE_STATUS=125

# Prints the kernel's first report of a bug. Only the start of a message counts, as the rest may
# quote a program. OOM kills, I/O errors and injected faults are not bugs: tests cause them.
first_report() {
	local starts='WARNING:|BUG:|kernel BUG|Oops|UBSAN:|Kernel panic|general protection fault'
	starts+='|[a-z0-9 ]+: [0-9a-f]{4} \[#|INFO: task |INFO: trying to register non-static key'
	starts+='|watchdog: BUG:|rcu: INFO: .* stall|DEBUG_LOCKS_WARN_ON|\[ BUG:'
	sed -nE "s/\r//; /^\[[ 0-9.]+\] ($starts)/ { s/^[^]]*\] //p; q }" "$1"
}

# fail STATUS LOG MESSAGE
fail() {
	say "the kernel's log:"
	tr -d '\r' <"$2" | tail -n 400 >&2
	say "$3"
	exit "$1"
}

judge_report() {
	local log=$1 report
	report=$(first_report "$log")
	case $report in
	'') ;;
	*KASAN*) fail $STATUS_KASAN "$log" "KASAN found a bug: $report" ;;
	'INFO: task '* | *'soft lockup'* | rcu:*) fail $STATUS_HANG "$log" "the kernel hung: $report" ;;
	'WARNING: CPU'* | UBSAN* | 'BUG: sleeping'*) fail $STATUS_WARNING "$log" "the kernel warned: $report" ;;
	WARNING:*lock* | WARNING:*RCU* | *LOCK* | *'non-static key'* | *'wait context'*)
		fail $STATUS_LOCKDEP "$log" "lockdep found a bug: $report"
		;;
	WARNING:*) fail $STATUS_WARNING "$log" "the kernel warned: $report" ;;
	*int3*) fail $STATUS_OOPS "$log" "the kernel crashed: $report (with --accel multi, QEMU's fault)" ;;
	*) fail $STATUS_OOPS "$log" "the kernel crashed: $report" ;;
	esac
}

# judge LOG VERDICT QEMU_STATUS QEMU_ERRORS: exits.
judge() {
	local log=$1 verdict=$2 qemu_status=$3 qemu_errors=$4
	if [ -z "$verdict" ] && [ "$qemu_status" -ne 0 ] && [ "$qemu_status" -ne 124 ]; then
		die "QEMU failed with status $qemu_status: $(cat "$qemu_errors")"
	fi
	judge_report "$log"
	case $verdict in
	'exit '*) exit "${verdict#exit }" ;;
	load) fail $FAILURE_STATUS "$log" "cannot load the module" ;;
	unload) fail $STATUS_UNLOAD "$log" "cannot unload the module, though the command has ended" ;;
	lockdep) fail $STATUS_LOCKDEP "$log" "lockdep has turned itself off" ;;
	leak) fail $STATUS_LEAK "$log" "kernel memory has leaked" ;;
	kmemleak-off) fail $STATUS_LEAK "$log" "cannot scan for leaks: kmemleak has turned itself off" ;;
	timeout) fail $STATUS_HANG "$log" "the command did not end in time (see --timeout)" ;;
	esac
	[ "$qemu_status" -ne 124 ] || fail $STATUS_HANG "$log" "the guest stopped responding"
	fail $STATUS_NO_VERDICT "$log" "the guest stopped without a verdict: the command's result is unknown"
}
