# SPDX-License-Identifier: MIT
# usage: awk -v out=DIR -f extract.awk PAGE...
# Finds the commands in the literal blocks of reStructuredText, Markdown and man pages.
#
# A line after the prompt "$ " is a command, and the lines below it are its output.  So is one after
# "# ", in a block that begins so.  Before any prompt, every line is a command.
#
# Writes DIR/N.command and DIR/N.shown, and prints "N PAGE:LINE BLOCK" for each.  BLOCK is a number
# that the commands of one block share if they have no prompt.

function indent_of(text)
{
	match(text, /^[ \t]*/)
	return RLENGTH
}

function begin_block()
{
	inside = 1
	block++
	lines = prompted = as_root = continued = 0
}

function add_to(kind, text,    file)
{
	file = out "/" count "." kind
	print text >>file
	close(file)
}

function take(text)
{
	sub(/^[ \t]+/, "", text)
	if (text == "")
		return
	if (!lines++)
		as_root = text ~ /^# /
	if (!continued) {
		if (text ~ /^\$ / || (as_root && text ~ /^# /)) {
			prompted = 1
			block++
			text = substr(text, 3)
		} else if (prompted) {
			add_to("shown", text)
			return
		}
		print ++count, FILENAME ":" FNR, block
		command = ""
	}
	continued = sub(/\\$/, "", text)
	command = command text
	if (!continued) {
		sub(/ +# .*/, "", command)
		add_to("command", command)
	}
}

FNR == 1 { inside = fenced = examples = 0; previous = "" }

FILENAME ~ /\.rst$/ {
	if (inside && NF && indent_of($0) <= margin)
		inside = 0
	if (inside) {
		take($0)
	} else if (/^ *\.\. code(-block)?:: *(sh|bash|shell|console|none|text)? *$/ ||
		   (/::$/ && !/^ *\.\. /)) {
		margin = indent_of($0)
		begin_block()
	}
}

FILENAME ~ /\.md$/ {
	if (/^```/) {
		inside = 0
		if ((fenced = !fenced) && !/^```c$/)
			begin_block()
	} else if (!fenced && NF && !/^    /) {
		inside = 0
	} else {
		if (!inside && !fenced && NF && previous == "")
			begin_block()
		if (inside)
			take($0)
	}
	previous = $0
}

FILENAME ~ /\.[1-8]$/ {
	if (/^\.SH/)
		examples = $2 == "EXAMPLES"
	else if (examples && /^\.(EX|nf)/)
		begin_block()
	else if (/^\.(EE|fi)/)
		inside = 0
	else if (inside && gsub(/\\-/, "-") >= 0)
		take($0)
}
