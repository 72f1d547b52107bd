# `make demo` plays the demo through; `make demo-up` and `make demo-down` leave it to the reader.
.PHONY: demo demo-up demo-down demo-programs

demo-programs:
	@hack/deps.sh build cluster
	@$(MAKE) $(SUBMAKE_FLAGS) --silent FLAVOR=release all

demo: demo-programs
	@hack/demo.sh run

demo-up: demo-programs
	@hack/demo.sh up

demo-down:
	@hack/demo.sh down
