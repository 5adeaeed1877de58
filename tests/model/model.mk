# Spin checks the protocol between the collector and the runner, with stores reordered.
check_model = CC='$(CC)' tests/model/check.sh build/model/$1 $(patsubst %,tests/model/%.pml,$1 $2)

test-model:
	@$(call check_model,status,sequence)
	@$(call check_model,ring,sequence)
	@$(call check_model,epoch)
	@$(call check_model,overwrite)

test-suites: test-model

.PHONY: test-model
