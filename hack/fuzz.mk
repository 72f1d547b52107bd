# `make fuzz` runs each tests/fuzz/fuzz_*.c under libFuzzer, from the seeds in tests/fuzz/seeds.
FUZZ_SECONDS ?= 15
FUZZERS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz fuzzers
fuzz:
	@hack/deps.sh build fuzz
	@$(MAKE) --no-print-directory -j$$(nproc) FLAVOR=fuzz CC=clang fuzzers
	@hack/fuzz.sh $(OUT_fuzz) '$(FUZZ_SECONDS)' '$(ONLY)'

fuzzers: $(FUZZERS)

$(OUT)/libplugin.a: $(filter-out %/main.o,$(call objects,$(call sources,cmd/kubectl-teardown)))
$(FUZZERS): $(OUT)/%: $(OUT)/obj/%.o $(OUT)/obj/tests/fuzz/target.o $(OUT)/libplugin.a $(LIBRARY)
	$(call link,-fsanitize=fuzzer)
