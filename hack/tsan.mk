# `make test-tsan [UPSTREAM=dir]`: the tests in which threads meet, under ThreadSanitizer.
TSAN_UNIT := cache|kube_credentials|mock_server|probe_server|project_list|queue|release|workers
TSAN_INTEGRATION := capi_delete|delete|delete_stuck|faults_watch|leader|leftovers|metrics|steps|stock_guard

.PHONY: test-tsan

# gcc 12's runtime cannot start under the wider address randomisation of newer kernels. setarch -R
# turns it off, where the sandbox allows that.
test-tsan:
	@fixed_addresses=$$(setarch -R true 2>/dev/null && echo setarch -R); \
	TSAN_OPTIONS="halt_on_error=1 second_deadlock_stack=1 $$TSAN_OPTIONS" TEST_LOGS=build/tsan/test-logs \
		$$fixed_addresses $(MAKE) --no-print-directory test TEST_FLAVOR=tsan \
		ONLY='(unit/test_($(TSAN_UNIT))|integration/test_($(TSAN_INTEGRATION)))\>'
