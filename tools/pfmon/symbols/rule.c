// SPDX-License-Identifier: MIT
#include "symbols/rule.h"

#include <dwarf.h>
#include <string.h>

#define MAX_OPERATIONS 128 /* in all of a rule's expressions */
#define MAX_OPERANDS 16
/* What a function keeps for its caller: rbx, rbp, rsp, r12 to r15, and the return address. */
#define PRESERVED_REGS 0x1f0c8U

/* An expression, or without operations the usual case: a base plus an offset. */
struct recipe {
	uint8_t reg; /* that it restores; for the frame's address, the base */
	uint8_t first_operation;
	uint8_t nr_operations;
	int64_t offset;
};

struct rule {
	enum rule_kind kind;
	unsigned int nr_saved;
	unsigned int nr_operations;
	struct recipe frame; /* DWARF's CFA, which is the base of the others */
	struct recipe saved[PFM_STACK_REGS];
	Dwarf_Op operations[];
};

struct machine {
	const struct pfm_ring_stack *stack;
	const uint64_t *regs;
	uint64_t frame;
	uint64_t operands[MAX_OPERANDS];
	size_t depth;
};

static bool keep_expression(struct rule *rule, struct recipe *recipe, const Dwarf_Op *operations,
			    size_t count)
{
	if (count > MAX_OPERATIONS - rule->nr_operations)
		return false;
	recipe->first_operation = rule->nr_operations;
	recipe->nr_operations = count;
	memcpy(rule->operations + rule->nr_operations, operations, count * sizeof(*operations));
	rule->nr_operations += count;
	return true;
}

static bool add_register(struct rule *rule, Dwarf_Frame *frame, int reg)
{
	struct recipe *const recipe = &rule->saved[rule->nr_saved];
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &operations, &count))
		return false;
	/* Any other register that is called undefined is at worst as good as unchanged. */
	if (!count && reg == REG_CODE && operations)
		rule->kind = RULE_OUTERMOST;
	if (!count)
		return reg != REG_CODE || operations;
	/* The stack pointer becomes the frame's address anyway. */
	if (reg == REG_STACK && count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
	    operations[1].atom == DW_OP_stack_value)
		return true;
	*recipe = (struct recipe){ .reg = reg };
	rule->nr_saved++;
	if (count != 2 || operations[0].atom != DW_OP_call_frame_cfa ||
	    operations[1].atom != DW_OP_plus_uconst)
		return keep_expression(rule, recipe, operations, count);
	recipe->offset = (int64_t)operations[1].number;
	return true;
}

static bool compile(struct rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *operations;
	size_t count;
	bool signal;

	if (dwarf_frame_info(frame, NULL, NULL, &signal) != REG_CODE ||
	    dwarf_frame_cfa(frame, &operations, &count) || !count)
		return false;
	rule->kind = signal ? RULE_SIGNAL : RULE_CALL;
	if (count == 1 && operations->atom == DW_OP_bregx && operations->number < PFM_STACK_REGS)
		rule->frame = (struct recipe){ .reg = operations->number,
					       .offset = (int64_t)operations->number2 };
	else if (!keep_expression(rule, &rule->frame, operations, count))
		return false;
	for (int reg = 0; reg < PFM_STACK_REGS; reg++)
		if ((signal || PRESERVED_REGS >> reg & 1) && !add_register(rule, frame, reg))
			return false;
	return true;
}

static Dwarf_Frame *frame_at(struct image *image, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_Addr bias;
	Dwarf_CFI *tables = dwfl_module_eh_cfi(image->module, &bias);

	if (tables && !dwarf_cfi_addrframe(tables, address - bias, &frame))
		return frame;
	/* Every file has a few stubs without tables, and a debug file is slow to read. */
	if (tables && !image_has_section(image, ".debug_frame"))
		return NULL;
	tables = dwarf_getcfi(image_dwarf(image, &bias));
	return tables && !dwarf_cfi_addrframe(tables, address - bias, &frame) ? frame : NULL;
}

struct rule *rule_at(struct image *image, uint64_t offset)
{
	static const struct rule by_frame_pointer = {
		.kind = RULE_GUESSED,
		.nr_saved = 2,
		.frame = { .reg = REG_FRAME, .offset = 16 },
		.saved = { { .reg = REG_FRAME, .offset = -16 }, { .reg = REG_CODE, .offset = -8 } },
	};
	static const struct rule of_stub = {
		.kind = RULE_STUB,
		.nr_saved = 1,
		.frame = { .reg = REG_STACK, .offset = 8 },
		.saved = { { .reg = REG_CODE, .offset = -8 } },
	};
	struct rule *const rule = resize(NULL, 1,
					 sizeof(*rule) + MAX_OPERATIONS * sizeof(Dwarf_Op));
	uint64_t address;
	const bool loaded = image && image_address(image, offset, &address);
	Dwarf_Frame *const frame = loaded ? frame_at(image, address) : NULL;

