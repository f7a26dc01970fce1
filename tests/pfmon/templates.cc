// SPDX-License-Identifier: MIT
// C++ in which all the work is inlined into main(): three parts in a lambda, one in a method.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#define SPIN(instructions)                                                   \
	do {                                                                 \
		long rounds = (instructions) / 2;                            \
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)::"cc"); \
	} while (0)

namespace solver
{
template <class Cell> struct Grid {
	__attribute__((always_inline)) void relax(const Cell &)
	{
		SPIN(1000000);
	}
};
}

int main(int argc, char **)
{
	using Cell = std::map<std::string, std::vector<std::string>>;
	const std::vector<int> steps(argc, 3000000);

	std::for_each(steps.begin(), steps.end(), [](int length) { SPIN(length); });
	solver::Grid<Cell>().relax(Cell());
}
