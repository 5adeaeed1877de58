# The collector for GPU kernels. OpenCL runs in every `make test`; CUDA is built there if nvcc is
# at hand, and runs in `make test-gpu`. A program that ends in -newest has both of the options.
NVCC ?= nvcc
HIPCC ?= hipcc
CUDA_ARCH ?= $(if $(shell nvidia-smi -L 2>/dev/null | grep ^GPU),native,sm_90)
gpu_includes := -Ihost/include $(collector_includes)
gpu_options := -DSWL_GPU_NEWEST -DSWL_GPU_WATCH
nvcc_flags = -O2 -arch=$(CUDA_ARCH) -Xcompiler -Wall,-Wextra $(gpu_includes) $(NVCCFLAGS)
opencl_flags = -DSOURCE_FOLDER='"$(CURDIR)"'
export POCL_CACHE_DIR ?= $(CURDIR)/build/gpu/pocl

build/obj/tests/gpu/on_opencl.o build/lint/tests/gpu/on_opencl.c: host_flags += $(opencl_flags)

build/gpu/on_opencl-newest.o: tests/gpu/on_opencl.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) $(opencl_flags) -DKERNEL_FLAGS='"$(gpu_options)"' $(CFLAGS) -MMD -MP -c $< -o $@

build/gpu/opencl: build/obj/tests/gpu/on_opencl.o
build/gpu/opencl-newest: build/gpu/on_opencl-newest.o
build/gpu/opencl build/gpu/opencl-newest: build/obj/tests/gpu/scenarios.o build/lib/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(host_libs) -lOpenCL -o $@

build/gpu/opencl-alone: build/obj/tests/gpu/alone.o build/obj/tests/gpu/on_opencl.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lOpenCL -o $@

system-test-programs: build/gpu/opencl build/gpu/opencl-newest build/gpu/opencl-alone

demo-opencl: build/swimlane build/gpu/opencl
	@tests/gpu/demo.sh

bench-gpu: build/swimlane build/gpu/opencl
	@NVCC=$(NVCC) $(PYTHON) -B tests/gpu/bench.py build/gpu/opencl build/swimlane

bench: bench-gpu

build/gpu/%.o: tests/gpu/%.cu
	@mkdir -p $(@D)
	$(NVCC) $(nvcc_flags) -MMD -MP -c $< -o $@

build/gpu/on_cuda-newest.o: tests/gpu/on_cuda.cu
	@mkdir -p $(@D)
	$(NVCC) $(nvcc_flags) $(gpu_options) -MMD -MP -c $< -o $@

# These two need nothing but nvcc and the C compiler beside it.
build/gpu/cuda-alone: build/obj/tests/gpu/alone.o build/gpu/on_cuda.o
build/gpu/cuda-speed: build/gpu/speed.o
build/gpu/cuda-alone build/gpu/cuda-speed:
	$(NVCC) $(nvcc_flags) $^ -o $@

# The command and the library, with the libraries that they need beyond the C library's own.
gpu-kit: build/swimlane build/lib/libswimlane.so.$(VERSION)
	rm -rf build/gpu-kit && mkdir build/gpu-kit
	cp build/lib/libswimlane.so.$(VERSION) build/gpu-kit/$(soname)
	cp $$(ldd $^ | awk '/=> \// && !/lib(c|m|pthread|dl|rt|resolv)\.so/ { print $$3 }' | sort -u) \
		build/swimlane build/gpu-kit

build/gpu/cuda build/gpu/cuda-newest: build/gpu/%: build/gpu/on_%.o build/obj/tests/gpu/scenarios.o
	$(NVCC) $(nvcc_flags) $^ -Lbuild/gpu-kit -l:$(soname) -Xlinker -rpath-link=build/gpu-kit -lpthread -o $@

build/gpu/traced_kernel.o: docs/examples/traced_kernel.cu
	@mkdir -p $(@D)
	$(NVCC) -arch=$(CUDA_ARCH) -Werror all-warnings $(gpu_includes) $(NVCCFLAGS) -MMD -MP -c $< -o $@

ifneq ($(shell command -v $(NVCC)),)
test-cuda-builds: build/gpu/cuda-alone build/gpu/cuda-speed build/gpu/traced_kernel.o

test-gpu:
	@$(MAKE) -s -j$$(nproc) build/gpu/cuda-alone build/gpu/cuda-speed
	@MAKE=$(MAKE) tests/gpu/on_gpu.sh
else
test-gpu:
	@echo "$@ skipped: $(NVCC) is not on PATH; install the CUDA toolkit, or set NVCC"
endif

# Compiles and links the same scenarios for an AMD GPU, with and without the options.
build/gpu/hip build/gpu/hip-newest: tests/gpu/on_cuda.cu build/obj/tests/gpu/scenarios.o \
		build/lib/libswimlane.a FORCE
	@mkdir -p $(@D)
	HIP_PLATFORM=amd $(HIPCC) --offload-arch=gfx90a -O2 -Wall -Wextra -Werror $(gpu_includes) \
		$(if $(filter %-newest,$@),$(gpu_options)) -c $< -o $@.o
	$(CXX) $@.o $(filter %.o %.a,$^) $(host_libs) -lamdhip64 -o $@

test-hip: build/gpu/hip build/gpu/hip-newest
	@echo "HIP compiled and linked for gfx90a; to run it: tests/gpu/checks.py build/gpu/hip build/swimlane"

.PHONY: demo-opencl bench-gpu gpu-kit test-gpu test-hip
