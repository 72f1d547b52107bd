# `make manual` writes the parts of the manual that come from the programs' tables of verbs and flags.
GENERATED_PAGES := docs/cli.md docs/reference.md docs/kubectl-teardown.1
MANUAL_GENERATOR := $(OUT)/bin/generate-manual

.PHONY: manual

$(MANUAL_GENERATOR): $(call objects,tests/manual/*.c cmd/metal-teardown/options.c \
	$(filter-out %/main.c,$(call sources,cmd/kubectl-teardown))) $(LIBRARY)
	$(call link)

$(OUT)/tests/unit/test_manual: | $(MANUAL_GENERATOR)

manual: $(MANUAL_GENERATOR)
	@set -e; for page in $(GENERATED_PAGES); do \
		$< $$page >$(OUT)/page; \
		cmp -s $(OUT)/page $$page || { echo "WRITE $$page"; cp $(OUT)/page $$page; }; \
	done
