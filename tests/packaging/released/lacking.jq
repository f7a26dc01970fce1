# SPDX-License-Identifier: MIT
# The values of the saved results $saved[0] that the input, a report of them, lacks or has changed.

# Locations may be numbered anew, and samples put in another order.
def unfolded:
	.locations as $locations
	| del(.locations)
	| .units[].samples |= (. // []
		| map(.stack |= map($locations[.]))
		| sort_by(.event, .program, [.stack[] | .module, .address], .cut));

unfolded as $report
| $saved[0] | unfolded
| del(.summary.notes)
| . as $old
| (paths(type != "object" and type != "array") as $path
	| [($old, $report) | getpath($path)]
	| select(.[0] != .[1])
	| "\($path | join(".")): \(.[0]) became \(.[1])"),
  (paths(type == "array") as $path
	| [($old, $report) | getpath($path) | length]
	| select(.[0] != .[1])
	| "\($path | join(".")): \(.[0]) elements became \(.[1])")
