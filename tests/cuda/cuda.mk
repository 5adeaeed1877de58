# The CUDA port. `make test` builds it where there is nvcc; `make test-cuda-port` runs it on a GPU.
NVCC ?= nvcc
cuda_programs := build/cuda/example build/cuda/kernels

build/cuda/%.o: tests/cuda/%.cu
	@mkdir -p $(@D)
	$(NVCC) -O2 -Werror all-warnings -Xcompiler -Wall,-Wextra -Ihost/include -Ifirmware $(collector_includes) \
		$(NVCCFLAGS) -MMD -MP -c $< -o $@

$(cuda_programs): %: %.o build/libswimlane.a
	$(NVCC) $(NVCCFLAGS) $^ $(subst -pthread,-lpthread,$(host_libs)) -o $@

ifneq ($(shell command -v $(NVCC)),)
test-cuda-builds: $(cuda_programs)

test-cuda-port: all $(cuda_programs)
	PYTHONPATH=tests/system $(PYTHON) -B -m pytest -q -rs -p no:cacheprovider tests/cuda
else
test-cuda-builds test-cuda-port:
	@echo "$@ skipped: $(NVCC) is not on PATH; install the CUDA toolkit, or set NVCC"
endif

test-suites: test-cuda-builds

.PHONY: test-cuda-builds test-cuda-port
