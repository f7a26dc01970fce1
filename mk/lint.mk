# SPDX-License-Identifier: MIT
# The static checks.  FILES='...' restricts them to some files or directories.

LINT_PACKAGES := clang-format clang-tidy git perl shellcheck sparse
LINTS := lint-format lint-shell lint-spdx lint-checkpatch lint-layers lint-kernel lint-tidy

.PHONY: lint format $(LINTS)

lint: $(LINTS) ## Run all the static checks; FILES='...' picks files or directories

format: ## Lay C files out as lint-format wants them
	@mk/lint reformat $(FILES)

lint-format: ## Check the layout of C files
	@mk/lint format $(FILES)

lint-shell: ## Run shellcheck
	@mk/lint shell $(FILES)

lint-spdx: ## Check that every file names its licence
	@mk/lint spdx $(FILES)

lint-checkpatch: ## Run checkpatch --strict on kernel code, patches and selftests
	@mk/lint checkpatch $(FILES)

lint-layers: ## Check that the kernel's includes point one way, and who writes its state
	@mk/lint-layers

lint-kernel: ## Compile the subsystem with sparse and W=1
	@mk/lint kernel $(FILES)

lint-tidy: $(UAPI) ## Run clang-tidy on the libraries and tools
	@printf '%s\n' $(patsubst $(CURDIR)/%,%,$(TIDY_SOURCES)) | mk/lint tidy $(FILES) -- \
		-I$(B)/include $(CPPFLAGS) $(TIDY_FLAGS)
