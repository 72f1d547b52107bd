# Fetched ahead of the tests, which run without the caller's proxy settings.
.PHONY: promtool

test: promtool

promtool:
	@hack/promtool.sh --version >/dev/null
