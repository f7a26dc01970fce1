// SPDX-License-Identifier: MIT
/* pfmon's names, statistics and packed profiles, under the sanitizers.  The seed is fixed. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../check.h"
#include "report/json_text.h"
#include "report/noise.h"
#include "report/short_names.h"
#include "symbols/code.h"
#include "symbols/names.h"
#include "symbols/symbols.h"

#define ROUNDS 4000

static void check_text(const char *got, const char *expected)
{
	if (!got || strcmp(got, expected) != 0)
		printf("# got %s\n", got ? got : "nothing");
	report_test(got && !strcmp(got, expected), expected);
}

static void symbols_are_demangled(void)
{
	static const char *const pairs[][2] = {
		{ "_ZN6solver4GridIdE5relaxEm", "solver::Grid<double>::relax(unsigned long)" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place<u8>" },
		{ "_RNvNtCs1234_7mycrate4grid5relax", "mycrate::grid::relax" },
		{ "__heat_grid_MOD_relax._omp_fn.0", "heat_grid::relax._omp_fn.0" },
		{ "grid_mp_relax_all_", "grid::relax_all" },
		{ "_QMgridFsolvePrelax", "grid::solve::relax" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "__kmp_mp_init", "__kmp_mp_init" },
		{ "_QueuePush", "_QueuePush" },
		{ "dgemm_", "dgemm_" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		check_text(readable_name(pairs[i][0]), pairs[i][1]);
}

static void long_names_are_shortened(void)
{
	static const char name[] =
		"void ns::Grid<std::vector<int, std::allocator<int> > >::operator()<long>(long, char const*) const";

	check_text(short_name(name, 100), name);
	check_text(
		short_name(name, 80),
		"void ns::Grid<std::vector<int, std::allocator<int> > >::operator()<long>() const");
	check_text(short_name(name, 60), "void ns::Grid<std::vector<> >::operator()<long>() const");
	check_text(short_name(name, 36), "ns::Grid<>::operator()<>() const");
	check_text(short_name(name, 28), "...::operator()<>() const");
	check_text(short_name("(anonymous namespace)::operator<<(std::ostream&, Cell)", 40),
		   "(anonymous namespace)::operator<<()");
	report_test(name_likeness("ns::solve<int>(int) [clone .isra.0]", "solve") == LIKE_BARE &&
			    name_likeness("grid::relax._omp_fn.0", "grid::relax") == LIKE_BARE &&
			    name_likeness("dgemm_", "DGEMM") == LIKE_BARE &&
			    name_likeness("resolve", "solve") == LIKE_IN_PART &&
			    name_likeness("sol", "solve") == UNLIKE,
		    "a function is known by its bare name");
}

static void any_name_fits(void)
{
	static const char *const pieces[] = { "<", ">", "(",	    ")", "::",	 " ",
					      "{", "}", "operator", "é", "name", "->" };
	bool ok = true;

	for (int round = 0; round < ROUNDS; round++) {
		const size_t columns = 16 + lrand48() % 30;
		char name[512] = "", *end = name;
		const char *shortened;

		for (long count = lrand48() % 50; count--;)
			end = stpcpy(end, pieces[lrand48() % ARRAY_SIZE(pieces)]);
		shortened = short_name(name, columns);
		ok &= strlen(shortened) <= columns && !strstr(shortened, "\\x") &&
		      (name_likeness(name, "name") == UNLIKE) == !strstr(name, "name");
	}
	report_test(ok, "any name is shortened to fit, between characters");
}

static struct symbols *read_list(struct symbols *(*read)(const char *), const char *text)
{
	const int fd = memfd_create("list", 0);
	char *const path = format_string("/proc/self/fd/%d", fd);
	struct symbols *symbols;

	dprintf(fd, "%s", text);
	symbols = read(path);
	free(path);
	close(fd);
	return symbols;
}

static void check_address(struct symbols *symbols, uint64_t address, const char *expected)
{
	struct location location = { .module = "" };
	char text[80];

	symbols_describe(symbols, address, &location);
	snprintf(text, sizeof(text), "%s<%s>", location.symbol ? location.symbol : "nothing",
		 location.module);
	check_text(text, expected);
}

static void lists_give_names(void)
{
	struct symbols *symbols = read_list(symbols_of_kernel,
					    "1000 T __memcpy\n1000 T memcpy\n1000 T __pi_memcpy\n"
					    "2000 T __do_softirq\n2000 T __softirq_text_start\n"
					    "3000 T _etext\n"
					    "10000 t first\t[ext4]\n18000 t last\t[ext4]\n"
					    "90000 t only\t[ib_core]\n");

	check_address(symbols, 0x1008, "memcpy<>");
	check_address(symbols, 0x2008, "__do_softirq<>");
	check_address(symbols, 0x3008, "nothing<>");
	check_address(symbols, 0x17000, "first<kernel[ext4]>");
	check_address(symbols, 0x18800, "last<kernel[ext4]>");
	check_address(symbols, 0x50000, "nothing<>");
	check_address(symbols, 0xa0000, "nothing<>");
	symbols_free(symbols);

	symbols = read_list(symbols_of_generated_code,
			    "1000 100 older\njunk\n0x1040 0x10 Lcom/a/B;::run hot\r\n\n2000 8");
	check_address(symbols, 0x1048, "Lcom/a/B;::run hot<>");
	check_address(symbols, 0x1050, "older<>");
	check_address(symbols, 0x1100, "nothing<>");
	check_address(symbols, 0x2000, "nothing<>");
	symbols_free(symbols);
}

static void modules_stay_apart(void)
{
	const struct options options = {};
	struct origin vdso = { .path = "[vdso]", .start = 0xf7000000 };
	struct origin file = { .path = "/bin/app", .inode = 7, .device = 1 };
	struct results results = {};
	struct module *first;
	struct code code;

	code_init(&code, &results, &options);
	first = code_module(&code, &vdso);
	vdso.start <<= 8;
	report_test(!module_image(first, &options) &&
			    module_image(code_module(&code, &vdso), &options),
		    "only a 64-bit program has our vDSO, even after a 32-bit one");
	first = code_module(&code, &file);
	report_test(code_module(&code, &file) == first, "a file is one module");
	file.device++;
	report_test(code_module(&code, &file) != first,
		    "its path and inode on another device are another");
	code_free(&code);
}

static struct estimate draw(int count, double mean)
{
	struct series series = {};

	while (count--)
		series_add(&series,
			   mean + sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()));
	return estimate_of(&series);
}

static void noise_is_called_noise(void)
{
	static const int sizes[] = { 3, 5, 30 };
	int seen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int alarms = 0;

		for (int round = 0; round < ROUNDS; round++)
			alarms += judge_change(draw(sizes[i], 9), draw(sizes[i], 9)) ==
				  BEYOND_NOISE;
		printf("# %d runs: %d false alarms in %d\n", sizes[i], alarms, ROUNDS);
		report_test(alarms > ROUNDS / 50 && alarms < ROUNDS * 6 / 100,
			    "equal means seem to differ about once in twenty, or less");
	}
	for (int round = 0; round < ROUNDS; round++)
		seen += judge_change(draw(5, 9), draw(5, 13)) == BEYOND_NOISE;
	report_test(seen > ROUNDS * 99 / 100, "five runs show a change of four deviations");
	report_test(judge_change(draw(1, 0), draw(5, 99)) == NOISE_UNKNOWN,
		    "one run shows no noise");
}

static void packed_profiles_read_back(void)
{
	const struct results results = {};
	struct unit *const unit = unit_new(&results, UNIT_TOTAL);
	struct table model = {}, scratch;
	const struct table *unpacked;
	bool ok = true;

	for (int round = 0; round < ROUNDS; round++) {
		const uint32_t stack = (uint32_t)mrand48() >> lrand48() % 32,
			       event = lrand48() % 256;

		table_get(&model, stack, event)->number =
			table_get(&unit->profile, stack, event)->number = COUNT_MAX >>
									  lrand48() % 63;
	}
	unit_pack(unit);
	unpacked = unit_profile(unit, &scratch);
	table_for_each(slot, unpacked) {
		ok &= table_get(&model, slot->key, slot->subkey)->number == slot->number;
		table_remove(&model, slot->key, slot->subkey);
	}
	report_test(ok && !model.count, "a packed profile reads back");
	table_free(&model);
	table_free(&scratch);
	unit_free(unit);
}

/* NULL if it is refused, or is not an object of just the arrays "a" and "b". */
static json_t *read_in_parts(const char *data, size_t size)
{
	struct error error;
	struct json_text text = { .data = data, .size = size, .error = &error };
	json_t *whole = json_object(), *element;
	bool ok = json_text_open(&text) && json_object_size(text.members) == 2;

	for (const char *const *key = (const char *const[]){ "a", "b", NULL }; ok && *key; key++) {
		size_t place = json_text_array(&text, *key);

		json_object_set_new(whole, *key, json_array());
		for (ok = place; ok && (element = json_text_element(&text, &place));)
			json_array_append_new(json_object_get(whole, *key), element);
	}
	json_text_close(&text);
	if (ok && text.ok)
		return whole;
	json_decref(whole);
	return NULL;
}