	*rule = (struct rule){};
	if (!frame || !compile(rule, frame))
		*rule = loaded && image_in_stubs(image, address) ? of_stub : by_frame_pointer;
	free(frame);
	return resize(rule, 1, sizeof(*rule) + rule->nr_operations * sizeof(Dwarf_Op));
}

enum rule_kind rule_kind(const struct rule *rule)
{
	return rule->kind;
}

static inline bool load(const struct pfm_ring_stack *stack, uint64_t address, uint64_t *value)
{
	const struct pfm_stack_piece *piece = pfg_first_piece(stack);

	for (uint32_t left = stack->nr_pieces; left--; piece = pfg_next_piece(piece)) {
		const uint64_t offset = address - piece->address;

		if (offset < piece->size && piece->size - offset >= sizeof(*value)) {
			memcpy(value, (const char *)(piece + 1) + offset, sizeof(*value));
			return true;
		}
	}
	return false;
}

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_OPERANDS)
		return false;
	machine->operands[machine->depth++] = value;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* Those that signal frames, call stubs, realigned stacks and hand-written tables use. */
static bool operate(struct machine *machine, const Dwarf_Op *operation)
{
	const uint8_t atom = operation->atom;
	uint64_t *top;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(machine, atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(machine, operation->number);
	if (atom >= DW_OP_breg0 && atom < DW_OP_breg0 + PFM_STACK_REGS)
		return push(machine, machine->regs[atom - DW_OP_breg0] + operation->number);
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return operation->number < PFM_STACK_REGS &&
		       push(machine, machine->regs[operation->number] +
					     (atom == DW_OP_bregx ? operation->number2 : 0));
	if (atom == DW_OP_call_frame_cfa)
		return push(machine, machine->frame);
	if (!machine->depth)
		return false;

	top = &machine->operands[machine->depth - 1];
	switch (atom) {
	case DW_OP_stack_value:
		return true;
	case DW_OP_drop:
		machine->depth--;
		return true;
	case DW_OP_deref:
		return load(machine->stack, *top, top);
	case DW_OP_plus_uconst:
		return combine(DW_OP_plus, top, operation->number);
	default:
		return --machine->depth && combine(atom, top - 1, *top);
	}
}

/* The expression of a register gives the place where it is saved, unless it ends otherwise. */
static __attribute__((noinline)) bool evaluate(const struct rule *rule, const struct recipe *recipe,
					       struct machine *machine, uint64_t *value)
{
	const Dwarf_Op *const operations = rule->operations + recipe->first_operation;
	const uint8_t last = operations[recipe->nr_operations - 1].atom;

	machine->depth = 0;
	for (size_t i = 0; i < recipe->nr_operations; i++)
		if (!operate(machine, &operations[i]))
			return false;
	if (!machine->depth)
		return false;
	*value = machine->operands[machine->depth - 1];
	return recipe == &rule->frame || last == DW_OP_stack_value || last == DW_OP_regx ||
	       load(machine->stack, *value, value);
}

bool rule_apply(const struct rule *rule, const struct pfm_ring_stack *stack,
		uint64_t regs[PFM_STACK_REGS])
{
	uint64_t values[PFM_STACK_REGS], frame = regs[rule->frame.reg] + rule->frame.offset;
	const unsigned int count = rule->nr_saved;
	struct machine machine;

	machine.stack = stack;
	machine.regs = regs;
	machine.frame = 0;
	if (rule->frame.nr_operations && !evaluate(rule, &rule->frame, &machine, &frame))
		return false;
	machine.frame = frame;
	for (unsigned int i = 0; i < count; i++) {
		const struct recipe *const recipe = &rule->saved[i];

		if (recipe->nr_operations ? evaluate(rule, recipe, &machine, &values[i]) :
					    load(stack, frame + recipe->offset, &values[i]))
			continue;
		if (recipe->reg == REG_CODE)
			return false;
		/* Few callers need it, and for those 0 leads nowhere. */
		values[i] = 0;
	}
	regs[REG_STACK] = frame;
	for (unsigned int i = 0; i < count; i++)
		regs[rule->saved[i].reg] = values[i];
	return true;
}
