# `make bench [ONLY=regex] [PEER=command]` measures the release build; the manual gives the method.
# Make must not expand the variables in that command.
override PEER := $(value PEER)
export PEER

.PHONY: bench

$(OUT)/tests/bench/bench: $(call objects,tests/bench/*.c) $(SUPPORT_LIBRARY) $(MOCK_LIBRARY) $(LIBRARY)
	$(call link,-lcmocka)

bench:
	@hack/deps.sh build cluster test bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent FLAVOR=release all $(OUT_release)/tests/bench/bench
	@tests/bench/run.sh '$(value ONLY)'
