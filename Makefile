# The front door. Each target installs the Debian packages it lacks, builds, and runs.
#
#   make demo [MATRIX=some.mtx.gz]   multiply a matrix on the tuned path and check the result
#   make test                        run every test
#   make bench [ARGS='spmv ...']     time Stipple beside its peers
#
# PRESET picks a CMake preset, and CMAKE_FLAGS adds to it.

PRESET = release
ARGS = spmv spmv-t

BUILD = build/$(PRESET)
# GCC 16 and CMake 4.4 are newer than Debian's, whose g++ serves nvcc.
PACKAGES = ccache g++ gfortran libcli11-dev libeigen3-dev libgmock-dev libgtest-dev \
	libhwy-dev libmetis-dev libopenmpi-dev ninja-build nlohmann-json3-dev openmpi-bin zlib1g-dev
GENERATED_MATRIX = build/demo.mtx
# These presets build the Python package too, once its tools are installed.
WITH_PYTHON = $(and $(filter release edit cpu lint,$(PRESET)),\
	$(shell ls -d build/venv/lib/*/site-packages/nanobind 2>/dev/null))
PYTHON_FLAGS = $(if $(WITH_PYTHON),\
	-DSTIPPLE_PYTHON_MODULE=ON -DPython_EXECUTABLE=$(CURDIR)/build/venv/bin/python)

.PHONY: all bench clean configure demo python-tools test
.NOTPARALLEL:

all: python-tools configure
	cmake --build --preset $(PRESET)

configure:
	@scripts/install-packages $(PACKAGES)
	cmake --preset $(PRESET) --log-level=WARNING $(PYTHON_FLAGS) $(CMAKE_FLAGS)

python-tools:
	@scripts/install-packages python3-dev
	@scripts/install-python-tools tests/python/requirements.txt

demo: configure
	cmake --build --preset $(PRESET) --target stipple_cli
ifndef MATRIX
	$(BUILD)/bin/stipple generate box27 48 -o $(GENERATED_MATRIX)
endif
	$(BUILD)/bin/stipple multiply "$(or $(MATRIX:~/%=$(HOME)/%),$(GENERATED_MATRIX))"

test: all
	ctest --preset $(PRESET)

bench: configure
	cmake --build --preset $(PRESET) --target stipple-bench
	@scripts/install-python-tools bench/requirements.txt
	MKLROOT="$${MKLROOT:-$(CURDIR)/build/venv}" \
	STIPPLE_PYTHON="$${STIPPLE_PYTHON:-build/venv/bin/python}" $(BUILD)/bin/stipple-bench $(ARGS)

clean:
	rm -rf build
