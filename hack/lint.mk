# `make lint` and `make format`. Each C file is checked again only when it or a header has changed.
C_FILES = $(call sources,$(LAYERS) cmd tests)
H_FILES = $(shell find $(LAYERS) cmd tests -name '*.h')
SHELL_FILES = $(wildcard .ci/run hack/*.sh tests/*/*.sh)
LINT_STAMPS = $(patsubst %.c,build/lint/%.ok,$(C_FILES))

.PHONY: lint format lint-format lint-shell lint-layers lint-c

lint:
	@hack/deps.sh build lint
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync lint-format lint-shell lint-layers lint-c
	@echo "lint: no findings"

format:
	@hack/deps.sh lint
	@clang-format -i $(C_FILES) $(H_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(H_FILES)

lint-shell:
	@shellcheck --external-sources $(SHELL_FILES)

lint-layers:
	@hack/check-layers.sh $(C_FILES) $(H_FILES)

lint-c: $(LINT_STAMPS)

# gcc compiles with the release flags, since several of its warnings come from the optimiser.
build/lint/%.ok: %.c $(wildcard .clang-tidy tests/.clang-tidy) hack/lint.mk Makefile
	@mkdir -p $(@D)
	@echo "LINT $<"
	@gcc $(LANGUAGE) $(WARNINGS) $(CFLAGS_release) -g0 -Wjump-misses-init -Werror \
		-MMD -MP -MF $(@:.ok=.d) -MT $@ -S -o /dev/null $<
	@clang $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	@touch $@

-include $(wildcard $(LINT_STAMPS:.ok=.d))
