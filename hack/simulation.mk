# `make soak [SEEDS=n] [SEED=n] [JOBS=n]` runs the simulation at length, on all cores.
# `make sabotage` tests its checks.
SEEDS ?= 100000
SIMULATION := $(OUT)/tests/unit/test_simulation
SIMULATION_PARTS := $(OUT)/obj/tests/unit/test_simulation.o $(SUPPORT_LIBRARY) $(MOCK_LIBRARY) \
	$(LIBRARY)

.PHONY: soak sabotage simulation

simulation:
	@hack/deps.sh build
	@$(MAKE) $(SUBMAKE_FLAGS) $(SIMULATION)

# A third of a seed's time goes to malloc, which a deeper cache of freed blocks shortens.
soak: simulation
	@GLIBC_TUNABLES=glibc.malloc.tcache_count=4000 \
		SIM_JOBS='$(JOBS)' SIM_SEEDS='$(SEEDS)' SIM_SEED='$(SEED)' $(SIMULATION)

sabotage: simulation
	@hack/sabotage.sh $(SIMULATION) $(CC) $(ALL_CFLAGS) -O0 -w $(ALL_LDFLAGS) \
		$(SIMULATION_PARTS) $(LIBS) -lcmocka
