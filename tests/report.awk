# SPDX-License-Identifier: GPL-2.0
# Reports on the output of tests/run-programs, and writes "PASSED FAILED SKIPPED" to a file.
# Variables: job (its name), status (its exit status), seconds, totals (the file).

function fail(what) {
	failed++
	printf "FAILED %s: %s\n", job, what
}

# Output that is not TAP is shown only next to a failure.
function show_output() {
	printf "%s", output
	output = ""
}

function case_name(line) {
	sub(/^(not )?ok [0-9]+ (- )?/, "", line)
	return line
}

# A program that fails without a failed case has crashed.
function end_program(problem) {
	if (problem == "" && planned != results)
		problem = planned < 0 ? "printed no plan" : "ran " results " of " planned " cases"
	if (problem != "") {
		show_output()
		fail(program ": " problem)
	}
	program = output = ""
}

/^@begin / {
	program = $2
	planned = -1
	results = 0
	failed_before = failed
	output = ""
	print "== " job ": " program
	next
}

/^@end [0-9]+$/ {
	end_program($2 != 0 && failed == failed_before ? "exited with status " $2 : "")
	next
}

program != "" && /^1\.\.[0-9]+/ {
	planned = substr($1, 4) + 0
	next
}

program != "" && /^ok [0-9]/ {
	results++
	output = ""
	if (/# SKIP/) {
		skipped++
		print "skip   " case_name($0)
	} else {
		passed++
		print "ok     " case_name($0)
	}
	next
}

program != "" && /^not ok [0-9]/ {
	results++
	show_output()
	fail(program ": " case_name($0))
	next
}

/^#/ {
	print "       " $0
	next
}

$0 != "" {
	output = output "       " $0 "\n"
}

END {
	if (program != "")
		end_program("did not finish")
	if (status != 0) {
		show_output()
		fail("the run ended with status " status)
	}
	printf "== %s: %d ok, %d not ok, %d skipped, in %d s\n", job, passed, failed, skipped, seconds
	print passed + 0, failed + 0, skipped + 0 >totals
}