static void parts_agree_with_the_whole(void)
{
	static const char sound[] =
		"{\"a\": [1, {\"x\": [\"]\\\\\", \"\\\",\"]}, []], \"b\" :[ ] }\n";
	static const char bytes[] = "[]{},:\"\\ 1";
	bool ok = true;

	for (int round = 0; round < ROUNDS; round++) {
		const size_t size = round % 10 ? strlen(sound) : 1 + lrand48() % strlen(sound);
		char *const text = memcpy(allocate(size, 1), sound, size);
		json_t *ours, *theirs;

		for (long edits = lrand48() % 3; edits--;)
			text[lrand48() % size] = bytes[lrand48() % sizeof(bytes)];
		ours = read_in_parts(text, size);
		theirs = memchr(text, 0, size) ? NULL : json_loadb(text, size, 0, NULL);
		if (ours ? !json_equal(ours, theirs) :
			   json_object_size(theirs) == 2 &&
				    json_is_array(json_object_get(theirs, "a")) &&
				    json_is_array(json_object_get(theirs, "b"))) {
			printf("# %.*s\n", (int)size, text);
			ok = false;
		}
		json_decref(ours);
		json_decref(theirs);
		free(text);
	}
	report_test(ok, "JSON reads the same in parts, and the same damage is refused");
}

int main(void)
{
	srand48(1);
	symbols_are_demangled();
	long_names_are_shortened();
	any_name_fits();
	lists_give_names();
	modules_stay_apart();
	noise_is_called_noise();
	packed_profiles_read_back();
	parts_agree_with_the_whole();
	return finish_tests();
}
