// SPDX-License-Identifier: MIT
/* pfmon's unwinder.  The input is both the table of a file's only function, and the stack. */
#include <dwarf.h>
#include <stddef.h>

#include "fuzz.h"
#include "symbols/rule.h"

#define STACK_ADDRESS 0x7000
#define STACK_SIZE 128

/* The least that libdw takes for a library with unwind tables.  Addresses are offsets in it. */
struct __attribute__((packed)) library {
	Elf64_Ehdr header;
	Elf64_Phdr segments[2];
	struct __attribute__((packed)) {
		uint8_t version, encodings[3];
		uint32_t tables;
	} index;
	struct __attribute__((packed)) {
		uint32_t length, id;
		uint8_t version;
		char augmentation[3];
		uint8_t code_factor, data_factor, return_register, nr_arguments, encoding;
		uint8_t program[7];
	} common;
	struct __attribute__((packed)) {
		uint32_t length, back_to_common, start, size;
		uint8_t nr_arguments;
		uint8_t program[255];
	} function;
	uint32_t end;
};

static const struct library blank = {
	.header = { .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		    .e_type = ET_DYN,
		    .e_machine = EM_X86_64,
		    .e_version = EV_CURRENT,
		    .e_phoff = offsetof(struct library, segments),
		    .e_phentsize = sizeof(Elf64_Phdr),
		    .e_phnum = 2 },
	.segments = { { .p_type = PT_LOAD,
			.p_filesz = sizeof(blank),
			.p_memsz = sizeof(blank),
			.p_align = 1 },
		      { .p_type = PT_GNU_EH_FRAME,
			.p_offset = offsetof(struct library, index),
			.p_vaddr = offsetof(struct library, index),
			.p_filesz = sizeof(blank.index) } },
	.index = { 1,
		   { DW_EH_PE_udata4, DW_EH_PE_omit, DW_EH_PE_omit },
		   offsetof(struct library, common) },
	.common = { .length = sizeof(blank.common) - 4,
		    .version = 1,
		    .augmentation = "zR",
		    .code_factor = 1,
		    .data_factor = -8 & 0x7f,
		    .return_register = REG_CODE,
		    .nr_arguments = 1,
		    .encoding = DW_EH_PE_udata4,
		    .program = { DW_CFA_def_cfa, REG_STACK, 8, DW_CFA_offset | REG_CODE, 1 } },
	.function = { .length = sizeof(blank.function) - 4,
		      .back_to_common = sizeof(blank.common) + 4,
		      .size = sizeof(blank) },
};

static struct pfm_ring_stack *stack_of(const uint8_t *data, size_t size)
{
	struct pfm_ring_stack *const stack =
		calloc(1, sizeof(*stack) + sizeof(struct pfm_stack_piece) + STACK_SIZE);
	struct pfm_stack_piece *const piece = (void *)(stack + 1);

	for (size_t reg = 0; reg < PFM_STACK_REGS; reg++)
		stack->regs[reg] = STACK_ADDRESS + 8 * reg;
	stack->nr_pieces = 1;
	*piece = (struct pfm_stack_piece){ STACK_ADDRESS, STACK_SIZE };
	fill_from(piece + 1, STACK_SIZE, data, size);
	return stack;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pfm_ring_stack *const stack = stack_of(data, size);
	struct library library = blank;
	uint64_t regs[PFM_STACK_REGS];
	struct image *image;
	struct rule *rule;
	int fd;

	fill_from(library.function.program, sizeof(library.function.program), data, size);
	fd = file_of(&library, sizeof(library));
	image = image_open(fd, "", "", NULL);
	rule = rule_at(image, 1);
	/* libFuzzer begins with no input, which shows that the tables are found. */
	assert(size || rule_kind(rule) == RULE_CALL);
	memcpy(regs, stack->regs, sizeof(regs));
	if (!rule_apply(rule, stack, regs))
		assert(!memcmp(regs, stack->regs, sizeof(regs)));
	free(rule);
	image_close(image);
	close(fd);
	free(stack);
	return 0;
}
