# `make registration IMAGE=ref [VALUES=file] [SEED_SELECTOR=key=value] [CHART_REF=ref]`
.PHONY: registration

registration:
	@hack/registration.sh build/registration
