# `make registration IMAGE=ref [VALUES=file] [SEED_SELECTOR=key=value] [METAL_SECRET=name] [CHART_REF=ref]`
.PHONY: registration

registration:
	@hack/registration.sh build/registration
