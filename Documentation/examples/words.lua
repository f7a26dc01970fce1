-- SPDX-License-Identifier: MIT
-- lua words.lua FILE...: prints the commonest word.  A program to profile.
local counts, words = {}, {}

for _, file in ipairs({...}) do
	for line in io.lines(file) do
		for word in line:lower():gmatch("%a+") do
			counts[word] = (counts[word] or 0) + 1
		end
	end
end
for word in pairs(counts) do
	words[#words + 1] = word
end
table.sort(words, function(a, b)
	return counts[a] > counts[b] or (counts[a] == counts[b] and a < b)
end)
print(words[1], counts[words[1]])
