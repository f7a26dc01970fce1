# SPDX-License-Identifier: MIT
# Judge one test entry by its TAP or KTAP output and its exit status (-v status=N).
# Prints "PASSED FAILED SKIPPED", then one line for each thing that went wrong.
# The output may hold several documents in a row; each needs its own plan.

function complain(text)
{
	failed++
	problems = problems text "\n"
}

function end_document()
{
	if (has_plan && planned != seen)
		complain("planned " planned " results, got " seen)
	else if (has_plan && !planned)
		complain("an empty plan")
	else if (!has_plan && seen)
		complain("no plan")
	has_plan = plan_came_last = seen = 0
}

function count(line)
{
	if (toupper(line) ~ /# *(SKIP|TODO|XFAIL)/) {
		skipped++
		problems = problems line "\n"
	} else if (line ~ /^ *not ok/) {
		complain(line)
	} else if (line ~ /^ok/) {
		passed++
	}
}

/^K?TAP version / {
	end_document()
}

/^1\.\.[0-9]+/ {
	if (has_plan)
		end_document()
	has_plan = 1
	plan_came_last = seen > 0
	planned = substr($1, 4) + 0
}

/^(not )?ok( |$)/ {
	if (plan_came_last)
		end_document()
	seen++
	number = $1 == "ok" ? $2 : $3
	if (number ~ /^[0-9]+$/ && number + 0 != seen)
		complain("result " seen " is numbered " number)
	count($0)
}

# A subtest's pass is counted in its parent's, but nothing may hide its failure.
/^ +(not )?ok [0-9]/ {
	count($0)
}

/^Bail out!/ {
	complain($0)
}

END {
	end_document()
	if (status != 0 && !failed)
		complain("exit status " status)
	else if (status != 0)
		problems = problems "exit status " status "\n"
	if (passed + failed + skipped == 0)
		complain("no result")
	printf "%d %d %d\n%s", passed, failed, skipped, problems
}
